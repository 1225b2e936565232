"""Checks statements against a source of any length, claim by claim. Every way in goes through here."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.config import checker_settings
from biomtdnn.checking.doubts import doubted_spans, reason_for
from biomtdnn.checking.evidence.windows import NoteEvidence, Window
from biomtdnn.checking.findings import (
    CONTRADICTED,
    MAJOR,
    MINOR,
    NOT_STATED,
    SUPPORTED,
    Claim,
    Evidence,
    Review,
    Verdict,
    join_claims,
    label_of,
)
from biomtdnn.checking.readers.nli import open_reader
from biomtdnn.checking.readers.reader import ClaimAnswer
from biomtdnn.checking.statements import Statement, Summary, read_summary
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.chunks import batched
from biomtdnn.inference.describing import describe_model
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.predictions import checked_text
from biomtdnn.models.sentence_encoder import open_sentence_encoder
from biomtdnn.text.document import MAX_TEXT
from biomtdnn.text.parts import Passage

_CHUNK = 256  # statements at a time
_SHOWN_SHARE = 0.5  # of the likeliest passage's probability
_NEAREST = 2
_REASONS = {
    SUPPORTED: "The source supports this.",
    CONTRADICTED: "The source says otherwise.",
    NOT_STATED: "Nothing was found in the source to support this.",
}


class Gathered(NamedTuple):
    """A statement with the evidence for each of its claims, ready for a model to read."""

    statement: Statement
    windows: list[Window]  # none if it claims nothing


class Checker:
    """Divides a summary into claims, gathers their evidence, asks a model, and gives the verdicts."""

    def __init__(self, engine: Engine, task: str | None = None) -> None:
        self._engine = engine
        self._config = checker_settings(engine.manifest)
        self._reader = open_reader(engine, task, self._config)
        if self._config.sentence_encoder:  # now, so that a fault in it is not blamed on a note
            open_sentence_encoder(self._config.sentence_encoder)

    @cached_property
    def model(self) -> dict[str, Any]:
        """The names and fingerprints of all that decides the verdicts."""
        return describe_model(self._engine)

    def review(self, source: str, summary: Summary) -> Review:
        return Review.of(list(self.verify(source, summary)), self.model)

    def verify(self, source: str, summary: Summary) -> Iterator[Verdict]:
        """Refuse bad input at once, and then give the verdicts as they are made."""
        return self.decide(self.gather(source, summary))

    def statements(self, summary: Summary) -> list[Statement]:
        """Split one text into its sentences, or take a list as it is."""
        return read_summary(summary, self._engine.method.rules)

    def read(self, source: str) -> NoteEvidence:
        """Analyse a source, which several summaries may then share."""
        if len(checked_text("The note", source)) > MAX_TEXT:
            raise BiomtdnnError(f"The note has over {MAX_TEXT:,} characters. Split it.")
        return NoteEvidence(source, open_analyser(self._engine.method, self._engine.linking), self._config)

    def gather(self, source: str | NoteEvidence, summary: Summary) -> Iterator[Gathered]:
        statements = self.statements(summary)  # first, since a long source takes seconds to analyse
        note = source if isinstance(source, NoteEvidence) else self.read(source)
        return (
            Gathered(one, [] if one.no_claim else note.windows(one.text, one.previous)) for one in statements
        )

    def decide(self, gathered: Iterable[Gathered]) -> Iterator[Verdict]:
        """Give each statement's verdict. Those of several sources may share the model's batches."""
        for chunk in batched(gathered, _CHUNK):
            answers = iter(self._reader.answer([window for _, windows in chunk for window in windows]))
            for statement, windows in chunk:
                own = list(islice(answers, len(windows)))
                claims = [self._claim(statement.text, *pair) for pair in zip(windows, own, strict=True)]
                truncated = any(one.truncated for one in own)
                if claims:
                    verdict = join_claims(
                        statement.text, claims, truncated, self._engine.manifest.abstain_below
                    )
                else:
                    verdict = Verdict.not_checked(statement.text, statement.no_claim or "")
                yield replace(verdict, start=statement.start, end=statement.end, section=statement.section)

    def _claim(self, statement: str, window: Window, answer: ClaimAnswer) -> Claim:
        probabilities, found = answer.probabilities, window.mismatch
        if answer.truncated:  # what the model did not read whole, it cannot support
            probabilities = probabilities | {SUPPORTED: 0.0, NOT_STATED: 1 - probabilities[CONTRADICTED]}
        if not window.cited:  # a model finds false contradictions in unrelated text, but may know a synonym
            probabilities = probabilities | {CONTRADICTED: 0.0, NOT_STATED: 1 - probabilities[SUPPORTED]}
        if found and (label_of(probabilities) == SUPPORTED or found.verdict == CONTRADICTED):
            sure = self._config.mismatch_precision
            probabilities = {
                verdict: (1 - sure) * share + sure * (verdict == found.verdict)
                for verdict, share in probabilities.items()
            }
        else:
            found = None
        sides = self._conflict(window)
        if sides and label_of(probabilities) == SUPPORTED:  # nothing here knows which side holds now
            probabilities = sides[CONTRADICTED][0]
        label = label_of(probabilities)
        if sides:
            evidence = [sides[side][1] for side in sorted(sides, key=lambda side: side != label)]
        else:
            cited = [found] if found and label == CONTRADICTED else _shown(window, answer, label)
            places = dict.fromkeys((one.start, one.end) for one in cited)
            evidence = [_evidence(window, label, probabilities[label], *place) for place in places]
        check, reason = (found.check, found.reason) if found else (None, _REASONS[label])
        claim = Claim(*window.claim, label, probabilities, tuple(evidence), check, reason)
        return (
            claim
            if label == SUPPORTED or answer.truncated
            else self._with_doubts(claim, statement, window, answer)
        )

    def _with_doubts(self, claim: Claim, statement: str, window: Window, answer: ClaimAnswer) -> Claim:
        spans, major = doubted_spans(statement, window.claim, answer), answer.severities.get(MAJOR)
        # Where code found what the model missed, the model's "minor" is no comfort.
        is_overruled = label_of(answer.probabilities) == SUPPORTED
        severity = (
            None if major is None else MAJOR if is_overruled or major > self._config.major_above else MINOR
        )
        reason = reason_for(claim.label, spans, answer) if spans and not claim.mismatch else claim.reason
        return replace(claim, spans=spans, severity=severity, reason=reason)

    def _conflict(self, window: Window) -> dict[str, tuple[dict[str, float], Evidence]]:
        """Give both sides, if the note affirms and denies a term and the model answers each differently."""
        opposed, sides = window.opposed(), {}
        for one, (probabilities, *_) in zip(opposed, self._reader.answer(opposed), strict=True):
            label, [passage] = label_of(probabilities), one.passages
            if label != NOT_STATED and probabilities[label] >= self._config.conflict_above:
                evidence = _evidence(one, label, probabilities[label], passage.start, passage.end)
                sides[label] = probabilities, evidence
        return sides if len(sides) == 2 else {}


def _shown(window: Window, answer: ClaimAnswer, label: str) -> list[Passage]:
    """Choose a verdict's passages. Those of `not stated` are the nearest, to give a reader a start."""
    if shares := answer.evidence:
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        passages = [one for one in ranked if shares[one] >= _SHOWN_SHARE * shares[ranked[0]]]
    elif label == NOT_STATED:
        passages = list(window.cited or window.passages[:1])
    else:
        passages = window.evidence_for(label == SUPPORTED)
    return passages[:_NEAREST] if label == NOT_STATED else passages


def _evidence(window: Window, label: str, probability: float, start: int, end: int) -> Evidence:
    return Evidence(label, probability, start, end, window.note.document.text[start:end])
