"""Works out the calendar of a record's latest stay: its first and last days, and how days are numbered."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from biomtdnn.checking.record.notes import RecordNote
from biomtdnn.checking.record.sources import ADMISSION_TITLE, DISCHARGE_TITLE

DAY = datetime.timedelta(days=1)
_LONGEST_SILENCE = 14 * DAY  # within one stay
_OUTPATIENT = re.compile(
    r"\b(?:clinic|out-?patient|office|GP|primary care|pre-?(?:op\w*|admission) (?:assessment|visit|testing)"
    r"|telephone|phone|follow-?up (?:visit|call|appointment)|home visit|post-?discharge)\b",
    re.IGNORECASE,
)
_OPERATION = re.compile(r"(?<!pre )(?<!post )(?<!-)\b(?:op|operat(?:ion|ive|ing)|theatre)\b", re.IGNORECASE)
_PROCEDURE = re.compile(r"(?<!-)\b(?:procedure|ca?esarean)\b|(?:ectomy|plasty|otomy)\b", re.IGNORECASE)
_HOSPITAL_DAY = re.compile(r"\b(?:(?-i:HD)|hospital day) ?#? ?(\d\d?)\b(?![./]\d| ?[hLx])", re.IGNORECASE)
_POSTOPERATIVE_DAY = re.compile(r"\b(?:POD|post-? ?op\w* day) ?#? ?(\d\d?)\b", re.IGNORECASE)
_OPENING = 60  # characters, within which a note gives its own day's number
# A bare "3/14" may be a score, a count or a British duration, so only a plain date proves the order.
_IN_FIGURES = re.compile(
    r"(?:\b(?:on|since|until|through|dated) "
    r"|(?<![\d/.])(?=\d\d?[/.]\d\d?[/.]\d\d))(\d\d?)[/.](\d\d?)(?![\d%])",
    re.IGNORECASE,
)


class Stay:
    """The latest run of dated notes in a record, without the visits before and after it."""

    def __init__(self, dated: Sequence[RecordNote]) -> None:
        runs = [[dated[0]]]
        for before, note in pairwise(dated):
            if note.day - before.day > _LONGEST_SILENCE or _is_readmission(before, note):
                runs.append([])
            runs[-1].append(note)
        inside = ([note for note in run if not _OUTPATIENT.search(note.title)] for run in reversed(runs))
        self.notes = next((run for run in inside if len(run) > 1 or _is_admission(run)), list(dated))
        self.first_day, self.last_day = self.notes[0].day, self.notes[-1].day
        self.is_day_first = _order_in(dated)
        counted = self._day_zero(_HOSPITAL_DAY)
        self.day_zero = counted or self.first_day - DAY
        titled = (
            one.day for kind in (_OPERATION, _PROCEDURE) for one in self.notes if kind.search(one.title)
        )
        self.operation_day = self._day_zero(_POSTOPERATIVE_DAY) or next(titled, None)

    def is_first_assessment(self, note: RecordNote) -> bool:
        is_titled = self.is_in_first_day(note) and bool(ADMISSION_TITLE.search(note.title))
        return is_titled or note.moment == self.notes[0].moment

    def is_in_first_day(self, note: RecordNote) -> bool:
        first = self.notes[0].moment
        if not (note.moment and first and first <= note.moment):
            return False
        # Someone who arrives late in the evening is admitted after midnight.
        return note.day == self.first_day or note.moment - first < DAY / 3

    def _day_zero(self, number: re.Pattern[str]) -> datetime.date | None:
        """Go by the notes' own numbering, if they have one."""
        found = (
            (one.day, number.search(f"{one.title} {one.document.text[:_OPENING]}")) for one in self.notes
        )
        zeros = Counter(day - int(own[1]) * DAY for day, own in found if own)
        return zeros.most_common(1)[0][0] if zeros else None


def _is_admission(notes: Sequence[RecordNote]) -> bool:
    return any(ADMISSION_TITLE.search(note.title) for note in notes)


def _is_readmission(before: RecordNote, note: RecordNote) -> bool:
    return bool(DISCHARGE_TITLE.search(before.title)) and _is_admission([note]) and before.day < note.day


def _order_in(notes: Sequence[RecordNote]) -> bool | None:
    """Say whether the notes put the day first, if some date in them proves it and none the opposite."""
    pairs = (map(int, pair) for note in notes for pair in _IN_FIGURES.findall(note.document.text))
    proven = {one > 12 for one, other in pairs if 0 < min(one, other) <= 12 < max(one, other) <= 31}
    return proven.pop() if len(proven) == 1 else None
