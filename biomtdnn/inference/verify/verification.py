"""Checks statements against a note of any length, claim by claim."""

from collections.abc import Iterator, Sequence

from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.verify.analysis import open_analyser
from biomtdnn.inference.verify.readers import Answer, ClaimReader, Question
from biomtdnn.inference.verify.verdicts import (
    CONTRADICTED,
    NOT_STATED,
    SUPPORTED,
    Claim,
    Evidence,
    Verdict,
    join_claims,
    label_of,
)
from biomtdnn.inference.verify.windows import BUDGET, NoteEvidence, Window
from biomtdnn.models.specs import HeadSpec
from biomtdnn.text.document import MAX_TEXT

MAX_STATEMENT = 2_000  # characters

_CHUNK = 64  # statements at a time
_MISMATCH_PRECISION = 0.95  # about how often a comparison in code is right on the training statements
_SURE = 0.75  # each side of a conflict must be at least this likely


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
        earlier = ["", *statements] if is_prose else [""] * len(statements)
        for number, statement in enumerate(statements, 1):
            if len(statement) > MAX_STATEMENT:
                raise BiomtdnnError(f"Statement {number} has over {MAX_STATEMENT:,} characters. Split it.")
        for start in range(0, len(statements), _CHUNK):
            chunk = statements[start : start + _CHUNK]
            windows = list(map(self._note_evidence.windows, chunk, earlier[start : start + _CHUNK]))
            answers = iter(self._ask([(one.passages, one.claim.text) for own in windows for one in own]))
            for statement, own in zip(chunk, windows, strict=True):
                answered = [(window, next(answers)) for window in own]
                claims = [self._claim(window, answer.probabilities) for window, answer in answered]
                yield join_claims(
                    statement, claims, any(answer.truncated for _, answer in answered), abstain_below
                )

    def _ask(self, questions: Sequence[Question]) -> list[Answer]:
        return self._model.answer(questions, self._note_evidence.premise)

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
        answers = self._ask([([passage], window.claim.text) for passage in passages])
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
