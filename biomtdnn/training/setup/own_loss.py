"""The base class of a researcher's own loss, and how it takes the place of a head's."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.settings.entry_points import LOSS, Part
from biomtdnn.training.config import TrainConfig

if TYPE_CHECKING:  # a config is checked without torch
    from torch import Tensor

    from biomtdnn.features.protocols import Batch
    from biomtdnn.models.base import Model
    from biomtdnn.models.heads import Head


class Loss(Part):
    """A training loss that takes the place of a head's own. A subclass gives `compute`."""

    part_kind = LOSS
    task_types: ClassVar[tuple[str, ...] | None] = None  # those that it is for; None for all

    def __init__(self, options: Any) -> None:
        self.options = options

    def compute(self, scores: "Tensor", batch: "Batch", head: "Head") -> "Tensor":
        """Sum the loss over the batch, so that the parts of a batch add up. `head.loss` is the usual one."""
        raise NotImplementedError


def tasks_with_own_loss(config: TrainConfig, tasks: Sequence[TaskSpec]) -> list[str]:
    """Name the tasks that the config's loss is for. Refuse a loss that is for none."""
    if not config.loss:
        return []
    types = LOSS.load(config.loss).task_types
    if names := [task.name for task in tasks if types is None or task.type in types]:
        return names
    problem = f"The loss '{config.loss}' is for {' and '.join(types)} tasks, and this run has none."
    raise BiomtdnnError(problem, "In a recipe, finetune.loss= gives it to the clinical stage alone.")


def use_own_loss(model: "Model", config: TrainConfig, tasks: Sequence[TaskSpec]) -> None:
    for name in tasks_with_own_loss(config, tasks):
        code, head = LOSS.load(str(config.loss)), model.head(name)
        head.own_loss = functools.partial(_checked, code(code.Options(**config.loss_options)))


def _checked(loss: Loss, scores: "Tensor", batch: "Batch", head: "Head") -> "Tensor":
    total = loss.compute(scores, batch, head)
    if getattr(total, "ndim", None) != 0 or (scores.requires_grad and not total.requires_grad):
        problem = f"The loss {type(loss).__name__} must give one number, as a tensor that has a gradient."
        raise BiomtdnnError(problem, "Sum it over the batch with torch's own functions.")
    return total
