"""The one training loop: epochs, dev scores, early stopping and checkpoints."""

import logging
import statistics
import threading
import time

import numpy as np
import torch
from tqdm import tqdm

from biomtdnn.errors import BiomtdnnError
from biomtdnn.training.evaluation import shared_scores
from biomtdnn.training.loop.checkpoints import Checkpoints, Progress
from biomtdnn.training.loop.signals import stop_requests
from biomtdnn.training.loop.updates import Updater
from biomtdnn.training.setup.task_data import TaskData

log = logging.getLogger(__name__)

_DEVICE_STEPS_BETWEEN_CHECKS = 16  # reading a loss makes the host wait for the device


class Loop:
    def __init__(self, updater: Updater, checkpoints: Checkpoints) -> None:
        self.updater, self.checkpoints = updater, checkpoints
        self.model, self.config, self.processes = updater.model, updater.config, updater.processes
        self.schedule = updater.schedule
        self.progress = Progress()
        self.best_dev_scores: dict[str, np.ndarray] = {}  # by task; empty if that epoch came before a resume

    def fit(self) -> Progress:
        """Train to the end, and leave the best epoch's weights in the model."""
        self._log_task_shares()
        self._resume()
        self._clock = time.monotonic() - self.progress.seconds
        with stop_requests() as stop:
            while not self._finished():
                self._train_epoch(stop)
                self._end_epoch()
                if any(self.processes.gather(stop.is_set())):
                    raise self._stop_notice()
        best = self.progress.best_epoch
        if best < len(self.progress.history):
            self.checkpoints.load_best(self.model, best)
        self.updater.finish(best * self.schedule.steps_per_epoch)
        return self.progress

    def scores(self, task: TaskData, split: str) -> np.ndarray:
        name = task.spec.name
        scores = shared_scores(self.model, name, self.updater.features[name][split], self.processes)
        if not np.isfinite(scores).all():
            raise self._divergence_error()
        return scores

    def _log_task_shares(self) -> None:
        specs, plan = [task.spec for task in self.updater.tasks], self.schedule
        width = max(4, *(len(spec.name) for spec in specs))
        lines = [f"{'Task':<{width}}  {'Type':<10} {'Size':>9} {'An epoch':>9} {'Share':>6}"]
        for spec, size, draws, batches in zip(specs, plan.sizes, plan.draws, plan.batches, strict=True):
            share = batches / plan.steps_per_epoch
            lines.append(f"{spec.name:<{width}}  {spec.type:<10} {size:>9,} {draws:>9,} {share:>6.1%}")
        log.info("%s", "\n".join(lines))

    def _dev_figures(self, task: TaskData, scores: np.ndarray) -> tuple[dict[str, float], float]:
        task_type, dev = task.spec.task_type, task.splits["dev"].examples
        return self.processes.on_main(
            lambda: (task_type.metrics(task.spec.metrics, dev, scores), task_type.mean_loss(dev, scores))
        )

    def _selection_score(self, epoch: int) -> float:
        record = self.progress.history[epoch - 1]
        by_loss = self.config.select_by == "loss"
        return -statistics.fmean(record["dev_loss"].values()) if by_loss else record["score"]

    def _resume(self) -> None:
        present = self.processes.gather(self.checkpoints.exists())
        if any(present) != all(present):
            raise BiomtdnnError(
                f"Only some machines see {self.checkpoints.folder}. Put output on shared storage."
            )
        if present[0]:
            self.progress = self.checkpoints.load(self.model, self.updater.optimizer)
            if self.processes.accelerator.scaler and self.progress.scaler:
                self.processes.accelerator.scaler.load_state_dict(self.progress.scaler)
            log.info("Resuming after update %d of %d.", self.progress.step, self.schedule.steps)

    def _finished(self) -> bool:
        epochs, patience = len(self.progress.history), self.config.patience
        return epochs == self.config.epochs or (
            patience is not None and epochs - self.progress.best_epoch >= patience
        )

    def _train_epoch(self, stop: threading.Event) -> None:
        progress, epoch, length = self.progress, len(self.progress.history), self.schedule.steps_per_epoch
        done = progress.step - epoch * length
        between_checks = 1 if self.processes.device.type == "cpu" else _DEVICE_STEPS_BETWEEN_CHECKS
        unchecked: list[tuple[str, torch.Tensor]] = []
        title, hidden = f"Epoch {epoch + 1}/{self.config.epochs}", None if self.processes.is_main else True
        with tqdm(desc=title, total=length, initial=done, leave=False, disable=hidden) as bar:
            for index, units in self.schedule.epoch(epoch)[done:]:
                task = self.updater.tasks[index]
                unchecked.append((task.spec.name, self.updater.update(progress.step, task, units)))
                progress.step += 1
                bar.update()
                due, last = progress.step % self.config.checkpoint_steps == 0, progress.step % length == 0
                if due or last or len(unchecked) == between_checks:
                    stopping = self._record_losses(unchecked, stop, bar)
                    unchecked.clear()
                    if stopping or (due and not last):
                        self._save()
                    if stopping:
                        raise self._stop_notice()

    def _record_losses(
        self, updates: list[tuple[str, torch.Tensor]], stop: threading.Event, bar: tqdm
    ) -> bool:
        """Record losses, refuse broken ones before they reach a checkpoint, and agree on whether to stop."""
        flag = torch.full((2,), float(stop.is_set()), device=self.processes.device)
        sums = self.processes.accelerator.reduce(
            torch.stack([*(values for _, values in updates), flag]), "sum"
        ).cpu()
        if not sums.isfinite().all():
            raise self._divergence_error()
        first_step = self.progress.step - len(updates) + 1
        for offset, (name, _) in enumerate(updates):
            loss = sums[offset, 0].item()
            self.progress.losses[name] = self.progress.losses.get(name, 0.0) + loss
            self.processes.accelerator.log({f"train/{name}/loss": loss}, step=first_step + offset)
        bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
        return bool(sums[-1, 0])

    def _end_epoch(self) -> None:
        progress, tasks = self.progress, self.updater.tasks
        scores, dev, dev_loss, primary = {}, {}, {}, {}
        for task in tasks:
            if "dev" in task.splits:
                name = task.spec.name
                scores[name] = self.scores(task, "dev")
                dev[name], dev_loss[name] = self._dev_figures(task, scores[name])
                primary[name] = dev[name][task.spec.metrics[0]]
        mean = statistics.fmean(primary.values()) if primary else None
        batches = {task.spec.name: count for task, count in zip(tasks, self.schedule.batches, strict=True)}
        losses = {name: progress.losses[name] / count for name, count in batches.items()}
        epoch = len(progress.history) + 1
        progress.history.append(
            {
                "epoch": epoch,
                "step": progress.step,
                "loss": losses,
                "dev_loss": dev_loss,
                "dev": dev,
                "score": mean,
            }
        )
        progress.losses = {}
        if (
            mean is None
            or epoch == 1
            or self._selection_score(epoch) > self._selection_score(progress.best_epoch)
        ):
            progress.best_epoch, self.best_dev_scores = epoch, scores
            self.processes.on_main(lambda: self.checkpoints.save_best(self.model, epoch))
        self._save()
        self.processes.accelerator.log(
            {f"dev/{name}": value for name, value in primary.items()}, step=progress.step
        )
        log.info(
            "Epoch %d: loss %.3f%s",
            epoch,
            statistics.fmean(losses.values(), list(batches.values())),
            "".join(f"; {name} dev {100 * value:.1f}" for name, value in primary.items()),
        )

    def _save(self) -> None:
        scaler = self.processes.accelerator.scaler
        self.progress.scaler = scaler.state_dict() if scaler else None
        self.progress.seconds = time.monotonic() - self._clock
        self.processes.on_main(
            lambda: self.checkpoints.save(self.model, self.updater.optimizer, self.progress)
        )

    def _stop_notice(self) -> KeyboardInterrupt:
        step, steps = self.progress.step, self.schedule.steps
        return KeyboardInterrupt(
            f"Stopped and saved after update {step} of {steps}. The same command resumes."
        )

    def _divergence_error(self) -> BiomtdnnError:
        return BiomtdnnError(
            f"Training diverged by update {self.progress.step}: the loss, gradient or scores are NaN or "
            "infinite. Any earlier checkpoint is intact. Try a lower learning_rate, or precision=fp32, "
            "with a new output."
        )
