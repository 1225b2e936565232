"""Looks for each item of a long list, since a model that reads the list whole overlooks one wrong item."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.checking.findings import NOT_STATED
from biomtdnn.text.parts import Passage

_ITEM = re.compile(r"(?:(?![,;] | (?:and|or) ).)+(?:[,;] | (?:and|or) |$)")
_COMMAS, _LONGEST_ITEM = 4, 4  # a long list has this many commas, after items of so many content words


class ListCheck(Check):
    """Finds an item that the note never names, in a list that could not safely be split into claims."""

    name = "item"
    reason = "An item of this list was not found in the source."

    @cached_property
    def _known(self) -> set[str]:
        stems = {stem for passage in self.passages for stem in self.analyser.stems(passage.text)}
        return stems.union(*(self.analyser.related.get(stem, ()) for stem in stems))

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        items = [(found, self.analyser.stems(found[0])) for found in _ITEM.finditer(claim.document.text)]
        short = [found[0] for found, stems in items if len(stems) <= _LONGEST_ITEM]
        if sum(item.endswith((", ", "; ")) for item in short) < _COMMAS:
            return
        missing = []
        for number, (found, stems) in enumerate(items):
            terms = [one for one in claim.terms if found.start() <= one.term.start < found.end()]
            # The first item follows the sentence's own words, which the note need not have.
            own = stems if number else list(terms[-1].stems) if terms else stems[-1:]
            missing.append(own and self._known.isdisjoint(own) and not any(map(self.mentions.of, terms)))
        if any(missing) and not all(missing):  # a list that is wholly in other words is left to the model
            yield self.at(evidence[0].start, evidence[0].end, NOT_STATED)
