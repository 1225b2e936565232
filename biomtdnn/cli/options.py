"""The arguments of every command that opens a saved model."""

import argparse
import io
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from biomtdnn.inference.precisions import PRECISIONS

if TYPE_CHECKING:
    from biomtdnn.inference.engines import Engine
    from biomtdnn.inference.options import Options
    from biomtdnn.inference.sharing import Workers

MODEL_HELP = (
    "checker, which ships trained; a saved model, such as runs/demo/model; "
    "or a stock one: OWNER/NAME[@REVISION] or a folder"
)


def add_model(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    about = MODEL_HELP + (f"; default: {default}" if default else "")
    parser.add_argument("model", metavar="MODEL", nargs="?" if default else None, default=default, help=about)
    add_model_options(parser)


def add_answer_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", metavar="NAME", help="the head to use, if the model has several")
    add("--abstain-below", metavar="P", type=float, help="give no label below this probability")


def add_encoding(parser: Any) -> None:
    about = "such as cp1252; default: Unicode"
    parser.add_argument("--encoding", metavar="NAME", type=_encoding, default="", help=about)


def _encoding(name: str) -> str:
    try:
        return name and io.TextIOWrapper(io.BytesIO(), name).encoding
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name} is not an encoding of text, such as cp1252") from None


def add_second_reader(parser: argparse.ArgumentParser) -> None:
    about = "a larger model to consult on doubtful claims, or 'none'"
    parser.add_argument("--second-reader", metavar="MODEL", help=about)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model options")
    add = group.add_argument
    add("--device", help="default: cuda if there is one, else cpu")
    add("--precision", choices=PRECISIONS, help="default: fp32, or int8 for a model trained for it")
    add("--packing", choices=("auto", "false"), default="auto", help="false pads each batch")
    add("--data", metavar="FOLDER", help="default: $BIOMTDNN_DATA")
    add_stock_options(group)
    add("--accept-terminology", action="store_true", help="allow one other than the model's own")
    add("--linker", metavar="FILE", help="MetaMap's output for these texts, or 'dictionary'")


def add_stock_options(group: Any) -> None:
    about = "RxNorm, to add to a saved model's, or where that has moved; a stock model's, or 'none'"
    group.add_argument("--terminology", help=about)
    group.add_argument("--labels", metavar="A,B,C", help="a stock model's outputs, if it does not name them")


def model_options(arguments: argparse.Namespace) -> "Options":
    """Gather those of the options for loading a model that this command has."""
    from biomtdnn.inference.options import Options

    names = [field.name for field in fields(Options)]
    return Options(**{name: getattr(arguments, name) for name in names if name in arguments})


def open_model(arguments: argparse.Namespace, workers: "Workers | None" = None) -> "Engine":
    from biomtdnn.inference.loading import load_engine

    options = model_options(arguments)
    return load_engine(arguments.model, workers.placed(options) if workers else options)
