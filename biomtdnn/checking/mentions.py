"""Looks up where a note mentions a claim's terms, and whether it affirms or denies them there."""

import re
from collections import defaultdict
from collections.abc import Iterator

from biomtdnn.checking.analysis import AnalysedText, AssertedTerm
from biomtdnn.text.parts import Passage

# A claim with one of these words does not plainly say that something is so.
HEDGE = re.compile(
    r"\b(?:if|may|might|could|should|will|risks?|likely|thought|(?:suspect|quer|possib|probab|consider|plan)\w*"
    r"|famil\w*|relatives?|resolved|transient|previous\w*|goal|target)\b",
    re.IGNORECASE,
)


class NoteMentions:
    """A note's terms, indexed by their concepts, stems and synonyms."""

    def __init__(self, note: AnalysedText) -> None:
        self.document = note.document
        self._terms: dict[object, list[AssertedTerm]] = defaultdict(list)
        for found in note.terms:
            for key in (*found.concepts, *found.stems, *found.synonyms):
                self._terms[key].append(found)

    def of(self, claimed: AssertedTerm) -> list[AssertedTerm]:
        """List the note's mentions of a term or of a kind of it, in order."""
        keys: list[object] = [*claimed.stems[-1:], claimed.stems, *claimed.synonyms]
        keys += [claimed.term.mention.id] if claimed.term.mention else []
        found = {
            one.term.start: one
            for key in keys
            for one in self._terms.get(key, ())
            if key in one.concepts or key in one.synonyms or set(claimed.stems) <= set(one.stems)
        }
        for id in claimed.term.generics:  # a brand's generic name, but not its other brands
            named = (one for one in self._terms.get(id, ()) if one.term.mention and one.term.mention.id == id)
            found |= {one.term.start: one for one in named}
        return [found[start] for start in sorted(found)]

    def stance(self, claim: AnalysedText, passage: Passage) -> int | None:
        """Count the claim's terms that a passage asserts alike, less the others. None if it names none."""
        alike = [
            is_denied(one) == is_denied(claimed)
            for claimed in claim.terms
            for one in self.of(claimed)
            if passage.start <= one.term.start < passage.end
        ]
        return 2 * sum(alike) - len(alike) if alike else None

    def opposed(self, claim: AnalysedText) -> Iterator[tuple[AssertedTerm, AssertedTerm]]:
        """Yield a mention that affirms a claimed term for the patient now, with one that denies it."""
        for claimed in claim.terms:
            same = [
                one
                for one in self.of(claimed)
                if one.stems == claimed.stems or one.concepts == claimed.concepts != frozenset()
            ]
            current = [one for one in same if not is_unasserted(one) and not one.assertion.historical]
            affirmed, denied = ([one for one in current if is_denied(one) == side] for side in (False, True))
            if affirmed and denied:
                yield affirmed[-1], denied[-1]


def is_denied(found: AssertedTerm) -> bool:
    return found.assertion.negated or found.term.denies_itself


def is_unasserted(found: AssertedTerm) -> bool:
    """Say whether a mention neither affirms nor denies its term for the patient."""
    return found.assertion.family or found.assertion.hypothetical or found.assertion.uncertain
