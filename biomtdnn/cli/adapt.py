"""The adapt command."""

import argparse
import logging
import os
from pathlib import Path
from typing import Any

from biomtdnn.cli.next_steps import after_adapting
from biomtdnn.cli.options import MODEL_HELP, add_encoding, add_stock_options, model_options
from biomtdnn.errors import BiomtdnnError

log = logging.getLogger(__name__)

_COLUMNS = {"first": "premise", "second": "hypothesis", "label": "label", "group": "group"}


def add_commands(commands: Any) -> None:
    summary = "improve a model with your labelled rows, and measure the gain"
    parser = commands.add_parser("adapt", help=summary)
    add = parser.add_argument
    add("model", metavar="MODEL", help=MODEL_HELP)
    add("file", metavar="FILE", help="labelled pairs, or notes and statements as in corrections.jsonl")
    add("overrides", metavar="KEY=VALUE", nargs="*", default=[], help="such as epochs=3")
    add("--output", metavar="FOLDER", type=Path, required=True, help="gets model/ and a report")
    add("--task", metavar="NAME", help="the head to adapt, if the model has several")
    earlier = "the task to mix in, or 'none' (default: the head's own, if built in)"
    add("--earlier", metavar="TASK", help=earlier)
    for name in _COLUMNS.values():
        add(f"--{name}-column", metavar="NAME", help="if it has none of the usual names")
    add_encoding(parser)
    add("--data", metavar="FOLDER", help="default: $BIOMTDNN_DATA")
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
    from biomtdnn.reports.adaptation import in_words, write_report

    columns = {role: getattr(arguments, f"{name}_column") for role, name in _COLUMNS.items()}
    choices = (arguments.task, arguments.earlier, columns, overrides)
    with workspace(output) as work:
        report = write_report(adapt(arguments.model, file, work, model_options(arguments), *choices), output)
    for measured in filter(None, (report["own"], report["earlier"])):
        print(in_words(measured))
    for sentence in report["fitted"]["words"] if report["fitted"] else ():
        print(sentence)
    for warning in report["warnings"]:
        log.warning("%s", warning)
    log.info("The report is %s.", output / "report.html")
    log.info("%s", after_adapting(arguments, is_checker=bool(report["fitted"])))
