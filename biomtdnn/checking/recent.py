"""Keeps the last few sources in memory, so that only what was edited in a summary is checked again."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from typing import NamedTuple

from biomtdnn.checking.record.record import Record
from biomtdnn.checking.record.sources import Source, checked_notes
from biomtdnn.errors import BiomtdnnError

MOST_CHARACTERS = 300_000  # of all the kept sources
_MOST_USES = 100  # a record learns the stems of each summary's words, so it is not kept for ever


class _Kept(NamedTuple):
    record: Record
    characters: int
    uses: int
    last_used: float


class _Shelf:
    def __init__(self, most: int) -> None:
        self.most, self.lock = most, threading.Lock()
        self.kept: dict[tuple[str, bytes], _Kept] = {}  # the one used longest ago first
        self.times_cleared = 0


@dataclass(frozen=True)
class RecentSources:
    """The records that one model has lately read, each with what was found in its summaries.

    A record is taken out while it is in use, so no two threads ever share one.
    """

    _shelf: _Shelf
    _owner: str = ""

    @classmethod
    def holding(cls, most: int) -> "RecentSources":
        if not isinstance(most, int) or most < 0:
            raise BiomtdnnError(f"remember is a number of sources, 0 or more, not {most!r}.")
        return cls(_Shelf(most))

    def of(self, owner: str) -> "RecentSources":
        """Give one client's view, which never finds what another has left."""
        return replace(self, _owner=owner)

    @contextmanager
    def lending(self, source: Source, read: Callable[[Source], Record]) -> Iterator[Record]:
        """Yield the source's record, which is `read` if it is not here. After an error, it is not kept."""
        notes, shelf = checked_notes(source), self._shelf
        key = self._owner, hashlib.sha256(ascii(list(map(astuple, notes))).encode()).digest()
        with shelf.lock:
            earlier, times_cleared = shelf.kept.pop(key, None), shelf.times_cleared
        record, uses = (earlier.record, earlier.uses + 1) if earlier else (read(notes), 1)
        yield record
        characters = sum(len(note.text) for note in notes)
        with shelf.lock:
            if characters <= MOST_CHARACTERS and uses < _MOST_USES and times_cleared == shelf.times_cleared:
                shelf.kept[key] = _Kept(record, characters, uses, time.monotonic())
            while (
                len(shelf.kept) > shelf.most
                or sum(one.characters for one in shelf.kept.values()) > MOST_CHARACTERS
            ):
                del shelf.kept[next(iter(shelf.kept))]

    def forget(self) -> None:
        """Drop every record, and those in use as soon as their checks end."""
        with self._shelf.lock:
            self._shelf.kept.clear()
            self._shelf.times_cleared += 1

    def forget_idle(self, seconds: float) -> None:
        with self._shelf.lock:
            since = time.monotonic() - seconds
            self._shelf.kept = {key: one for key, one in self._shelf.kept.items() if one.last_used > since}
