"""Reads the config's `class_weights` into a weight for each output of each task's head."""

from collections.abc import Sequence
from typing import Any

from biomtdnn.data.examples import Example
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.settings import suggestion
from biomtdnn.training.config import TrainConfig


def class_weights(
    config: TrainConfig, tasks: Sequence[tuple[TaskSpec, Sequence[Example]]]
) -> dict[str, list[float]]:
    """Give the weights by task. A label's weight holds in every task that has it, unless that has its own."""
    if not (given := config.class_weights):
        return {}
    able = {spec.name: spec for spec, _ in tasks if spec.task_type.output_weights({}) is not None}
    if not able or not config.kind.trains_by_gradient:
        raise BiomtdnnError("class_weights needs a neural model, and a task with labels that is not ranking.")
    by_task: dict[str, Any] = dict.fromkeys(able, given)
    if isinstance(given, dict):
        by_label = {key: value for key, value in given.items() if isinstance(value, float)}
        own = {key: value for key, value in given.items() if key not in by_label}
        _require_known(by_label, [label for spec in able.values() for label in spec.labels], "label")
        _require_known(own, list(able), "task with labels")
        for name, weights in own.items():
            if isinstance(weights, dict):
                _require_known(weights, able[name].labels, f"label of {name}")
        by_task = dict.fromkeys(able, by_label) | own
    found = {}
    for spec, examples in tasks:
        if asked := by_task.get(spec.name):
            chosen = asked if isinstance(asked, dict) else spec.task_type.reader.balanced_weights(examples)
            found[spec.name] = spec.task_type.output_weights(chosen) or []
    return found


def _require_known(given: dict[str, Any], known: Sequence[str], kind: str) -> None:
    for name in given:
        if name not in known:
            problem = f"class_weights: this run has no {kind} called '{name}'."
            raise BiomtdnnError(problem, suggestion(name, known))
