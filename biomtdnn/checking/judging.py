"""Gives one claim its verdict, from a reader's answer, the comparisons in code and the note's conflicts."""

from dataclasses import dataclass, replace

from biomtdnn.checking.config import CheckerConfig
from biomtdnn.checking.doubts import doubted_spans, reason_for
from biomtdnn.checking.evidence.windows import Window
from biomtdnn.checking.findings import (
    CONTRADICTED,
    MAJOR,
    MINOR,
    NOT_STATED,
    SUPPORTED,
    Claim,
    Evidence,
    label_of,
)
from biomtdnn.checking.readers.reader import ClaimAnswer, ClaimReader
from biomtdnn.text.parts import Passage

_SHOWN_SHARE = 0.5  # of the likeliest passage's probability
_NEAREST = 2
_REASONS = {
    SUPPORTED: "The source supports this.",
    CONTRADICTED: "The source says otherwise.",
    NOT_STATED: "The passages of the source that were read do not say this.",
}


@dataclass(frozen=True)
class ClaimJudge:
    """Turns a reader's answer on a claim into the finding that users see."""

    reader: ClaimReader
    config: CheckerConfig

    def judge(self, statement: str, window: Window, answer: ClaimAnswer) -> Claim:
        claim = self._judge(statement, window, answer)
        if claim.label != NOT_STATED or answer.truncated or not window.elsewhere:
            return claim
        other = window.elsewhere()
        second = self._judge(statement, other, *self.reader.answer([other]))
        is_found = second.label == SUPPORTED or (
            other.if_supported and second.mismatch == other.if_supported.check
        )
        return second if is_found else claim

    def _judge(self, statement: str, window: Window, answer: ClaimAnswer) -> Claim:
        probabilities, found = answer.probabilities, window.mismatch
        if answer.truncated:  # what the model did not read whole, it cannot support
            probabilities = probabilities | {SUPPORTED: 0.0, NOT_STATED: 1 - probabilities[CONTRADICTED]}
        if not window.cited:  # a model finds false contradictions in unrelated text, but may know a synonym
            probabilities = probabilities | {CONTRADICTED: 0.0, NOT_STATED: 1 - probabilities[SUPPORTED]}
        if not found and label_of(probabilities) == SUPPORTED:
            found = window.if_supported
        if found and (label_of(probabilities) == SUPPORTED or found.verdict != NOT_STATED):
            sure = self.config.mismatch_precision
            probabilities = {
                verdict: (1 - sure) * share + sure * (verdict == found.verdict)
                for verdict, share in probabilities.items()
            }
        else:
            found = None
        sides = {} if window.is_settled or window.if_supported else self._conflict(window)
        if sides and label_of(probabilities) == SUPPORTED:  # nothing here knows which side holds now
            probabilities = sides[CONTRADICTED][0]
        label = label_of(probabilities)
        if sides:
            evidence = [sides[side][1] for side in sorted(sides, key=lambda side: side != label)]
        else:
            cited = [found] if found and label == CONTRADICTED else _shown(window, answer, label)
            places = dict.fromkeys(
                (one.start, one.end) for one in (window.passages if window.is_settled else cited)
            )
            evidence = [_evidence(window, label, probabilities[label], *place) for place in places]
        check, reason = (
            (found.check, found.reason) if found and label != SUPPORTED else (None, _REASONS[label])
        )
        claim = Claim(*window.claim, label, probabilities, tuple(evidence), check, reason)
        if label == SUPPORTED or answer.truncated:
            return claim
        spans = doubted_spans(statement, window.claim._replace(text=window.read.document.text), answer)
        reason = reason_for(label, spans, answer) if spans and not found else reason
        return replace(claim, spans=spans, severity=self._severity(answer), reason=reason)

    def _severity(self, answer: ClaimAnswer) -> str | None:
        if MAJOR not in answer.severities:
            return None
        # Where code found what the model missed, the model's "minor" is no comfort.
        is_overruled = label_of(answer.probabilities) == SUPPORTED
        return MAJOR if is_overruled or answer.severities[MAJOR] > self.config.major_above else MINOR

    def _conflict(self, window: Window) -> dict[str, tuple[dict[str, float], Evidence]]:
        """Give both sides, if the note affirms and denies a term and the model answers each differently."""
        opposed, sides = window.opposed(), {}
        for one, (probabilities, *_) in zip(opposed, self.reader.answer(opposed), strict=True):
            label, [passage] = label_of(probabilities), one.passages
            if label != NOT_STATED and probabilities[label] >= self.config.conflict_above:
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
    return Evidence(label, probability, *window.note.locate(start, end))
