"""Merges the examples of concurrent requests into shared batches."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np

from biomtdnn.data.examples import Example
from biomtdnn.features.chunks import batched
from biomtdnn.features.input_stats import InputStats
from biomtdnn.inference.engines import Engine, Scored

_MOST_EXAMPLES = 64  # at once, so that no request waits long behind others, or runs long for nobody
_CHECK_SECONDS = 0.1  # between looks at whether a waiting request is still wanted


class _Job(NamedTuple):
    task: str
    examples: Sequence[Example]
    outcome: Future[Scored]


class BatchingEngine:
    """Lets many threads call one engine, which runs in a thread of its own.

    There is no timer: requests gather while the model is busy, and a lone one starts at once.
    `on_batch` is told how many requests each batch served. `check_wanted` is called in a caller's
    thread while it waits, and raises an exception to give up the rest of that caller's work.
    """

    def __init__(
        self,
        engine: Engine,
        on_batch: Callable[[int], object],
        check_wanted: Callable[[], None],
        thread: ThreadPoolExecutor | None = None,
    ) -> None:
        self._engine, self._on_batch, self._check_wanted = engine, on_batch, check_wanted
        self._thread = thread or ThreadPoolExecutor(1)
        self._waiting: list[_Job] = []
        self._lock = threading.Lock()
        self.manifest, self.linking, self.second_reader = engine.manifest, engine.linking, None
        self.method, self.precision = engine.method, engine.precision
        self.omissions: BatchingEngine | None = None
        if engine.second_reader:
            # Both models use every core, so they share the thread.
            second = BatchingEngine(engine.second_reader(), on_batch, check_wanted, self._thread)
            self.second_reader = lambda: second
        if engine.omissions:
            self.omissions = BatchingEngine(engine.omissions, on_batch, check_wanted, self._thread)

    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored:
        parts = [self._outcome(_Job(task, part, Future())) for part in batched(examples, _MOST_EXAMPLES)]
        columns = zip(*((part.scores, part.stats.truncated, part.logits) for part in parts), strict=True)
        scores, truncated, logits = map(np.concatenate, columns)
        targets = {name: np.concatenate([part.targets[name] for part in parts]) for name in parts[0].targets}
        vectors = [part.vectors for part in parts if part.vectors is not None]
        return Scored(scores, InputStats(truncated), logits, targets, np.vstack(vectors) if vectors else None)

    def _outcome(self, job: _Job) -> Scored:
        self._check_wanted()
        with self._lock:
            self._waiting.append(job)
        self._thread.submit(lambda: self._run(self._take()))
        try:
            while not wait([job.outcome], _CHECK_SECONDS).done:
                self._check_wanted()
        finally:
            job.outcome.cancel()  # which does nothing to a job that has started
        return job.outcome.result()

    def _take(self) -> list[_Job]:
        """Take the oldest job and those that can join it. There are none if an earlier batch took them."""
        jobs, rest, count = list[_Job](), list[_Job](), 0
        with self._lock:
            for job in self._waiting:
                joins = job.task == self._waiting[0].task and count < _MOST_EXAMPLES
                (jobs if joins else rest).append(job)
                count += joins * len(job.examples)
            self._waiting = rest
        return [job for job in jobs if job.outcome.set_running_or_notify_cancel()]

    def _run(self, jobs: list[_Job]) -> None:
        if not jobs:
            return
        try:
            scored = self._engine.score(jobs[0].task, [example for job in jobs for example in job.examples])
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].outcome.set_exception(error)
            else:
                for job in jobs:  # singly, so that only the one at fault fails
                    self._run([job])
            return
        self._on_batch(len(jobs))
        # An ensemble or an ONNX export has only log-probabilities, which serve as logits.
        logits, done = scored.scores if scored.logits is None else scored.logits, 0
        for job in jobs:
            own, done = slice(done, done + len(job.examples)), done + len(job.examples)
            stats = InputStats(scored.stats.truncated[own])
            targets = {name: rows[own] for name, rows in scored.targets.items()}
            vectors = None if scored.vectors is None else scored.vectors[own]
            job.outcome.set_result(Scored(scored.scores[own], stats, logits[own], targets, vectors))
