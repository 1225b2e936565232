"""Says which of a run's tasks is its target: the one whose dev score chooses among epochs and settings."""

from collections.abc import Sequence

from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.settings import suggestion
from biomtdnn.training.config import TrainConfig


def target_name(config: TrainConfig, specs: Sequence[TaskSpec]) -> str | None:
    """Give the target's name, or None if several tasks count alike. `specs` are the config's tasks."""
    names = [spec.name for spec in specs]
    if config.target is None:
        return names[0] if len(names) == 1 else None
    if config.target in names:
        return config.target
    if config.target in config.tasks:  # a file's path
        return names[config.tasks.index(config.target)]
    if config.target == "auto":
        return names[0]
    problem = f"target: '{config.target}' is not among this run's tasks."
    raise BiomtdnnError(f"{problem} {suggestion(config.target, names)}")
