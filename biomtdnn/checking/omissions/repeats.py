"""Gathers the places of a source that state one fact, and drops a place that a later one corrects."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biomtdnn.checking.omissions.coverage import FactWording
from biomtdnn.checking.omissions.marking import MarkedFact
from biomtdnn.checking.record.notes import RecordNote
from biomtdnn.text.values.quantities import find_quantities

_SIDE = re.compile(r"\b(?:left|right)\b", re.IGNORECASE)
_CORRECTION = re.compile(
    r"\b(?:sorry|actually|i meant?|instead|rather|correction|(?:make|scratch) that|no\W+wait)\b",
    re.IGNORECASE,
)
_CORRECTED_WITHIN = 250  # characters


@dataclass(frozen=True, eq=False)
class FactPlace:
    """The words of one note that state a fact, with all that the model says of them."""

    note: RecordNote
    start: int
    end: int
    marked: MarkedFact
    wording: FactWording

    @cached_property
    def details(self) -> tuple[frozenset[float], frozenset[str]]:
        """Its numbers and its sides, which a sentence encoder hardly tells apart."""
        text = self.wording.read.document.text
        return frozenset(one.low for one in find_quantities(text)), frozenset(_SIDE.findall(text.lower()))

    def differs_from(self, other: "FactPlace") -> bool:
        pairs = zip(self.details, other.details, strict=True)
        return any(own - theirs and theirs - own for own, theirs in pairs)

    def corrects(self, earlier: "FactPlace") -> bool:
        is_near = self.note is earlier.note and self.start - earlier.end < _CORRECTED_WITHIN
        return is_near and bool(_CORRECTION.search(self.note.document.text, earlier.end, self.end))


def group_repeats(places: list[FactPlace], same_above: float) -> list[list[FactPlace]]:
    """Give each fact's places, in the order of the source. Another value in a later note is the same fact."""
    groups: list[list[FactPlace]] = []
    firsts = np.zeros((len(places), len(places[0].wording.vectors.whole) if places else 0), np.float32)
    for place in places:
        likeness = firsts[: len(groups)] @ place.wording.vectors.whole
        alike = np.flatnonzero(likeness > same_above)
        for group in (groups[number] for number in alike[np.argsort(-likeness[alike])]):
            if group[-1].note is not place.note or not place.differs_from(group[-1]):
                group.append(place)
                break
            if place.corrects(group[-1]):
                group[:] = [place]
                break
        else:
            firsts[len(groups)] = place.wording.vectors.whole
            groups.append([place])
    return groups
