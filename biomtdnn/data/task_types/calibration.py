"""Temperature scaling, and the error that it reduces. Scores are log-probabilities [examples, labels]."""

import numpy as np
from scipy.special import log_softmax

# A small dev set that is all right, or all wrong, would send the temperature to zero or infinity.
TEMPERATURES = (0.5, 10.0)
BINS = 10
FEWEST_ROWS = 100  # of dev; a temperature fitted on fewer is mostly noise


def apply_temperature(scores: np.ndarray, temperature: float | None) -> np.ndarray:
    """Rescale the scores, unless `temperature` is None. Their order, and so the label, stays the same."""
    return scores if temperature is None else log_softmax(scores / float(temperature), axis=1)


def fit_temperature(scores: np.ndarray, gold: np.ndarray) -> float:
    """Find the temperature that gives the right labels, numbered in `gold`, the lowest log loss."""
    from scipy.optimize import minimize_scalar  # slow to import, and prediction does not need it

    def loss(temperature: float) -> float:
        return -apply_temperature(scores.astype(np.float64), temperature)[np.arange(len(gold)), gold].mean()

    return round(float(minimize_scalar(loss, bounds=TEMPERATURES, method="bounded").x), 4)


def calibration_doubts(temperature: float | None, rows: int, part: str = "dev") -> list[str]:
    """Say why a fitted temperature may do harm. Each clause follows "The X head"."""
    if temperature is None:
        return []
    doubts = [f"was calibrated on only {rows} {part} rows"] * (rows < FEWEST_ROWS)
    if np.isclose(temperature, TEMPERATURES, rtol=0.01).any():
        doubts.append(f"reached the limit of calibration, a temperature of {temperature:.2g}")
    return [f"{' and '.join(doubts)}, so its probabilities may be worse for it"] if doubts else []


def calibration_error(scores: np.ndarray, gold: np.ndarray) -> float:
    """Average the gap between confidence and accuracy over equal bins of confidence, weighted by size."""
    confidence = np.exp(scores.max(axis=1).astype(np.float64))
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - (scores.argmax(axis=1) == gold))).sum() / len(gold))
