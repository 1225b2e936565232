"""Checks statements against a source of any length, claim by claim. Every way in goes through here."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.claims import ClaimText
from biomtdnn.checking.config import checker_settings
from biomtdnn.checking.evidence.windows import Window
from biomtdnn.checking.findings import NLI_LABELS, Completeness, Review, Verdict, join_claims
from biomtdnn.checking.judging import ClaimJudge
from biomtdnn.checking.omissions.emptiness import REFUSAL, SAYS_NOTHING, why_it_fails
from biomtdnn.checking.omissions.finder import open_finder
from biomtdnn.checking.readers.corrected import CorrectedReader
from biomtdnn.checking.readers.nli import open_reader
from biomtdnn.checking.readers.reader import ClaimAnswer
from biomtdnn.checking.recent import RecentSources
from biomtdnn.checking.record.record import Record
from biomtdnn.checking.record.sources import Source
from biomtdnn.checking.statements import Statement, Summary, read_summary
from biomtdnn.features.chunks import batched
from biomtdnn.inference.describing import describe_model
from biomtdnn.inference.engines import Engine
from biomtdnn.models.sentence_encoder import open_sentence_encoder

_CHUNK = 256  # statements at a time
_ENCODED_TOGETHER = 24  # statements whose claims go to the sentence encoder at once
NOT_ASKED = ClaimAnswer(dict.fromkeys(NLI_LABELS, 1 / 3), False)


class Gathered(NamedTuple):
    """A statement with the evidence for each of its claims, ready for a model to read."""

    statement: Statement
    windows: list[Window]  # none if it claims nothing


class Checker:
    """Divides a summary into claims, gathers their evidence, asks a model, and gives the verdicts."""

    def __init__(
        self,
        engine: Engine,
        task: str | None = None,
        omissions: bool = True,
        recent: RecentSources | None = None,
    ) -> None:
        """With `recent`, what was found in a source's earlier summaries is not worked out again."""
        self._task, self._recent = task, recent
        self._engine, self._config = engine, checker_settings(engine.manifest)
        reader = open_reader(engine, task, self._config)
        self.reader = CorrectedReader(reader, self._config.corrections)
        self._judge = ClaimJudge(reader, self._config)  # no correction is fitted to the sides of a conflict
        self._finder = open_finder(engine) if omissions else None
        self.looks_for_omissions = self._finder is not None
        if self._config.sentence_encoder:  # now, so that a fault in it is not blamed on a note
            open_sentence_encoder(self._config.sentence_encoder)

    @cached_property
    def model(self) -> dict[str, Any]:
        """The names and fingerprints of all that decides the verdicts."""
        return describe_model(self._engine)

    def review(self, source: Source | Record, summary: Summary) -> Review:
        statements = self.statements(summary, may_be_empty=True)
        with self._using(source) as read:
            verdicts = self._verdicts(read, statements)
            review = Review.of(verdicts, self.model, self.completeness(read, statements))
            return replace(review, missing_notes=read.missing_notes)

    def completeness(self, source: Record, statements: list[Statement]) -> Completeness:
        """Find what a summary's statements leave out of their source."""
        problem = why_it_fails(statements)
        if self._finder is None:
            return Completeness(problem=problem)
        claims = [] if problem in (REFUSAL, SAYS_NOTHING) else [one for one in statements if not one.no_claim]
        found = self._finder.find(source, [one.text for one in claims])
        return replace(found, problem=problem or found.problem)

    def verify(self, source: Source | Record, summary: Summary) -> Iterator[Verdict]:
        """Refuse bad input at once, and then give the verdicts as they are made."""
        if self._recent is None:
            return self.decide(self.gather(source, summary))
        statements = self.statements(summary)
        with self._using(source) as read:
            return iter(self._verdicts(read, statements))

    def statements(self, summary: Summary, may_be_empty: bool = False) -> list[Statement]:
        """Split one text into its sentences, or take a list as it is."""
        return read_summary(summary, self._engine.method.rules, may_be_empty)

    def read(self, source: Source) -> Record:
        """Analyse a text, a Note or several Notes, which several summaries may then share."""
        analyser = open_analyser(self._engine.method, self._engine.linking)
        return Record(source, analyser, self._config)

    def gather(self, source: Source | Record, summary: Summary) -> Iterator[Gathered]:
        statements = self.statements(summary)  # first, since a long source takes seconds to analyse
        return _gather(source if isinstance(source, Record) else self.read(source), statements)

    def decide(self, gathered: Iterable[Gathered]) -> Iterator[Verdict]:
        """Give each statement's verdict. Those of several sources may share the model's batches."""
        for chunk in batched(gathered, _CHUNK):
            asked = [window for _, windows in chunk for window in windows if window.needs_reader]
            answers = iter(self.reader.answer(asked))
            for statement, windows in chunk:
                own = [next(answers) if window.needs_reader else NOT_ASKED for window in windows]
                yield _placed(self.verdict(statement, windows, own), statement)

    def verdict(self, statement: Statement, windows: list[Window], answers: list[ClaimAnswer]) -> Verdict:
        if not windows:
            return Verdict.not_checked(statement.text, statement.no_claim or "")
        claims = [self._judge.judge(statement.text, *pair) for pair in zip(windows, answers, strict=True)]
        truncated = any(one.truncated for one in answers)
        return join_claims(statement.text, claims, truncated, self._engine.manifest.abstain_below)

    def _using(self, source: Source | Record) -> AbstractContextManager[Record]:
        if isinstance(source, Record):
            return nullcontext(source)
        return self._recent.lending(source, self.read) if self._recent else nullcontext(self.read(source))

    def _verdicts(self, record: Record, statements: list[Statement]) -> list[Verdict]:
        """Check the statements that are new to the record. The one before counts only through the claims."""
        keys: list[tuple[Any, ...]] = [
            (one.text, one.no_claim, *_claims(record, one), self._engine, self._task) for one in statements
        ]
        asked = dict(zip(keys, statements, strict=True))
        verdicts = record.verdicts.each(
            keys, lambda new: self.decide(_gather(record, map(asked.__getitem__, new)))
        )
        # Copies, so that what a caller does to its verdicts reaches no later ones.
        return list(map(_placed, map(deepcopy, verdicts), statements))


def _claims(record: Record, statement: Statement) -> list[ClaimText]:
    return [] if statement.no_claim else record.claims(statement.text, statement.previous)


def _gather(record: Record, statements: Iterable[Statement]) -> Iterator[Gathered]:
    for some in batched(statements, _ENCODED_TOGETHER):
        record.expect([claim for one in some for claim in _claims(record, one)])
        for one in some:
            yield Gathered(one, [] if one.no_claim else record.windows(one.text, one.previous))


def _placed(verdict: Verdict, statement: Statement) -> Verdict:
    return replace(verdict, start=statement.start, end=statement.end, section=statement.section)
