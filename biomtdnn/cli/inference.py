"""The predict, evaluate, explain and export commands."""

import argparse
import contextlib
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

from biomtdnn.cli import options
from biomtdnn.errors import BiomtdnnError

_SUBMISSIONS = ("mediqa", "glue")
_FORMATS = ("jsonl", "csv", *_SUBMISSIONS)


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("predict", help="answer each row of a file, or of a task's split")
    options.add_model(parser)
    add = parser.add_argument
    forms = "JSON Lines, JSON, CSV, TSV, xlsx or Parquet; - for standard input; or a task"
    add("file", metavar="FILE", help=forms)
    options.add_answer_options(parser)
    add("--output", metavar="FILE", type=Path, help="default: standard output")
    add("--format", choices=_FORMATS, help="default: csv for --output X.csv, else jsonl")
    group = parser.add_argument_group("for a file")
    options.add_encoding(group)
    for name in ("premise", "hypothesis", "id"):
        group.add_argument(f"--{name}-column", metavar="NAME", help="if it has none of the usual names")
    group.add_argument("--keep-columns", metavar="A,B", help="columns to copy to the output, or 'all'")
    group = parser.add_argument_group("for a task")
    group.add_argument("--split", metavar="NAME", help="default: test")
    group.add_argument("--location", metavar="PATH", help="the task's own zip, folder or file")
    parser.set_defaults(run=_predict)

    parser = commands.add_parser("evaluate", help="score a model on a task or a labelled file")
    options.add_model(parser)
    add = parser.add_argument
    add("task", metavar="TASK", help="a built-in task, a YAML file or a labelled file")
    add("--split", metavar="NAME", help="default: dev, or test if there is no dev")
    add("--head", metavar="NAME", help="the head to use, if several fit the task")
    add("--location", metavar="PATH", help="the task's own zip, folder or file")
    add("--abstain-below", metavar="P", type=float, help="also score the answers that reach this probability")
    add("--slice-by", metavar="COLUMN", action="append", default=[], help="also score each of its values")
    add("--slice-terminology", metavar="NAME", help="sorts pairs by their concepts; default: the model's own")
    parser.set_defaults(run=_evaluate)

    parser = commands.add_parser("explain", help="give the answer for one pair, with its reasons")
    options.add_model(parser)
    parser.add_argument("premise", metavar="PREMISE")
    parser.add_argument("hypothesis", metavar="HYPOTHESIS")
    parser.add_argument("--html", metavar="FILE", type=Path, help="also write a page with heat maps")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    options.add_answer_options(parser)
    parser.set_defaults(run=_explain)

    parser = commands.add_parser("export", help="write a model for stock transformers, or as ONNX")
    parser.add_argument("model", metavar="MODEL", help=options.MODEL_HELP)
    parser.add_argument("out", metavar="OUT", type=Path, help="a new or empty folder")
    parser.add_argument("--format", choices=("hf", "onnx"), required=True)
    parser.add_argument("--task", metavar="NAME", help="the head to export; onnx takes them all by default")
    parser.add_argument("--int8", action="store_true", help="onnx only: smaller and faster, and less exact")
    options.add_stock_options(parser.add_argument_group("for a stock model"))
    parser.set_defaults(run=_export)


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
    engine = options.open_model(arguments, workers)
    with _writing(output) if workers.is_main else open(os.devnull, "w", encoding="utf-8") as out:
        if spec is None:
            # A late fault would lose every answer that was meant for --output.
            try_first = bool(output) and arguments.file != "-" and source.path.is_file()
            predict_file(engine, arguments.file, out, arguments.task, format, try_first, workers, **columns)
        else:
            predict_split(engine, spec, arguments, out, format, workers)


def _format(arguments: argparse.Namespace) -> str:
    suffix = arguments.output.suffix.lower() if arguments.output else ""
    if suffix in (".xlsx", ".xls", ".parquet", ".gz", ".zip") or (suffix == ".tsv" and not arguments.format):
        problem = f"--output is not written as {suffix}."
        raise BiomtdnnError(problem, "Name it .jsonl or .csv, or .tsv with --format glue.")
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

    model = Predictor(options.open_model(arguments))
    names = ("head", "data", "location", "slice_by", "slice_terminology")
    choices = {name: getattr(arguments, name) for name in names}
    print(json.dumps(model.evaluate(arguments.task, arguments.split, **choices)))


def _explain(arguments: argparse.Namespace) -> None:
    if arguments.html and arguments.html.exists() and not arguments.html.is_file():
        raise BiomtdnnError(f"--html {arguments.html} must be an ordinary file.")

    from biomtdnn.files.storage import write_text
    from biomtdnn.predictor import Predictor
    from biomtdnn.reports.explanation import as_text
    from biomtdnn.reports.explanation_page import as_page

    engine = options.open_model(arguments)
    explanation = Predictor(engine).explain(arguments.premise, arguments.hypothesis, arguments.task)
    print(json.dumps(asdict(explanation)) if arguments.json else as_text(explanation), flush=True)
    if arguments.html:  # after the answer, since the page asks the model many times more
        write_text(arguments.html, as_page(explanation, engine))


def _export(arguments: argparse.Namespace) -> None:
    from biomtdnn.inference.export.export import export_model

    out, chosen = arguments.out.expanduser(), options.model_options(arguments)
    export_model(arguments.model, out, arguments.format, arguments.task, arguments.int8, chosen)
