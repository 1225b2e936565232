"""What a note asserts about a span of its text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from biomtdnn.text.rules.triggers import DRUG_MARKS, MARKS


class Cue(NamedTuple):
    """The words that set a mark, such as negation: a trigger, a heading, an answer or a tick box."""

    mark: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Assertion:
    """What a note says about a finding or a drug. With no mark set, it says that the patient has it."""

    negated: bool = False
    uncertain: bool = False
    family: bool = False  # someone else's
    hypothetical: bool = False
    historical: bool = False
    drug_status: str | None = None  # current, stopped or allergy; it means something only for a drug
    trigger: str | None = None  # the words of the first cue
    cues: tuple[Cue, ...] = ()  # one for each mark, the weightiest first

    @classmethod
    def of(cls, cues: Iterable[Cue], text: str) -> "Assertion":
        by_mark = {cue.mark: cue for cue in cues}
        if "negated" in by_mark:
            by_mark.pop("current", None)
        if not by_mark:
            return AFFIRMED
        ordered = tuple(by_mark[mark] for mark in MARKS if mark in by_mark)
        return cls(
            "negated" in by_mark,
            "uncertain" in by_mark,
            "relative" in by_mark,
            "hypothetical" in by_mark,
            "historical" in by_mark,
            next((mark for mark in DRUG_MARKS if mark in by_mark), None),
            " ".join(text[ordered[0].start : ordered[0].end].split()),
            ordered,
        )


AFFIRMED = Assertion()
