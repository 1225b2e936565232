"""Gives each update its examples and its learning rate, as pure functions of the seed and the step."""

import heapq
import math
from collections.abc import Iterator

import numpy as np

from biomtdnn.training.config import Mixing, TrainConfig


def draws_per_epoch(sizes: dict[str, int], mixing: Mixing) -> list[int]:
    """Count each task's examples in an epoch, whose length is the sum of the capped sizes."""
    caps = np.array([mixing.caps.get(name, mixing.cap) or np.inf for name in sizes])
    capped = np.minimum(list(sizes.values()), caps)
    power = {"proportional": 1, "temperature": 1 / mixing.temperature, "uniform": 0}[mixing.rule]
    draws = capped.sum() * capped**power / (capped**power).sum()
    return [max(round(count), 1) for count in np.minimum(draws, caps)]


class Schedule:
    """The order of a run's batches, and the learning rate of each."""

    def __init__(self, sizes: dict[str, int], config: TrainConfig) -> None:
        self.sizes = list(sizes.values())
        self.draws = draws_per_epoch(sizes, config.mixing)
        self.batches = [math.ceil(count / config.batch_size) for count in self.draws]
        self.steps_per_epoch = sum(self.batches)
        self.steps = config.max_steps or self.steps_per_epoch * config.epochs
        self.steps_between_evaluations = config.eval_steps or self.steps_per_epoch
        self._config = config

    def epoch(self, epoch: int) -> list[tuple[int, np.ndarray]]:
        """List the epoch's updates, each as a task's index and the numbers of its training units."""
        size, updates = self._config.batch_size, []
        for task, count in enumerate(self.draws):
            units = self._stream(task, epoch * count, count)
            updates += [(task, units[start : start + size]) for start in range(0, count, size)]
        order = np.random.default_rng([self._config.seed, 0, epoch]).permutation(len(updates))
        return [updates[index] for index in order]

    def updates(self, start: int, stop: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the updates numbered from `start` to just before `stop`, across any ends of epochs."""
        length = self.steps_per_epoch
        for epoch in range(start // length, math.ceil(stop / length)):
            yield from self.epoch(epoch)[max(start - epoch * length, 0) : stop - epoch * length]

    def extra_batch(self, task: int, step: int) -> np.ndarray:
        """Draw a batch of a task for a step that trains another, with no effect on the order of updates."""
        size = self.sizes[task]
        draw = np.random.default_rng([self._config.seed, 4, step])
        return draw.choice(size, min(size, self._config.batch_size), replace=False)

    def epochs_after(self, steps: int) -> float:
        """Count the epochs that so many updates make. A whole number is an int."""
        whole, rest = divmod(steps, self.steps_per_epoch)
        return round(steps / self.steps_per_epoch, 3) if rest else whole

    def _stream(self, task: int, start: int, count: int) -> np.ndarray:
        """Take `count` units from an endless run of shuffles, so that a capped task reaches them all."""
        size = self.sizes[task]
        passes = range(start // size, (start + count - 1) // size + 1)
        shuffles = [np.random.default_rng([self._config.seed, 1, task, n]).permutation(size) for n in passes]
        return np.concatenate(shuffles)[start % size :][:count]

    def rate_factor(self, step: int) -> float:
        """Scale the peak rate by linear warm-up, then decay. Steps count from 0, and none gets zero."""
        warm = math.ceil(self._config.warmup * self.steps)
        if step < warm:
            return (step + 1) / warm
        return (self.steps - step) / (self.steps - warm) if self._config.decay else 1.0


def balance(tokens: np.ndarray, parts: int) -> list[np.ndarray]:
    """Deal items into parts of nearly equal tokens: the longest left goes to the lightest part."""
    loads = [(0, part) for part in range(parts)]
    owner = np.empty(len(tokens), dtype=np.int64)
    for item in np.argsort(-tokens, kind="stable"):
        load, owner[item] = loads[0]
        heapq.heapreplace(loads, (load + int(tokens[item]), loads[0][1]))
    return [np.flatnonzero(owner == part) for part in range(parts)]
