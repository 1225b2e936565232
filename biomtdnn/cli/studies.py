"""The findings and differences commands, which read the folder of an ablation study."""

import argparse
import json
from pathlib import Path
from typing import Any


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("findings", help="report a study from its folder, even while it runs")
    parser.add_argument("study", metavar="FOLDER", type=Path, help="the output of ablate")
    parser.set_defaults(run=lambda arguments: print_findings(arguments.study.expanduser()))

    parser = commands.add_parser("differences", help="list the examples that two arms answer differently")
    parser.add_argument("study", metavar="FOLDER", type=Path, help="the output of ablate")
    parser.add_argument("arms", metavar="ARM", nargs=2, help="its name, or TARGET/ROWS/NAME")
    parser.add_argument("--split", metavar="NAME", default="dev", help="default: %(default)s")
    parser.add_argument("--text", action="store_true", help="also print each example's texts")
    parser.set_defaults(run=_differences)


def print_findings(folder: Path) -> None:
    from biomtdnn.reports.ablation.report import write_report

    print(json.dumps(write_report(folder), ensure_ascii=False))


def _differences(arguments: argparse.Namespace) -> None:
    from biomtdnn.reports.ablation.listing import difference_lines

    folder = arguments.study.expanduser()
    for line in difference_lines(folder, arguments.arms, arguments.split, arguments.text):
        print(json.dumps(line, ensure_ascii=False))
