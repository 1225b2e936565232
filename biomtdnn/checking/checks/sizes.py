"""Compares sizes as wholes, since each length of a wrong size may be found somewhere in the note."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.text.parts import Passage
from biomtdnn.text.values.quantities import Quantity, find_sizes


class SizeCheck(Check):
    """Finds a size, such as "3 x 3 cm", where the note gives only others, such as "3 x 4 cm"."""

    name = "size"
    reason = "The source gives other dimensions."

    @cached_property
    def _sizes(self) -> list[list[Quantity]]:
        return [size for passage in self.passages for size in find_sizes(passage.text)]

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        for claimed in find_sizes(claim.document.text):
            if not any(_holds(own, claimed) for own in self._sizes):
                rivals = (one for one in evidence for own in find_sizes(one.text) if len(own) >= len(claimed))
                yield from (self.at(one.start, one.end) for one in rivals)


def _holds(own: list[Quantity], claimed: list[Quantity]) -> bool:
    """Say whether each claimed length is another of the note's, in any order."""
    return any(all(map(Quantity.agrees_with, some, claimed)) for some in permutations(own[:4], len(claimed)))
