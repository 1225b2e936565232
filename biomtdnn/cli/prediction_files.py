"""Writes predictions as they are made, for a file of any length or for a task's split."""

import functools
import itertools
import logging
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from biomtdnn.checking.config import checker_settings
from biomtdnn.data.examples import Example
from biomtdnn.data.pairs import read_pairs
from biomtdnn.data.tables.tables import read_ahead
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.predictions import stream_predictions
from biomtdnn.inference.sharing import Workers
from biomtdnn.inference.writers import Writer, choose_writer
from biomtdnn.models.specs import HeadSpec
from biomtdnn.splits import read_split

log = logging.getLogger(__name__)


def predict_file(
    engine: Engine,
    path: str | Path,
    out: TextIO,
    task: str | None,
    format: str = "jsonl",
    try_first: bool = False,
    workers: Workers | None = None,
    **columns: str | None,
) -> None:
    head = engine.manifest.head(task)
    writer = choose_writer(format, head, None)
    # Row numbers in place of MEDIQA's ids would make a submission that looks right and scores nothing.
    reading: dict[str, Any] = {"task_type": head.task_type, "needs_ids": format == "mediqa", **columns}
    reading["is_exact"] = head.points_into_text
    read = functools.partial(read_pairs, path, single=not head.task_type.reads_pairs, **reading)
    if try_first:
        read_ahead(read())
    _write(engine, head, read(), writer, out, workers or Workers())


def predict_split(
    engine: Engine, spec: TaskSpec, arguments: Namespace, out: TextIO, format: str, workers: Workers
) -> None:
    head = engine.manifest.head_for(spec, arguments.task, option="--task")
    writer = choose_writer(format, head, spec)
    if format == "mediqa" and not spec.columns.id:
        raise BiomtdnnError(
            f"A MEDIQA submission needs each row's id, and {spec.name} only numbers its rows. "
            "Name the id under `columns` in the task's YAML file, or give the file itself."
        )
    place = arguments.split or "test", arguments.data, arguments.location
    split = read_split(spec.without_labels(), *place, checker_settings(engine.manifest))
    _write(engine, head, iter(split.examples), writer, out, workers)


def _write(
    engine: Engine, head: HeadSpec, examples: Iterator[Example], writer: Writer, out: TextIO, workers: Workers
) -> None:
    first = list(itertools.islice(examples, 1))  # a file that cannot be read gets no header printed for it
    if not first:
        log.warning("The input has no rows.")
    answers = stream_predictions(engine, head, itertools.chain(first, examples), workers)
    writer(tqdm(answers, unit=" rows", delay=2, disable=out.isatty() or not workers.is_main or None), out)
