"""Stops a model from judging a child's value by the range for adults."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.checking.findings import NOT_STATED
from biomtdnn.text.document import Document
from biomtdnn.text.parts import Passage

# These have about the same range at any age.
_AGELESS = ("temperature", "oxygen saturation", "sodium", "glucose")


class LevelCheck(Check):
    """Finds a claim, such as "hypotension", that rests only on reading a child's value as an adult's."""

    name = "level"
    reason = "The source does not say so, and an adult's range does not hold for a child's value."

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        if not self._is_about_child:
            return
        claimed, rules = set(self.analyser.stems(claim.document.text)), self.analyser.rules
        for passage in evidence:
            # The passage is read alone and as an adult's, since that is how a model reads it.
            for value in self.analyser.lists.ranges.read(Document.parse(passage.text, rules), rules, True):
                flags = [flag for flag in getattr(rules.words, f"{value.level}_flags") if len(flag) > 2]
                wordings = [*value.meanings, *(f"{flag} {value.name}" for flag in flags)]
                implied = [set(self.analyser.stems(wording)) for wording in wordings]
                is_said = any(stems <= own for stems in implied for own in self._stems_by_passage)
                if value.name not in _AGELESS and not is_said and any(stems <= claimed for stems in implied):
                    yield self.at(passage.start, passage.end, NOT_STATED)

    @cached_property
    def _is_about_child(self) -> bool:
        text = self.mentions.document.unwrapped
        return self.analyser.lists.ranges.is_about_child(text, self.analyser.rules)

    @cached_property
    def _stems_by_passage(self) -> list[set[str]]:
        return [set(self.analyser.stems(passage.text)) for passage in self.passages]
