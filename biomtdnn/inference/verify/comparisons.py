"""Compares quantities, sides and assertions in code, since a model only guesses at them.

A comparison can count against a claim and never for it: support always needs the model.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from biomtdnn.inference.verify.reading import AssertedTerm, ReadText, TextReader
from biomtdnn.inference.verify.verdicts import CONTRADICTED, NOT_STATED
from biomtdnn.text.cues import NEGATION
from biomtdnn.text.parts import Passage
from biomtdnn.text.quantities import Quantity, find_quantities

_SIDE = re.compile(
    r"\b(?:(?P<left>[Ll]eft|LEFT|L|Lt|L[UL][QLE])|(?P<right>[Rr]ight|RIGHT|R|Rt|R[ULM][QLE]))\b(?![/'.]\w)"
)
_BOTH_SIDES = re.compile(r"\b(?:bilat\w*|both|b/l|each|either|other|contralateral)\b", re.IGNORECASE)
_NEXT_WORDS = re.compile(r"(?:[ -]sided)?((?:[ -][^\W\d]+){1,3})")
_WORKED_OUT = re.compile(
    r"\b(?:total\w*|divided|combined|altogether|gained|lost|apart|pack[- ]years?)\b", re.IGNORECASE
)
_DATE = re.compile(
    r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d"
    r"|\d [A-Z][a-z]{2,}|\b\d\d?/\d\d?/|\b[01]?\d/[1-3]\d\b"
)
_OF_ALL = re.compile(r"\b(?:all|always|throughout)\b", re.IGNORECASE)
_HEDGE = re.compile(
    r"\b(?:if|may|might|could|should|will|risks?|likely|thought|(?:suspect|quer|possib|probab|consider|plan)\w*"
    r"|famil\w*|relatives?|resolved|transient|previous\w*|goal|target)\b",
    re.IGNORECASE,
)
_OTHER_SIDE = {"left": "right", "right": "left"}


class Mismatch(NamedTuple):
    verdict: str  # contradicted or not stated
    check: str  # quantity, side or assertion
    start: int  # of the words in the note that disagree with the claim
    end: int


def with_conversions(premise: str, claim: str) -> str:
    """Write the claim's wording after each quantity that equals it in other words: "0.5 cm (5 mm)"."""
    claimed = [one for one in find_quantities(claim) if one.bound not in ("below", "above")]
    parts, done = [], 0
    stated = find_quantities(premise) if claimed else []
    for before, own in zip([None, *stated], stated, strict=False):
        same = (one for one in claimed if _is_same_in_other_words(own, one))
        wording = next((claim[one.start : one.end] for one in same), "")
        if before and premise[before.end : own.start] == " over " and f"{before.low:g}/{own.low:g}" in claim:
            parts += [premise[done : own.end], f" ({before.low:g}/{own.low:g})"]  # a blood pressure
            done = own.end
        elif premise.startswith(" over ", own.end):
            continue
        elif wording and _letters(wording) not in _letters(premise) and not _is_plain(own, premise, claimed):
            parts += [premise[done : own.end], f" ({wording})"]
            done = own.end
    return "".join([*parts, premise[done:]])


def _is_same_in_other_words(own: Quantity, claimed: Quantity) -> bool:
    """A loose match, as of "five days" with "a few days", is left to the model."""
    converted = own.converted(claimed)
    if converted is None or bool(own.dimension) != bool(claimed.dimension):
        return False
    tolerance = 0 if converted[0] == own.low else 0.08
    ends = zip(converted, (claimed.low, claimed.high), strict=True)
    return own.agrees_with(claimed) and all(math.isclose(*pair, rel_tol=tolerance + 1e-9) for pair in ends)


def _is_plain(own: Quantity, premise: str, claimed: Sequence[Quantity]) -> bool:
    """A model reads "two weeks" as 2 weeks unaided, but not "one twenty", "2/52", "BID" or another unit."""
    has_same_unit = any(one.size == own.size and _is_same_in_other_words(own, one) for one in claimed)
    is_coded = own.dimension == "frequency" or "/" in premise[own.start : own.end]
    return has_same_unit and own.low <= 20 and not is_coded


def _letters(text: str) -> str:
    return re.sub(r"[\s-]|s\b", "", text.lower())


class NoteComparer:
    """A mismatch needs disagreement in a claim's evidence, and no agreement anywhere else in the note."""

    def __init__(self, note: ReadText, passages: Sequence[Passage], reader: TextReader) -> None:
        self._reader, self._document = reader, note.document
        self._quantities = list(
            {
                (q.low, q.high, q.dimension, q.size, q.bound): q
                for p in passages
                for q in find_quantities(p.text)
            }.values()
        )
        self._sides = {pair for passage in passages for pair in self._sided_words(passage.text)}
        self._terms: dict[object, list[AssertedTerm]] = defaultdict(list)
        for found in note.terms:
            for key in (*found.concepts, *found.stems):
                self._terms[key].append(found)

    def mismatch(self, claim: ReadText, evidence: Sequence[Passage]) -> Mismatch | None:
        text = claim.document.text
        found = (
            *self._of_quantities(text, evidence),
            *self._of_sides(text, evidence),
            *self._of_assertions(claim),
        )
        return min(found, key=lambda one: one.verdict != CONTRADICTED, default=None)

    def opposed_mentions(self, claim: ReadText) -> Iterator[tuple[AssertedTerm, AssertedTerm]]:
        """Yield a mention that affirms a claimed term for the patient now, with one that denies it."""
        for claimed in claim.terms:
            same = [
                one
                for one in self._mentions(claimed)
                if one.stems == claimed.stems or one.concepts == claimed.concepts != frozenset()
            ]
            current = [one for one in same if not _is_elsewhere(one) and not one.assertion.historical]
            affirmed, denied = ([one for one in current if _is_denied(one) == side] for side in (False, True))
            if affirmed and denied:
                yield affirmed[-1], denied[-1]

    def _of_quantities(self, claim: str, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        if _WORKED_OUT.search(claim):
            return
        nearby = [(passage, *one) for passage in evidence for one in self._named_quantities(passage.text)]
        for claimed, names in self._named_quantities(claim):
            if claimed.bound in ("below", "above"):
                yield from self._of_limit(claim, claimed, evidence)
                continue
            # A small bare number is as often a count that the note implies, and a year part of a date.
            is_implied = claimed.dimension is None and not re.fullmatch(
                r"\d\d\d?|\d+\.\d+", claim[claimed.start : claimed.end]
            )
            if is_implied or _DATE.search(claim[max(claimed.start - 12, 0) : claimed.end + 12]):
                continue
            agreeing = [own for own in self._quantities if own.agrees_with(claimed)]
            for passage, own, own_names in nearby:
                in_other_unit = own.low == claimed.low and own.dimension and claimed.dimension
                is_rival = own.dimension == claimed.dimension and names & own_names and own.bound is None
                if (is_rival and not agreeing) or (
                    in_other_unit and not any(one.dimension for one in agreeing)
                ):
                    yield Mismatch(CONTRADICTED, "quantity", passage.start, passage.end)

    def _named_quantities(self, text: str) -> Iterator[tuple[Quantity, set[str]]]:
        """Yield each quantity with the words around it, which say what it measures."""
        for one in find_quantities(text):
            before, after = text[max(one.start - 60, 0) : one.start], text[one.end : one.end + 40]
            words = self._reader.stems(before)[-4:] + self._reader.stems(re.split("[,;.]", after)[0])[:3]
            yield one, {stem for word in words for stem in (word, *self._reader.related.get(word, ()))}

    def _of_limit(self, claim: str, limit: Quantity, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        values = list(self._values_of(claim, limit, evidence))
        failing = [passage for passage, own in values if own.is_within(limit) is False]
        # One value in range bears out "was below 135", but not "all were below 135".
        is_enough = len(failing) == len(values) or _OF_ALL.search(claim)
        if failing and is_enough and not (NEGATION.search(claim) or _HEDGE.search(claim)):
            yield Mismatch(CONTRADICTED, "quantity", failing[0].start, failing[0].end)

    def _values_of(
        self, claim: str, limit: Quantity, evidence: Sequence[Passage]
    ) -> Iterator[tuple[Passage, Quantity]]:
        """Yield the note's values for what the claim limits, such as sodium in "sodium below 135"."""
        words = self._reader.stems(re.split(r",| and ", claim[: limit.start])[-1])[-3:]
        names = {stem for word in words for stem in (word, *self._reader.related.get(word, ()))}
        for passage in evidence:
            done, is_named = 0, False
            for own in find_quantities(passage.text):
                between = self._reader.stems(passage.text[done : own.start])
                is_named, done = not names.isdisjoint(between[-3:]) or (is_named and not between), own.end
                if is_named and own.converted(limit):
                    yield passage, own

    def _of_sides(self, claim: str, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        claimed = self._sided_words(claim)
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
                yield Mismatch(CONTRADICTED, "side", passage.start, passage.end)

    def _sided_words(self, text: str) -> set[tuple[str, str]]:
        """Pair each side with the words that follow it, as in ("left", "knee")."""
        return {
            (side.lastgroup or "", stem)
            for side in _SIDE.finditer(text)
            if (words := _NEXT_WORDS.match(text, side.end()))
            for stem in self._reader.stems(
                re.split(r" (?:and|with|is|was|that|now|in|on|for)\b", words[1])[0]
            )
        }

    def _of_assertions(self, claim: ReadText) -> Iterator[Mismatch]:
        for claimed in () if _HEDGE.search(claim.document.text) else claim.terms:
            if _is_elsewhere(claimed) or _is_denied(claimed) or "reference range" in claimed.term.meanings:
                continue
            mentions = self._mentions(claimed)
            # People answer around a question, so in speech a term may be affirmed without being named.
            if any(self._is_spoken(one) and not one.assertion.family for one in mentions):
                continue
            own = [one for one in mentions if not _is_elsewhere(one)]
            is_taken = claimed.assertion.drug_status == "current"
            if (own and all(map(_is_denied, own))) or (
                own and is_taken and own[-1].assertion.drug_status in ("stopped", "allergy")
            ):
                yield self._at(own[-1], CONTRADICTED)
            elif mentions and not own:
                yield self._at(mentions[-1], NOT_STATED)

    def _mentions(self, claimed: AssertedTerm) -> list[AssertedTerm]:
        """List the note's mentions of a term or of a kind of it, in order."""
        keys = [*claimed.stems[-1:], *([claimed.term.mention.id] if claimed.term.mention else [])]
        found = {
            one.term.start: one
            for key in keys
            for one in self._terms.get(key, ())
            if key in one.concepts or set(claimed.stems) <= set(one.stems)
        }
        return [found[start] for start in sorted(found)]

    def _is_spoken(self, found: AssertedTerm) -> bool:
        sentence = self._document.sentence_at(found.term.start)
        return sentence is not None and sentence.speaker is not None

    def _at(self, found: AssertedTerm, verdict: str) -> Mismatch:
        sentence = self._document.sentence_at(found.term.start) or found.term
        return Mismatch(verdict, "assertion", sentence.start, sentence.end)


def _is_denied(found: AssertedTerm) -> bool:
    return found.assertion.negated or found.term.denies_itself


def _is_elsewhere(found: AssertedTerm) -> bool:
    """Say whether a mention neither affirms nor denies its term for the patient."""
    return found.assertion.family or found.assertion.hypothetical or found.assertion.uncertain
