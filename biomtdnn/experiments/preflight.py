"""Reads and checks what a series of runs needs, so that a fault in the last shows before the first trains."""

from pathlib import Path
from typing import Any

from biomtdnn.data.examples import Split
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.sharing import Workers
from biomtdnn.knowledge.terminology.sources import open_terminology
from biomtdnn.models.encoders.hub import require_reachable
from biomtdnn.splits import read_split
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.earlier_stages import require_no_overlap
from biomtdnn.training.run_folder import RunFolder
from biomtdnn.training.setup.own_loss import tasks_with_own_loss
from biomtdnn.training.setup.task_data import TaskData, read_tasks
from biomtdnn.training.setup.train_rows import with_train_rows

# Runs that agree in these read the same data, and pass the same checks of it.
_READING_KEYS = {"tasks", "data", "locations", "evaluate_test"}
_READING_KEYS |= {"patience", "model", "hypothesis_only", "class_weights", "task_weights"}
_READING_KEYS |= {"target_weights", "teacher", "target", "overlap"}
_READING_KEYS |= {"slice_by", "slice_terminology"}


class TaskReader:
    """Reads runs' tasks, and each split only once, however many runs have it."""

    def __init__(self) -> None:
        self._tasks: dict[str, list[TaskData]] = {}
        self._splits: list[tuple[tuple[Any, ...], Split]] = []

    def __call__(self, config: TrainConfig) -> list[TaskData]:
        key = config.model_dump_json(include=_READING_KEYS) + config.checker_settings.model_dump_json()
        if key not in self._tasks:
            self._tasks[key] = read_tasks(config, self._split)
        return self._tasks[key]

    def _split(self, *asked: Any) -> Split:
        if not (split := next((split for earlier, split in self._splits if earlier == asked), None)):
            self._splits.append((asked, split := read_split(*asked)))
        return split


def preflight(configs: list[TrainConfig], reader: TaskReader | None = None) -> list[list[TaskData]]:
    """Check every run, and return each one's tasks. The quickest checks and likeliest faults come first."""
    Workers()  # connect now: a download or a first build may outlast the wait for a process to join
    tasks = reader or TaskReader()
    first, last = configs[0], configs[-1]
    if first.tasks != last.tasks or first.init_from or len(first.tasks) == 1:
        tasks(last)  # clinical data, which is small and often missing
    for config in configs:
        _require_files(config)
    if first.init_from and not Path(first.init_from).expanduser().exists():
        raise BiomtdnnError(
            f"init_from: there is no model at {first.init_from}. Train it first (`make pretrain`), name "
            "another, or set init_from=null to start from the plain encoder. A stock model goes in encoder=."
        )
    if first.needs_stock_encoder and not RunFolder(first.output).is_complete:
        require_reachable(first.stock_encoder)
    if last.second_reader and not RunFolder(last.output).is_complete:
        require_reachable(last.second_reader)
    parent = next((one for one in configs if Path(one.output, "model") == Path(last.init_from or "")), first)
    heads = [task.spec.name for task in tasks(parent)]
    if last.init_from != first.init_from and last.inherit_head not in ("auto", None, *heads):
        raise BiomtdnnError(
            f"inherit_head: the first stage has no head '{last.inherit_head}', only {', '.join(heads)}."
        )
    for config in (config for config in configs if config.loss):
        tasks_with_own_loss(config, [task.spec for task in tasks(config)])
    for source, data in {(config.terminology, config.data) for config in configs if config.terminology}:
        open_terminology(source, data)
    for config in configs:
        with_train_rows(config, tasks(config))  # which refuses more rows than there are
    require_no_overlap([(config, tasks(config)) for config in configs])
    return [tasks(config) for config in configs]


def _require_files(config: TrainConfig) -> None:
    if config.word_vectors:
        config.vector_file()
    for key in ("linker", "shorthand", "rules") if config.terminology else ():
        path = getattr(config.knowledge, key)
        if path and not Path(path).expanduser().is_file():
            raise BiomtdnnError(f"knowledge.{key}: there is no file {path}.")
