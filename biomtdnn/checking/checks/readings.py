"""Stops a model from calling a measure normal against every value that the note has for it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.knowledge.facts.measurements import Measurement
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.parts import Passage

_NORMAL = "normal WNL"
# Any other word may narrow the claim to another time or specimen, or make a goal of it.
_IDLE = "patient labs serum blood level value result count reading within limits range"


class ReadingCheck(Check):
    """Finds a claim that only calls a measure normal, where each of the note's values is low or high."""

    name = "reading"
    reason = "The source's value is outside its normal range."

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        stems, text = self.analyser.stems, claim.document.text
        claimed, normal = set(stems(text)), set(stems(_NORMAL))
        if not claimed & normal or NEGATION.search(text) or claim.quantities:
            return
        for name, values in self._values.items():
            names = [set(stems(one)) for one in (name, *self.analyser.lists.ranges.measures[name].names)]
            is_claimed = any(own and own <= claimed <= own.union(normal, stems(_IDLE)) for own in names)
            if not is_claimed or any(value.level == "normal" for value in values):
                continue
            # Beside a value, "normal" names its range. Elsewhere the note may say that it came right.
            others = (set(stems(one.text)) for one in self.passages if not _holds(one, values))
            if not any(said & normal and any(own and own <= said for own in names) for said in others):
                yield from (self.at(one.start, one.end) for one in self.passages if _holds(one, values[-1:]))

    @cached_property
    def _values(self) -> dict[str, list[Measurement]]:
        by_name = defaultdict(list)
        for value in self.analyser.lists.ranges.read(self.mentions.document, self.analyser.rules):
            if any(_holds(passage, [value]) for passage in self.passages):
                by_name[value.name].append(value)
        return by_name


def _holds(passage: Passage, values: Sequence[Measurement]) -> bool:
    return any(passage.start <= value.start < passage.end for value in values)
