"""Scores a run's splits across its processes."""

from typing import Any

import numpy as np

from biomtdnn.data.task_types.calibration import apply_temperature, calibration_error
from biomtdnn.features.protocols import Features
from biomtdnn.inference.evaluation.results import split_summary
from biomtdnn.inference.scoring import score
from biomtdnn.models.base import Model
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.processes import Processes
from biomtdnn.training.setup.task_data import TaskData


def shared_scores(model: Model, task: str, features: Features, processes: Processes) -> np.ndarray:
    """Score a split, with its rows shared among the processes so that each counts exactly once."""
    size = len(features.stats.truncated)
    mine = score(model, task, features, np.arange(processes.index, size, processes.size), processes.is_main)
    scores = np.empty((size, mine.shape[1]), dtype=np.float32)
    for index, part in enumerate(processes.gather(mine)):
        scores[index :: processes.size] = part
    return scores


def task_record(
    task: TaskData, features: dict[str, Features], scores: dict[str, np.ndarray], config: TrainConfig
) -> dict[str, Any]:
    """Make a task's part of results.json. `scores` holds every split but train."""
    task_type, temperature = task.spec.task_type, None
    if config.calibrate and "dev" in scores:
        temperature = task_type.fit_temperature(task.splits["dev"].examples, scores["dev"])
    splits = {name: split_summary(split, features[name].stats) for name, split in task.splits.items()}
    for name, raw in scores.items():
        examples, calibrated = task.splits[name].examples, apply_temperature(raw, temperature)
        splits[name] |= task_type.evaluate(task.spec.metrics, examples, calibrated, config.abstain_below)
        if temperature is not None:
            splits[name]["uncalibrated_error"] = calibration_error(raw, task_type.targets(examples))
        splits[name]["outcomes"] = task_type.outcomes(examples, raw, features[name].stats.linked)
    return {"metric": task.spec.metrics[0], "temperature": temperature, "splits": splits}
