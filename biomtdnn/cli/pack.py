"""The pack command."""

import argparse
from pathlib import Path
from typing import Any

from biomtdnn.cli.options import model_options


def add_commands(commands: Any) -> None:
    about = "copy a model and all that it needs into one folder, for a machine with no network"
    parser = commands.add_parser("pack", help=about)
    add = parser.add_argument
    add("model", metavar="MODEL", help="checker, which ships trained, or a saved model")
    add("folder", metavar="FOLDER", type=Path, help="a new folder")
    add("--terminology", help="where the model's is, if it has moved")
    add("--data", metavar="FOLDER", help="default: $BIOMTDNN_DATA")
    parser.set_defaults(run=_pack, device="cpu")


def _pack(arguments: argparse.Namespace) -> None:
    from biomtdnn.checking.packing import pack_model

    pack_model(arguments.model, arguments.folder.expanduser(), model_options(arguments))
