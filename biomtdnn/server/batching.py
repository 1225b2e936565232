"""Merges the examples of concurrent requests into shared batches."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from biomtdnn.data.examples import Example
from biomtdnn.features.input_stats import InputStats
from biomtdnn.inference.engines import Engine, Scored

_MOST_EXAMPLES = 256  # merged at once, so that no request waits long behind others


class _Job(NamedTuple):
    task: str
    examples: Sequence[Example]
    outcome: Future[Scored]


class BatchingEngine:
    """Lets many threads call one engine, which runs in a thread of its own.

    There is no timer: requests gather while the model is busy, and a lone one starts at once.
    `on_batch` is told how many requests each batch served.
    """

    def __init__(
        self, engine: Engine, on_batch: Callable[[int], object], thread: ThreadPoolExecutor | None = None
    ) -> None:
        self._engine, self._on_batch, self._thread = engine, on_batch, thread or ThreadPoolExecutor(1)
        self._waiting: list[_Job] = []
        self._lock = threading.Lock()
        self.manifest, self.linking, self.second_reader = engine.manifest, engine.linking, None
        if engine.second_reader:
            # Both models use every core, so they share the thread.
            second = BatchingEngine(engine.second_reader(), on_batch, self._thread)
            self.second_reader = lambda: second

    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored:
        job = _Job(task, examples, Future())
        with self._lock:
            self._waiting.append(job)
        self._thread.submit(lambda: self._run(self._take()))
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
        return jobs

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
        done = 0
        for job in jobs:
            own, done = slice(done, done + len(job.examples)), done + len(job.examples)
            job.outcome.set_result(Scored(scored.scores[own], InputStats(scored.stats.truncated[own])))
