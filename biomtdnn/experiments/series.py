"""Trains a series of runs in turn, once all of them have been checked."""

import logging
from typing import Any

from biomtdnn.errors import Diverged
from biomtdnn.experiments.preflight import preflight
from biomtdnn.knowledge.concepts import Linker
from biomtdnn.training.config import TrainConfig

log = logging.getLogger(__name__)


def run_all(
    configs: list[TrainConfig], linker: Linker | None = None, may_diverge: bool = False
) -> list[dict[str, Any]]:
    """Give each run's results. With `may_diverge`, a run that does so gives {}, and the others go on."""
    tasks, results = preflight(configs) if configs else [], []

    from biomtdnn.training.run import Run  # imports torch, which takes seconds

    for config, data in zip(configs, tasks, strict=True):
        try:
            results.append(Run(config, data, linker).complete())
        except Diverged:
            if not may_diverge:
                raise
            log.warning("%s diverged, and is left out.", config.output)
            results.append({})
    return results


def without_test(configs: list[TrainConfig]) -> list[TrainConfig]:
    return [config.model_copy(update={"evaluate_test": False}) for config in configs]
