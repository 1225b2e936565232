"""Joins saved models into an ensemble, and leaves it as a finished run."""

import hashlib
import json
import shutil
import statistics
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from biomtdnn.checking.config import checker_settings, for_other_weights
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.data.tasks import builtin_tasks, load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import model_path
from biomtdnn.files.storage import link_or_copy
from biomtdnn.inference.engines import Ensemble, scoring_linking
from biomtdnn.inference.loading import open_engine
from biomtdnn.inference.options import Options
from biomtdnn.inference.scoring import reorder_scores
from biomtdnn.inference.stock_models import convert_stock
from biomtdnn.models.manifest import MANIFEST, MEMBERS, Manifest, read_manifest
from biomtdnn.models.saved import save_model
from biomtdnn.models.specs import HeadSpec
from biomtdnn.models.stock import is_stock
from biomtdnn.splits import read_split
from biomtdnn.training.rerun_file import write_members
from biomtdnn.training.run_folder import RunFolder, results_heading


def build_ensemble(
    models: Sequence[str | Path],
    output: str | Path,
    options: Options,
    task: str | None = None,
    location: str | Path | None = None,
    with_test: bool = True,
) -> dict[str, Any]:
    """Join `models`: saved or stock models, or runs that hold one. Return the content of results.json."""
    saved = [read_manifest(_model_folder(model)) for model in models if not is_stock(model)]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [_model_folder(model) for model in models]
        for number, model in enumerate(models):
            if is_stock(model):
                folders[number] = Path(scratch) / str(number)
                head = load_task(task or _shared_task(saved)).name
                save_model(*convert_stock(model, options, head), folders[number])
        return _join(folders, output, options, task, location, with_test)


def _join(
    folders: list[Path],
    output: str | Path,
    options: Options,
    task: str | None,
    location: str | Path | None,
    with_test: bool,
) -> dict[str, Any]:
    members = [read_manifest(folder) for folder in folders]
    if len({member.fingerprint for member in members}) < max(len(members), 2):
        raise BiomtdnnError("An ensemble needs two or more models, and each only once.")
    for folder in folders:
        if RunFolder(output).model.resolve().is_relative_to(folder.resolve()):
            raise BiomtdnnError(f"{output} would put the ensemble inside {folder}. Choose another --output.")
    spec = load_task(task or _shared_task(members))
    manifest = _joint_manifest(members, _shared_head(spec, members, folders))
    wanted = [name for name in spec.splits if name != "train" and spec.labelled(name)]
    wanted = [name for name in wanted if with_test or "test" not in name]
    splits = {
        name: read_split(spec, name, options.data, location, checker_settings(manifest)) for name in wanted
    }
    settings: dict[str, Any] = {
        "members": sorted(member.fingerprint for member in members),
        "init_from": manifest.fingerprint,
        "evaluate_test": with_test,
    }
    settings |= {f"data {spec.name}/{name}": [split.fingerprint] for name, split in splits.items()}

    run = RunFolder(output)
    finished = run.finished(settings)
    if finished and finished["settings"].get("evaluate_test", True) >= with_test:
        return finished
    engine = Ensemble(manifest, [open_engine(folder, options) for folder in folders])
    head, records = manifest.heads[0], {}
    scorer = spec.model_copy(update={"thresholds": head.thresholds}).task_type.scorer
    for name, split in splits.items():
        scored = engine.score(head.name, split.examples, progress=True)
        scores = reorder_scores(scored.scores, head, spec)
        records[name] = scored.stats.summary(split) | scorer.evaluate(spec.metrics, split.examples, scores)
        records[name]["outcomes"] = scorer.outcomes(split.examples, scores, scored.stats.linked)
    runs = [found for folder in folders if (found := _results_behind(folder))]
    terminology = used.terminology if (used := scoring_linking(engine)) else None
    results = {
        **results_heading(_ensemble_name(runs, len(members)), manifest.encoder, terminology),
        "seed": min((run["seed"] for run in runs), default=1),
        "experiment": _digest([manifest.experiment, *(split.fingerprint for split in splits.values())]),
        "stages": [list(stage) for stage in manifest.stages],
        "tasks": {spec.name: {"metric": spec.metrics[0], "temperature": None, "splits": records}},
        "history": [],
        "settings": settings,
    }
    run.claim()
    try:
        write_members(run.path, folders)
        run.finish(lambda folder: _save(manifest, folders, folder), results)
    finally:
        run.release()
    return results


def _model_folder(model: str | Path) -> Path:
    path = model_path(model)
    return path / "model" if (path / "model" / MANIFEST).is_file() else path


def _results_behind(model: Path) -> dict[str, Any] | None:
    """Read the results of the model's run. If it was moved out, a results.json beside it is another's."""
    run = RunFolder(model.absolute().parent)
    return run.stored_results() if run.model.name == model.absolute().name else None


def _shared_task(members: list[Manifest]) -> str:
    if not members:
        raise BiomtdnnError("Stock models name no task. Give one with --task.")
    shared = set.intersection(*({head.name for head in member.heads} for member in members))
    if not shared:
        raise BiomtdnnError("These models share no task. Train each of them on the same one.")
    if len(shared) > 1 or not shared <= set(builtin_tasks()):
        remedy = "Give one with --task: a built-in task's name, or the YAML file of your own."
        raise BiomtdnnError(f"These models share {', '.join(sorted(shared))}.", remedy)
    return shared.pop()


def _shared_head(task: TaskSpec, members: list[Manifest], folders: list[Path]) -> HeadSpec:
    for member, folder in zip(members, folders, strict=True):
        own = {(head.name, head.type, frozenset(head.labels)) for head in member.heads}
        if (task.name, task.type, frozenset(task.labels)) not in own:
            raise BiomtdnnError(f"{folder} has no head for {task.name} with that task's labels.")
    heads = [member.head(task.name) for member in members]
    names = sorted({name for head in heads for name in head.thresholds})
    means = {name: statistics.fmean(head.thresholds.get(name, 0.5) for head in heads) for name in names}
    targets = {
        name: target
        for name, target in heads[0].targets.items()
        if all(target.asks_the_same(head.targets.get(name)) for head in heads)
    }
    return heads[0].model_copy(update={"thresholds": means, "targets": targets})


def _joint_manifest(members: list[Manifest], head: HeadSpec) -> Manifest:
    return Manifest(
        encoder=", ".join(dict.fromkeys(member.encoder for member in members)),
        max_length=min(member.max_length for member in members),
        heads=(head,),
        members=len(members),
        stages=((head.name,),),
        checker=for_other_weights(max(members, key=lambda one: one.adapter is not None).checker),
        experiment=_digest(sorted(member.experiment for member in members)),
        fingerprint=_digest(sorted(member.fingerprint for member in members)),
    )


def _ensemble_name(runs: list[dict[str, Any]], members: int) -> str:
    if len(runs) < members:
        return f"Ensemble of {members}"
    systems = sorted(Counter(run["system"] for run in runs).items())
    return f"Ensemble ({', '.join(name if count == 1 else f'{count} x {name}' for name, count in systems)})"


def _save(manifest: Manifest, members: list[Path], folder: Path) -> None:
    for number, member in enumerate(members, 1):
        shutil.copytree(member, folder / MEMBERS / str(number), copy_function=_link_weights_or_copy)
    manifest.write(folder)


def _link_weights_or_copy(source: str, target: str) -> None:
    (link_or_copy if source.endswith(".safetensors") else shutil.copy)(source, target)


def _digest(values: list[str]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]
