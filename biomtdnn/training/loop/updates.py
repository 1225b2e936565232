"""Takes one training step, with the same gradient for any number of processes and any accumulation."""

import contextlib
import copy
import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.distributed.tensor import DTensor

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.protocols import Batch, Features
from biomtdnn.inference.scoring import Answers, all_rows
from biomtdnn.models.base import Model
from biomtdnn.models.devices import attention_for_varying_shapes
from biomtdnn.models.encoders import adapters
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.evaluation import shared_scores
from biomtdnn.training.loop.optimizers import build_optimizer, clip_within_step
from biomtdnn.training.loop.own_sampler import SampledSchedule
from biomtdnn.training.loop.schedule import Schedule, balance
from biomtdnn.training.loop.sharding import prepare_sharded
from biomtdnn.training.loop.task_balance import UncertaintyWeights, reconcile, take_gradients
from biomtdnn.training.loop.used_embeddings import UsedEmbeddings
from biomtdnn.training.processes import Processes
from biomtdnn.training.setup.class_weights import class_weights
from biomtdnn.training.setup.own_loss import use_own_loss
from biomtdnn.training.setup.preparation import with_other_targets, with_window_units
from biomtdnn.training.setup.task_data import TaskData, deciding_tasks


class Updater:
    """A model with its optimiser and its data, ready to train on one batch at a time."""

    def __init__(
        self,
        model: Model,
        tasks: list[TaskData],
        features: dict[str, dict[str, Features]],
        config: TrainConfig,
        processes: Processes,
    ) -> None:
        """Prepare to train. Until `finish`, the model knows only the word pieces that are in `features`."""
        pairs = ((task, features[task.spec.name]["train"]) for task in tasks)
        self.tasks = tasks = [with_other_targets(with_window_units(*pair), pair[1]) for pair in pairs]
        self.features, self.config, self.processes = features, config, processes
        weights = class_weights(config, [(task.spec, task.splits["train"].examples) for task in tasks])
        for task in tasks:
            head = model.head(task.spec.name)
            head.fit_scale(task.targets)
            if task.spec.name in weights:
                head.class_weights = torch.tensor(weights[task.spec.name], dtype=torch.float32)
        self.schedule = Schedule({task.spec.name: len(task.units) for task in tasks}, config)
        if config.sampler:
            self.schedule = SampledSchedule(tasks, features, config)
        use_own_loss(model, config, [task.spec for task in tasks])
        self._target = [task.spec.name for task in tasks].index(deciding_tasks(config, tasks)[0].spec.name)
        if config.task_balance in ("surgery", "agreement") and processes.shards:
            raise BiomtdnnError(
                f"task_balance={config.task_balance} cannot go with FSDP.", "Use multi-gpu.yaml."
            )
        self.uncertainty = UncertaintyWeights()
        self._embeddings: UsedEmbeddings | None = None
        self._lora = None
        if model.adapter and (config.freeze is not None or config.lora.rank):
            raise BiomtdnnError(
                "This model's adapter trains in its encoder's place.", "Unset freeze and lora."
            )
        if model.encoder:
            self._choose_what_trains(model.encoder)
        # Sharding cannot be undone, so a copy trains, and `whole` waits on the host for the best weights.
        self.whole = model
        self.model = copy.deepcopy(model) if processes.shards else model.to(processes.device)
        if self.model.encoder:
            self.model.encoder.set_compiled(config.compile)
            if config.gradient_checkpointing:
                adapters.recompute_activations(self.model.encoder.transformer)
        processes.gather(None)  # one may be far behind, and the exchanges from here on wait only for minutes
        if processes.shards:
            self._wrapped = prepare_sharded(self.model, processes)
            self.optimizer = build_optimizer(self.model, config)
            self._stepper = processes.accelerator.prepare_optimizer(self.optimizer)
        else:
            self.optimizer = build_optimizer(self.model, config)
            self._wrapped, self._stepper = processes.accelerator.prepare(self.model, self.optimizer)

    def _choose_what_trains(self, encoder: Encoder) -> None:
        config, transformer = self.config, encoder.transformer
        if config.freeze is not None:
            adapters.freeze(transformer, config.freeze)
        if rank := config.lora.rank:
            torch.manual_seed(config.seed)
            alpha = config.lora.alpha or 2 * rank
            self._lora = adapters.add_lora(transformer, rank, alpha, config.lora.dropout)
        if config.weights == "bf16":
            adapters.halve_frozen_weights(transformer)
        # Only decoupled decay can be applied to the unused rows afterwards.
        decays_later = config.optimizer in ("adamw", "adamax")
        if transformer.get_input_embeddings().weight.requires_grad and encoder.can_pack and decays_later:
            splits = [split for task in self.features.values() for split in task.values()]
            self._embeddings = UsedEmbeddings(transformer, [one.contents()["word pieces"] for one in splits])

    def update(self, step: int, task: TaskData, units: np.ndarray) -> Tensor:
        """Train on one batch. Return this process's part of the mean loss and the gradient's norm."""
        config, processes, accelerator = self.config, self.processes, self.processes.accelerator
        # Seeding each step leaves no generator state for a checkpoint to hold.
        [seed] = np.random.SeedSequence([config.seed, 2, step, processes.index]).generate_state(1)
        torch.manual_seed(int(seed))
        self._wrapped.train()
        task_weight = config.task_weights.get(task.spec.name, 1.0)
        if config.task_balance == "uncertainty" and len(self.tasks) > 1:
            task_weight *= self.uncertainty.weight(task.spec.name)
            total = self._add_gradient(task, units, task_weight)
            self.uncertainty.learn(task.spec.name, float(accelerator.reduce(total, "sum")))
        elif config.task_balance and task is not self.tasks[self._target]:
            weights = list(self.model.parameters())
            self._add_gradient(self.tasks[self._target], self.schedule.extra_batch(self._target, step), 1.0)
            of_target = take_gradients(weights)
            total = self._add_gradient(task, units, task_weight)
            reconcile(config.task_balance, weights, of_target)
        else:
            total = self._add_gradient(task, units, task_weight)
        # The limit follows the task's weight, or clipping would undo it.
        norm = self._clip(task_weight * (config.clip or torch.inf))
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * self.schedule.rate_factor(step)
        self._stepper.step()
        self.optimizer.zero_grad(set_to_none=True)  # so that the next batch's idle heads are skipped
        # In fp16 an overflow is routine: the scaler skips that update.
        return torch.stack([total, torch.zeros_like(total) if accelerator.scaler else norm])

    def _add_gradient(self, task: TaskData, units: np.ndarray, task_weight: float) -> Tensor:
        """Give the weights the gradient of a batch's mean loss. Return this process's part of that loss."""
        processes, accelerator = self.processes, self.processes.accelerator
        total, shares = torch.zeros((), device=processes.device), self._shares(task, units)
        for number, (share, weight) in enumerate(shares, 1):
            # Sharded gradients are exchanged at once, since holding them back would keep them whole.
            exchanges = number == len(shares) or processes.shards
            syncing = contextlib.nullcontext() if exchanges else accelerator.no_sync(self._wrapped)
            with syncing, attention_for_varying_shapes(processes.device):
                with accelerator.autocast():
                    loss = self._wrapped(task.spec.name, self._batch(task, share)) * (weight / len(units))
                # The processes average their gradients, so each is scaled by their number.
                accelerator.backward(loss * (task_weight * processes.count))
            total += loss.detach()
        return total

    def _clip(self, limit: float) -> Tensor:
        """Limit the gradient's norm for the coming step, and return the norm that it had."""
        processes = self.processes
        if processes.device.type == "cpu" and not processes.shards and self.optimizer.defaults.get("fused"):
            return clip_within_step(self.optimizer, limit)
        norm = processes.accelerator.clip_grad_norm_(self.model.parameters(), limit)
        return norm.full_tensor() if isinstance(norm, DTensor) else norm

    def scores(self, task: str, split: str) -> Answers:
        """Score a split in full precision, unless the weights themselves are halved."""
        config, processes, splits, tokens = self.config, self.processes, self.features[task], None
        if processes.shards:  # one process cannot try a smaller batch alone, so take the size that trains
            rows = math.ceil(config.batch_size / processes.count / config.accumulation)
            tokens = math.ceil(rows * splits["train"].lengths(all_rows(splits["train"])).mean())
        with torch.autocast(processes.device.type, torch.bfloat16, config.weights == "bf16"):
            return shared_scores(self.model, task, splits[split], processes, tokens)

    def tokens(self, task: TaskData, units: np.ndarray) -> np.ndarray:
        """Count the tokens of each training unit."""
        sizes = task.units.lengths(units)
        lengths = self.features[task.spec.name]["train"].lengths(_rows(task, units))
        return np.add.reduceat(lengths, np.cumsum(sizes) - sizes)

    def finish(self, steps: int) -> None:
        """Make `whole` a plain fp32 model on the host. `steps` counts the updates behind its weights."""
        self.optimizer.state.clear()
        self.whole.to("cpu", torch.float32)
        if self.whole.encoder:
            self.whole.encoder.set_compiled(False)
        if self._lora is not None:
            self._lora.merge_and_unload()
        if self._embeddings is not None:
            shrink = self.config.learning_rate * self.config.weight_decay
            factors = [1 - shrink * self.schedule.rate_factor(step) for step in range(steps)]
            self._embeddings.put_back(float(np.prod(np.array(factors, dtype=np.float32), dtype=np.float64)))

    def _shares(self, task: TaskData, units: np.ndarray) -> list[tuple[np.ndarray, float]]:
        """Split this process's share of a batch into the parts to accumulate, each with its weight."""
        tokens, processes = self.tokens(task, units), self.processes
        everyone = balance(tokens, processes.count)
        mine = everyone[processes.index]
        parts = balance(tokens[mine], min(self.config.accumulation, len(mine)))
        # A process with too few examples must still join each exchange of gradients or of shards.
        exchanges = min(self.config.accumulation, max(map(len, everyone))) if processes.shards else 1
        return [(units[mine[part]], 1.0) for part in parts] + [(units[:1], 0.0)] * (exchanges - len(parts))

    def _batch(self, task: TaskData, units: np.ndarray) -> Batch:
        rows, device = _rows(task, units), self.processes.device
        batch = self.features[task.spec.name]["train"].batch(rows, device)
        targets, sizes = torch.from_numpy(task.targets_of(rows)), torch.from_numpy(task.units.lengths(units))
        targets = targets.float() if targets.is_floating_point() else targets
        others = {name: torch.from_numpy(own.values[own.places(rows)]) for name, own in task.others.items()}
        return replace(batch, targets=targets, unit_sizes=sizes, other_targets=others).to(device)


def _rows(task: TaskData, units: np.ndarray) -> np.ndarray:
    return task.units.values[task.units.places(units)]
