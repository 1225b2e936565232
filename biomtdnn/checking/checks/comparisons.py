"""Compares quantities, sides and assertions in code, since a model only guesses at them.

A comparison can count against a claim and never for it: support always needs the model.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from biomtdnn.checking.analysis import AnalysedText, AssertedTerm, TextAnalyser
from biomtdnn.checking.findings import CONTRADICTED, NOT_STATED
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.parts import Passage
from biomtdnn.text.values.quantities import Quantity, find_quantities

_SIDE = re.compile(
    r"\b(?:(?P<left>[Ll]eft|LEFT|L|Lt|L[UL][QLE])|(?P<right>[Rr]ight|RIGHT|R|Rt|R[ULM][QLE]))\b(?![/'.]\w)"
)
_BOTH_SIDES = re.compile(r"\b(?:bilat\w*|both|b/l|each|either|other|contralateral)\b", re.IGNORECASE)
_NEXT_WORDS = re.compile(r"(?:[ -]sided)?((?:[ -][^\W\d]+){1,3})")
_WORKED_OUT = re.compile(
    r"\b(?:total\w*|divided|combined|altogether|gained|lost|apart|pack[- ]years?|(?:\w+ed|rose|fell) by)\b",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d"
    r"|\d [A-Z][a-z]{2,}|\b\d\d?/\d\d?/|\b[01]?\d/[1-3]\d\b"
)
_PER_DAY = re.compile(r"(?: of \w+| \w+)?(?: a | per | each |/)day")
_OF_ALL = re.compile(r"\b(?:all|always|throughout)\b", re.IGNORECASE)
_HEDGE = re.compile(
    r"\b(?:if|may|might|could|should|will|risks?|likely|thought|(?:suspect|quer|possib|probab|consider|plan)\w*"
    r"|famil\w*|relatives?|resolved|transient|previous\w*|goal|target)\b",
    re.IGNORECASE,
)
_PAST = re.compile(r"\b(?:was|were|had|took|received|admission|home|prior|before|initially)\b", re.IGNORECASE)
_STOP_IS_NOT_FINAL = re.compile(r"\b(?:resum\w+|restart\w*|before|prior to|until|if)\b", re.IGNORECASE)
# "No further seizures" and "no new edema" do not say that there were none.
_DENIES_ONLY_MORE = re.compile(
    r"\b(?:further|new|more|other|additional|recurren\w+|worsening)\b", re.IGNORECASE
)
_NAMES_NOTHING = (
    "ago daily day week month year old mg po oral dose once twice last past take received started"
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
        elif (
            wording
            and _letters(wording) not in _letters(premise)
            and not _needs_no_conversion(own, premise, claimed)
        ):
            parts += [premise[done : own.end], f" ({wording})"]
            done = own.end
    return "".join([*parts, premise[done:]])


def _is_same_in_other_words(own: Quantity, claimed: Quantity) -> bool:
    """A loose match, as of "five days" with "a few days", is left to the model."""
    converted = own.converted(claimed)
    if converted is None or bool(own.dimension) != bool(claimed.dimension):
        return False
    is_metric = (
        round(math.log10(own.size / claimed.size), 6).is_integer() and own.dimension == claimed.dimension
    )
    tolerance = 0 if is_metric or converted[0] == own.low else 0.08 if own.dimension == "time" else 0.01
    ends = zip(converted, (claimed.low, claimed.high), strict=True)
    return own.agrees_with(claimed) and all(math.isclose(*pair, rel_tol=tolerance + 1e-9) for pair in ends)


def _needs_no_conversion(own: Quantity, premise: str, claimed: Sequence[Quantity]) -> bool:
    """A model reads "two weeks" as 2 weeks unaided, but not "one twenty", "2/52", "BID" or another unit."""
    has_same_unit = any(one.size == own.size and _is_same_in_other_words(own, one) for one in claimed)
    is_coded = own.dimension == "frequency" or "/" in premise[own.start : own.end]
    return has_same_unit and own.low <= 20 and not is_coded


def _is_daily_total(claimed: Quantity, passage: str) -> bool:
    """Say whether a claimed amount is one of the passage's doses times how often it is taken."""
    found = find_quantities(passage) if claimed.dimension == "mass" else []
    counts = [one.low for one in found if one.dimension == "frequency" and one.low > 1]
    doses = [one.low * one.size for one in found if one.dimension == "mass"]
    return any(math.isclose(dose * count, claimed.low * claimed.size) for dose in doses for count in counts)


def _letters(text: str) -> str:
    return re.sub(r"[\s-]|s\b", "", text.lower())


class NoteComparer:
    """A mismatch needs disagreement in a claim's evidence, and no agreement anywhere else in the note."""

    def __init__(self, note: AnalysedText, passages: Sequence[Passage], analyser: TextAnalyser) -> None:
        self._analyser, self._document = analyser, note.document
        self._quantities = list(
            {
                (q.low, q.high, q.dimension, q.size, q.bound): q
                for p in passages
                for q in find_quantities(p.text)
            }.values()
        )
        self._not_names = set(analyser.stems(_NAMES_NOTHING))
        self._sides = {pair for passage in passages for pair in self._sided_words(passage.text)}
        self._terms: dict[object, list[AssertedTerm]] = defaultdict(list)
        for found in note.terms:
            for key in (*found.concepts, *found.stems, *found.synonyms):
                self._terms[key].append(found)

    def mismatch(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Mismatch | None:
        text = claim.document.text
        found = (
            *self._of_quantities(text, evidence),
            *self._of_sides(text, evidence),
            *self._of_assertions(claim),
        )
        return min(found, key=lambda one: one.verdict != CONTRADICTED, default=None)

    def opposed_mentions(self, claim: AnalysedText) -> Iterator[tuple[AssertedTerm, AssertedTerm]]:
        """Yield a mention that affirms a claimed term for the patient now, with one that denies it."""
        for claimed in claim.terms:
            same = [
                one
                for one in self._mentions(claimed)
                if one.stems == claimed.stems or one.concepts == claimed.concepts != frozenset()
            ]
            current = [one for one in same if not _is_unasserted(one) and not one.assertion.historical]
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
            is_count = claimed.dimension is None and not re.fullmatch(
                r"\d\d\d?|\d+\.\d+", claim[claimed.start : claimed.end]
            )
            if is_count or _DATE.search(claim[max(claimed.start - 12, 0) : claimed.end + 12]):
                continue
            agreeing = [own for own in self._quantities if own.agrees_with(claimed)]
            is_per_day = _PER_DAY.match(claim, claimed.end) and "times" not in claim
            if is_per_day and any(_is_daily_total(claimed, passage.text) for passage in evidence):
                continue
            for passage, own, own_names in nearby:
                is_rival = own.dimension == claimed.dimension and own.bound is None and not agreeing
                in_other_unit = own.low == claimed.low and own.dimension and claimed.dimension
                is_other_unit = in_other_unit and not any(one.dimension for one in agreeing)
                # "5 mg" and "5 g" are rivals whatever they name, but "4 days" and "4 kg" need not be.
                is_alike = names & own_names or (is_other_unit and own.dimension == claimed.dimension)
                if is_alike and (is_rival or is_other_unit):
                    yield Mismatch(CONTRADICTED, "quantity", passage.start, passage.end)

    def _named_quantities(self, text: str) -> Iterator[tuple[Quantity, set[str]]]:
        """Yield each quantity with the words around it, which say what it measures."""
        for one in find_quantities(text):
            before, after = text[max(one.start - 60, 0) : one.start], text[one.end : one.end + 40]
            words = self._analyser.stems(before)[-4:] + self._analyser.stems(re.split("[,;.]", after)[0])[:3]
            words = [word for word in words if word not in self._not_names]
            yield one, {stem for word in words for stem in (word, *self._analyser.related.get(word, ()))}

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
        words = self._analyser.stems(re.split(r",| and ", claim[: limit.start])[-1])[-3:]
        names = {stem for word in words for stem in (word, *self._analyser.related.get(word, ()))}
        for passage in evidence:
            done, is_named = 0, False
            for own in find_quantities(passage.text):
                between = self._analyser.stems(passage.text[done : own.start])
                is_named, done = not names.isdisjoint(between[-3:]) or (is_named and not between), own.end
                if is_named and own.converted(limit) and own.bound not in ("below", "above"):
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
            for stem in self._analyser.stems(
                re.split(r" (?:and|with|is|was|that|now|in|on|for)\b", words[1])[0]
            )
        }

    def _of_assertions(self, claim: AnalysedText) -> Iterator[Mismatch]:
        for claimed in () if _HEDGE.search(claim.document.text) else claim.terms:
            if _is_unasserted(claimed) or _is_denied(claimed) or "reference range" in claimed.term.meanings:
                continue
            mentions = self._mentions(claimed)
            # People answer around a question, so in speech a term may be affirmed without being named.
            if any(self._is_spoken(one) and not one.assertion.family for one in mentions):
                continue
            own = [one for one in mentions if not _is_unasserted(one)]
            is_taken = claimed.assertion.drug_status == "current" and not _PAST.search(claim.document.text)
            if own and (all(map(self._is_fully_denied, own)) or (is_taken and self._is_given_up(own[-1]))):
                yield self._at(own[-1], CONTRADICTED)
            elif mentions and not own:
                yield self._at(mentions[-1], NOT_STATED)

    def _is_fully_denied(self, found: AssertedTerm) -> bool:
        first = min((cue.start for cue in found.assertion.cues), default=found.term.start)
        is_given_up = found.assertion.drug_status in ("stopped", "allergy")
        lead_in = self._document.text[max(first, found.term.start - 40) : found.term.end]
        return _is_denied(found) and not is_given_up and not _DENIES_ONLY_MORE.search(lead_in)

    def _is_given_up(self, found: AssertedTerm) -> bool:
        """Say whether a drug is an allergy, or is stopped with no word of when or of starting again."""
        following = self._document.text[found.term.end : found.term.end + 80].partition("\n")[0]
        status = found.assertion.drug_status
        return status == "allergy" or (status == "stopped" and not _STOP_IS_NOT_FINAL.search(following))

    def stance(self, claim: AnalysedText, passage: Passage) -> int | None:
        """Count the claim's terms that a passage asserts alike, less the others. None if it names none."""
        alike = [
            _is_denied(one) == _is_denied(claimed)
            for claimed in claim.terms
            for one in self._mentions(claimed)
            if passage.start <= one.term.start < passage.end
        ]
        return 2 * sum(alike) - len(alike) if alike else None

    def _mentions(self, claimed: AssertedTerm) -> list[AssertedTerm]:
        """List the note's mentions of a term or of a kind of it, in order."""
        keys: list[object] = [*claimed.stems[-1:], claimed.stems, *claimed.synonyms]
        keys += [claimed.term.mention.id] if claimed.term.mention else []
        found = {
            one.term.start: one
            for key in keys
            for one in self._terms.get(key, ())
            if key in one.concepts or key in one.synonyms or set(claimed.stems) <= set(one.stems)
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


def _is_unasserted(found: AssertedTerm) -> bool:
    """Say whether a mention neither affirms nor denies its term for the patient."""
    return found.assertion.family or found.assertion.hypothetical or found.assertion.uncertain
