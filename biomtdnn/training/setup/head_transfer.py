"""Which earlier head each of a run's heads starts from. Labels are matched by name."""

import logging

from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.base import Model
from biomtdnn.models.heads import HEADS, Head
from biomtdnn.models.specs import HeadSpec
from biomtdnn.training.config import TrainConfig

log = logging.getLogger(__name__)


def choose_donors(tasks: list[TaskSpec], donors: list[Head], config: TrainConfig) -> dict[str, Head | None]:
    sources = {task.name: _donor(task, donors, config) for task in tasks}
    if config.inherit_head not in ("auto", None) and not any(sources.values()):
        heads = "; ".join(f"{h.spec.name} ({h.spec.design}: {', '.join(h.spec.labels)})" for h in donors)
        raise BiomtdnnError(
            f"inherit_head: no head '{config.inherit_head}' fits. There is: {heads or 'none'}."
        )
    return sources


def inherit_heads(
    model: Model, sources: dict[str, Head | None], had_heads: bool, with_knowledge: bool
) -> None:
    for name, donor in sources.items():
        if donor is not None:
            _inherit(model.head(name), donor, with_knowledge)
            log.info("The %s head starts from %s.", name, donor.spec.name)
        elif had_heads:
            log.info("The %s head is new.", name)


def _donor(task: TaskSpec, donors: list[Head], config: TrainConfig) -> Head | None:
    """Labels such as "true" mean something else in each task, so only inference heads pass between tasks."""
    fitting = [
        head
        for head in donors
        if head.spec.type == task.type
        and sorted(_lower_case(head.spec.labels)) == sorted(_lower_case(task.labels))
        and _asked_design(task, config) in (None, head.spec.design)
    ]
    if config.inherit_head != "auto":
        return next((head for head in fitting if head.spec.name == config.inherit_head), None)
    own = [head for head in fitting if head.spec.name == task.name]
    inference = (
        fitting if task.task_type.reads_pairs and "entailment" in _lower_case(task.task_type.outputs) else []
    )
    return next(iter(own + inference), None)


def _asked_design(task: TaskSpec, config: TrainConfig) -> str | None:
    return config.pair_head if config.pair_head in HEADS[task.type] else None


def head_spec(task: TaskSpec, donor: Head | None, config: TrainConfig) -> HeadSpec:
    design = donor.spec.design if donor else _asked_design(task, config) or "linear"
    dropout = task.dropout if config.dropout is None else config.dropout
    return HeadSpec(name=task.name, type=task.type, labels=task.labels, design=design, dropout=dropout)


def _inherit(head: Head, donor: Head, with_knowledge: bool) -> None:
    outputs = _lower_case(donor.spec.task_type.outputs)
    order = [outputs.index(name) for name in _lower_case(head.spec.task_type.outputs)]
    state = head.state_dict()
    for key, value in donor.state_dict().items():
        if key != "knowledge_columns" or with_knowledge:
            state[key] = value[order] if key.startswith(("output.", "knowledge_columns")) else value
    head.load_state_dict(state)


def _lower_case(labels: tuple[str, ...]) -> list[str]:
    return [label.lower() for label in labels]
