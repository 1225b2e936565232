"""Places each passage of a record in time."""

import datetime
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from biomtdnn.checking.record.notes import RecordNote
from biomtdnn.checking.record.timing.phrases import Time, When, find_times
from biomtdnn.checking.record.timing.stay import Stay
from biomtdnn.text.parts import Passage

UNDATED = -1
_SEVERAL_PARTS = re.compile(r"[,;(] ?\D|\b(?:now|today|but|then)\b", re.IGNORECASE)


class Timeline:
    """The order and the days of a record's passages. Each array has one entry a passage.

    Notes that share a moment share a rank. Text that was copied forward has the rank of its first note.
    """

    def __init__(self, notes: Sequence[RecordNote], passages: Sequence[Passage]) -> None:
        self.passages, dated = passages, [note for note in notes if note.moment]
        self.stay, self.first_day, self.last_day = Stay(dated), dated[0].day, dated[-1].day
        self.rank_of = {moment: rank for rank, moment in enumerate(dict.fromkeys(n.moment for n in dated))}
        self.note_numbers = (
            np.searchsorted([n.start for n in notes], [p.start for p in passages], "right") - 1
        )
        self.notes = [notes[number] for number in self.note_numbers]
        own = list(zip(self.notes, passages, strict=True))
        origins = [note.origin(passage.start - note.start, echoes=True) for note, passage in own]
        # What an undated note says too is no less new in a dated one.
        self.ranks = np.array(
            [
                self.rank(first if first.moment else note)
                for first, note in zip(origins, self.notes, strict=True)
            ]
        )
        self.is_dated = self.ranks != UNDATED
        self.is_copy = np.array([bool(self._source(note, passage)) for note, passage in own])
        self.times = [
            find_times(
                passage.text, self.stay, (self._source(note, passage) or note).day if note.moment else None
            )
            for note, passage in own
        ]

    def rank(self, note: RecordNote) -> int:
        return self.rank_of.get(note.moment, UNDATED)

    def nearest_to(self, note: RecordNote) -> int:
        """Give the first passage of a note's time, or of the nearest if it has none."""
        return int(abs(self.ranks - self.rank(note)).argmin())

    def on(self, day: datetime.date | None) -> np.ndarray:
        """Mark the passages about a day: those of its notes that name no other, and those that name it."""
        return self.marked(self._by_day.get(day, []) if day else [])

    def until(self, day: datetime.date) -> np.ndarray:
        return self.marked([number for own, some in self._by_day.items() if own <= day for number in some])

    def marked(self, numbers: Sequence[int]) -> np.ndarray:
        marks = np.zeros(len(self.passages), bool)
        marks[list(numbers)] = True
        return marks

    def other_times(self, number: int) -> list[When]:
        """List a passage's phrases for another day than that of its note."""
        note = self.notes[number]
        return [one for one in self.times[number] if not note.moment or one.day != note.day]

    @cached_property
    def looks_back(self) -> np.ndarray:
        """Mark the passages that are wholly about an earlier day, such as "She was febrile on admission"."""
        days = [(self._only_day(number), note) for number, note in enumerate(self.notes)]
        return np.array([bool(day and note.moment and day < note.day) for day, note in days])

    @cached_property
    def _by_day(self) -> dict[datetime.date, list[int]]:
        by_day = defaultdict(list)
        for number, note in enumerate(self.notes):
            days = {one.day for one in self.times[number]}
            if note.moment and not self._only_day(number):
                days.add(note.day)
            for day in filter(None, () if self.is_copy[number] else days):
                by_day[day].append(number)
        return by_day

    def _only_day(self, number: int) -> datetime.date | None:
        if len(self.times[number]) != 1 or (when := self.times[number][0]).time in (Time.AROUND, Time.BY):
            return None
        text = self.passages[number].text
        is_opening = not text[: when.start].rpartition(": ")[2]
        rest = text[when.end + 1 :] if is_opening else text
        is_one_part = not _SEVERAL_PARTS.search(rest) or (
            is_opening and not re.search(r"\bnow\b|today", rest)
        )
        return when.day if is_one_part else None

    def _source(self, note: RecordNote, passage: Passage) -> RecordNote | None:
        """Return the dated note that a passage was copied from, if it was."""
        origin = note.origin(passage.start - note.start)
        return origin if origin is not note and origin.moment and origin.day != note.day else None
