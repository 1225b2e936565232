"""The train, sweep, ensemble, leaderboard and list commands."""

import argparse
import json
import logging
import os
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biomtdnn.cli.next_steps import MoreSteps, after_training
from biomtdnn.cli.options import add_model_options, model_options

if TYPE_CHECKING:
    from biomtdnn.experiments.recipes import Recipe

log = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("train", help="train a model, or resume an unfinished run")
    parser.add_argument("config", metavar="CONFIG", help="a built-in config (see `list`) or a YAML file")
    parser.add_argument("overrides", metavar="KEY=VALUE", nargs="*", default=[], help="such as epochs=3")
    add_dry_run(parser)
    parser.set_defaults(run=lambda arguments: train(arguments.config, arguments.overrides, arguments.dry_run))

    parser = commands.add_parser("sweep", help="train on a grid of settings, and choose on dev")
    parser.add_argument("config", metavar="CONFIG", help="a built-in config (see `list`) or a YAML file")
    parser.add_argument("overrides", metavar="KEY=A,B,C", nargs="+", help="a key with one value is not swept")
    add_dry_run(parser)
    parser.set_defaults(run=_sweep)

    parser = commands.add_parser("ensemble", help="join models into one that averages their probabilities")
    parser.add_argument("models", metavar="MODEL", nargs="+", help="saved or stock models, or runs' folders")
    parser.add_argument("--output", metavar="FOLDER", required=True, help="gets model/ and results.json")
    parser.add_argument("--task", help="a built-in task or a YAML file (default: the one that they share)")
    parser.add_argument("--location", metavar="PATH", help="the task's own zip, folder or file")
    add_model_options(parser)
    parser.set_defaults(run=_ensemble)

    parser = commands.add_parser("leaderboard", help="compare finished runs, with intervals and paired tests")
    parser.add_argument("runs", metavar="RUNS", nargs="?", default="runs", help="a folder (default: runs)")
    against = "the row to test the others against (default: the best on dev)"
    parser.add_argument("--against", metavar="SYSTEM", help=against)
    parser.set_defaults(run=lambda arguments: leaderboard(Path(arguments.runs), arguments.against))

    commands.add_parser("list", help="show the built-in tasks and configs").set_defaults(run=_list)


def add_dry_run(parser: Any) -> None:
    about = "check everything, and estimate time and memory from a few updates"
    parser.add_argument("--dry-run", action="store_true", help=about)


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def train(
    config: str, overrides: Sequence[str], dry_run: bool = False, more: MoreSteps | None = None
) -> None:
    from biomtdnn.experiments.plans import Plan
    from biomtdnn.training.config_files import merge, parse_overrides, read_config

    values = merge(read_config(config), parse_overrides(overrides))
    plan = Plan.of(values, config)
    if dry_run:
        return print_estimates(plan.check())
    results = plan.carry_out()
    if not is_main_process():
        return
    if plan.recipe:
        _conclude(plan.recipe)
        print(after_training(plan, results[0], more))
    else:  # standard output is JSON Lines
        print_scores(results)
        log.info("%s", after_training(plan, results[0], more))


def print_estimates(configs: list[Any]) -> None:
    from biomtdnn.experiments.dry_runs import dry_run

    for line in dry_run(configs):
        if is_main_process():
            print(line, flush=True)


def _sweep(arguments: argparse.Namespace) -> None:
    from biomtdnn.experiments.grids import dev_score
    from biomtdnn.experiments.plans import run_all
    from biomtdnn.experiments.sweeps import plan_sweep
    from biomtdnn.reports.leaderboard.tables import markdown_table

    plan = plan_sweep(arguments.config, arguments.overrides)
    if arguments.dry_run:
        return print_estimates(plan.check())
    ranking, rows = plan.rank(), []
    best = ranking[0]
    tested = run_all([run for run in best.runs if run.evaluate_test])
    if not is_main_process():
        return
    for one in ranking:
        mean = statistics.fmean(map(dev_score, one.results))
        rows.append([one.setting, f"{100 * mean:.1f}" if all(one.results) else "diverged", len(one.results)])
    print(markdown_table(["Setting", "Dev", "Seeds"], rows))
    print(f"Dev chose {best.setting or 'the one setting'}, in {' and '.join(r.output for r in best.runs)}.")
    print_scores(tested)
    if not tested:
        print("To score it on test, add evaluate_test=true to this command. Nothing is trained again.")


def _ensemble(arguments: argparse.Namespace) -> None:
    from biomtdnn.experiments.ensembles import build_ensemble

    models, options = arguments.models, model_options(arguments)
    print_scores([build_ensemble(models, arguments.output, options, arguments.task, arguments.location)])


def print_scores(runs: Sequence[dict[str, Any]]) -> None:
    for run in runs if is_main_process() else ():
        about = {key: run[key] for key in ("system", "encoder", "seed")}
        about["terminology"] = run["terminology"] and run["terminology"]["name"]
        for task, record in run["tasks"].items():
            for split, measured in record["splits"].items():
                if "metrics" in measured:
                    print(json.dumps({"task": task, "split": split, "metrics": measured["metrics"], **about}))


def leaderboard(folder: Path, against: str | None = None) -> None:
    from biomtdnn.reports.leaderboard.leaderboard import collect
    from biomtdnn.reports.leaderboard.tables import write_leaderboard

    print(write_leaderboard(collect(folder.expanduser(), against), folder.expanduser()))


def _conclude(recipe: "Recipe") -> None:
    """Print a recipe's scores and examples. Published figures show only beside their tasks."""
    from biomtdnn.predictor import load
    from biomtdnn.reports import published
    from biomtdnn.reports.leaderboard.leaderboard import collect
    from biomtdnn.reports.leaderboard.tables import measured_markdown, write_leaderboard

    folder = Path(recipe.output).expanduser()
    rows, model = collect(folder), folder / "model"
    whole = write_leaderboard(rows, folder)
    print(whole if any(row.task in published.TASKS for row in rows) else measured_markdown(rows))
    if recipe.sweep or recipe.ensemble:  # these leave no model at the output itself
        return
    if pairs := recipe.examples:
        print(f"## Predictions of {model}\n")
        for pair, answer in zip(pairs, load(model, abstain_below=0).predict(pairs), strict=True):
            value = answer.probabilities[answer.label] if answer.label else answer.score
            print(f"- {' / '.join(pair)} -> {answer.label or 'score'} ({value:.2f})")
        print()


def _list(arguments: argparse.Namespace) -> None:
    from biomtdnn.data.tasks import builtin_tasks, load_task
    from biomtdnn.files.locations import builtin_folder
    from biomtdnn.training.config_files import builtin_configs

    print("Tasks")
    for task in map(load_task, builtin_tasks()):
        print(f"  {task.name:<18} {task.type:<11} {task.description}")
    _list_parts()
    print("\nConfigs")
    folder = builtin_folder("configs")
    for name in builtin_configs():
        summary = (folder / f"{name}.yaml").read_text(encoding="utf-8").partition("\n")[0]
        print(f"  {name:<20} {summary.removeprefix('# ')}")
    print(f"\nThe configs are in {folder}, and those for `accelerate launch` in {folder / 'launch'}.")


def _list_parts() -> None:
    """List the installed parts of researchers' own, without importing any."""
    from biomtdnn.data.task_types import TASK_TYPES
    from biomtdnn.models.specs import METHOD_SPECS, method_settings
    from biomtdnn.settings.entry_points import KNOWLEDGE_METHOD, PART_KINDS, TASK_TYPE, package_of

    taken = {TASK_TYPE: [*TASK_TYPES], KNOWLEDGE_METHOD: [*METHOD_SPECS, *method_settings()]}
    if entries := [(kind, entry) for kind in PART_KINDS for entry in kind.installed()]:
        print("\nInstalled parts")
    for kind, entry in entries:
        hidden = " (never used: a built-in one has this name)" * (entry.name in taken.get(kind, ()))
        print(f"  {entry.name:<18} {kind.noun:<17} {package_of(entry)}{hidden}")
