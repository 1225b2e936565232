"""The predict and evaluate commands."""

import argparse
import contextlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from biomtdnn.cli.options import add_answer_options, add_encoding, add_model, open_model
from biomtdnn.errors import BiomtdnnError

_SUBMISSIONS = ("mediqa", "glue")


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("predict", help="answer each row of a file, or of a task's split")
    add_model(parser)
    parser.add_argument(
        "file",
        metavar="FILE",
        help="JSON Lines, JSON, CSV, TSV, xlsx or Parquet; - for standard input; or a task",
    )
    add_answer_options(parser)
    parser.add_argument("--output", metavar="FILE", type=Path, help="default: standard output")
    parser.add_argument(
        "--format",
        choices=("jsonl", "csv", *_SUBMISSIONS),
        help="default: csv for --output X.csv, else jsonl",
    )
    group = parser.add_argument_group("for a file")
    add_encoding(group)
    for name in ("premise", "hypothesis", "id"):
        group.add_argument(f"--{name}-column", metavar="NAME", help="if it has none of the usual names")
    group.add_argument("--keep-columns", metavar="A,B", help="columns to copy to the output, or 'all'")
    group = parser.add_argument_group("for a task")
    group.add_argument("--split", metavar="NAME", help="default: test")
    group.add_argument("--location", metavar="PATH", help="the task's own zip, folder or file")
    parser.set_defaults(run=_predict)

    parser = commands.add_parser("evaluate", help="score a model on a task or a labelled file")
    add_model(parser)
    parser.add_argument("task", metavar="TASK", help="a built-in task, a YAML file or a labelled file")
    parser.add_argument("--split", metavar="NAME", help="default: dev, or test if there is no dev")
    parser.add_argument("--head", metavar="NAME", help="the head to use, if several fit the task")
    parser.add_argument("--location", metavar="PATH", help="the task's own zip, folder or file")
    parser.add_argument(
        "--abstain-below", metavar="P", type=float, help="also score the answers that reach this probability"
    )
    parser.set_defaults(run=_evaluate)


def _predict(arguments: argparse.Namespace) -> None:
    from biomtdnn.data.sources import local_files
    from biomtdnn.data.tasks import builtin_tasks, load_task
    from biomtdnn.files.archives import SourceFile

    source, output, format = SourceFile.at(arguments.file), arguments.output, _format(arguments)
    columns = {
        "first": arguments.premise_column,
        "second": arguments.hypothesis_column,
        "id": arguments.id_column,
        "keep": arguments.keep_columns,
        "encoding": arguments.encoding,
    }
    is_builtin = arguments.file.lower() in builtin_tasks() and not source.path.is_file()
    is_task = is_builtin or source.suffix in (".yaml", ".yml")
    if not (is_task or source.exists()):
        raise BiomtdnnError(f"There is no file {source.path}, and no built-in task of that name.")
    if is_task and any(columns.values()):
        raise BiomtdnnError(
            "A task names its own columns. --keep-columns, --encoding and --…-column are for a plain file."
        )
    if not is_task and (arguments.split or arguments.location):
        raise BiomtdnnError(f"--split and --location are for a task, and {source} is a plain file.")
    spec = load_task(arguments.file) if is_task else None
    if output and output.exists():
        inputs = [source.path, *(local_files(spec, arguments.data, arguments.location) if spec else ())]
        if not output.is_file() or any(path.exists() and output.samefile(path) for path in inputs):
            raise BiomtdnnError(f"--output {output} must be an ordinary file, and not the input.")

    from biomtdnn.cli.prediction_files import predict_file, predict_split
    from biomtdnn.inference.sharing import Workers

    workers = Workers()
    workers.require_shared_input(arguments.file)
    engine = open_model(arguments, workers)
    with _writing(output) if workers.is_main else open(os.devnull, "w", encoding="utf-8") as out:
        if spec is None:
            # A late fault would lose every answer that was meant for --output.
            try_first = bool(output) and arguments.file != "-" and source.path.is_file()
            predict_file(engine, arguments.file, out, arguments.task, format, try_first, workers, **columns)
        else:
            split, where = arguments.split or "test", (arguments.data, arguments.location)
            predict_split(engine, spec, split, out, arguments.task, format, *where, workers)


def _format(arguments: argparse.Namespace) -> str:
    suffix = arguments.output.suffix.lower() if arguments.output else ""
    if suffix in (".xlsx", ".xls", ".parquet", ".gz", ".zip") or (suffix == ".tsv" and not arguments.format):
        raise BiomtdnnError(
            f"--output is not written as {suffix}. Name it .jsonl or .csv, or .tsv with --format glue."
        )
    if arguments.format in _SUBMISSIONS and arguments.abstain_below:
        raise BiomtdnnError("A submission needs a label for every row, so it takes no --abstain-below.")
    if arguments.format in _SUBMISSIONS and arguments.keep_columns:
        raise BiomtdnnError("A submission has fixed columns, so it takes no --keep-columns.")
    return arguments.format or ("csv" if suffix == ".csv" else "jsonl")


@contextlib.contextmanager
def _writing(output: Path | None) -> Iterator[TextIO]:
    from biomtdnn.files.storage import replacing

    if output is None:
        yield sys.stdout
    else:
        with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as out:
            yield out


def _evaluate(arguments: argparse.Namespace) -> None:
    from biomtdnn.predictor import Predictor

    options = {name: getattr(arguments, name) for name in ("head", "data", "location")}
    print(json.dumps(Predictor(open_model(arguments)).evaluate(arguments.task, arguments.split, **options)))
