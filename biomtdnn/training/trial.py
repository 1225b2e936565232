"""Times a few of a run's updates, and estimates the whole run's time and memory. It writes nothing."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.inference.scoring import all_rows, naming_full_device, scoring_batches, tokens_a_batch
from biomtdnn.models.base import Model
from biomtdnn.training.loop.memory_reuse import reusing_memory
from biomtdnn.training.loop.updates import Updater
from biomtdnn.training.peak_memory import peak_megabytes
from biomtdnn.training.run import OUT_OF_MEMORY, Run
from biomtdnn.training.setup.preparation import RunFeatures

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
        model = system.model
        encoding, held = _stand_in_for_states(model.to(device), features) if model.adapter else (0, 0)
        updater = Updater(model, run.tasks, features, run.config, run.processes)
        schedule = updater.schedule
        batches = [(updater.tasks[index], units) for index, units in schedule.epoch(0)]
        tokens = np.array([updater.tokens(*batch).sum() for batch in batches])
        order, count = np.argsort(tokens), _CPU_UPDATES if device.type == "cpu" else _DEVICE_UPDATES
        timed = order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]

        def update(index: int) -> None:
            if not updater.update(0, *batches[index]).isfinite().all():
                raise BiomtdnnError("The loss or gradient is NaN or infinite. Try precision=fp32.")

        with reusing_memory(updater.model):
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
    seconds = (schedule.steps * tokens.mean() + share * scored_tokens) / speed + encoding
    run.processes.accelerator.free_memory()
    megabytes = (
        torch.cuda.max_memory_reserved(device) / 1e6 if device.type == "cuda" else peak_megabytes() + held
    )
    return RunCost(schedule.steps, float(speed), float(seconds), megabytes, device.type, trained)


@torch.no_grad()
def _stand_in_for_states(model: Model, features: RunFeatures) -> tuple[float, float]:
    """Give each split zeros for a frozen encoder's states. Estimate real ones' seconds and megabytes."""
    assert model.encoder and model.adapter
    encoder, layers, tokens, size = model.encoder.eval(), model.adapter.layers, 0, 0
    for splits in features.values():
        for name, split in splits.items():
            assert isinstance(split, PieceFeatures) and split.parts
            states = np.broadcast_to(np.float16(0), (len(split.parts.extents), len(layers), encoder.width))
            splits[name] = last = replace(split, states=states)
            tokens, size = tokens + len(split.pieces.ids.values), size + states.nbytes
    batches = scoring_batches(last.pieces.ids.lengths(), tokens_a_batch(model.device))
    batch = last.batch(batches[len(batches) // 2], model.device).to(model.device)
    seconds = _seconds(lambda _: encoder.part_states(batch.tokens, batch.parts, layers).cpu(), 0)
    return seconds * tokens / len(batch.tokens.ids), size / 1e6


def _seconds(update: Callable[[int], object], index: int) -> float:
    began = time.perf_counter()
    update(index)
    return time.perf_counter() - began
