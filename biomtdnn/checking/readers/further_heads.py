"""Adds to a reader's verdict what the model's other heads say of the same claim."""

from collections.abc import Mapping
from typing import Any

from scipy.special import expit, logit

from biomtdnn.checking.config import CheckerConfig
from biomtdnn.checking.evidence.windows import Window
from biomtdnn.checking.findings import CONTRADICTED, NOT_STATED, SUPPORTED
from biomtdnn.checking.readers.reader import EVIDENCE, KIND, SEVERITY, WRONG_WORDS, ClaimAnswer
from biomtdnn.data.targets import PartScores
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
        odds = error_log_odds(answer.probabilities[SUPPORTED], scores[WRONG_WORDS], config.word_weight)
        answer = with_log_odds(answer, odds)._replace(words=scores[WRONG_WORDS])
    return answer


def error_log_odds(support: float, words: PartScores | None = None, word_weight: float = 0) -> float:
    """Let the most doubted word count against the claim, since its one vector misses a small detail."""
    odds = _log_odds(1 - support)
    if words is None:
        return odds
    return odds + word_weight * (_log_odds(float(words.probabilities.max(initial=0))) - odds)


def with_log_odds(answer: ClaimAnswer, odds: float) -> ClaimAnswer:
    """Set the log-odds of an error. The two verdicts that are errors keep their proportion."""
    own, against = answer.probabilities, float(expit(odds))
    contradicted = against * own[CONTRADICTED] / max(own[CONTRADICTED] + own[NOT_STATED], _LEAST)
    shares = {SUPPORTED: 1 - against, CONTRADICTED: contradicted, NOT_STATED: against - contradicted}
    return answer._replace(probabilities=shares)


def _log_odds(share: float) -> float:
    return float(logit(min(max(share, _LEAST), 1 - _LEAST)))
