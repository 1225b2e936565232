"""The parts that a note is read into. Every offset counts characters of the note's own text."""

from dataclasses import dataclass
from typing import NamedTuple


class Extent(NamedTuple):
    """The start and end of a stretch of a note, in characters."""

    start: int
    end: int


@dataclass(slots=True, eq=False)
class Section:
    """A part of a note, from the start of its heading to the end of its last sentence."""

    start: int
    end: int
    title: str
    kind: str  # one of headings.KINDS
    heading: Extent


@dataclass(frozen=True, slots=True)
class Answer:
    """What a form, a tick box, a sign or a reply says to a label or a question."""

    value: str  # yes, no or unknown
    label: Extent
    given: Extent  # the answer's own words or box; the label, if a question has no answer


@dataclass(frozen=True, slots=True)
class LabRow:
    """A measured value. A part that the row does not print is None."""

    name: Extent
    value: Extent  # with its "<" or ">"
    unit: Extent | None
    printed_range: Extent | None
    flag: Extent | None
    number: float
    low: float | None  # the bounds of the printed range
    high: float | None
    level: str | None  # high, low, normal or abnormal, by the flag or else the printed range


class Sentence(NamedTuple):
    """A sentence, a list's item, a form's field, a table's row, or a question with its reply."""

    start: int
    end: int
    body: int  # where the words after its own heading start, as in "Allergies: latex"
    section: Section | None = None
    leads: tuple[Extent, ...] = ()  # what introduces it, such as "She denies:", outermost first
    speaker: str | None = None  # as the transcript names them
    role: str | None = None  # the speaker's: clinician, patient or companion, if the transcript says
    listed: bool = False  # it has a bullet or a number, or is in a line that has
    answer: Answer | None = None
    lab_row: LabRow | None = None
    cells: tuple[
        tuple[Extent, Extent], ...
    ] = ()  # of a row in a summary's table, each after its column's title


@dataclass(frozen=True, slots=True)
class Passage:
    """A part of a note from `start` to `end`, with what it says put into ordinary words as `text`."""

    start: int
    end: int
    text: str
    summary: bool = False  # it is a long denial in full, whose items are passages too
