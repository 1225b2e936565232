"""Starts each of a run's heads from an earlier head that fits it. Labels are matched by name."""

import logging

import torch

from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.base import Model
from biomtdnn.models.heads import HEADS, Head
from biomtdnn.models.multitask import MultiTaskModel
from biomtdnn.models.settings import ModelSettings
from biomtdnn.models.specs import HeadSpec

log = logging.getLogger(__name__)

# Labels that say whether two texts mean the same, under the names that data sets give them.
_SAME = ("duplicate", "equivalent", "paraphrase", "similar")
_MEANINGS = dict.fromkeys(_SAME, "duplicate") | {"dissimilar": "not_duplicate"}
_MEANINGS |= {f"not_{label}": "not_duplicate" for label in _SAME}


class HeadTransfer:
    """A match of a run's tasks to earlier heads. The rest go unless kept: training makes them stale."""

    def __init__(self, tasks: list[TaskSpec], donors: list[Head], settings: ModelSettings) -> None:
        self._had_heads = bool(donors)
        self._donors = {task.name: _choose_donor(task, donors, settings) for task in tasks}
        if settings.inherit_head not in ("auto", None) and not any(self._donors.values()):
            heads = "; ".join(f"{h.spec.name} ({h.spec.design}: {', '.join(h.spec.labels)})" for h in donors)
            raise BiomtdnnError(
                f"inherit_head: no head '{settings.inherit_head}' fits. There is: {heads or 'none'}."
            )
        self.specs = [_head_spec(task, self._donors[task.name], settings) for task in tasks]
        kept = [head for head in donors if head.spec.name not in self._donors and settings.keep_heads]
        self._donors |= {head.spec.name: head for head in kept}
        self.specs += [head.spec for head in kept]

    def copy_into(self, model: Model, with_knowledge: bool) -> None:
        """Copy the donors' weights, with their columns for the knowledge branch if that is inherited too."""
        for name, donor in self._donors.items():
            if donor is not None:
                _inherit(model.head(name), donor, with_knowledge)
                log.info("The %s head starts from %s.", name, donor.spec.name)
            elif self._had_heads:
                log.info("The %s head is new.", name)

    def copy_targets(self, model: MultiTaskModel, earlier: MultiTaskModel) -> None:
        """Copy the heads of the targets that a task shares with its donor, if they read the same vectors."""
        for name, donor in self._donors.items() if model.adapter is earlier.adapter else ():
            for target, spec in model.specs[name].targets.items():
                if donor and spec.asks_the_same(donor.spec.targets.get(target)):
                    weights = earlier.target_head(donor.spec.name, target).state_dict()
                    model.target_head(name, target).load_state_dict(weights)


def _choose_donor(task: TaskSpec, donors: list[Head], settings: ModelSettings) -> Head | None:
    """Prefer the task's own head. Only heads of known meaning pass between tasks: "true" differs in each."""
    design = _asked_design(task, settings)
    usable = [head for head in donors if head.gives_every_output and design in (None, head.spec.design)]
    fitting = [head for head in usable if head.spec.fits(task)]
    kindred = [head for head in usable if _is_kindred(task, head.spec)]
    if settings.inherit_head != "auto":
        return next((head for head in fitting + kindred if head.spec.name == settings.inherit_head), None)
    own = [head for head in fitting if head.spec.name == task.name]
    is_inference = task.task_type.reads_pairs and "entailment" in _lower_case(task.task_type.outputs)
    # Answering a question, or marking the same kinds of entity, means the same in every task.
    return next(iter(own + (fitting if is_inference or task.task_type.scores_tokens else []) + kindred), None)


def _is_kindred(task: TaskSpec, donor: HeadSpec) -> bool:
    """Say whether both judge paraphrase, or the task is inference in two labels and the donor in three."""
    own, given = ({*_meanings(one.labels)} for one in (task, donor))
    is_paraphrase = own == given == {"duplicate", "not_duplicate"} and len(task.labels + donor.labels) == 4
    joins_labels = (own, given) == (
        {"entailment", "not_entailment"},
        {"entailment", "neutral", "contradiction"},
    )
    labels_pairs = task.task_type.reads_pairs and task.task_type.picks_one_label
    has_same_type = (task.type, task.options) == (donor.type, donor.options)
    return labels_pairs and has_same_type and (is_paraphrase or joins_labels)


def _meanings(labels: tuple[str, ...]) -> list[str]:
    return [_MEANINGS.get(label, label) for label in _lower_case(labels)]


def _asked_design(task: TaskSpec, settings: ModelSettings) -> str | None:
    return settings.pair_head if settings.pair_head in HEADS[task.type] else None


def _head_spec(task: TaskSpec, donor: Head | None, settings: ModelSettings) -> HeadSpec:
    design = donor.spec.design if donor else _asked_design(task, settings) or "linear"
    dropout = task.dropout if settings.dropout is None else settings.dropout
    about = task.model_dump(include={"name", "type", "options", "labels", "texts", "targets"})
    return HeadSpec(**about, design=design, dropout=dropout, tags=donor.spec.tags if donor else ())


def _inherit(head: Head, donor: Head, with_knowledge: bool) -> None:
    sources, state = _source_outputs(head.spec, donor.spec), head.state_dict()
    for key, value in donor.state_dict().items():
        if key != "knowledge_columns" or with_knowledge:
            is_by_output = key.startswith(("output.", "knowledge_columns"))
            state[key] = torch.stack([value[own].mean(0) for own in sources]) if is_by_output else value
    head.load_state_dict(state)
    head.is_inherited = True


def _source_outputs(head: HeadSpec, donor: HeadSpec) -> list[list[int]]:
    """List, for each of the head's outputs, those of the donor whose mean it starts from."""
    read = _lower_case if head.fits(donor) else _meanings
    own, given = (read(one.tags or one.task_type.outputs) for one in (head, donor))
    others = [place for place, name in enumerate(given) if name not in own]
    return [[given.index(name)] if name in given else others for name in own]


def _lower_case(labels: tuple[str, ...]) -> list[str]:
    return [label.lower() for label in labels]
