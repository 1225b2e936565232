"""Scores a run's splits across its processes."""

from typing import Any

import numpy as np
from scipy.special import logsumexp

from biomtdnn.data.examples import Split
from biomtdnn.features.protocols import Features
from biomtdnn.inference.evaluation.calibration import calibration_error, fit_temperature, soften
from biomtdnn.inference.evaluation.results import abstention, assess, describe, gold_indexes, outcomes
from biomtdnn.inference.scoring import score
from biomtdnn.models.base import Model
from biomtdnn.models.specs import HeadSpec
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.processes import Ranks
from biomtdnn.training.setup.task_data import TaskData


def shared_scores(model: Model, task: str, features: Features, ranks: Ranks) -> np.ndarray:
    """Each process scores its own rows, so that every example counts exactly once."""
    size = len(features.reading.truncated)
    mine = score(model, task, features, np.arange(ranks.index, size, ranks.size), ranks.is_main)
    scores = np.empty((size, mine.shape[1]), dtype=np.float32)
    for index, part in enumerate(ranks.gather(mine)):
        scores[index :: ranks.size] = part
    return scores


def mean_loss(head: HeadSpec, split: Split, scores: np.ndarray) -> float:
    """The head's training loss, on a whole split."""
    if head.type == "similarity":
        return float(np.square(scores[:, 0] - [example.label for example in split.examples]).mean())
    gold = gold_indexes(head, split)
    if head.classifies:
        return float(-scores[np.arange(len(gold)), gold].mean())
    groups: dict[str | None, list[int]] = {}
    for row, example in enumerate(split.examples):
        groups.setdefault(example.group, []).append(row)
    rankable = [rows for rows in groups.values() if 0 < gold[rows].sum() < len(rows)]
    losses = [logsumexp(scores[rows, 0]) - logsumexp(scores[rows, 0], b=gold[rows]) for rows in rankable]
    return float(np.mean(losses))


def task_record(
    task: TaskData,
    head: HeadSpec,
    features: dict[str, Features],
    scores: dict[str, np.ndarray],
    config: TrainConfig,
) -> dict[str, Any]:
    """A task's part of results.json. `scores` holds every split but train."""
    temperature = None
    if config.calibrate and head.classifies and "dev" in scores:
        temperature = fit_temperature(scores["dev"], gold_indexes(head, task.splits["dev"]))
    splits = {name: describe(rows, features[name].reading) for name, rows in task.splits.items()}
    for name, raw in scores.items():
        rows = task.splits[name]
        calibrated = soften(raw, temperature)
        splits[name] |= assess(task.spec, head, rows, calibrated)
        splits[name] |= abstention(head, rows, calibrated, config.abstain_below)
        if temperature is not None:
            splits[name]["uncalibrated_error"] = calibration_error(raw, gold_indexes(head, rows))
        splits[name] |= outcomes(task.spec, head, rows, features[name].reading, raw)
    return {"metric": task.spec.metrics[0], "temperature": temperature, "splits": splits}
