"""Keeps the values that a record gives for each measure, in order of time."""

import datetime
import re
from collections import defaultdict
from typing import NamedTuple

from biomtdnn.checking.record.timing.readings import MeasuredValue, ValueReader
from biomtdnn.checking.record.timing.timeline import Timeline

_CLAUSE_END = re.compile(r"[,;] |\bnow\b")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


class Point(NamedTuple):
    """A reading at its place in the record."""

    reading: MeasuredValue
    passage: int
    rank: int
    day: datetime.date | None  # None if it is not known to be of its note's day


class Series:
    """Every reading of a record, by the name of its measure. One that was copied forward is left out."""

    def __init__(self, timeline: Timeline, values: ValueReader) -> None:
        self._points: dict[str, list[Point]] = defaultdict(list)
        self._unnamed: set[float] = set()
        self._unread: dict[str, list[tuple[int, float]]] = defaultdict(list)  # each with its rank
        self._notes = timeline.notes
        for number, passage in enumerate(timeline.passages):
            if timeline.is_copy[number]:
                continue
            note, readings = timeline.notes[number], values.read(passage.text)
            for one in readings:
                is_placed = note.moment and one.is_current and not _has_own_time(timeline, number, one)
                self._points[one.name].append(
                    Point(one, number, timeline.rank(note), note.day if is_placed else None)
                )
            for name, size in values.unread(passage.text, readings):
                self._unread[name].append((timeline.rank(note), size))
            known = [one for one in readings if one.name in values.measures]
            self._unnamed.update(
                float(found[0])
                for found in _NUMBER.finditer(passage.text)
                if not any(one.start <= found.start() < one.end for one in known)
            )

    def of(self, name: str) -> list[Point]:
        return self._points.get(name, [])

    def may_be_beaten(self, reading: MeasuredValue, extreme: int) -> bool:
        """Say whether a result that could not be read is above a peak (1), or below a nadir (-1)."""
        return any(extreme * (size - reading.number) > 0 for _, size in self._unread.get(reading.name, ()))

    def may_be_outdated(self, last: Point) -> bool:
        """Say whether a later result could not be read, or another note of the same moment differs."""
        name, note = last.reading.name, self._notes[last.passage]
        tied = (one for one in self.of(name) if one.day and one.rank == last.rank)
        return any(rank > last.rank for rank, _ in self._unread.get(name, ())) or any(
            self._notes[one.passage] is not note and not one.reading.agrees_with(last.reading) for one in tied
        )

    def may_have_missed(self, claimed: MeasuredValue) -> bool:
        """Say whether the record has the claimed number in words that could not be read as this measure."""
        is_read = any(point.reading.number == claimed.number for point in self.of(claimed.name))
        return claimed.number in self._unnamed and not is_read


def _has_own_time(timeline: Timeline, number: int, reading: MeasuredValue) -> bool:
    text = timeline.passages[number].text
    others = [one for one in timeline.other_times(number) if "night" not in text[one.start : one.end]]
    between = (text[min(one.end, reading.end) : max(one.start, reading.start)] for one in others)
    return bool(timeline.looks_back[number]) or any(not _CLAUSE_END.search(words) for words in between)
