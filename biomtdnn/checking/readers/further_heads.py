"""Adds to a reader's verdict what the model's other heads say of the same claim."""

from collections.abc import Mapping
from typing import Any

from scipy.special import expit, logit

from biomtdnn.checking.config import CheckerConfig
from biomtdnn.checking.evidence.windows import Window
from biomtdnn.checking.findings import CONTRADICTED, NOT_STATED, SUPPORTED
from biomtdnn.checking.readers.reader import EVIDENCE, KIND, SEVERITY, WRONG_WORDS, ClaimAnswer
from biomtdnn.models.specs import HeadSpec

_LEAST = 1e-6  # so that a certain answer has a finite logit


def with_further_heads(
    answer: ClaimAnswer, scores: Mapping[str, Any], head: HeadSpec, window: Window, config: CheckerConfig
) -> ClaimAnswer:
    """`scores` holds the claim's row for each of the head's targets, of which the checker knows four."""

    def has(name: str, kind: str) -> bool:
        return name in scores and head.targets[name].type == kind

    def shares(name: str) -> dict[str, float]:
        return (
            dict(zip(head.targets[name].labels, scores[name].tolist(), strict=True))
            if has(name, "label")
            else {}
        )

    answer = answer._replace(kinds=shares(KIND), severities=shares(SEVERITY))
    if has(EVIDENCE, "sentences") and (excerpt := window.example.excerpt):
        # The premise has the passages in the note's order.
        in_order = sorted(window.passages, key=lambda passage: passage.start)
        passages, (extents, bearing) = dict(zip(excerpt.extents(), in_order, strict=True)), scores[EVIDENCE]
        read = (passages[start, end] for start, end in extents.tolist())
        answer = answer._replace(evidence=dict(zip(read, bearing.tolist(), strict=True)))
    if has(WRONG_WORDS, "words") and len(scores[WRONG_WORDS].probabilities):
        answer = answer._replace(words=scores[WRONG_WORDS])
    return answer._replace(probabilities=_joined(answer, config))


def _joined(answer: ClaimAnswer, config: CheckerConfig) -> dict[str, float]:
    """Let the most doubted word count against the claim, since its one vector misses a small detail."""
    own = answer.probabilities
    if answer.words is None and not config.caution:
        return own
    odds = _log_odds(1 - own[SUPPORTED])
    if answer.words is not None:
        odds += config.word_weight * (_log_odds(float(answer.words.probabilities.max())) - odds)
    against = float(expit(odds + config.caution))
    contradicted = against * own[CONTRADICTED] / max(own[CONTRADICTED] + own[NOT_STATED], _LEAST)
    return {SUPPORTED: 1 - against, CONTRADICTED: contradicted, NOT_STATED: against - contradicted}


def _log_odds(share: float) -> float:
    return float(logit(min(max(share, _LEAST), 1 - _LEAST)))
