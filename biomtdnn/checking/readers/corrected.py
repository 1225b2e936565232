"""Applies to a reader's answers what `adapt` has learnt from a site's own verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biomtdnn.checking.config import Correction
from biomtdnn.checking.evidence.windows import Window
from biomtdnn.checking.findings import SUPPORTED
from biomtdnn.checking.readers.further_heads import error_log_odds, with_log_odds
from biomtdnn.checking.readers.reader import ClaimAnswer, ClaimReader
from biomtdnn.errors import BiomtdnnError

# In log-odds. On text unlike the rows that were judged, a correction cannot overturn an answer that is sure.
LARGEST_CHANGE = 3.0


@dataclass(frozen=True)
class CorrectedReader:
    """Corrects another reader's answers, once for each time that its model was adapted."""

    reader: ClaimReader
    corrections: Sequence[Correction]

    def answer(self, windows: Sequence[Window]) -> list[ClaimAnswer]:
        answers = self.reader.answer(windows)
        for correction in self.corrections:
            answers = [corrected(one, correction) for one in answers]
        return answers


def corrected(answer: ClaimAnswer, correction: Correction) -> ClaimAnswer:
    if len(correction.weights) not in (0, len(answer.vector)):
        problem = "The checker's corrections were fitted for another model's adapter."
        raise BiomtdnnError(problem, "Adapt this model itself.")
    odds = np.array(error_log_odds(answer.probabilities[SUPPORTED]))
    changed = corrected_odds(odds, answer.vector, correction)
    return answer if changed == odds else with_log_odds(answer, float(changed))


def corrected_odds(odds: np.ndarray, vectors: np.ndarray, correction: Correction) -> np.ndarray:
    """Correct the log-odds of an error, of one claim or of several."""
    change = correction.shift + (correction.scale - 1) * odds
    if correction.weights:
        change = change + vectors @ np.array(correction.weights)
    return odds + np.clip(change, -LARGEST_CHANGE * correction.clears, LARGEST_CHANGE * correction.raises)
