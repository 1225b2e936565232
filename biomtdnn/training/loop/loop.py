"""The one training loop: updates, dev scores, early stopping and checkpoints."""

import logging
import statistics
import threading
import time
from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch

from biomtdnn.errors import Diverged
from biomtdnn.inference.progress import ProgressBar
from biomtdnn.inference.scoring import Answers
from biomtdnn.training.loop.checkpoints import Checkpoints, Progress
from biomtdnn.training.loop.memory_reuse import reusing_memory
from biomtdnn.training.loop.signals import stop_requests
from biomtdnn.training.loop.updates import Updater
from biomtdnn.training.setup.task_data import TaskData, deciding_tasks

log = logging.getLogger(__name__)

_DEVICE_STEPS_BETWEEN_CHECKS = 16  # reading a loss makes the host wait for the device


@dataclass(frozen=True)
class _Update:
    task: str
    tokens: int
    loss_and_norm: torch.Tensor  # this process's part, which is still on the device


class Loop:
    """The training loop, which scores on dev between updates and keeps the best weights."""

    def __init__(self, updater: Updater, checkpoints: Checkpoints) -> None:
        self.updater, self.checkpoints = updater, checkpoints
        self.model, self.config, self.processes = updater.model, updater.config, updater.processes
        self.schedule = updater.schedule
        self.progress = Progress()
        deciding = deciding_tasks(self.config, updater.tasks)
        self._deciding = [task.spec for task in deciding if "dev" in task.splits]
        self._best_dev_scores: dict[str, Answers] = {}  # by task; empty if they came before a resume

    def fit(self) -> Progress:
        """Train to the end, and leave the weights that did best on dev in the model."""
        self._log_task_shares()
        self._resume()
        self._clock = time.monotonic() - self.progress.seconds
        with stop_requests() as stop, reusing_memory(self.model):
            while not self._finished():
                self._train_until_evaluation(stop)
                self._evaluate()
                if any(self.processes.gather(stop.is_set())):
                    raise self._stop_notice()
        best = self.progress.best_epoch
        if best < len(self.progress.history):
            self.checkpoints.load_best(self.model, best)
        return self.progress

    def finish(self) -> None:
        """Make the model that the run started with ready to save. Nothing can be scored afterwards."""
        best = self.progress.best_epoch
        if self.processes.shards and best:
            self.checkpoints.load_best(self.updater.whole, best)
        self.updater.finish(self.progress.history[best - 1]["step"] if best else 0)

    def final_scores(self, task: TaskData, split: str) -> Answers:
        known = self._best_dev_scores.get(task.spec.name) if split == "dev" else None
        return self._scores(task, split) if known is None else known

    def _scores(self, task: TaskData, split: str) -> Answers:
        answers = self.updater.scores(task.spec.name, split)
        if not task.spec.task_type.writer.are_finite(answers.scores):
            raise self._divergence_error()
        return answers

    def _log_task_shares(self) -> None:
        specs, plan = [task.spec for task in self.updater.tasks], self.schedule
        width = max(4, *(len(spec.name) for spec in specs))
        lines = [f"{'Task':<{width}}  {'Type':<10} {'Size':>9} {'An epoch':>9} {'Share':>6}"]
        for spec, size, draws, batches in zip(specs, plan.sizes, plan.draws, plan.batches, strict=True):
            share = batches / plan.steps_per_epoch
            lines.append(f"{spec.name:<{width}}  {spec.type:<10} {size:>9,} {draws:>9,} {share:>6.1%}")
        if len(specs) > 1 and self._deciding:
            lines.append(f"Dev of {', '.join(spec.name for spec in self._deciding)} chooses the epoch.")
        log.info("%s", "\n".join(lines))

    def _dev_figures(self, task: TaskData, scores: np.ndarray) -> tuple[dict[str, float], float]:
        scorer, dev = task.spec.task_type.scorer, task.splits["dev"].examples
        return self.processes.from_main(
            lambda: (scorer.metrics(task.spec.metrics, dev, scores), scorer.mean_loss(dev, scores))
        )

    def _selection_score(self, number: int) -> float:
        record = self.progress.history[number - 1]
        if self.config.select_by == "loss":
            return -statistics.fmean(record["dev_loss"][spec.name] for spec in self._deciding)
        return self._dev_score(record["dev"])

    def _dev_score(self, dev: dict[str, dict[str, float]]) -> float:
        return statistics.fmean(dev[spec.name][spec.metrics[0]] for spec in self._deciding)

    def _resume(self) -> None:
        if self.processes.from_main(self.checkpoints.exists):
            self.progress = self.checkpoints.load(self.model, self.updater.optimizer)
            self.processes.gather(None)  # one may have read it far more slowly
            if self.processes.accelerator.scaler and self.progress.scaler:
                self.processes.accelerator.scaler.load_state_dict(self.progress.scaler)
            self.updater.uncertainty.log_variances = self.progress.log_variances
            log.info("Resuming after update %d of %d.", self.progress.step, self.schedule.steps)

    def _finished(self) -> bool:
        evaluations, patience = len(self.progress.history), self.config.patience
        is_stale = patience is not None and evaluations - self.progress.best_epoch >= patience
        return is_stale or self._last_evaluated_step() == self.schedule.steps

    def _last_evaluated_step(self) -> int:
        return self.progress.history[-1]["step"] if self.progress.history else 0

    def _train_until_evaluation(self, stop: threading.Event) -> None:
        progress, schedule, updater = self.progress, self.schedule, self.updater
        end = min(self._last_evaluated_step() + schedule.steps_between_evaluations, schedule.steps)
        between_checks = 1 if self.processes.device.type == "cpu" else _DEVICE_STEPS_BETWEEN_CHECKS
        unchecked: list[_Update] = []
        with ProgressBar("Updates", schedule.steps, progress.step, self.processes.is_main) as bar:
            began = time.perf_counter()
            for index, units in schedule.updates(progress.step, end):
                task = updater.tasks[index]
                tokens = int(updater.tokens(task, units).sum())
                unchecked.append(_Update(task.spec.name, tokens, updater.update(progress.step, task, units)))
                progress.step += 1
                due, last = progress.step % self.config.checkpoint_steps == 0, progress.step == end
                if due or last or len(unchecked) == between_checks:
                    losses, stopping = self._read_losses(unchecked, stop)
                    self._record(unchecked, losses, time.perf_counter() - began, bar)
                    unchecked.clear()
                    if stopping or (due and not last):
                        self._save()
                    if stopping:
                        raise self._stop_notice()
                    began = time.perf_counter()

    def _read_losses(self, updates: list[_Update], stop: threading.Event) -> tuple[list[float], bool]:
        """Add up losses, refuse broken ones before they reach a checkpoint, and agree on whether to stop."""
        flag = torch.full((2,), float(stop.is_set()), device=self.processes.device)
        parts = torch.stack([*(update.loss_and_norm for update in updates), flag])
        sums = self.processes.accelerator.reduce(parts, "sum").cpu()
        if not sums.isfinite().all():
            raise self._divergence_error()
        return sums[:-1, 0].tolist(), bool(sums[-1, 0])

    def _record(self, updates: list[_Update], losses: list[float], seconds: float, bar: ProgressBar) -> None:
        speed = sum(update.tokens for update in updates) / seconds
        first_step = self.progress.step - len(updates)
        for step, (update, loss) in enumerate(zip(updates, losses, strict=True), first_step):
            self.progress.losses[update.task] = self.progress.losses.get(update.task, 0.0) + loss
            figures = {
                f"train/{update.task}/loss": loss,
                "train/learning_rate": self.config.learning_rate * self.schedule.rate_factor(step),
                "train/tokens_per_second": speed,
            }
            self.processes.accelerator.log(figures, step=step + 1)
        bar.advance(len(updates), f"loss {losses[-1]:.3f}, {speed:,.0f} tokens/s")

    def _evaluate(self) -> None:
        progress, tasks = self.progress, self.updater.tasks
        scores, dev, dev_loss, primary = {}, {}, {}, {}
        for task in tasks:
            if "dev" in task.splits:
                name = task.spec.name
                scores[name] = self._scores(task, "dev")
                dev[name], dev_loss[name] = self._dev_figures(task, scores[name].scores)
                primary[name] = dev[name][task.spec.metrics[0]]
        mean = self._dev_score(dev) if self._deciding else None
        updates = self.schedule.updates(self._last_evaluated_step(), progress.step)
        taken = Counter(index for index, _ in updates)
        batches = {tasks[index].spec.name: count for index, count in sorted(taken.items())}
        losses = {name: progress.losses[name] / count for name, count in batches.items()}
        number, epoch = len(progress.history) + 1, self.schedule.epochs_after(progress.step)
        figures = {"loss": losses, "dev_loss": dev_loss, "dev": dev, "score": mean}
        progress.history.append({"epoch": epoch, "step": progress.step, **figures})
        progress.losses, best = {}, progress.best_epoch
        if mean is None or number == 1 or self._selection_score(number) > self._selection_score(best):
            progress.best_epoch, self._best_dev_scores = number, scores
            self.checkpoints.save_best(self.model, number)
        self._save()
        tracked = {f"dev/{name}": value for name, value in primary.items()}
        self.processes.accelerator.log(tracked, step=progress.step)
        on_dev = "".join(f"; {name} dev {100 * value:.1f}" for name, value in primary.items())
        loss = statistics.fmean(losses.values(), list(batches.values()))
        log.info("Epoch %g: loss %.3f%s", epoch, loss, on_dev)

    def _save(self) -> None:
        scaler = self.processes.accelerator.scaler
        self.progress.scaler = scaler.state_dict() if scaler else None
        self.progress.log_variances = self.updater.uncertainty.log_variances
        self.progress.seconds = time.monotonic() - self._clock
        self.checkpoints.save(self.model, self.updater.optimizer, self.progress)

    def _stop_notice(self) -> KeyboardInterrupt:
        step, steps = self.progress.step, self.schedule.steps
        return KeyboardInterrupt(
            f"Stopped and saved after update {step} of {steps}. The same command resumes."
        )

    def _divergence_error(self) -> Diverged:
        return Diverged(
            f"Training diverged by update {self.progress.step}: the loss, gradient or scores are NaN or "
            "infinite. Any earlier checkpoint is intact.",
            "Try a lower learning_rate, or precision=fp32, with a new output.",
        )
