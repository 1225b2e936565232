"""Chooses the rows of the target task on which a run with `train_rows` trains."""

import logging
from dataclasses import replace

import numpy as np

from biomtdnn.errors import BiomtdnnError
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.setup.target_task import target_name
from biomtdnn.training.setup.task_data import TaskData, prepare_task

log = logging.getLogger(__name__)


def with_train_rows(config: TrainConfig, tasks: list[TaskData]) -> list[TaskData]:
    """Cut the target's training split to the run's `train_rows`, if it has that key."""
    if not (count := config.train_rows):
        return tasks
    if not (target := target_name(config, [task.spec for task in tasks])):
        raise BiomtdnnError("train_rows is for one task, and this run has several.", "Name it with target=.")
    return [_subset(task, count, config.seed) if task.spec.name == target else task for task in tasks]


def warn_of_uncut_rows(stages: list[TrainConfig], tasks: list[list[TaskData]]) -> None:
    """Say if the first of a series of runs trains on all the rows that the last takes only some of."""
    first, last = stages[0], stages[-1]
    target = target_name(last, [task.spec for task in tasks[-1]])
    is_uncut = first.init_from != last.init_from and last.train_rows and not first.train_rows
    if is_uncut and any(task.spec.name == target for task in tasks[0]):
        log.warning("The first stage trains on all the rows of %s, whatever train_rows says.", target)


def chosen_rows(task: TaskData, count: int, seed: int) -> np.ndarray:
    """Take the first rows of one seeded order, so that a smaller set lies inside every larger one.

    The order keeps the labels' shares all along, and starts with a row of each. A question's candidates
    stay together, so a ranking task may get a few rows more than `count`.
    """
    order = np.random.default_rng([seed, 3]).permutation(len(task.units))
    if task.spec.task_type.picks_one_label:
        labels, places = task.targets[order], np.empty(len(order))
        for label in np.unique(labels):
            [own] = np.nonzero(labels == label)
            places[own] = np.arange(len(own)) / len(own)
        order = order[np.argsort(places, kind="stable")]
    taken = order[: np.searchsorted(np.cumsum(task.units.lengths(order)), count) + 1]
    return np.sort(task.units.values[task.units.places(taken)])


def _subset(task: TaskData, count: int, seed: int) -> TaskData:
    train = task.splits["train"]
    if count > len(train.examples):
        problem = f"train_rows is {count:,}, and {task.spec.name} has {len(train.examples):,} training rows."
        raise BiomtdnnError(problem, "Set train_rows=null to use them all.")
    # The fingerprint stays that of the whole split, so that the seeds still count as one experiment.
    train = replace(train, examples=[train.examples[row] for row in chosen_rows(task, count, seed)])
    return replace(prepare_task(task.spec, task.splits | {"train": train}), unlabelled=task.unlabelled)
