"""Checks statements against a note of any length, claim by claim."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.evidence.windows import BUDGET, NoteEvidence, Window
from biomtdnn.checking.findings import (
    CONTRADICTED,
    NOT_STATED,
    SUPPORTED,
    Claim,
    Evidence,
    Verdict,
    join_claims,
    label_of,
)
from biomtdnn.checking.readers.nli import Answer, ClaimReader, Question
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.chunks import batched
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.predictions import checked_text
from biomtdnn.models.specs import HeadSpec
from biomtdnn.text.document import MAX_TEXT, split_statements

MAX_STATEMENT = 2_000  # characters

_CHUNK = 64  # statements at a time
_MISMATCH_PRECISION = 0.95  # about how often a comparison in code is right on the training statements
_SURE = 0.75  # each side of a conflict must be at least this likely


class Gathered(NamedTuple):
    statement: str
    windows: list[Window]  # one for each claim


class Verifier:
    def __init__(self, engine: Engine, head: HeadSpec, note: str, budget: int = BUDGET) -> None:
        if len(note) > MAX_TEXT:
            raise BiomtdnnError(f"The note has over {MAX_TEXT:,} characters. Split it.")
        self._model, self._note = ClaimReader(engine, head), note
        self._note_evidence = NoteEvidence(note, open_analyser(engine.linking), budget)

    def verify(
        self, statements: Sequence[str], abstain_below: float = 0, is_prose: bool = False
    ) -> Iterator[Verdict]:
        """With `is_prose`, the statements are one text's sentences, and each may refer to the one before."""
        for chunk in batched(self.gather(statements, is_prose), _CHUNK):
            yield from self.decide(chunk, iter(self._model.answer(self.questions(chunk))), abstain_below)

    def gather(self, statements: Sequence[str], is_prose: bool) -> Iterator[Gathered]:
        for number, statement in enumerate(statements, 1):
            if len(statement) > MAX_STATEMENT:
                raise BiomtdnnError(f"Statement {number} has over {MAX_STATEMENT:,} characters. Split it.")
        for before, statement in zip(["", *statements], statements, strict=False):
            yield Gathered(statement, self._note_evidence.windows(statement, before if is_prose else ""))

    def questions(self, gathered: Iterable[Gathered]) -> list[Question]:
        premise = self._note_evidence.premise
        return [Question(one.passages, one.claim.text, premise) for _, own in gathered for one in own]

    def decide(
        self, gathered: Iterable[Gathered], answers: Iterator[Answer], abstain_below: float
    ) -> Iterator[Verdict]:
        """Take from `answers` those to the statements' own questions, which may be among other notes'."""
        for statement, windows in gathered:
            answered = [(window, next(answers)) for window in windows]
            claims = [self._claim(window, answer.probabilities) for window, answer in answered]
            yield join_claims(statement, claims, any(one.truncated for _, one in answered), abstain_below)

    def premise(self, gathered: Gathered) -> str:
        """Return the evidence for all of a statement's claims, as one text to train on."""
        passages = dict.fromkeys(passage for window in gathered.windows for passage in window.passages)
        return self._note_evidence.premise(list(passages), gathered.statement)

    def _claim(self, window: Window, probabilities: dict[str, float]) -> Claim:
        spans, check = [], None
        if not window.cited:  # a model finds false contradictions in unrelated text, but may know a synonym
            probabilities = probabilities | {CONTRADICTED: 0.0, NOT_STATED: 1 - probabilities[SUPPORTED]}
        found = window.mismatch
        if found and (label_of(probabilities) == SUPPORTED or found.verdict == CONTRADICTED):
            probabilities = {
                verdict: (1 - _MISMATCH_PRECISION) * share + _MISMATCH_PRECISION * (verdict == found.verdict)
                for verdict, share in probabilities.items()
            }
            spans, check = [(found.start, found.end)], found.check
        label = label_of(probabilities)
        spans = spans or [(one.start, one.end) for one in window.evidence_for(label == SUPPORTED)]
        cited = [(label, probabilities[label], span) for span in dict.fromkeys(spans) if label != NOT_STATED]
        evidence = self._conflict(window, label) or [self._evidence(*one) for one in cited]
        return Claim(*window.claim, label, probabilities, tuple(evidence), check)

    def _conflict(self, window: Window, label: str) -> list[Evidence]:
        """Give both sides, if the note affirms and denies a term and the model answers each differently."""
        passages = self._note_evidence.opposed_passages(window)
        premise = self._note_evidence.premise
        answers = self._model.answer([Question([one], window.claim.text, premise) for one in passages])
        sides = [
            self._evidence(verdict, answer.probabilities[verdict], (passage.start, passage.end))
            for passage, answer in zip(passages, answers, strict=True)
            for verdict in (SUPPORTED, CONTRADICTED)
            if answer.probabilities[verdict] >= _SURE
        ]
        is_split = len({side.label for side in sides}) == 2
        return sorted(sides, key=lambda side: side.label != label) if is_split else []

    def _evidence(self, label: str, probability: float, span: tuple[int, int]) -> Evidence:
        return Evidence(label, probability, *span, self._note[slice(*span)])


def checked_statements(engine: Engine, statements: Iterable[str] | str, wrapped: bool = True) -> list[str]:
    if isinstance(statements, str):
        rules = engine.linking.rules if engine.linking else None
        statements = split_statements(checked_text("The text of statements", statements), wrapped, rules)
    if not isinstance(statements, Iterable) or isinstance(statements, dict | Set):
        raise BiomtdnnError("The statements must be a list of texts, or one text.")
    checked = [checked_text(f"Statement {number}", text) for number, text in enumerate(statements, 1)]
    if not checked:
        raise BiomtdnnError("There are no statements to check.")
    return checked
