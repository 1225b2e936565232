"""Fine-tune on MedNLI for each seed, with knowledge and without. `make finetune-mednli` runs this."""

import argparse
import logging
import sys
from dataclasses import replace
from pathlib import Path

from biomtdnn.cli.main import guarded
from biomtdnn.cli.next_steps import after_training, command
from biomtdnn.cli.training import add_dry_run, is_main_process, leaderboard, print_estimates, print_scores
from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.plans import Plan
from biomtdnn.experiments.recipes import FIRST_STAGE, clinical_runs, is_recipe, parse_recipe
from biomtdnn.models.settings import KnowledgeSettings
from biomtdnn.training.config_files import merge, parse_overrides, read_config
from biomtdnn.training.setup.task_data import read_tasks

log = logging.getLogger("biomtdnn")


def finetune(arguments: argparse.Namespace) -> None:
    values = read_config(arguments.recipe)
    if not is_recipe(values):
        raise BiomtdnnError(
            f"{arguments.recipe} is not a recipe. The built-in ones include paper, best, open and demo."
        )
    values |= {"tasks": ["mednli"]}
    if arguments.seeds:
        values["seeds"] = arguments.seeds
    if arguments.mednli:
        values["locations"] = {"mednli": str(Path(arguments.mednli).expanduser())}
    if arguments.snomed:
        values["terminology"] = arguments.snomed
    usual = parse_recipe(values, arguments.recipe).finetune["init_from"]  # where `make pretrain` leaves it
    values = merge(values, parse_overrides(arguments.overrides))
    recipe = parse_recipe(values, arguments.recipe)
    own = recipe.finetune["init_from"]
    lacks_stage = bool(recipe.pretrain) and not Path(own).expanduser().exists()
    if lacks_stage and FIRST_STAGE not in recipe.sweep:  # a stage that is only an arm of a sweep is short
        if not (usual and Path(usual).expanduser().exists()):
            read_tasks(clinical_runs(recipe, Path(), "knowledge", {})[0])  # missing MedNLI is more pressing
            # That stage can take days, and settings meant for MedNLI must not shape a model that runs share.
            raise BiomtdnnError(
                f"There is no multi-task model at {' or '.join(dict.fromkeys([own, usual or own]))}.",
                f"Train it with `make pretrain RECIPE={arguments.recipe}`, or name one with "
                "SET=init_from=MODEL. For the single-task baseline, give SET=init_from=null.",
            )
        log.info("Starting from %s.", usual)  # a new output folder does not mean a new multi-task model
        recipe = parse_recipe(values | {"init_from": usual}, arguments.recipe)
    system = "mtdnn" if recipe.finetune["init_from"] else "single-task"
    knowledge = "snomed" if arguments.snomed else "knowledge"
    settings = KnowledgeSettings.parse(recipe.finetune.get("knowledge") or {}, "knowledge")
    # Each method has a folder of its own, so that one leaderboard can compare them.
    knowledge += f"-{settings.method}" * (settings.method != "paper") + "-shuffled" * settings.shuffled
    folder = Path(recipe.output) / "mednli"
    plan = Plan.clinical(recipe, folder / system, knowledge)
    plan = plan if lacks_stage else replace(plan, earlier=[])
    if arguments.dry_run:
        return print_estimates(plan.check())
    results = plan.carry_out()
    if not (recipe.sweep or recipe.ensemble):
        print_scores(results)
    elif is_main_process():
        leaderboard(folder)
    if is_main_process():
        compare = {"To compare the runs": command("leaderboard", Path(recipe.output).expanduser())}
        log.info("%s", after_training(plan, results[0], lambda model: compare))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="paper")
    parser.add_argument("--mednli", help="PhysioNet's zip or folder (default: mednli/ in the data folder)")
    parser.add_argument(
        "--snomed", help="an RF2 zip or folder, or a built terminology (default: the recipe's)"
    )
    parser.add_argument("--seeds", help="how many (default: the recipe's)")
    add_dry_run(parser)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    arguments = parser.parse_intermixed_args()
    return guarded(lambda: finetune(arguments))


if __name__ == "__main__":
    sys.exit(main())
