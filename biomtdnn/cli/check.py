"""The check command."""

import argparse
import json
from typing import Any


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("check", help="show a task's sizes, labels, lengths, duplicates and overlap")
    parser.add_argument("task", metavar="TASK", help="a built-in task, a YAML file or a labelled file")
    coverage = "add link coverage: embedded, open, a built folder or a release"
    parser.add_argument("--terminology", help=coverage)
    parser.add_argument("--data", metavar="FOLDER", help="default: $BIOMTDNN_DATA")
    parser.add_argument("--location", metavar="PATH", help="the task's own zip, folder or file")
    parser.add_argument("--json", action="store_true", help="print JSON, with the id of every row counted")
    parser.set_defaults(run=_check)


def _check(arguments: argparse.Namespace) -> None:
    from biomtdnn.reports.check import as_text, check_task

    report = check_task(arguments.task, arguments.data, arguments.location, arguments.terminology)
    print(json.dumps(report) if arguments.json else as_text(report))
