"""Follows a claim's subjects through a record, and objects where their history is not as claimed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.findings import CONTRADICTED
from biomtdnn.checking.mentions import HEDGE
from biomtdnn.checking.record.timing.opposites import OpposedStates
from biomtdnn.checking.record.timing.ruling import Ruling
from biomtdnn.checking.record.timing.states import ENDS, GOING_ON, OVER, State, state_at
from biomtdnn.checking.record.timing.subjects import Subject
from biomtdnn.checking.record.timing.timeline import Timeline
from biomtdnn.text.document import Document
from biomtdnn.text.parts import Extent

_HAPPENED = re.compile(r"\b(?:received|given|underwent|treated|completed|empiric\w*|initial\w*)\b", re.I)
_BY_VEIN = re.compile(r"\b(?:(?-i:IV)|intravenous(?:ly)?)\b", re.IGNORECASE)
_TO_ORAL = re.compile(r"\b(?:switch|chang|transition|convert|step)\w* (?:\w+ ){0,2}to (?:oral|PO)\b", re.I)
_SINCE_CHANGED = "A later note says that this has changed."


class SubjectMention(NamedTuple):
    """What one passage says of a subject."""

    passage: int
    state: State
    place: Extent


class History:
    """The mentions of one claim's subjects, each in order of time."""

    def __init__(
        self, claim: AnalysedText, subjects: Sequence[Subject], document: Document, timeline: Timeline
    ) -> None:
        self.text, self.subjects = claim.document.text, subjects
        self.document, self.timeline = document, timeline
        self.claimed = {one: _state(claim.document, one.claimed, one.is_denied) for one in subjects}
        self.mentions = {
            subject: [
                SubjectMention(number, _state(document, place, place in subject.denials), place)
                for number, place in sorted(
                    subject.places.items(), key=lambda p: (timeline.ranks[p[0]], p[0])
                )
            ]
            for subject in subjects
        }

    def marked(self, subject: Subject, states: frozenset[State]) -> np.ndarray:
        return self.timeline.marked([one.passage for one in self.mentions[subject] if one.state in states])

    def latest(self, numbers: Sequence[int]) -> int | None:
        return max(numbers, key=lambda number: (self.timeline.ranks[number], number), default=None)

    def says(self, word: str, among: np.ndarray) -> bool:
        return any(
            word in self.timeline.passages[number].text.lower() for number in np.flatnonzero(among).tolist()
        )

    def ruled_out(self) -> Iterator[Ruling]:
        """Object to a diagnosis whose last word is that it was ruled out."""
        if HEDGE.search(self.text) or _HAPPENED.search(self.text) or "concern" in self.text:
            return
        for subject, last in self.last_words(self.timeline.is_dated):
            if self.claimed[subject] in GOING_ON and last.state is State.RULED_OUT:
                yield Ruling(CONTRADICTED, "The source rules this out.", [last.passage])

    def outdated(self, among: np.ndarray, opposites: OpposedStates) -> Iterator[Ruling]:
        """Object to what the latest of some passages have ended, begun again or replaced."""
        if _HAPPENED.search(self.text):
            return
        ranks, among = self.timeline.ranks, among & self.timeline.is_dated & ~self.timeline.looks_back
        for subject, last in self.last_words(among):
            is_taken = (
                last.state is State.BEGUN or self.document.assertion(*last.place).drug_status == "current"
            )
            is_back = self.claimed[subject] in OVER and last.state in GOING_ON and is_taken
            is_over = self.claimed[subject] in GOING_ON and last.state in OVER and not ENDS.search(self.text)
            if is_back or is_over:
                yield Ruling(CONTRADICTED, _SINCE_CHANGED, [last.passage])
        named = np.logical_or.reduce([np.zeros_like(among), *(one.named for one in self.subjects)]) & among
        latest = ranks[named].max(initial=-1)
        for claimed, sides in opposites.of(self.text):
            number = self.latest([one for one in sides if among[one]])
            if number is not None and sides[number] != claimed and ranks[number] >= latest:
                yield Ruling(CONTRADICTED, _SINCE_CHANGED, [number])
        if _BY_VEIN.search(self.text) and all(state in GOING_ON for state in self.claimed.values()):
            texts = [passage.text for passage in self.timeline.passages]
            by_vein = [
                ranks[number] for number in np.flatnonzero(named).tolist() if _BY_VEIN.search(texts[number])
            ]
            for number in np.flatnonzero(among & (ranks > max(by_vein, default=ranks.max()))).tolist():
                if _TO_ORAL.search(texts[number]):
                    yield Ruling(CONTRADICTED, _SINCE_CHANGED, [number])

    def last_words(self, among: np.ndarray) -> Iterator[tuple[Subject, SubjectMention]]:
        """Yield each main subject's last mention, unless another of the same time, or of none, differs."""
        ranks = self.timeline.ranks
        for subject in (one for one in self.subjects if one.is_main):
            own = [one for one in self.mentions[subject] if one.state is not State.OPEN]
            if not (dated := [one for one in own if among[one.passage]]):
                continue
            last = dated[-1]
            rivals = [one for one in own if ranks[one.passage] in (-1, ranks[last.passage])]
            is_disputed = len({one.state in GOING_ON for one in rivals}) > 1
            in_other_words = subject.named & among & ~self.marked(subject, frozenset(State))
            if not is_disputed and not (ranks[in_other_words] > ranks[last.passage]).any():
                yield subject, last


def _state(document: Document, place: Extent, denies_itself: bool) -> State:
    state = state_at(document, place)
    return State.ABSENT if denies_itself and state is not State.OPEN else state
