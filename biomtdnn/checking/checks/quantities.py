"""Compares a claim's amounts, durations, frequencies and limits with the note's."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.checking.findings import CONTRADICTED, NOT_STATED
from biomtdnn.checking.mentions import HEDGE
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.parts import Passage
from biomtdnn.text.values.quantities import Quantity, find_quantities
from biomtdnn.text.values.regimens import implied_quantities

_WORKED_OUT = re.compile(
    r"\b(?:total\w*|divided|combined|altogether|gained|lost|apart|pack[- ]years?|(?:\w+ed|rose|fell) by)\b",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d"
    r"|\d [A-Z][a-z]{2,}|\b\d\d?/\d\d?/|\b[01]?\d/[1-3]\d\b"
)
_OF_AGE = re.compile(r"\b(?:older|younger|aged?|is (?:over|under))\b", re.IGNORECASE)
_A_MONTH = 31 * 86_400  # seconds. "3 days old" may be said of a rash, but "58 years old" is no duration
_OF_ALL = re.compile(r"\b(?:all|always|throughout)\b", re.IGNORECASE)
_NAMES_NOTHING = (
    "ago daily day week month year old mg po oral dose once twice last past take received started"
)


class QuantityCheck(Check):
    """Finds a quantity that the note gives otherwise, and a limit that the note's values break."""

    name = "quantity"
    reason = "The source gives another amount."

    @cached_property
    def _quantities(self) -> list[Quantity]:
        found = (one for passage in self.passages for one in find_quantities(passage.text))
        return list({(q.low, q.high, q.unit, q.bound, q.substance, q.is_age): q for q in found}.values())

    @cached_property
    def _not_names(self) -> set[str]:
        return set(self.analyser.stems(_NAMES_NOTHING))

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        text = claim.document.text
        if _WORKED_OUT.search(text):
            return
        for claimed, names in self._named_quantities(text):
            if claimed.bound in ("below", "above"):
                yield from self._of_limit(text, claimed, evidence)
                continue
            # A small bare number is as often a count that the note implies, and a year part of a date.
            is_count = not claimed.dimension and not re.fullmatch(r"\d\d\d?|\d+\.\d+", claimed.number)
            is_count &= not (claimed.number.isdigit() and claimed.low < 10 and _is_result(text, claimed))
            if is_count or _DATE.search(text[max(claimed.start - 12, 0) : claimed.end + 12]):
                continue
            # Potassium's "4 mmol/L" says nothing for calcium's.
            same = (own for own in self._quantities if len({own.substance, claimed.substance} - {None}) < 2)
            agreeing = [own for own in same if _bears_out(own, claimed)]
            if any(one.dimension for one in agreeing):
                continue
            if any(_is_implied(claimed, passage.text) for passage in evidence):
                continue  # whether it is rightly worked out is for the check of regimens
            nearby = [(passage, *one) for passage in evidence for one in self._named_quantities(passage.text)]
            # The same number in another unit is the likeliest source, so it is tried first.
            for passage, own, own_names in sorted(nearby, key=lambda one: one[1].low != claimed.low):
                is_rival = not agreeing and own.bound is None and _are_comparable(own, claimed)
                is_other_unit = own.low == claimed.low and {own.dimension, claimed.dimension}.isdisjoint(
                    (None, "frequency")
                )
                # "5 mg" and "5 g" are rivals whatever they name, but "4 days" and "4 kg" need not be.
                is_alike = names & own_names or (is_other_unit and own.dimension == claimed.dimension)
                if is_alike and own.is_age == claimed.is_age and (is_rival or is_other_unit):
                    yield self.at(passage.start, passage.end, _verdict(own, claimed))
                    break

    def _named_quantities(self, text: str) -> Iterator[tuple[Quantity, set[str]]]:
        """Yield each quantity with the words around it, which say what it measures."""
        for one in find_quantities(text):
            before, after = text[max(one.start - 60, 0) : one.start], text[one.end : one.end + 40]
            words = self.analyser.stems(before)[-4:] + self.analyser.stems(re.split("[,;.]", after)[0])[:3]
            words = [word for word in words if word not in self._not_names]
            words += [one.substance.names] if one.substance else []  # "K" is "potassium"
            yield one, {stem for word in words for stem in (word, *self.analyser.related.get(word, ()))}

    def _of_limit(self, claim: str, limit: Quantity, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        values = list(self._values_of(claim, limit, evidence))
        failing = [passage for passage, own in values if own.is_within(limit) is False]
        # One value in range bears out "was below 135", but not "all were below 135".
        is_enough = len(failing) == len(values) or _OF_ALL.search(claim)
        if failing and is_enough and not (NEGATION.search(claim) or HEDGE.search(claim)):
            yield self.at(failing[0].start, failing[0].end)

    def _values_of(
        self, claim: str, limit: Quantity, evidence: Sequence[Passage]
    ) -> Iterator[tuple[Passage, Quantity]]:
        """Yield the note's values for what the claim limits, such as sodium in "sodium below 135"."""
        words = self.analyser.stems(re.split(r",| and ", claim[: limit.start])[-1])[-3:]
        names = {stem for word in words for stem in (word, *self.analyser.related.get(word, ()))}
        for passage in evidence:
            done, is_named = 0, False
            for own in find_quantities(passage.text):
                between = self.analyser.stems(passage.text[done : own.start])
                is_named, done = not names.isdisjoint(between[-3:]) or (is_named and not between), own.end
                is_alike = own.converted(limit) and own.is_age == _is_of_age(claim, limit)
                if is_named and is_alike and own.bound not in ("below", "above"):
                    yield passage, own


def _bears_out(own: Quantity, claimed: Quantity) -> bool:
    if claimed.is_loose and own.dimension == "frequency":
        return own.high >= 1
    is_other_kind = own.is_age != claimed.is_age and own.dimension and own.size > _A_MONTH < claimed.size
    return not is_other_kind and own.agrees_with(claimed)


def _is_implied(claimed: Quantity, passage: str) -> bool:
    """Say whether a passage's regimen comes to the claimed amount, as 500 mg twice a day does to 1 g."""
    implied = implied_quantities(passage) if claimed.dimension else ()
    return any(_bears_out(amount, claimed) for _, amount, _ in implied)


def _is_result(claim: str, number: Quantity) -> bool:
    """Say whether a number is all that is said of something, as in "TSH is 6"."""
    return claim[: number.start].endswith((" is ", " was ")) and not claim[number.end :].strip(" .")


def _is_of_age(claim: str, limit: Quantity) -> bool:
    return limit.is_age or bool(_OF_AGE.search(claim, 0, limit.start))


def _are_comparable(own: Quantity, claimed: Quantity) -> bool:
    if bool(own.dimension) == bool(claimed.dimension):
        return own.converted(claimed) is not None
    measured = own if own.dimension else claimed
    # A bare result that is many times off is as likely in another unit: "glucose 180" is 10 mmol/L.
    is_far_off = measured.unit.is_concentration and not own.low / 8 < claimed.low < own.low * 8
    return measured.needs_no_unit and not is_far_off


def _verdict(own: Quantity, claimed: Quantity) -> str:
    """Without the ion's charge, 20 mEq and 20 mmol are known neither to be equal nor to differ."""
    kinds = {(one.dimension or "").partition(" per ")[0] for one in (own, claimed)}
    return NOT_STATED if kinds == {"moles", "equivalents"} and not own.converted(claimed) else CONTRADICTED
