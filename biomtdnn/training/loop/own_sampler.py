"""The base class of a researcher's own sampler, and the schedule that asks it for each epoch's batches."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biomtdnn.data.examples import Example
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.windows import WindowFeatures
from biomtdnn.settings.entry_points import SAMPLER, Part
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.loop.schedule import Schedule
from biomtdnn.training.setup.preparation import RunFeatures
from biomtdnn.training.setup.task_data import TaskData

_STREAM = 6  # keeps a sampler's random numbers apart from those of the run's other uses of its seed


@dataclass(frozen=True)
class Epoch:
    """All that a sampler may go by. A batch is a task's name and some numbers into its `examples`."""

    number: int  # from 0
    total: int  # the run's epochs
    usual: list[tuple[str, np.ndarray]]  # the batches that `mixing` would give
    examples: Mapping[str, Sequence[Example]]  # one a row; in ranking a question, and in tagging a window
    batch_size: int
    random: np.random.Generator  # which follows from the seed and `number` alone


class Sampler(Part):
    """Chooses an epoch's batches and their order. A subclass gives `batches`.

    Each call gets a new sampler, and must give the same batches for the same epoch: that is how a run
    resumes, and how several processes agree.
    """

    part_kind = SAMPLER

    def __init__(self, options: Any) -> None:
        self.options = options

    def batches(self, epoch: Epoch) -> Iterable[tuple[str, Sequence[int]]]:
        """Give as many batches as `epoch.usual` has."""
        raise NotImplementedError


class SampledSchedule(Schedule):
    """The schedule of a run that names a sampler. Its length and its learning rates are the usual ones."""

    def __init__(self, tasks: list[TaskData], features: RunFeatures, config: TrainConfig) -> None:
        super().__init__({task.spec.name: len(task.units) for task in tasks}, config)
        self._examples = {task.spec.name: _unit_examples(task, features) for task in tasks}
        self._about = f"The sampler '{config.sampler}'"
        first, again = ([(task, units.tolist()) for task, units in self.epoch(0)] for _ in range(2))
        if first != again:
            problem = f"{self._about} gave other batches when it was asked again, so no run could resume."
            raise BiomtdnnError(problem, "Draw its random numbers from epoch.random.")

    def epoch(self, epoch: int) -> list[tuple[int, np.ndarray]]:
        config, names = self._config, list(self._examples)
        usual = [(names[task], units) for task, units in super().epoch(epoch)]
        total = math.ceil(self.steps / self.steps_per_epoch)
        random = np.random.default_rng([config.seed, _STREAM, epoch])
        code = SAMPLER.load(str(config.sampler))
        asked = Epoch(epoch, total, usual, self._examples, config.batch_size, random)
        given = list(code(code.Options(**config.sampler_options)).batches(asked))
        if len(given) != self.steps_per_epoch:
            problem = f"{self._about} gave {len(given)} batches, and an epoch has {self.steps_per_epoch}."
            raise BiomtdnnError(problem, "Give as many as epoch.usual has; `mixing` sets that number.")
        return [self._checked(*batch) for batch in given]

    def _checked(self, task: str, numbers: Sequence[int]) -> tuple[int, np.ndarray]:
        if task not in self._examples:
            raise BiomtdnnError(
                f"{self._about} named a task that is not one of: {', '.join(self._examples)}."
            )
        units, size = np.asarray(numbers), len(self._examples[task])
        are_whole = units.ndim == 1 and units.size and np.issubdtype(units.dtype, np.integer)
        if not (are_whole and units.min() >= 0 and units.max() < size):
            problem = f"{self._about} gave a batch of {task} that is empty or has no place in its examples."
            raise BiomtdnnError(problem, f"Give whole numbers from 0 to {size - 1}.")
        return list(self._examples).index(task), units.astype(np.int64)


def _unit_examples(task: TaskData, features: RunFeatures) -> list[Example]:
    """Give the first example of each training unit."""
    examples, train = task.splits["train"].examples, features[task.spec.name]["train"]
    if task.token_targets is not None and isinstance(train, WindowFeatures):
        return [example for example, windows in zip(examples, train.windows, strict=True) for _ in windows]
    return [examples[row] for row in task.units.values[task.units.bounds[:-1]]]
