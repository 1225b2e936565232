"""Words the end of a command that trains: where the model is, and commands that can be pasted as they are."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from biomtdnn.experiments.plans import Plan
    from biomtdnn.training.config import TrainConfig

MoreSteps = Callable[[Path], dict[str, str]]  # from the model's folder, each further command by its purpose


def command(*words: object) -> str:
    """Write a call of biomtdnn that works in the user's shell, on whose PATH `make` does not put .venv."""
    own, found = shutil.which("biomtdnn", path=Path(sys.executable).parent), shutil.which("biomtdnn")
    if own is None:
        program = [_near(sys.executable), "-m", "biomtdnn"]
    else:
        program = ["biomtdnn" if found and os.path.samefile(found, own) else _near(own)]
    return shlex.join([*program, *map(str, words)])


def _near(program: str) -> str:
    is_below = Path.cwd() in Path(program).parent.parents
    return os.path.relpath(program) if is_below else program


def ending(model: Path, steps: dict[str, str]) -> str:
    """Say where the model is, and give each command under what it is for."""
    from biomtdnn.models.manifest import read_manifest
    from biomtdnn.settings.entry_points import ALLOWING

    packages = ",".join(dict.fromkeys(part.package for part in read_manifest(model).parts))
    leave = f"{ALLOWING}={packages} " if packages else ""
    lines = [f"{purpose}:\n  {leave}{line}" for purpose, line in steps.items()]
    return "\n".join([f"The model is in {model}.", *lines])


def after_training(plan: "Plan", results: dict[str, Any], more: MoreSteps | None = None) -> str:
    """Word the end for the run or the ensemble that gave these results."""
    folder, config = _place_of(plan, results)
    model = folder / "model"
    if suggested := plan.recipe and plan.recipe.next_command:
        steps = {"Next": command(*(model if word == "MODEL" else word for word in suggested.split()))}
    else:
        steps = _predicting(folder, config, results)
    return ending(model, steps | (more(model) if more else {}))


def _place_of(plan: "Plan", results: dict[str, Any]) -> tuple[Path, "TrainConfig"]:
    from biomtdnn.training.run_folder import RunFolder

    def holds_them(folder: Path) -> bool:
        stored = RunFolder(folder).stored_results() or {}
        return all(stored.get(key) == results[key] for key in ("experiment", "seed"))

    runs = [(Path(run.output).expanduser(), run) for point in plan.runs for run in point]
    if plan.ensemble:
        runs = [(one, run) for folder, run in runs for one in folder.parent.glob("ensemble-of-*")]
    return next(place for place in runs if holds_them(place[0]))


def _predicting(folder: Path, config: "TrainConfig", results: dict[str, Any]) -> dict[str, str]:
    from biomtdnn.data.tasks import builtin_tasks, load_task

    # An ensemble's results name its one task alone, which need not be the config's first.
    names = results["settings"].get("tasks") or [load_task(task).name for task in config.tasks]
    name = results.get("target") or next(iter(results["tasks"]))
    task, splits = config.tasks[names.index(name)], results["tasks"][name]["splits"]
    split = next((one for one in ("dev", *splits) if one in splits), "train")
    options = {"data": config.data, "linker": config.terminology and config.knowledge.linker}
    if task.lower() in builtin_tasks() or task.lower().endswith((".yaml", ".yml")):
        options = {"split": split, "location": config.locations.get(name), **options}
    elif Path(task).expanduser().is_dir():  # which `predict` does not take
        options = {"split": split, "head": name, **options}
        return {"To score it again": command("evaluate", folder / "model", task, *_flags(options))}
    elif not Path(task.partition("#")[0]).expanduser().is_file():  # a pipe cannot be read again
        return {"To see how it answers a file": command("predict", "--help")}
    options["task"] = name if len(names) > 1 or config.keep_heads else None
    line = command("predict", folder / "model", task, *_flags(options | {"output": folder / "answers.jsonl"}))
    return {f"To see its answers on {name}, or on a file of yours in that task's place": line}


def _flags(options: dict[str, Any]) -> list[str]:
    return [word for name, value in options.items() if value for word in (f"--{name}", str(value))]


def after_adapting(arguments: Any, is_checker: bool) -> str:
    """Word the end of `adapt`, from the arguments that it was given."""
    output = arguments.output.expanduser()
    model, options = output / "model", {"task": arguments.task, "data": arguments.data}
    if is_checker:
        return ending(model, {"To see it check a note": command("example", model, *_flags(options))})
    options |= {f"{name}-column": getattr(arguments, f"{name}_column") for name in ("premise", "hypothesis")}
    options |= {"encoding": arguments.encoding, "output": output / "answers.csv"}
    line = command("predict", model, arguments.file, *_flags(options))
    return ending(model, {"To see its answers on these rows, or on another file in their place": line})
