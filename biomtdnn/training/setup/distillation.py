"""Adds a task's unlabelled rows to its training rows, with the probabilities that a teacher gives them."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from biomtdnn.data.examples import Split
from biomtdnn.data.loading import fingerprint
from biomtdnn.features.chunks import batched
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.inference.progress import ProgressBar
from biomtdnn.inference.scoring import reorder_scores
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.setup.frozen_states import open_kept_states
from biomtdnn.training.setup.task_data import TaskData, prepare_task

_ROWS_AT_A_TIME = 64  # a stopped run loses no more than these
_OUTPUT = (0,)  # kept as if they were a layer's states


def teacher_probabilities(
    task: TaskData, config: TrainConfig, teacher: str, checkpoint: Path, device: str
) -> np.ndarray:
    """Give [unlabelled rows, labels]. No row is put to the teacher twice. `teacher` identifies it."""
    assert task.unlabelled and config.teacher
    spec, examples = task.spec, task.unlabelled.examples
    shares = np.empty((len(examples), 1, 1, len(spec.labels)), np.float16)
    rows = (json.dumps([teacher, spec.name, spec.labels, one.first, one.second]) for one in examples)
    keys = [hashlib.sha256(row.encode()).digest() for row in rows]
    with open_kept_states(config.keep_states or str(checkpoint / "teacher.sqlite"), teacher) as kept:
        assert kept is not None
        missing = [row for row, key in enumerate(keys) if not kept.read(key, _OUTPUT, shares[row])]
        if missing:
            engine = load_engine(config.teacher, Options(device, data=config.data))
            head = engine.manifest.head_for(spec, None, option="the task's own name")
        with ProgressBar("Teacher", len(keys), len(keys) - len(missing), delay=2) as bar:
            for some in batched(missing, _ROWS_AT_A_TIME):
                scores = engine.score(head.name, [examples[row] for row in some]).scores
                shares[some, 0, 0] = np.exp(reorder_scores(scores, head, spec))
                kept.write(_OUTPUT, {keys[row]: shares[row] for row in some})
                bar.advance(len(some))
    return shares[:, 0, 0].astype(np.float32)


def with_taught_rows(task: TaskData, probabilities: np.ndarray, weight: float) -> TaskData:
    """Make every training target a distribution: certain for a labelled row, and else the teacher's."""
    assert task.unlabelled
    labels, train = task.spec.labels, task.splits["train"]
    answers = zip(task.unlabelled.examples, probabilities.argmax(1), strict=True)
    examples = [*train.examples, *(replace(one, label=labels[answer]) for one, answer in answers)]
    source = f"{train.source}, and {len(probabilities):,} rows that a teacher labelled"
    joined = prepare_task(task.spec, task.splits | {"train": Split(examples, source, fingerprint(examples))})
    certain = np.eye(len(labels), dtype=np.float32)[task.targets]
    return replace(joined, targets=np.concatenate([certain, weight * probabilities]))
