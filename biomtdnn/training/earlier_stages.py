"""Checks, before a series of runs, that no earlier stage trains on a later target's dev or test rows."""

import functools
import logging
from collections.abc import Sequence
from pathlib import Path

from biomtdnn.training.config import TrainConfig
from biomtdnn.training.run_folder import RunFolder
from biomtdnn.training.setup.overlap import SeenRows, joined, read_seen_rows
from biomtdnn.training.setup.task_data import TaskData, deciding_tasks, held_out

log = logging.getLogger(__name__)


def require_no_overlap(runs: Sequence[tuple[TrainConfig, list[TaskData]]]) -> None:
    """Check each unfinished run that starts from a model, which may be one that the series will make."""
    makers = {RunFolder(config.output).model: (config, tasks) for config, tasks in runs[::-1]}

    @functools.cache
    def seen_by(model: str | None) -> SeenRows | None:
        maker = makers.pop(Path(model).expanduser(), None) if model else None
        if maker is None:
            return read_seen_rows(model)
        trained = {task.spec.name: task.splits["train"].examples for task in maker[1]}
        return joined(seen_by(maker[0].init_from) or {}, trained)

    checked = set()
    for config, tasks in runs:
        deciding = deciding_tasks(config, tasks)
        if not config.init_from or len(deciding) > 1 or RunFolder(config.output).is_complete:
            continue
        if (key := (config.init_from, id(tasks))) in checked:  # seeds share their data
            continue
        checked.add(key)
        if (seen := seen_by(config.init_from)) is None:
            log.info(
                "The rows that trained %s are not known, so no overlap was looked for.", config.init_from
            )
        else:
            held_out(deciding[0], config).require_unseen(seen)
