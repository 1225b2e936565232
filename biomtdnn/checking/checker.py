"""Checks statements against a source of any length, claim by claim. Every way in goes through here."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.config import checker_settings
from biomtdnn.checking.evidence.windows import Window
from biomtdnn.checking.findings import NLI_LABELS, Completeness, Review, Verdict, join_claims
from biomtdnn.checking.judging import ClaimJudge
from biomtdnn.checking.omissions.emptiness import REFUSAL, SAYS_NOTHING, why_it_fails
from biomtdnn.checking.omissions.finder import open_finder
from biomtdnn.checking.readers.corrected import CorrectedReader
from biomtdnn.checking.readers.nli import open_reader
from biomtdnn.checking.readers.reader import ClaimAnswer
from biomtdnn.checking.record.record import Record
from biomtdnn.checking.record.sources import Source
from biomtdnn.checking.statements import Statement, Summary, read_summary
from biomtdnn.features.chunks import batched
from biomtdnn.inference.describing import describe_model
from biomtdnn.inference.engines import Engine
from biomtdnn.models.sentence_encoder import open_sentence_encoder

_CHUNK = 256  # statements at a time
NOT_ASKED = ClaimAnswer(dict.fromkeys(NLI_LABELS, 1 / 3), False)


class Gathered(NamedTuple):
    """A statement with the evidence for each of its claims, ready for a model to read."""

    statement: Statement
    windows: list[Window]  # none if it claims nothing


class Checker:
    """Divides a summary into claims, gathers their evidence, asks a model, and gives the verdicts."""

    def __init__(self, engine: Engine, task: str | None = None, omissions: bool = True) -> None:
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
        read = source if isinstance(source, Record) else self.read(source)
        verdicts = list(self.decide(self.gather(read, statements))) if statements else []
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
        return self.decide(self.gather(source, summary))

    def statements(self, summary: Summary, may_be_empty: bool = False) -> list[Statement]:
        """Split one text into its sentences, or take a list as it is."""
        return read_summary(summary, self._engine.method.rules, may_be_empty)

    def read(self, source: Source) -> Record:
        """Analyse a text, a Note or several Notes, which several summaries may then share."""
        return Record(source, open_analyser(self._engine.method, self._engine.linking), self._config)

    def gather(self, source: Source | Record, summary: Summary) -> Iterator[Gathered]:
        statements = self.statements(summary)  # first, since a long source takes seconds to analyse
        record = source if isinstance(source, Record) else self.read(source)
        return (
            Gathered(one, [] if one.no_claim else record.windows(one.text, one.previous))
            for one in statements
        )

    def decide(self, gathered: Iterable[Gathered]) -> Iterator[Verdict]:
        """Give each statement's verdict. Those of several sources may share the model's batches."""
        for chunk in batched(gathered, _CHUNK):
            asked = [window for _, windows in chunk for window in windows if window.needs_reader]
            answers = iter(self.reader.answer(asked))
            for statement, windows in chunk:
                own = [next(answers) if window.needs_reader else NOT_ASKED for window in windows]
                verdict = self.verdict(statement, windows, own)
                yield replace(verdict, start=statement.start, end=statement.end, section=statement.section)

    def verdict(self, statement: Statement, windows: list[Window], answers: list[ClaimAnswer]) -> Verdict:
        if not windows:
            return Verdict.not_checked(statement.text, statement.no_claim or "")
        claims = [self._judge.judge(statement.text, *pair) for pair in zip(windows, answers, strict=True)]
        truncated = any(one.truncated for one in answers)
        return join_claims(statement.text, claims, truncated, self._engine.manifest.abstain_below)
