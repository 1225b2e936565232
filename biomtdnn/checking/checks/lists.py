"""Looks for each item of a long list, since a model that reads the list whole overlooks one wrong item."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from biomtdnn.checking.analysis import AnalysedText, AssertedTerm
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.checking.findings import NOT_STATED
from biomtdnn.text.parts import Passage

_MARK = r"[,;](?!\d)|(?<=[^\W\d]{3}) ?/ ?(?=[^\W\d]{3})"  # not that of "1,000", "n/v" or "mg/dL"
_ITEM = re.compile(rf"((?:(?!{_MARK}| (?:and|or) ).)+)(?:({_MARK})| (?:and|or) |$)")
_MARKS, _LONGEST_ITEM = 4, 4  # a long list has this many marks, after items of so many content words


class ListCheck(Check):
    """Finds an item that the note never names, in a list that could not safely be split into claims."""

    name = "item"
    reason = "An item of this list was not found in the source."

    @cached_property
    def _phrases(self) -> list[set[str]]:
        """The stems of each of the note's phrases, with the stems that are related to them."""
        parts = (part for passage in self.passages for part in re.split("[,;]", passage.text))
        related, phrases = self.analyser.related, map(self.analyser.stems, parts)
        return [set(stems).union(*(related.get(stem, ()) for stem in stems)) for stems in phrases]

    @cached_property
    def _doses(self) -> set[str]:
        return set(self.analyser.stems(" ".join(self.analyser.rules.words.doses)))

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        items = [(found, self.analyser.stems(found[1])) for found in _ITEM.finditer(claim.document.text)]
        items = [(found, [stem for stem in stems if stem not in self._doses]) for found, stems in items]
        if sum(bool(found[2]) and len(stems) <= _LONGEST_ITEM for found, stems in items) < _MARKS:
            return
        # The list starts after the sentence's verb, and so after any opening such as "Overall,".
        words = self.analyser.rules.claim_words
        verbs = words.finite_verbs | words.finite_auxiliaries
        first = int(not verbs.isdisjoint(items[1][0][1].lower().split()))
        known = []
        for number, (found, stems) in enumerate(items[first:]):
            terms = [one for one in claim.terms if found.start() <= one.term.start < found.end()]
            own = stems if number else stems[-1:]
            if terms:
                known.append(all(map(self._is_named, terms if number else terms[-1:])))
            elif own:
                known.append(any(not phrase.isdisjoint(own) for phrase in self._phrases))
        if any(known) and not all(known):  # a list that is wholly in other words is left to the model
            yield self.at(evidence[0].start, evidence[0].end, NOT_STATED)

    def _is_named(self, term: AssertedTerm) -> bool:
        is_phrase = (one.issuperset(name) for name in (term.stems, *term.synonyms) for one in self._phrases)
        return bool(self.mentions.of(term)) or any(is_phrase)
