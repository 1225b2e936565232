"""Reads and checks a run's tasks before anything slow starts."""

import contextlib
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from biomtdnn.data.examples import Split
from biomtdnn.data.loading import MissingData
from biomtdnn.data.slice_columns import require_columns
from biomtdnn.data.task_spec import UNLABELLED, TaskSpec
from biomtdnn.data.tasks import builtin_tasks, load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.ragged import Ragged
from biomtdnn.inference.slices import slicing_terminology
from biomtdnn.settings import suggestion
from biomtdnn.splits import read_split
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.setup.class_weights import class_weights
from biomtdnn.training.setup.overlap import HeldOut
from biomtdnn.training.setup.target_task import target_name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TaskData:
    """One task of a run, with its splits read and its training targets worked out."""

    spec: TaskSpec
    splits: dict[str, Split]
    targets: np.ndarray  # of the training examples
    units: Ragged  # the rows that train together: one example, or all of a question's candidates
    token_targets: Ragged | None = None  # of each window, in place of `targets`
    others: dict[str, Ragged] = field(default_factory=dict)  # each row's, for each further target
    unlabelled: Split | None = None  # for a teacher to label

    def targets_of(self, rows: np.ndarray) -> np.ndarray:
        by_token = self.token_targets
        return self.targets[rows] if by_token is None else by_token.values[by_token.places(rows)]


def read_tasks(config: TrainConfig, read: Callable[..., Split] = read_split) -> list[TaskData]:
    """Read a run's tasks. `read` takes what `read_split` does, and may answer from memory."""
    specs = [load_task(name, slice_by=config.slice_by) for name in config.tasks]
    names = [spec.name for spec in specs]
    if len(set(names)) < len(names):
        raise BiomtdnnError(f"tasks names one task twice: {', '.join(names)}.")
    # A built-in config's caps must not stand in the way of choosing other tasks.
    capped = config.mixing.caps.keys() - set(builtin_tasks())
    by_task = {"locations": config.locations, "mixing.caps": capped, "task_weights": config.task_weights}
    for key, named in by_task.items():
        for name in sorted(set(named) - set(names)):
            raise BiomtdnnError(f"{key}: '{name}' is not among this run's tasks. {suggestion(name, names)}")
    known = [name for spec in specs for name in spec.targets]
    for name in sorted(config.target_weights.keys() - known):
        raise BiomtdnnError(f"target_weights: no task has the target '{name}'. {suggestion(name, known)}")
    if config.teacher and not any(UNLABELLED in spec.splits for spec in specs):
        raise BiomtdnnError(
            f"A teacher labels a task's split '{UNLABELLED}', and none of this run's has one."
        )
    target, tasks = target_name(config, specs), []
    for spec in (_with_weights(spec, config.target_weights) for spec in specs):
        if spec.targets and not config.kind.has_token_vectors:
            raise BiomtdnnError(f"The {config.model} model cannot learn the further targets of {spec.name}.")
        if not spec.labelled("train"):
            raise BiomtdnnError(f"{spec.name} has no labelled train split. Use it with `biomtdnn evaluate`.")
        if config.kind.task_types and spec.type not in config.kind.task_types:
            raise BiomtdnnError(f"The {config.model} model cannot learn {spec.name}, a {spec.type} task.")
        if config.hypothesis_only and spec.task_type.reads_pairs and spec.task_type.scores_tokens:
            raise BiomtdnnError(
                f"hypothesis_only would hide the text in which {spec.name} finds its answers."
            )
        wanted = [s for s in spec.splits if spec.labelled(s) and (config.evaluate_test or "test" not in s)]
        tasks.append(_read_task(spec, wanted, config, read))
    if target and len(tasks) > 1:
        scored = held_out(tasks[names.index(target)], config, read)
        tasks = [task if task.spec.name == target else _without_overlap(task, scored) for task in tasks]
    _require_slices(config, tasks)
    class_weights(config, [(task.spec, task.splits["train"].examples) for task in tasks])
    if config.patience and not any("dev" in task.splits for task in deciding_tasks(config, tasks)):
        raise BiomtdnnError(
            f"patience needs a task with a dev split{f', and {target} has none' if target else ''}."
        )
    return tasks


def deciding_tasks(config: TrainConfig, tasks: list[TaskData]) -> list[TaskData]:
    """List the tasks whose dev scores choose among epochs and settings: the target, or else all."""
    target = target_name(config, [task.spec for task in tasks])
    return [task for task in tasks if target in (None, task.spec.name)]


def held_out(target: TaskData, config: TrainConfig, read: Callable[..., Split] = read_split) -> HeldOut:
    """Gather the target's dev and test rows. Test counts even if this run leaves its scores for later."""
    spec, splits = target.spec, {name: split for name, split in target.splits.items() if name != "train"}
    for name in (name for name in spec.splits if spec.labelled(name) and name not in target.splits):
        with contextlib.suppress(MissingData):  # then it cannot be scored either
            splits[name] = read(
                spec, name, config.data, config.locations.get(spec.name), config.checker_settings
            )
    return HeldOut(spec.name, splits, keep=config.overlap == "keep")


def _without_overlap(task: TaskData, scored: HeldOut) -> TaskData:
    train = scored.removed_from(task.spec.name, task.splits["train"])
    if train is task.splits["train"]:
        return task
    return replace(prepare_task(task.spec, task.splits | {"train": train}), unlabelled=task.unlabelled)


def _require_slices(config: TrainConfig, tasks: list[TaskData]) -> None:
    """Refuse now what would stop the run as it is scored. A column of `slice_by` may be in any one task."""
    slicing_terminology(config.slice_terminology, config.data)
    every_split = []
    for task in tasks:
        scored = [split.examples for name, split in task.splits.items() if name != "train"]
        own = [column for column in task.spec.columns.slices if column not in config.slice_by]
        require_columns(own if scored else (), scored, task.spec.name)
        every_split += [] if task.spec.task_type.groups_rows else scored
    require_columns(config.slice_by, every_split, "the data that this run scores row by row")


def _with_weights(spec: TaskSpec, weights: dict[str, float]) -> TaskSpec:
    """Give the targets the run's weights. One with a weight of zero gets no head."""
    weighed = ((name, one, weights.get(name, one.weight)) for name, one in spec.targets.items())
    targets = {name: one.model_copy(update={"weight": weight}) for name, one, weight in weighed if weight}
    return spec.model_copy(update={"targets": targets}) if weights else spec


def _read_task(
    spec: TaskSpec, splits: list[str], config: TrainConfig, reader: Callable[..., Split]
) -> TaskData:
    def read(split: str) -> Split:
        return reader(spec, split, config.data, config.locations.get(spec.name), config.checker_settings)

    is_taught = bool(config.teacher) and UNLABELLED in spec.splits
    if is_taught and not (spec.task_type.picks_one_label and config.kind.trains_by_gradient):
        raise BiomtdnnError(
            f"A teacher is for a network and a task that picks one label, unlike {spec.name}."
        )
    task = prepare_task(spec, {split: read(split) for split in splits})
    for target in spec.other_targets:
        if all(target.label_of(example) is None for example in task.splits["train"].examples):
            problem = f"No training row of {spec.name} has the {target.role}."
            raise BiomtdnnError(problem, f"It is read from the column '{target.spec.column or target.name}'.")
    return replace(task, unlabelled=read(UNLABELLED)) if is_taught else task


def prepare_task(spec: TaskSpec, splits: dict[str, Split]) -> TaskData:
    task_type, examples = spec.task_type, splits["train"].examples
    try:
        units = Ragged.of(*task_type.reader.training_units(examples))
    except BiomtdnnError as error:
        raise BiomtdnnError(f"{spec.name}: {error.problem}", error.remedy) from None
    for doubt in task_type.reader.training_doubts(examples):
        log.warning("The %s head %s.", spec.name, doubt)
    return TaskData(spec, splits, task_type.reader.targets(examples), units)
