"""Compares a value with the one that "respectively" gives to its name."""

from collections.abc import Iterator, Sequence

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.text.parts import Passage
from biomtdnn.text.values.pairs import respective_pairs
from biomtdnn.text.values.quantities import find_quantities


class PairCheck(Check):
    """Finds a value that the note lists for a neighbour: "AST and ALT are 48 and 112, respectively"."""

    name = "pair"
    reason = "The source gives this value for another item of its list."

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        for passage in evidence:
            pairs = respective_pairs(passage.text)
            stems = set(self.analyser.stems(claim.document.text)) if pairs else set()
            # "The right and left kidneys" share their last word, so a name is known by its own first one.
            firsts = [(self.analyser.stems(pair.name) or [""])[:1] for pair in pairs]
            named = [pair for pair, first in zip(pairs, firsts, strict=True) if stems.issuperset(first)]
            if len(named) != 1 or self._is_said_elsewhere(claim, passage, evidence):
                continue
            claimed = find_quantities(claim.document.text)
            borne_out = [pair for pair in pairs if any(map(pair.value.agrees_with, claimed))]
            if borne_out and named[0] not in borne_out:
                yield self.at(passage.start, passage.end)

    def _is_said_elsewhere(self, claim: AnalysedText, passage: Passage, evidence: Sequence[Passage]) -> bool:
        others = [own for one in evidence if one != passage for own in find_quantities(one.text)]
        return any(own.agrees_with(one) for one in find_quantities(claim.document.text) for own in others)
