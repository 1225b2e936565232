"""The export command."""

import argparse
from pathlib import Path
from typing import Any

from biomtdnn.cli.options import MODEL_HELP, add_stock_options


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("export", help="write a model for stock transformers, or as ONNX")
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("out", metavar="OUT", type=Path, help="a new or empty folder")
    parser.add_argument("--format", choices=("hf", "onnx"), required=True)
    parser.add_argument("--task", metavar="NAME", help="the head to export; onnx takes them all by default")
    parser.add_argument("--int8", action="store_true", help="onnx only: smaller and faster, and less exact")
    add_stock_options(parser.add_argument_group("for a stock model"))
    parser.set_defaults(run=_export)


def _export(arguments: argparse.Namespace) -> None:
    from biomtdnn.inference.export.export import export_model
    from biomtdnn.inference.options import Options

    options = Options(terminology=arguments.terminology, labels=arguments.labels)
    export_model(
        arguments.model, arguments.out.expanduser(), arguments.format, arguments.task, arguments.int8, options
    )
