"""Takes one training step, with the same gradient for any number of processes and any accumulation."""

import contextlib
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.protocols import Batch, Features
from biomtdnn.models.base import Model
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.loop.optimizers import build_optimizer
from biomtdnn.training.loop.schedule import Schedule, balance
from biomtdnn.training.loop.used_embeddings import UsedEmbeddings
from biomtdnn.training.processes import Processes
from biomtdnn.training.setup.task_data import TaskData


class Updater:
    def __init__(
        self,
        model: Model,
        tasks: list[TaskData],
        features: dict[str, dict[str, Features]],
        config: TrainConfig,
        processes: Processes,
    ) -> None:
        """Prepare to train. Until `finish`, the model knows only the word pieces that are in `features`."""
        self.model, self.tasks, self.features, self.config, self.processes = (
            model,
            tasks,
            features,
            config,
            processes,
        )
        self.schedule = Schedule({task.spec.name: len(task.units) for task in tasks}, config)
        self._embeddings = None
        if model.encoder:
            model.encoder.set_compiled(config.compile)
            if config.freeze is not None:
                model.encoder.freeze(config.freeze)
            # Only decoupled decay can be applied to the unused rows afterwards.
            elif model.encoder.can_pack and config.optimizer in ("adamw", "adamax"):
                ids = [
                    split.contents()["word pieces"] for task in features.values() for split in task.values()
                ]
                self._embeddings = UsedEmbeddings(model.encoder.transformer, ids)
        elif config.freeze is not None:
            raise BiomtdnnError(f"freeze is for a transformer encoder, which the {config.model} model lacks.")
        self.optimizer = build_optimizer(model.to(processes.device), config)
        self._wrapped, self._stepper = processes.accelerator.prepare(model, self.optimizer)

    def update(self, step: int, task: TaskData, units: np.ndarray) -> Tensor:
        """Train on one batch. Return this process's part of the mean loss and the gradient's norm."""
        config, processes, accelerator = self.config, self.processes, self.processes.accelerator
        # Seeding each step leaves no generator state for a checkpoint to hold.
        torch.manual_seed(
            int(np.random.SeedSequence([config.seed, 2, step, processes.index]).generate_state(1)[0])
        )
        self._wrapped.train()
        total = torch.zeros((), device=processes.device)
        shares = self._shares(task, units)
        for number, (share, weight) in enumerate(shares, 1):
            with contextlib.nullcontext() if number == len(shares) else accelerator.no_sync(self._wrapped):
                loss = self._wrapped(task.spec.name, self._batch(task, share)) * (weight / len(units))
                accelerator.backward(loss * processes.size)  # processes average their gradients
            total += loss.detach()
        norm = accelerator.clip_grad_norm_(self.model.parameters(), config.clip or torch.inf)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * self.schedule.rate_factor(step)
        self._stepper.step()
        self.optimizer.zero_grad(set_to_none=True)  # so that the next batch's idle heads are skipped
        # In fp16 an overflow is routine: the scaler skips that update.
        return torch.stack([total, torch.zeros_like(total) if accelerator.scaler else norm])

    def finish(self, steps: int) -> None:
        """Put the whole embedding table back. `steps` is the number of updates behind the weights."""
        if self.model.encoder:
            self.model.encoder.set_compiled(False)
        if self._embeddings is not None:
            shrink = self.config.learning_rate * self.config.weight_decay
            factors = [1 - shrink * self.schedule.rate_factor(step) for step in range(steps)]
            self._embeddings.put_back(float(np.prod(np.array(factors, dtype=np.float32), dtype=np.float64)))

    def _shares(self, task: TaskData, units: np.ndarray) -> list[tuple[np.ndarray, float]]:
        """Split this process's share of a batch into the parts to accumulate, each with its weight."""
        sizes = task.units.lengths(units)
        lengths = self.features[task.spec.name]["train"].lengths(_rows(task, units))
        tokens = np.add.reduceat(lengths, np.cumsum(sizes) - sizes)
        mine = balance(tokens, self.processes.size)[self.processes.index]
        if not len(mine):  # a batch smaller than the world: it must still join the exchange of gradients
            return [(units[:1], 0.0)]
        parts = balance(tokens[mine], min(self.config.accumulation, len(mine)))
        return [(units[mine[part]], 1.0) for part in parts]

    def _batch(self, task: TaskData, units: np.ndarray) -> Batch:
        rows, device = _rows(task, units), self.processes.device
        batch = self.features[task.spec.name]["train"].batch(rows, device)
        targets, sizes = torch.from_numpy(task.targets[rows]), torch.from_numpy(task.units.lengths(units))
        targets = targets.float() if targets.is_floating_point() else targets
        return replace(batch, targets=targets, unit_sizes=sizes).to(device)


def _rows(task: TaskData, units: np.ndarray) -> np.ndarray:
    return task.units.values[task.units.places(units)]
