"""Decides a claim about a measured value in time: at a moment, at its peak, or on its way up or down."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from biomtdnn.checking.analysis import TextAnalyser
from biomtdnn.checking.findings import CONTRADICTED, SUPPORTED
from biomtdnn.checking.record.timing.phrases import Time, When
from biomtdnn.checking.record.timing.readings import LINKS, MeasuredValue, ValueReader
from biomtdnn.checking.record.timing.ruling import BORNE_OUT, Ruling
from biomtdnn.checking.record.timing.series import Point, Series
from biomtdnn.checking.record.timing.stay import DAY
from biomtdnn.checking.record.timing.timeline import Timeline
from biomtdnn.checking.record.timing.trends import direction_in, moves

_EXTREMES = {
    1: re.compile(
        r"\b(?:peak(?:ed|ing)?(?! (?:flow|pressure|expir))|highest|max(?:imum|imal)?|t ?max)\b", re.I
    ),
    -1: re.compile(r"\b(?:nadir(?:ed)?|lowest|min(?:imum)?|a low of)\b", re.IGNORECASE),
}
_ONLY_EXTREME = re.compile(
    r"\s*(?:(?:his|her|the) )?([\w -]+?) (?:peaked|nadired|(?:was|reached) (?:at )?(?:its |a )?\w+)[ .]*",
    re.I,
)
_LAST = re.compile(r"\b(?:last|latest|final|most recent|now|current(?:ly)?|is|remains)\b", re.IGNORECASE)
_FIRST = re.compile(r"\b(?:initial(?:ly)?|first)\b", re.IGNORECASE)
# These say something that the values alone do not bear out.
_JUDGES = re.compile(
    r"\b(?:high|(?<!a )low|normal\w*|elevated|raised|stable|remained|returned"
    r"|today|morning|overnight|after|before(?! \w+ing))\b",
    re.IGNORECASE,
)
_RECENT = 3 * DAY  # a last value that is older is not one "at discharge"


@dataclass
class _Step:
    """One of a claim's values, with all that the claim says of it."""

    reading: MeasuredValue
    when: When | None
    extreme: int  # 1 for a peak, -1 for a nadir
    direction: str | None  # of the change that led to it
    is_first: bool
    is_last: bool


class Courses:
    """Compares the values of claims with those of a record."""

    def __init__(self, timeline: Timeline, analyser: TextAnalyser) -> None:
        self._timeline, self._analyser, self.values = timeline, analyser, ValueReader(analyser)
        self.series = Series(timeline, self.values)

    def rule(self, claim: str, times: Sequence[When]) -> Ruling | None:
        """Return None unless every value of the claim, and its time, can be compared with the record's."""
        text = _blanked(claim, [(one.start, one.end) for one in times])
        readings, rulings = self.values.read(text), []
        if any(one.day is None or one.time is Time.AROUND for one in times):
            return None
        if not readings:
            return self._day_of_extreme(text, times[0]) if len(times) == 1 else None
        groups = [list(group) for _, group in groupby(readings, lambda one: one.name)]
        for before, group, after in zip([None, *groups], groups, [*groups[1:], None], strict=False):
            start, end = before[-1].end if before else 0, after[0].named_at[0] if after else len(text)
            own = [one for one in times if start <= one.start < end or len(times) == 1]
            steps = _steps(text, start, end, group, own)
            # One value may be claimed for two days, and "after" tells the values out of their order.
            is_placed = {one.day for one in own} == {step.when.day for step in steps if step.when}
            is_in_order = not re.search(r"\bafter\b", text[group[0].end : group[-1].start])
            rulings.append(self._rule(steps) if is_placed and is_in_order else None)
        rest = _blanked(text, [span for one in readings for span in (one.named_at, (one.start, one.end))])
        words = [word for word in re.findall(r"\w+", rest.lower()) if word not in LINKS]
        is_whole = set(words) <= {"she", "he", "on", "in", "during", "stay", "admission"}
        if against := next((one for one in rulings if one and one.verdict == CONTRADICTED), None):
            is_extreme = any(words.search(text) for words in _EXTREMES.values())
            return against._replace(is_whole=is_whole) if is_whole or is_extreme else None
        if not all(rulings):
            return None
        passages = [number for one in rulings if one for number in one.passages]
        return Ruling(SUPPORTED, BORNE_OUT, passages, is_whole and not _JUDGES.search(rest))

    def _day_of_extreme(self, text: str, when: When) -> Ruling | None:
        """Decide a claim such as "Creatinine peaked on 4 April"."""
        found = _ONLY_EXTREME.fullmatch(text)
        extreme = next((sign for sign, words in _EXTREMES.items() if words.search(text)), 0)
        points = self._in_stay(self.series.of(self.values.named(found[1]) or "")) if found else []
        if len(points) < 2 or not extreme or when.time is Time.BY:
            return None
        step = _Step(points[0].reading, None, extreme, None, False, False)
        if not _are_comparable(points, [step]):
            return None
        if not (best := [one for one in self._expected(step, points) if one.day]):
            return None
        if self.series.may_be_beaten(best[0].reading, extreme):
            return None
        if own := [one.passage for one in best if one.day == when.day]:
            return Ruling(SUPPORTED, BORNE_OUT, own)
        return Ruling(CONTRADICTED, "The source has this on another day.", [best[0].passage])

    def _in_stay(self, points: list[Point]) -> list[Point]:
        notes = self._timeline.stay.notes
        first, last = self._timeline.rank(notes[0]), self._timeline.rank(notes[-1])
        return [one for one in points if one.rank < 0 or first <= one.rank <= last]

    def _rule(self, steps: list[_Step]) -> Ruling | None:
        claimed = steps[0].reading
        points = self.series.of(claimed.name)
        if any(step.extreme or step.is_first for step in steps):
            points = self._in_stay(points)
        is_dose = claimed.name not in self.values.measures and claimed.name != "weight"
        is_dose &= any(step.reading.unit.dimension in ("mass", "units") for step in steps)
        if not points or (is_dose and len(steps) == 1) or not _are_comparable(points, steps):
            return None
        path: list[Point] = []
        for step in steps:
            same = [one for one in points if one.reading.agrees_with(step.reading)]
            expected = self._expected(step, points)
            later = [one for one in same if one in expected and (not path or one.rank >= path[-1].rank)]
            # A value that has no day of its own could be of the time that is claimed.
            if not later and (
                any(one.day is None for one in same) or self.series.may_have_missed(step.reading)
            ):
                return None
            if not later:
                return None if is_dose else self._against(step, same, expected, points)
            if self._may_be_outdone(step, later[0]):
                return None
            before = path[-1:] or [
                one for one in points if one.passage <= later[-1].passage and one not in same
            ]
            if step.direction:
                measure = self.values.measures.get(claimed.name)
                moved = [moves(one.reading, later[0].reading, step.direction, measure) for one in before]
                if not any(moved):
                    wrong = "The source's values do not change in this way."
                    is_known = moved and None not in moved
                    return (
                        Ruling(CONTRADICTED, wrong, [later[0].passage, before[-1].passage])
                        if is_known
                        else None
                    )
            path.append(later[0])
        return Ruling(SUPPORTED, "", [one.passage for one in path])

    def _may_be_outdone(self, step: _Step, point: Point) -> bool:
        """Say whether a point may only seem to be the peak, the nadir or the last value."""
        is_last = step.when.time is Time.DISCHARGE if step.when else step.is_last
        return self.series.may_be_beaten(point.reading, step.extreme) or (
            is_last and self.series.may_be_outdated(point)
        )

    def _expected(self, step: _Step, points: list[Point]) -> list[Point]:
        """Keep the points that a step could be, whatever its value."""
        timeline, time = self._timeline, step.when.time if step.when else None
        placed = [one for one in points if one.day]
        if step.extreme:
            sizes = [step.extreme * (one.reading.in_unit_of(points[0].reading) or 0) for one in points]
            kept = [one for one, size in zip(points, sizes, strict=True) if size == max(sizes)]
            return [one for one in kept if not step.when or one.day == step.when.day]
        if time is Time.ADMISSION:
            placed = [one for one in placed if timeline.stay.is_in_first_day(timeline.notes[one.passage])]
        elif step.when and step.when.day:
            day, earliest = step.when.day, step.when.day - (0 if time is Time.ON else 1) * _RECENT
            placed = [one for one in placed if one.day and earliest <= one.day <= day]
            if time is not Time.ON:  # the last value of a short stay may be its first
                placed = [one for one in placed if one.day != timeline.stay.first_day or one.day == day]
        if time is Time.ADMISSION or (step.is_first and not time):
            return [one for one in placed if one.rank == placed[0].rank]
        if time in (Time.DISCHARGE, Time.BY) or (step.is_last and not time):
            return [one for one in placed if one.rank == placed[-1].rank]
        return placed if time else points

    def _against(
        self, step: _Step, same: list[Point], expected: list[Point], points: list[Point]
    ) -> Ruling | None:
        if step.extreme and not expected:
            expected = self._expected(_Step(step.reading, None, step.extreme, None, False, False), points)
        is_timed = step.when or step.extreme or step.is_first or step.is_last
        if not (same or (expected and (is_timed or step.direction))):
            return None
        if step.extreme:
            reason = (
                f"The source's {'highest' if step.extreme > 0 else 'lowest'} value, or its day, is another."
            )
        elif same:
            reason = "The source gives this value for another time."
        else:
            reason = "The source gives another value for this time."
        return Ruling(CONTRADICTED, reason, [one.passage for one in [*expected[:1], *same[-1:]]])


def without_extremes(claim: str) -> str:
    """Word a claim as one about a plain value, once that is known to be the peak or the nadir."""
    plain = re.sub(r"\b(?:peaked|nadired) at\b", "was", claim)
    plain = re.sub(r"\ba (?:peak|nadir|maximum|minimum|low) of |\b(?:peak|highest|lowest|nadir) ", "", plain)
    return plain


def _steps(
    text: str, start: int, end: int, readings: list[MeasuredValue], times: Sequence[When]
) -> list[_Step]:
    """Give each value the words before it, and the phrase of time that follows it or else precedes it."""
    steps, left = [], list(times)
    for before, one in zip([None, *readings], readings, strict=False):
        is_final = one is readings[-1]
        lead = text[before.end if before else start : end if is_final else one.start]
        follows = (own for own in left if own.start >= one.end and not text[one.end : own.start].strip(" (,"))
        when = next(follows, None) or next((own for own in left if own.end <= one.start or is_final), None)
        left = [own for own in left if own is not when]
        extreme = next((sign for sign, words in _EXTREMES.items() if words.search(lead)), 0)
        extreme *= not (when and "tmax" in lead.lower())  # that day's highest, and not the stay's
        is_last = bool(_LAST.search(lead)) and not re.search(r"\bfrom\b", lead)
        steps.append(_Step(one, when, extreme, direction_in(lead), bool(_FIRST.search(lead)), is_last))
    if len(steps) > 1 and re.search(r"\bfrom\b", text[readings[0].end : readings[1].start]):
        steps[:2] = steps[1], steps[0]  # "rose to 2.1 from 1.3"
        steps[1].direction = steps[1].direction or steps[0].direction
        steps[0].direction = None
    elif len(steps) > 1 and re.search(r"\bfrom\b", text[start : readings[0].start]):
        steps[1].direction, steps[0].direction = steps[1].direction or steps[0].direction, None
    return steps


def _are_comparable(points: Sequence[Point], steps: Sequence[_Step]) -> bool:
    """Bare numbers that are very far apart, such as a haemoglobin of 9 and of 90, are in different units."""
    own = [point.reading.in_unit_of(step.reading) for point in points for step in steps]
    sizes = [abs(size) for size in own if size is not None]
    if len(sizes) < len(own):
        return False
    name, claimed = steps[0].reading.name, [step.reading.number for step in steps]
    apart = {"hemoglobin": 5, "weight": 1.6, "creatinine": 25}.get(name, 500)
    sizes = [size for size in [*sizes, *claimed] if size]
    return not sizes or max(sizes) < apart * min(sizes)


def _blanked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return text
