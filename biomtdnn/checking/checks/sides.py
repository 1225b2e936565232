"""Compares left and right."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.text.parts import Passage

_SIDE = re.compile(
    r"\b(?:(?P<left>[Ll]eft|LEFT|L|Lt|L[UL][QLE])|(?P<right>[Rr]ight|RIGHT|R|Rt|R[ULM][QLE]))\b(?![/'.]\w)"
)
_BOTH_SIDES = re.compile(r"\b(?:bilat\w*|both|b/l|each|either|other|contralateral)\b", re.IGNORECASE)
_NEXT_WORDS = re.compile(r"(?:[ -]sided)?((?:[ -][^\W\d]+){1,3})")
_OTHER_SIDE = {"left": "right", "right": "left"}


class SideCheck(Check):
    """Finds a part of the body that the claim puts on one side, and the note only on the other."""

    name = "side"
    reason = "The source gives the other side of the body."

    @cached_property
    def _sides(self) -> set[tuple[str, str]]:
        return {pair for passage in self.passages for pair in self._sided_words(passage.text)}

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        claimed = self._sided_words(claim.document.text)
        sides = {side for side, _ in claimed}
        if len(sides) != 1 or claimed & self._sides:
            return
        opposite = {(_OTHER_SIDE[side], word) for side, word in claimed}
        for passage in evidence:
            own = self._sided_words(passage.text)
            if (
                own & opposite
                and not _BOTH_SIDES.search(passage.text)
                and not sides & {side for side, _ in own}
            ):
                yield self.at(passage.start, passage.end)

    def _sided_words(self, text: str) -> set[tuple[str, str]]:
        """Pair each side with the words that follow it, as in ("left", "knee")."""
        return {
            (side.lastgroup or "", stem)
            for side in _SIDE.finditer(text)
            if (words := _NEXT_WORDS.match(text, side.end()))
            for stem in self.analyser.stems(
                re.split(r" (?:and|with|is|was|that|now|in|on|for)\b", words[1])[0]
            )
        }
