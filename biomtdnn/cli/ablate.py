"""The ablate command."""

import argparse
from pathlib import Path
from typing import Any

from biomtdnn.cli.studies import print_findings
from biomtdnn.cli.training import add_dry_run, is_main_process


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("ablate", help="measure what each task and the knowledge add, over seeds")
    parser.add_argument("config", metavar="CONFIG", help="a training config, a recipe or a study's config")
    parser.add_argument("overrides", metavar="KEY=VALUE", nargs="*", default=[], help="such as seeds=5")
    about = "default: the output of a study's config, or else the config's own with -ablation added"
    parser.add_argument("--output", metavar="FOLDER", type=Path, help=about)
    instead = parser.add_mutually_exclusive_group()
    add_dry_run(instead)
    instead.add_argument("--report", action="store_true", help="train nothing, and report the finished runs")
    parser.set_defaults(run=_ablate)


def _ablate(arguments: argparse.Namespace) -> None:
    from biomtdnn.experiments.ablation.design import read_design
    from biomtdnn.experiments.ablation.record import is_dev_only

    design = read_design(arguments.config, arguments.overrides, arguments.output)
    is_typed = any(one.startswith("evaluate_test=") for one in arguments.overrides)
    if arguments.report and not is_typed and is_dev_only(design.folder):  # a glance must not open the test
        design = read_design(
            arguments.config, [*arguments.overrides, "evaluate_test=false"], arguments.output
        )

    from biomtdnn.experiments.ablation.costs import study_costs  # imports torch, which takes seconds
    from biomtdnn.experiments.ablation.runner import StudyRunner

    runner = StudyRunner(design)
    if arguments.dry_run:
        for line in study_costs(runner):
            if is_main_process():
                print(line, flush=True)
        return
    runner.carry_out(trains=not arguments.report)
    if is_main_process():
        print_findings(design.folder)
