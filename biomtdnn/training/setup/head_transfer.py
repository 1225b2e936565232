"""Which earlier head each of a run's heads starts from. Labels are matched by name."""

import logging

from biomtdnn.data.tasks import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.base import Model
from biomtdnn.models.heads.base import Head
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
        and sorted(_names(head.spec.labels)) == sorted(_names(task.labels))
        and (task.type != "pair" or config.pair_head in (None, head.spec.design))
    ]
    if config.inherit_head != "auto":
        return next((head for head in fitting if head.spec.name == config.inherit_head), None)
    own = [head for head in fitting if head.spec.name == task.name]
    inference = fitting if task.type == "pair" and "entailment" in _names(task.labels) else []
    return next(iter(own + inference), None)


def head_spec(task: TaskSpec, donor: Head | None, config: TrainConfig) -> HeadSpec:
    design = donor.spec.design if donor else (task.type == "pair" and config.pair_head) or "linear"
    dropout = task.dropout if config.dropout is None else config.dropout
    return HeadSpec(name=task.name, type=task.type, labels=task.labels, design=design, dropout=dropout)


def _inherit(head: Head, donor: Head, with_knowledge: bool) -> None:
    labels = _names(donor.spec.labels)
    order = [labels.index(label) for label in _names(head.spec.labels)] if head.spec.classifies else [0]
    state = head.state_dict()
    for key, value in donor.state_dict().items():
        if key != "knowledge_columns" or with_knowledge:
            state[key] = value[order] if key.startswith(("output.", "knowledge_columns")) else value
    head.load_state_dict(state)


def _names(labels: tuple[str, ...]) -> list[str]:
    return [label.lower() for label in labels]
