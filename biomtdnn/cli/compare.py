"""The compare command."""

import argparse
import json
import logging
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("compare", help="say whether summaries got better between two reviews")
    parser.add_argument("a", metavar="A", type=Path, help="the folder of a review")
    parser.add_argument("b", metavar="B", type=Path, help="that of a review with the same ids and sources")
    parser.add_argument("--output", metavar="FOLDER", type=Path, help="for the page and the JSON; default: B")
    parser.set_defaults(run=_compare)


def _compare(arguments: argparse.Namespace) -> None:
    from biomtdnn.files.storage import write_text
    from biomtdnn.reports.comparison.comparison import compare_reviews
    from biomtdnn.reports.comparison.stored import read_review
    from biomtdnn.reports.comparison.words import comparison_page

    report = compare_reviews(read_review(arguments.a.expanduser()), read_review(arguments.b.expanduser()))
    folder = (arguments.output or arguments.b).expanduser()
    write_text(folder / "comparison.html", comparison_page(report))
    write_text(folder / "comparison.json", json.dumps(report, indent=1) + "\n")
    print(json.dumps(report))
    for warning in report["warnings"]:
        log.warning("%s", warning)
    log.info("%s\nOpen %s.", "\n".join(report["finding"]), folder / "comparison.html")
