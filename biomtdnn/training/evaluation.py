"""Scores a run's splits across its processes."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from biomtdnn.data.task_types.calibration import apply_temperature, calibration_doubts, calibration_error
from biomtdnn.features.input_stats import InputStats
from biomtdnn.features.protocols import Features
from biomtdnn.inference.scoring import Answers, all_rows, by_example, score, scoring_batches
from biomtdnn.inference.slices import slice_split, slicing_terminology
from biomtdnn.models.base import Model
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.processes import Processes
from biomtdnn.training.setup.task_data import TaskData

log = logging.getLogger(__name__)


def shared_scores(
    model: Model, task: str, features: Features, processes: Processes, sharded_tokens: int | None = None
) -> Answers:
    """Score a split, each row in one process. A sharded model needs `sharded_tokens`, its batches' size."""
    size, spare = len(all_rows(features)), 0
    rows = np.arange(processes.index, size, processes.count)
    if sharded_tokens:  # a process that has finished must still lend its weights to the others' batches
        batches = len(scoring_batches(features.lengths(rows), sharded_tokens))
        spare = max(processes.gather(batches)) - batches
    mine = score(model, task, features, rows, processes.is_main, sharded_tokens)
    for _ in range(spare):
        score(model, task, features, np.arange(1))
    scores = np.empty((size, *mine.scores.shape[1:]), dtype=mine.scores.dtype)
    targets = {name: np.empty(size, object) for name in mine.targets}
    for index, part in enumerate(processes.gather(mine)):
        scores[index :: processes.count] = part.scores
        for name, own in part.targets.items():
            targets[name][index :: processes.count] = own
    return Answers(by_example(features, scores), targets)


def task_record(
    task: TaskData, features: dict[str, Features], answers: dict[str, Answers], config: TrainConfig
) -> dict[str, Any]:
    """Make a task's part of results.json. `answers` holds every split but train."""
    record: dict[str, Any] = {"metric": task.spec.metrics[0], "temperature": None}
    if "dev" in answers:
        task_type, dev, scores = task.spec.task_type, task.splits["dev"].examples, answers["dev"].scores
        if config.calibrate:
            record["temperature"] = task_type.scorer.fit_temperature(dev, scores)
        if thresholds := task_type.scorer.fit_thresholds(dev, scores):
            record["thresholds"] = thresholds
        scorer = replace(task_type, thresholds=thresholds).scorer
        doubts = scorer.doubts(task.splits["train"].examples, dev, scores)
        remedy = "Add dev rows, or set calibrate=false"
        doubts += [f"{doubt}. {remedy}" for doubt in calibration_doubts(record["temperature"], len(dev))]
        record["warnings"] = [f"The {task.spec.name} head {doubt}." for doubt in doubts]
        for warning in record["warnings"]:
            log.warning("%s", warning)
    splits = {name: features[name].stats.summary(split) for name, split in task.splits.items()}
    for name, raw in answers.items():
        splits[name] |= split_figures(task, name, features[name].stats, raw, record, config)
    return record | {"splits": splits}


def split_figures(
    task: TaskData,
    name: str,
    stats: InputStats,
    answers: Answers,
    fitted: dict[str, Any],
    config: TrainConfig,
) -> dict[str, Any]:
    """Measure one split, given the head's uncalibrated scores and the task's record of what dev fitted."""
    task_type = replace(task.spec.task_type, thresholds=fitted.get("thresholds", {}))
    examples, temperature, raw = task.splits[name].examples, fitted["temperature"], answers.scores
    scorer, calibrated = task_type.scorer, apply_temperature(raw, temperature)
    figures = scorer.evaluate(task.spec.metrics, examples, calibrated, config.abstain_below)
    if temperature is not None:
        figures["uncalibrated_error"] = calibration_error(raw, task_type.reader.targets(examples))
    if others := task.spec.other_targets:
        figures["targets"] = {one.name: one.figures(examples, answers.targets[one.name]) for one in others}
    figures["outcomes"] = scorer.abstaining(config.abstain_below).outcomes(examples, raw, stats.linked)
    terminology = slicing_terminology(config.slice_terminology or config.terminology, config.data)
    sliced = slice_split(task.spec, task.splits[name], terminology)
    figures["outcomes"] |= sliced.outcomes()
    return figures | sliced.figures(scorer.abstaining(config.abstain_below), task.spec.metrics, calibrated)
