"""Compares left and right."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.checking.findings import NOT_STATED
from biomtdnn.text.parts import Passage
from biomtdnn.text.values.corrections import find_corrections
from biomtdnn.text.values.sides import find_sides

_BOTH_SIDES = re.compile(r"\b(?:bilat\w*|both|b/l|each|either|other|contralateral)\b", re.IGNORECASE)
_EITHER = r"(?i:bilat\w*|both|b/l|OU|contralateral|dominant|[lr]/[lr])"
_IMPLIES = {
    "left": re.compile(
        rf"\b(?:{_EITHER}|L[A-Z]{{0,4}}|OS|(?i:lt?|l[ul][qle]|sigmoid|ejection|EF|circumflex))\b"
    ),
    "right": re.compile(rf"\b(?:{_EITHER}|R[A-Z]{{0,4}}|OD|(?i:rt?|r[ulm][qle]|rif|McBurney))\b"),
}
_NEXT_WORDS = re.compile(r"(?:[ -]sided)?((?:[ -][^\W\d]+){1,3})")
_OTHER_SIDE = {"left": "right", "right": "left"}


class SideCheck(Check):
    """Finds a part of the body that the claim puts on one side, and the note on the other or on none."""

    name = "side"
    reason = "The source does not give this side of the body."

    @cached_property
    def _sides(self) -> set[tuple[str, str]]:
        return {pair for passage in self.passages for pair in self._sided_words(passage.text)}

    @cached_property
    def _possible_sides(self) -> set[str]:
        """The sides that the note names anywhere, or that its shorthand and its anatomy may imply."""
        text = "\n".join(passage.text for passage in self.passages)
        implied = {side for side, pattern in _IMPLIES.items() if pattern.search(text)}
        return implied | {side.name for side in find_sides(text)}

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        claimed = self._sided_words(claim.document.text)
        sides = {side for side, _ in claimed}
        if len(sides) != 1 or claimed & self._sides:
            return
        said = "\n".join(one.text for one in sorted(evidence, key=lambda one: one.start))
        if any(one.right.names == sides for one in find_corrections(said)):
            return
        opposite = {(_OTHER_SIDE[side], word) for side, word in claimed}
        for passage in evidence:
            own = self._sided_words(passage.text)
            if (
                own & opposite
                and not _BOTH_SIDES.search(passage.text)
                and not sides & {side.name for side in find_sides(passage.text)}
            ):
                yield self.at(passage.start, passage.end)
        if not sides & self._possible_sides:
            parts = {word for _, word in claimed}
            naming = (one for one in evidence if not parts.isdisjoint(self.analyser.stems(one.text)))
            yield from (self.at(one.start, one.end, NOT_STATED) for one in naming)

    def _sided_words(self, text: str) -> set[tuple[str, str]]:
        """Pair each side with the words that follow it, as in ("left", "knee")."""
        return {
            (side.name, stem)
            for side in find_sides(text)
            if (words := _NEXT_WORDS.match(text, side.end))
            for stem in self.analyser.stems(
                re.split(r" (?:and|with|is|was|that|now|in|on|for)\b", words[1])[0]
            )
        }
