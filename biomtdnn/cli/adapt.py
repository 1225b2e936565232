"""The adapt command."""

import argparse
import logging
import os
from pathlib import Path
from typing import Any

from biomtdnn.cli.options import MODEL_HELP, add_encoding, add_stock_options
from biomtdnn.errors import BiomtdnnError

log = logging.getLogger(__name__)

_COLUMNS = {"first": "premise", "second": "hypothesis", "label": "label", "group": "group"}


def add_commands(commands: Any) -> None:
    parser = commands.add_parser(
        "adapt", help="improve a model with your labelled rows, and measure the gain"
    )
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument(
        "file", metavar="FILE", help="labelled pairs, or notes and statements as in corrections.jsonl"
    )
    parser.add_argument("overrides", metavar="KEY=VALUE", nargs="*", default=[], help="such as epochs=3")
    parser.add_argument(
        "--output", metavar="FOLDER", type=Path, required=True, help="gets model/ and a report"
    )
    parser.add_argument("--task", metavar="NAME", help="the head to adapt, if the model has several")
    parser.add_argument(
        "--earlier",
        metavar="TASK",
        help="the task to mix in, or 'none' (default: the head's own, if built in)",
    )
    for name in _COLUMNS.values():
        parser.add_argument(f"--{name}-column", metavar="NAME", help="if it has none of the usual names")
    add_encoding(parser)
    parser.add_argument("--data", metavar="FOLDER", help="default: $BIOMTDNN_DATA")
    add_stock_options(parser)
    parser.set_defaults(run=_adapt)


def _adapt(arguments: argparse.Namespace) -> None:
    from biomtdnn.files.archives import SourceFile
    from biomtdnn.training.config_files import parse_overrides

    overrides, output = parse_overrides(arguments.overrides), arguments.output.expanduser()
    if not (file := SourceFile.at(arguments.file, arguments.encoding)).exists():
        raise BiomtdnnError(f"There is no file {arguments.file}.")
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise BiomtdnnError("adapt runs in one process. Start it without a launcher.")

    from biomtdnn.experiments.adaptation.run import adapt
    from biomtdnn.experiments.adaptation.workspace import workspace
    from biomtdnn.inference.options import Options
    from biomtdnn.reports.adaptation import in_words, write_report

    options = Options(terminology=arguments.terminology, labels=arguments.labels, data=arguments.data)
    columns = {role: getattr(arguments, f"{name}_column") for role, name in _COLUMNS.items()}
    choices = (arguments.task, arguments.earlier, columns, overrides)
    with workspace(output) as work:
        report = write_report(adapt(arguments.model, file, work, options, *choices), output)
    for measured in filter(None, (report["own"], report["earlier"])):
        print(in_words(measured))
    for warning in report["warnings"]:
        log.warning("%s", warning)
    log.info("Wrote %s and %s.", output / "model", output / "report.html")
