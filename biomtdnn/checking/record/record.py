"""A patient's record, read once for all the summaries that are checked against it."""

from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from biomtdnn.checking.analysis import AnalysedText, TextAnalyser
from biomtdnn.checking.checks.check import Mismatch
from biomtdnn.checking.checks.table import CHECKS
from biomtdnn.checking.claims import ClaimText
from biomtdnn.checking.config import CheckerConfig
from biomtdnn.checking.evidence.windows import NoteEvidence, Window
from biomtdnn.checking.findings import Location, Verdict
from biomtdnn.checking.memo import Memo
from biomtdnn.checking.mentions import NoteMentions
from biomtdnn.checking.record.copies import mark_copies
from biomtdnn.checking.record.joining import joined
from biomtdnn.checking.record.notes import RecordNote, read_note
from biomtdnn.checking.record.sources import Source, checked_notes, moments
from biomtdnn.checking.record.timing.ruling import Ruling
from biomtdnn.checking.record.timing.scopes import Scope, TimeScopes
from biomtdnn.checking.record.timing.timeline import UNDATED, Timeline
from biomtdnn.checking.record.titles import titled_passages
from biomtdnn.data.examples import Example
from biomtdnn.text.parts import Passage

TIME = "time"  # the name of the comparison, where a claim's time decides
_MOST_ROWS = 4_000  # in which a fact was read against a summary


class Record(NoteEvidence):
    """The notes of a source, oldest first, and the one index of them in which evidence is looked up.

    The index counts offsets in the notes' joined text, in which each note begins at its `start`.
    """

    def __init__(
        self,
        source: Source,
        analyser: TextAnalyser,
        config: CheckerConfig | None = None,
    ) -> None:
        given = checked_notes(source)
        self.notes = [
            read_note(note, moment, analyser) for note, moment in zip(given, moments(given), strict=True)
        ]
        if len(self.notes) > 1:
            mark_copies(self.notes)
        self._read = joined(self.notes)
        passages = [one for note in self.notes for one in titled_passages(note)]
        super().__init__(self._read, analyser, config, passages)
        # What has been worked out against this record. Each key names the model that did it.
        self.facts: dict[object, Any] = {}
        self.verdicts = Memo[tuple[Any, ...], Verdict](lambda key: len(key[0]))  # a statement's text is first
        self.coverage = Memo[tuple[bytes, object], np.ndarray](lambda _: 1, _MOST_ROWS)
        self._numbers = {passage: number for number, passage in enumerate(self.index.passages)}
        self._labels: dict[int, str] = {}
        self._timeline: Timeline | None = None
        self._scopes: TimeScopes | None = None
        if any(note.moment for note in self.notes):
            self._timeline = Timeline(self.notes, self.index.passages)
            self._scopes = TimeScopes(self._timeline, self.index, self.mentions, analyser)

    @property
    def missing_notes(self) -> tuple[str, ...]:
        return tuple(remark for note in self.notes for remark in note.remarks)

    def forget_summaries(self) -> None:
        """Make the next summary's answers independent of the earlier ones', even in their rounding."""
        for memo in (self.vectors, self.verdicts, self.coverage):
            memo.clear()

    def note_at(self, offset: int) -> RecordNote:
        """Return the note that holds a character of the joined text."""
        return self.notes[bisect_right(self.notes, offset, key=lambda note: note.start) - 1]

    def locate(self, start: int, end: int) -> Location:
        """Turn a span of the joined text into a note's id, and offsets in the user's text of that note."""
        note = self.note_at(start)
        return note.locate(start - note.start, end - note.start)

    def rests_on_speech(self, cited: Sequence[Passage]) -> bool:
        """Beside a transcript, a claim that is best matched by the chart needs no more caution than usual."""
        if not (self.is_spoken and cited):
            return self.is_spoken
        return any(sentence.speaker for sentence in self.note_at(cited[0].start).document.sentences)

    def may_conflict(self, one: Passage, other: Passage) -> bool:
        """Where a claim has a time, notes of two times tell of a change."""
        if self._timeline is None or self._among is None:
            return True
        ranks = self._timeline.ranks[[self._numbers[one], self._numbers[other]]]
        return bool(ranks[0] == ranks[1] or UNDATED in ranks)

    def window(self, claim: ClaimText, statement: str, hidden: Sequence[tuple[int, int]] = ()) -> Window:
        """Gather a claim's evidence from the time that it is about."""
        if not self._scopes or (scope := self._scopes.of(claim.text)) is None:
            return super().window(claim, statement, hidden)
        hidden = [*hidden, *self._lists_of_another_time(claim.text)]
        if scope.ruling and scope.ruling.is_whole:
            return self._settled(claim, scope, scope.ruling)
        own = self._window_among(scope.among, claim, scope, statement, hidden, scope.ruling)
        if (others := scope.elsewhere) is None or not others.any():
            return own
        return replace(
            own,
            elsewhere=lambda: self._window_among(others, claim, scope, statement, hidden, scope.if_elsewhere),
        )

    def example(self, passages: Sequence[Passage], claim: str) -> Example:
        labels = ((self._labels.get(self._numbers[one]), one) for one in passages)
        dated = [replace(one, text=f"{label}: {one.text}") if label else one for label, one in labels]
        return super().example(dated, claim)

    def _settled(self, claim: ClaimText, scope: Scope, ruling: Ruling) -> Window:
        passages = tuple(self.index.passages[number] for number in dict.fromkeys(ruling.passages))
        read = self.analyser.read_sentence(scope.claim)
        example = self.example(passages, read.document.text)
        return Window(self, claim, read, passages, passages, example, _mismatch(ruling, passages[0]), True)

    def _window_among(
        self,
        among: np.ndarray,
        claim: ClaimText,
        scope: Scope,
        statement: str,
        hidden: Sequence[tuple[int, int]],
        if_supported: Ruling | None,
    ) -> Window:
        assert self._timeline is not None
        asked, notes = claim._replace(text=scope.claim), self._timeline.note_numbers
        context = statement.replace(claim.text, scope.claim)
        # The checks then read only the notes that have evidence, so their work does not grow with the record.
        found = self.gather(self.analyser.read_sentence(scope.claim), context, hidden, among)
        view = self._view(among & np.isin(notes, notes[list(found)]))
        view._labels = scope.labels
        window = NoteEvidence.window(view, asked, context, hidden)
        wrong_time = _mismatch(if_supported, window.passages[0]) if if_supported else None
        return replace(window, claim=claim, if_supported=wrong_time)

    def _view(self, among: np.ndarray) -> "Record":
        """Return the record as if it had only some of its passages."""
        passages, terms = (
            [self.index.passages[number] for number in np.flatnonzero(among).tolist()],
            self._read.terms,
        )
        edges = (
            [
                bisect_right(terms, edge - 1, key=lambda found: found.term.start)
                for edge in (one.start, one.end)
            ]
            for one in passages
        )
        held = sorted({number for first, stop in edges for number in range(first, stop)})
        view = copy(self)
        view.mentions = NoteMentions(AnalysedText(self.document, [terms[number] for number in held]))
        view._among = among
        view._checks = [check(view.mentions, passages, self.analyser) for check in CHECKS]
        return view


def _mismatch(ruling: Ruling, passage: Passage) -> Mismatch:
    return Mismatch(ruling.verdict, TIME, ruling.reason, passage.start, passage.end)
