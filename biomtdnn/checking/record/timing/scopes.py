"""Chooses, by a claim's time, which of a record's passages the reader is shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from biomtdnn.checking.analysis import AnalysedText, TextAnalyser
from biomtdnn.checking.evidence.ranking import NoteIndex
from biomtdnn.checking.findings import CONTRADICTED, NOT_STATED
from biomtdnn.checking.mentions import HEDGE, NoteMentions
from biomtdnn.checking.record.timing.changes import changes
from biomtdnn.checking.record.timing.courses import Courses, without_extremes
from biomtdnn.checking.record.timing.events import happened, on_another_day, resolved
from biomtdnn.checking.record.timing.history import History
from biomtdnn.checking.record.timing.opposites import OpposedStates
from biomtdnn.checking.record.timing.phrases import Time, When, find_times, without
from biomtdnn.checking.record.timing.ruling import Ruling
from biomtdnn.checking.record.timing.states import BEGINS, ENDS, GOING_ON, OVER, State
from biomtdnn.checking.record.timing.stay import DAY
from biomtdnn.checking.record.timing.subjects import Subjects
from biomtdnn.checking.record.timing.tenses import IN_SEQUENCE, Tense, tense_of
from biomtdnn.checking.record.timing.timeline import Timeline
from biomtdnn.text.values.quantities import find_quantities

_BEFORE_ADMISSION = re.compile(r"\bhome med|\b(?:before|prior to) admission|\bpre-?admission", re.IGNORECASE)
_REPORTED_LATER = re.compile(r"\b(?:cultures?|swabs?|biops\w+|PCR|serolog\w+)\b", re.IGNORECASE)
_STATE_ONLY = re.compile(
    r"\D*\b(?:was|were|had|remained)\b(?! (?:\w+ly )?(?:\w+ed|done|given|seen|an?)\b)\D*"
)
_RECENT = 2 * DAY
_GONE = OVER | {State.ABSENT}


@dataclass
class Scope:
    """How one claim is put to the reader. Each array has one entry a passage."""

    claim: str  # without the words for a time that has chosen the passages
    among: np.ndarray
    ruling: Ruling | None = None
    elsewhere: np.ndarray | None = None  # what is read next, if those passages do not say
    if_elsewhere: Ruling | None = None  # what support there amounts to, if not to support
    labels: dict[int, str] = field(default_factory=dict)  # by passage, where the reader must mind the time


class TimeScopes:
    """Gives each claim about one record its scope."""

    def __init__(
        self, timeline: Timeline, index: NoteIndex, mentions: NoteMentions, analyser: TextAnalyser
    ) -> None:
        self._timeline, self._index, self._analyser = timeline, index, analyser
        self._document, self._courses = mentions.document, Courses(timeline, analyser)
        self._subjects = Subjects(timeline, index, mentions, analyser, self._courses)
        self._opposites = OpposedStates(index.passages)
        self._all = np.ones(len(index.passages), bool)

    def of(self, claim: str) -> Scope | None:
        """Return None if time has no bearing on a claim, which is then read as against one note."""
        times = find_times(claim, self._timeline.stay)
        if len(self._timeline.rank_of) == 1:  # one note may tell of a whole stay, so only its date counts
            is_its_day = [(one.time, one.day) for one in times] == [(Time.ON, self._timeline.first_day)]
            return self._on_day(claim, times[0]) if is_its_day else None
        if (ruling := self._courses.rule(claim, times)) and ruling.is_whole:
            return self._ruled(claim, ruling)
        if ruling and not times and not HEDGE.search(claim):
            if ruling.verdict == CONTRADICTED:
                return self._ruled(claim, ruling)
            if (plain := without_extremes(claim)) != claim:
                return Scope(plain, self._all)
        if not times:
            return self._by_tense(claim)
        if len(times) > 1 or times[0].day is None or times[0].time is Time.AROUND:
            return self._labelled(claim, times)
        by_time = {Time.ON: self._on_day, Time.ADMISSION: self._on_admission}
        return by_time.get(times[0].time, self._by_day)(claim, times[0])

    def _by_tense(self, claim: str) -> Scope | None:
        history, read = self._history(claim)
        if (tense := tense_of(read)) is Tense.LASTING:
            return None
        events = happened(history, self._all) if tense is Tense.EVER else ()
        if ruling := next(chain(history.ruled_out(), changes(claim, self._courses), events), None):
            return self._ruled(claim, ruling)
        if tense is Tense.NOW:
            return self._latest(history, read, self._all)
        labels = self._days() if IN_SEQUENCE.search(claim) else {}
        hidden = ~self._all
        for subject in () if labels or (BEGINS.search(claim) and ENDS.search(claim)) else history.subjects:
            claimed = history.claimed[subject]
            there, gone = (
                history.marked(subject, side) & self._timeline.is_dated for side in (GOING_ON, _GONE)
            )
            if claimed in GOING_ON:  # a value may imply it, and that it has ended shows that it was there
                there |= subject.named & ~history.marked(subject, frozenset(State))
                gone &= ~history.marked(subject, frozenset({State.ENDED}))
            alike, unlike = (there, gone) if claimed in GOING_ON else (gone, there)
            # What held at any time is so, and what held throughout is not so if it once failed.
            shown, other = (
                (unlike, alike) if tense is Tense.THROUGHOUT and claimed not in GOING_ON else (alike, unlike)
            )
            if subject.is_main and claimed is not State.OPEN and shown.any():
                ranks = self._timeline.ranks
                hidden |= other & ~np.isin(ranks, ranks[shown]) & ~self._subjects.in_named_notes(claim)
        return Scope(claim, ~hidden, labels=labels) if labels or hidden.any() else None

    def _on_day(self, claim: str, when: When) -> Scope:
        assert when.day is not None
        timeline, among = self._timeline, self._timeline.on(when.day)
        history, _ = self._history(without(claim, [when]))
        plain = among & [all(one.day == when.day for one in own) for own in timeline.times]
        rulings = list(chain(happened(history, plain), on_another_day(history, when.day)))
        if ruling := next((one for one in rulings if one.is_whole), None):
            return self._ruled(claim, ruling)
        if rulings:
            return Scope(history.text, self._all, rulings[0])
        # That she was afebrile on other days does not deny it for this one.
        is_denied = timeline.first_day <= when.day <= timeline.last_day and not _STATE_ONLY.fullmatch(
            history.text
        )
        return self._only_then(claim, when, history, among, is_denied)

    def _on_admission(self, claim: str, when: When) -> Scope:
        timeline, stay = self._timeline, self._timeline.stay
        history, read = self._history(without(claim, [when]))
        is_first = np.array([stay.is_first_assessment(note) for note in timeline.notes])
        is_early = np.array([stay.is_in_first_day(note) for note in timeline.notes])
        says_so = np.array([any(one.time is Time.ADMISSION for one in own) for own in timeline.times])
        says_so |= [bool(_BEFORE_ADMISSION.search(one.text)) for one in timeline.passages]
        allowed = is_early | says_so | timeline.on(stay.first_day)
        among = (
            self._nearest(history, read, allowed, np.where(is_first | says_so, 0, -timeline.ranks)) | is_first
        )
        scope = self._only_then(claim, when, history, among & (timeline.is_dated | says_so), True)
        if _REPORTED_LATER.search(claim):
            scope.if_elsewhere = None
        return scope

    def _only_then(
        self, claim: str, when: When, history: History, among: np.ndarray, is_denied: bool
    ) -> Scope:
        is_undated = any((one.named & ~self._timeline.is_dated).any() for one in history.subjects)
        other_time = Ruling(CONTRADICTED, "The source gives this only for another time.", [])
        if is_undated or not is_denied:
            other_time = Ruling(NOT_STATED, "The source has this, but not for this time.", [])
        if not among.any():
            return Scope(history.text, self._all, other_time._replace(is_whole=False))
        is_ahead = when.day is not None and when.day > self._timeline.last_day  # the passages then name it
        text = claim if is_ahead or self._mixes_times(history, among, when) else history.text
        return Scope(text, among, None, ~among, other_time)

    def _by_day(self, claim: str, when: When) -> Scope:
        assert when.day is not None
        timeline = self._timeline
        history, read = self._history(without(claim, [when]))
        if when.time is Time.DISCHARGE and (ruling := next(changes(history.text, self._courses), None)):
            return self._ruled(claim, ruling)
        if not (allowed := timeline.until(when.day) | ~timeline.is_dated).any():
            return self._labelled(claim, [when])
        if when.time is Time.DISCHARGE:  # a list that was copied forward may be all that there is
            allowed |= timeline.is_copy & (timeline.ranks <= timeline.rank(timeline.stay.notes[-1]))
        scope = self._latest(history, read, allowed)
        if scope.ruling:
            return scope
        is_recent = np.array([bool(n.moment) and n.day >= when.day - _RECENT for n in timeline.notes])
        going_on = [one for one in history.subjects if one.is_main and history.claimed[one] in GOING_ON]
        is_old = any(one.named.any() and not (one.named & is_recent & allowed).any() for one in going_on)
        if is_old or self._mixes_times(history, scope.among, when):
            scope.claim = claim
        scope.elsewhere = None if scope.claim != claim else scope.elsewhere
        return scope

    def _latest(self, history: History, read: AnalysedText, allowed: np.ndarray) -> Scope:
        claim, timeline = history.text, self._timeline
        if ruling := next(
            chain(resolved(history, allowed, self._opposites), history.outdated(allowed, self._opposites)),
            None,
        ):
            return self._ruled(claim, ruling)
        among = self._nearest(history, read, allowed, np.where(timeline.looks_back, -1, timeline.ranks))
        for _, sides in self._opposites.of(claim):
            own = timeline.marked(list(sides)) & allowed
            among |= own & (timeline.ranks == timeline.ranks[own].max(initial=0))
        # An earlier note may say more of what the latest only names, but it cannot undo a denial.
        latest = (
            history.marked(one, _GONE if history.claimed[one] in GOING_ON else GOING_ON)
            for one in history.subjects
        )
        is_opposed = any((one & among).any() for one in latest)
        return Scope(claim, among, elsewhere=None if is_opposed or (among == allowed).all() else allowed)

    def _nearest(
        self, history: History, read: AnalysedText, allowed: np.ndarray, order: np.ndarray
    ) -> np.ndarray:
        """Keep each subject's passages that come highest in an order, with the rest of their notes."""
        timeline, (outdone, newest, kept) = self._timeline, np.zeros((3, len(allowed)), bool)
        amounts = {
            f"dimension {one.dimension}": 1.0 for one in find_quantities(history.text) if one.dimension
        }
        has_amount = self._index.matches(amounts) > 0
        for subject in history.subjects:
            named = subject.named & allowed & timeline.is_dated
            sure = named & ~history.marked(subject, frozenset({State.OPEN}))
            # "Continue metoprolol" leaves the last dose standing.
            if (
                deciding := next((one for one in (sure & has_amount, sure, named) if one.any()), None)
            ) is not None:
                own = named & (order >= order[deciding].max())
                gone = history.marked(subject, _GONE | {State.RULED_OUT}) & named
                own |= gone & (gone & own).any()  # an earlier denial may be the fuller one
                outdone |= named & ~own
                newest |= own
                kept |= own & subject.is_main
        if not newest.any():
            return allowed.copy()
        among = allowed & np.isin(timeline.note_numbers, timeline.note_numbers[newest]) & (kept | ~outdone)
        for bearing in self._subjects.words(read):
            if not (bearing & among).any():
                among |= bearing & allowed & ~outdone
        return among | (allowed & ~timeline.is_dated) if among.any() else allowed.copy()

    def _labelled(self, claim: str, times: Sequence[When]) -> Scope:
        """Leave the time to the reader. Each passage follows its day, in the claim's words if it has them."""
        timeline, labels = self._timeline, self._days()
        for one in times:
            words = claim[one.start : one.end]
            if one.day is None and words.lower().partition(" ")[2] not in self._document.text.lower():
                unread = Ruling(NOT_STATED, "The record does not show which day this is.", [], False)
                return Scope(without(claim, times), self._all, unread)
            if one.time is not Time.AROUND:
                labels |= dict.fromkeys(np.flatnonzero(timeline.on(one.day)).tolist(), words.capitalize())
        return Scope(claim, self._all, labels=labels)

    def _days(self) -> dict[int, str]:
        dated = ((number, note) for number, note in enumerate(self._timeline.notes) if note.moment)
        return {number: f"{note.day:%B} {note.day.day}" for number, note in dated}

    def _mixes_times(self, history: History, among: np.ndarray, when: When) -> bool:
        """Say whether a passage on a subject names another time too, which the reader must then see."""
        named = {number for one in history.subjects for number in np.flatnonzero(one.named & among).tolist()}
        times = (one for number in named for one in self._timeline.times[number])
        return any(one.day != when.day and one.time is not Time.AROUND for one in times)

    def _history(self, claim: str) -> tuple[History, AnalysedText]:
        read = self._analyser.read(claim)
        return History(read, self._subjects.of(read), self._document, self._timeline), read

    def _ruled(self, claim: str, ruling: Ruling) -> Scope:
        return Scope(claim, self._timeline.marked(ruling.passages), ruling._replace(is_whole=True))
