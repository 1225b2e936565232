"""Reads and checks a run's tasks before anything slow starts."""

import logging
from dataclasses import dataclass

import numpy as np

from biomtdnn.data.examples import Split
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.data.tasks import builtin_tasks, load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.ragged import Ragged
from biomtdnn.settings import suggestion
from biomtdnn.splits import read_split
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.setup.class_weights import class_weights

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TaskData:
    """One task of a run, with its splits read and its training targets worked out."""

    spec: TaskSpec
    splits: dict[str, Split]
    targets: np.ndarray  # of the training examples
    units: Ragged  # the rows that train together: one example, or all of a question's candidates
    token_targets: Ragged | None = None  # of each window, in place of `targets`

    def targets_of(self, rows: np.ndarray) -> np.ndarray:
        by_token = self.token_targets
        return self.targets[rows] if by_token is None else by_token.values[by_token.places(rows)]


def read_tasks(config: TrainConfig) -> list[TaskData]:
    specs = [load_task(name) for name in config.tasks]
    names = [spec.name for spec in specs]
    if len(set(names)) < len(names):
        raise BiomtdnnError(f"tasks names one task twice: {', '.join(names)}.")
    # A built-in config's caps must not stand in the way of choosing other tasks.
    capped = config.mixing.caps.keys() - set(builtin_tasks())
    by_task = {"locations": config.locations, "mixing.caps": capped, "task_weights": config.task_weights}
    for key, named in by_task.items():
        for name in sorted(set(named) - set(names)):
            raise BiomtdnnError(f"{key}: '{name}' is not among this run's tasks. {suggestion(name, names)}")
    tasks = []
    for spec in specs:
        if not spec.labelled("train"):
            raise BiomtdnnError(f"{spec.name} has no labelled train split. Use it with `biomtdnn evaluate`.")
        if config.kind.task_types and spec.type not in config.kind.task_types:
            raise BiomtdnnError(f"The {config.model} model cannot learn {spec.name}, a {spec.type} task.")
        if config.hypothesis_only and spec.task_type.reads_pairs and spec.task_type.scores_tokens:
            raise BiomtdnnError(
                f"hypothesis_only would hide the text in which {spec.name} finds its answers."
            )
        wanted = [s for s in spec.splits if spec.labelled(s) and (config.evaluate_test or "test" not in s)]
        location = config.locations.get(spec.name)
        tasks.append(prepare_task(spec, {s: read_split(spec, s, config.data, location) for s in wanted}))
    class_weights(config, [(task.spec, task.splits["train"].examples) for task in tasks])
    if config.patience and not any("dev" in task.splits for task in tasks):
        raise BiomtdnnError("patience needs a task with a dev split.")
    return tasks


def prepare_task(spec: TaskSpec, splits: dict[str, Split]) -> TaskData:
    task_type, examples = spec.task_type, splits["train"].examples
    try:
        units = Ragged.of(*task_type.reader.training_units(examples))
    except BiomtdnnError as error:
        raise BiomtdnnError(f"{spec.name}: {error.problem}", error.remedy) from None
    for doubt in task_type.reader.training_doubts(examples):
        log.warning("The %s head %s.", spec.name, doubt)
    return TaskData(spec, splits, task_type.reader.targets(examples), units)
