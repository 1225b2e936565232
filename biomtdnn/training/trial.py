"""Times a few of a run's updates, and estimates the whole run's time and memory. It writes nothing."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.scoring import all_rows, naming_full_device
from biomtdnn.training.loop.updates import Updater
from biomtdnn.training.peak_memory import peak_megabytes
from biomtdnn.training.run import OUT_OF_MEMORY, Run

_CPU_UPDATES, _DEVICE_UPDATES = 3, 20  # that are timed
_SCORING_SHARE = 1 / 3  # of an update's work for each token, when every weight trains


@dataclass(frozen=True)
class RunCost:
    """An estimate of the time and memory that a whole run will take."""

    updates: int
    tokens_per_second: float
    seconds: float
    megabytes: float  # the run's own peak on a GPU, and else the process's peak so far
    device: str
    trained_weights: int


def estimate(run: Run) -> RunCost | None:
    """Do all that the run does before training, then time it. A run with no updates gives None."""
    system, features = run.prepare()
    if not (run.config.kind.trains_by_gradient and run.config.updates_weights):
        return None
    device = run.processes.device
    if device.type == "cuda":
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats(device)
    with naming_full_device(OUT_OF_MEMORY):
        updater = Updater(system.model, run.tasks, features, run.config, run.processes)
        schedule = updater.schedule
        batches = [(updater.tasks[index], units) for index, units in schedule.epoch(0)]
        tokens = np.array([updater.tokens(*batch).sum() for batch in batches])
        order, count = np.argsort(tokens), _CPU_UPDATES if device.type == "cpu" else _DEVICE_UPDATES
        timed = order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]

        def update(index: int) -> None:
            if not updater.update(0, *batches[index]).isfinite().all():
                raise BiomtdnnError("The loss or gradient is NaN or infinite. Try precision=fp32.")

        # The optimiser's state exists after one update, so the largest batch then shows the peak memory.
        update(order[0])
        update(order[-1])
        speed = tokens[timed].sum() / sum(_seconds(update, index) for index in timed)
    scored = {"dev": max(math.ceil(schedule.steps / schedule.steps_between_evaluations), 1), "train": 0}
    scored_tokens = sum(
        scored.get(name, 1) * split.lengths(all_rows(split)).sum()
        for splits in features.values()
        for name, split in splits.items()
    )
    trained = sum(weight.numel() for weight in updater.model.parameters() if weight.requires_grad)
    share = _SCORING_SHARE if run.config.freeze is None and not run.config.lora.rank else 2 * _SCORING_SHARE
    seconds = (schedule.steps * tokens.mean() + share * scored_tokens) / speed
    run.processes.accelerator.free_memory()
    megabytes = torch.cuda.max_memory_reserved(device) / 1e6 if device.type == "cuda" else peak_megabytes()
    return RunCost(schedule.steps, float(speed), float(seconds), megabytes, device.type, trained)


def _seconds(update: Callable[[int], None], index: int) -> float:
    began = time.perf_counter()
    update(index)
    return time.perf_counter() - began
