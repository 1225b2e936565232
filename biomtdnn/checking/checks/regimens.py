"""Compares a drug's whole regimen, since each part of a wrong one may be found somewhere in the note."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.checking.drugs.note_regimens import DrugRegimens, NoteRegimens
from biomtdnn.checking.drugs.prescriptions import Prescription, read_prescriptions
from biomtdnn.checking.findings import NOT_STATED
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.parts import Passage
from biomtdnn.text.values.directions import DrugDirection, Kind
from biomtdnn.text.values.regimens import whole_length
from biomtdnn.text.values.steps import Step

# The words by which a claim names the first, the second and the last step of a taper.
_PLACES = {
    0: r"(?:start|begin)(?:s|ning|ing)? (?:at|with|on|from)|initial\w*|first(?! (?:thing|line))|loading",
    1: r"second (?:step|stage|phase|dose)",
    -1: r"(?:end|finish)(?:s|es|ing)? (?:at|with|on)|final\w*|last (?:step|stage|phase|dose)|maintenance",
}
_OF_ANOTHER_STEP = re.compile(r"\b(?:after|following|before|until) (?:the |an? |her |his )?\w+", re.I)
_CHANGED_TO = re.compile(
    r"\b(?:(?:\w+creas|reduc|rais|lower|chang|cut)\w*\b[^.,;\d]* to |new dose\b[^.,;\d]*)$", re.I
)
_OF_WHOLE_TAPER = re.compile(r"\b(?:taper\w*|reduc\w+|wean\w*|total|course|over)\b", re.I)
_MAY_BE_BORROWED: tuple[Kind, ...] = ("dose", "frequency", "duration", "route", "need")


class RegimenCheck(Check):
    """Finds a dose, schedule, length or route that the note gives otherwise, or only for another drug."""

    name = "regimen"
    reason = "The source does not give this drug in this dose, schedule or way."

    @cached_property
    def _regimens(self) -> NoteRegimens:
        return NoteRegimens(self.passages, self.analyser)

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        text = claim.document.text
        for claimed in read_prescriptions(claim, self.analyser):
            if not claimed.certain or NEGATION.search(text, 0, claimed.certain[0].start):
                continue
            note = self._regimens.of(claimed.drug, self._wordings(claim, claimed))
            if not (naming := [one for one in evidence if one in note.passages]):
                continue
            for step in claimed.steps:
                rivals = _rivals(text, step, claimed, note) or _out_of_place(text, step, claimed, note.steps)
                places = sorted(map(note.steps.__getitem__, rivals), key=lambda one: one not in evidence)
                yield from (self.at(one.start, one.end) for one in places)
            if any(self._is_borrowed(one, note, evidence) for one in claimed.certain):
                yield self.at(naming[0].start, naming[0].end, NOT_STATED)

    def _wordings(self, claim: AnalysedText, claimed: Prescription) -> Iterator[str]:
        """Yield the note's own words for a claim's drug, such as a brand's name."""
        for term in (one for one in claim.terms if claimed.drug.start <= one.term.start < claimed.drug.end):
            for found in self.mentions.of(term):
                yield self.mentions.document.text[found.term.start : found.term.end]

    def _is_borrowed(self, claimed: DrugDirection, note: DrugRegimens, evidence: Sequence[Passage]) -> bool:
        """Say whether the note has nothing of this kind for the drug, and just this for another."""
        if claimed.kind not in _MAY_BE_BORROWED or (claimed.amount and claimed.amount.is_loose):
            return False
        if note.may_have(claimed) or any(step.of(claimed.kind) for step in note.steps):
            return False
        others = (one for passage in evidence for one in self._regimens.read(passage).found)
        return any(
            own.kind == claimed.kind and own.agrees_with(claimed) for one in others for own in one.certain
        )


def _rivals(claim: str, step: Step, claimed: Prescription, note: DrugRegimens) -> list[Step]:
    """Return the note's steps that give one of this step's directions otherwise, if none gives it so."""
    fitting = steps = list(note.steps)
    other_dose = [own for own in steps if own.has_dose_of(step) is False]
    doses = [one for one in step.of("dose") if one in claimed.certain]
    if any(own.has_dose_of(step) for own in steps):
        # Each dose of a taper has its own length, so the steps with another dose have no say on the rest.
        fitting = [own for own in steps if own not in other_dose]
    elif doses and other_dose and not any(map(note.may_have, doses)):
        return other_dose
    for one in _asserted(step, claimed):
        stating = [own for own in fitting if own.of(one.kind)] or [own for own in steps if own.of(one.kind)]
        is_agreed = any(own.allows(one, step) for own in stating) or note.may_have(one)
        if one.kind == "duration" and one.amount and (not step.amounts or _OF_WHOLE_TAPER.search(claim)):
            whole = whole_length(steps)
            is_agreed |= whole is not None and whole.agrees_with(one.amount)
        if stating and not is_agreed:
            return stating
    return []


def _asserted(step: Step, claimed: Prescription) -> list[DrugDirection]:
    """List what a claim's step surely says of its drug, besides the dose."""
    said = [one for one in step.directions if one.kind != "dose" and one in claimed.certain]
    # "Morning and night" is twice a day, but "at night" does not deny a dose in the morning.
    is_only_time = len(claimed.steps) == 1 and step.of("time")
    is_sure = step.directions[0] in claimed.certain and not is_only_time
    return said + [one for one in step.implied if one.kind == "frequency" and is_sure]


def _out_of_place(claim: str, step: Step, claimed: Prescription, stated: Iterable[Step]) -> list[Step]:
    """Return the steps of a taper, or of a change of dose, that has this dose only at another point."""
    steps = [own for own in stated if own.amounts]
    matching = [number for number, own in enumerate(steps) if own.is_same_as(step)]
    if not matching or not any(own.follows for own in steps):
        return []
    if len(dosed := [one for one in claimed.steps if one.amounts]) > 1:
        following = [one for one in dosed[dosed.index(step) + 1 :][:1] if one.follows]
        later = [number for number, own in enumerate(steps) for one in following if own.is_same_as(one)]
        return steps if later and max(later) < min(matching) else []
    if any(own.is_former for own in steps):
        is_only_former = all(steps[number].is_former for number in matching)
        return steps if is_only_former and _CHANGED_TO.search(claim[: step.of("dose")[0].start]) else []
    firsts = [number for number, own in enumerate(steps) if not own.follows]
    numbers = {0: firsts, 1: [one + 1 for one in firsts], -1: [one - 1 for one in [*firsts[1:], len(steps)]]}
    said = _OF_ANOTHER_STEP.sub("", claim)
    named = [place for place, words in _PLACES.items() if re.search(rf"\b(?:{words})\b", said, re.I)]
    return steps if len(named) == 1 and set(numbers[named[0]]).isdisjoint(matching) else []
