"""Shows progress as a bar on a terminal, and as a line each minute in a log."""

import logging
from time import monotonic
from typing import Self

from tqdm import tqdm

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 60


class ProgressBar:
    """A count of finished work, shown as a bar on a terminal and as a line each minute in a log."""

    def __init__(self, title: str, total: int, done: int = 0, shown: bool = True, delay: float = 0) -> None:
        hidden = None if shown else True  # None hides it unless standard error is a terminal
        self._bar = tqdm(desc=title, total=total, initial=done, leave=False, delay=delay, disable=hidden)
        self._logs = shown and self._bar.disable
        self._title, self._total, self._first, self._done = title, total, done, done
        self._began = self._last_line = monotonic()

    def advance(self, count: int = 1, note: str = "") -> None:
        self._done += count
        if not self._logs:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(count)
        elif (now := monotonic()) - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            left = (now - self._began) * (self._total - self._done) / (self._done - self._first)
            parts = (f"{self._done:,} of {self._total:,}", note, f"about {tqdm.format_interval(left)} left")
            log.info("%s: %s", self._title, ", ".join(filter(None, parts)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()
