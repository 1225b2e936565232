"""`biomtdnn vectors`: train word vectors on a corpus, and project one set into another's space."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

_OUT_HELP = "word2vec text, or binary if it ends in .bin; gzipped if in .gz"
_TRAINING_OPTIONS = ("start", "dimension", "epochs", "min_count", "seed", "workers")


def add_commands(subparsers: Any) -> None:
    group = subparsers.add_parser("vectors", help="train word vectors, or merge two sets")
    commands = group.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, run: Any, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("--out", required=True, type=_path, metavar="FILE", help=_OUT_HELP)
        command.add_argument("--seed", type=_whole_number(0), default=0, metavar="N", help="(default: 0)")
        command.set_defaults(run=run)
        return command

    train = add("train", _train, "train skip-gram vectors on text, from scratch or from other vectors")
    train.add_argument("corpus", nargs="+", type=_path, metavar="CORPUS", help="UTF-8 text, plain or .gz")
    train.add_argument("--start", type=_path, metavar="VECTORS", help="vectors to continue from")
    count: dict[str, Any] = {"type": _whole_number(1), "metavar": "N", "default": argparse.SUPPRESS}
    train.add_argument("--dimension", help="(default: that of --start, or 300)", **count)
    train.add_argument("--epochs", help="(default: 5)", **count)
    train.add_argument("--min-count", help="rarer words are not trained or added (default: 5)", **count)
    train.add_argument("--workers", help="threads; only 1 repeats exactly (default: 1)", **count)

    project = add("project", _project, "add SOURCE's words to TARGET, through a map fitted on shared words")
    project.add_argument("source", type=_path, metavar="SOURCE", help="such as PubMed vectors")
    project.add_argument("target", type=_path, metavar="TARGET", help="such as GloVe")


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) < 2**31):
            raise argparse.ArgumentTypeError(f"expected a whole number from {least} to {2**31 - 1}")
        return int(text)

    return parse


def _train(args: argparse.Namespace) -> None:
    from biomtdnn.vectors.training import train_vectors

    options = {key: value for key, value in vars(args).items() if key in _TRAINING_OPTIONS}
    print(json.dumps(train_vectors(args.corpus, args.out, **options), indent=2))


def _project(args: argparse.Namespace) -> None:
    from biomtdnn.vectors.projection import project_vectors

    print(json.dumps(project_vectors(args.source, args.target, args.out, seed=args.seed), indent=2))
