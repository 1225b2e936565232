"""The explain command."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from biomtdnn.cli.options import add_answer_options, add_model, open_model
from biomtdnn.errors import BiomtdnnError


def add_commands(commands: Any) -> None:
    explain = commands.add_parser("explain", help="give the answer for one pair, with its reasons")
    add_model(explain)
    explain.add_argument("premise", metavar="PREMISE")
    explain.add_argument("hypothesis", metavar="HYPOTHESIS")
    explain.add_argument("--html", metavar="FILE", type=Path, help="also write a page with heat maps")
    explain.add_argument("--json", action="store_true", help="print JSON instead of text")
    add_answer_options(explain)
    explain.set_defaults(run=_explain)


def _explain(arguments: argparse.Namespace) -> None:
    if arguments.html and arguments.html.exists() and not arguments.html.is_file():
        raise BiomtdnnError(f"--html {arguments.html} must be an ordinary file.")

    from biomtdnn.files.storage import write_text
    from biomtdnn.predictor import Predictor
    from biomtdnn.reports.explanation import as_text
    from biomtdnn.reports.explanation_page import as_page

    engine = open_model(arguments)
    explanation = Predictor(engine).explain(arguments.premise, arguments.hypothesis, arguments.task)
    if arguments.html:
        write_text(arguments.html, as_page(explanation, engine))
    print(json.dumps(asdict(explanation)) if arguments.json else as_text(explanation))
