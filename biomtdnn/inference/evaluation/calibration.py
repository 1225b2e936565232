"""Temperature scaling, and how far confidence is from accuracy."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

# A small dev set that is all right, or all wrong, would send the temperature to zero or infinity.
TEMPERATURES = (0.5, 10.0)
BINS = 10


def soften(scores: np.ndarray, temperature: float | None) -> np.ndarray:
    """Log-probabilities at a temperature. Their order, and so the label, stays the same."""
    return scores if temperature is None else log_softmax(scores / np.float32(temperature), axis=1)


def fit_temperature(scores: np.ndarray, gold: np.ndarray) -> float:
    def loss(temperature: float) -> float:
        return -log_softmax(scores.astype(np.float64) / temperature, axis=1)[
            np.arange(len(gold)), gold
        ].mean()

    return round(float(minimize_scalar(loss, bounds=TEMPERATURES, method="bounded").x), 4)


def calibration_error(scores: np.ndarray, gold: np.ndarray) -> float:
    """The gap between confidence and accuracy in equal bins of confidence, weighted by their sizes."""
    confidence = np.exp(scores.max(axis=1).astype(np.float64))
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - (scores.argmax(axis=1) == gold))).sum() / len(gold))
