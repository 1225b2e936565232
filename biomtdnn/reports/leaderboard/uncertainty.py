"""These intervals and paired tests count two sources of chance: the examples and the seeds.

The examples' share comes from the bootstrap. The seeds are too few to resample, which would understate
their share, so it comes from their variance, and Student's t allows for how roughly that is known.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from biomtdnn.reports.leaderboard.rows import Comparison, Interval

LEVEL = 0.95
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Estimate:
    """A mean score over seeds, with all that is needed to say how uncertain it is."""

    mean: float
    resampled: np.ndarray  # the mean on each resample, [resamples]
    sample_size: int  # how many independent examples, or groups of them, were resampled
    seed_variance: float  # what the seeds add to the variance of `resampled`
    seed_freedom_term: float  # the seeds' term in the Welch-Satterthwaite degrees of freedom

    @classmethod
    def from_seeds(cls, values: Sequence[float], resampled: np.ndarray, sample_size: int) -> "Estimate":
        """Combine each seed's score, [seeds], with its score on each resample, [seeds, resamples]."""
        seeds, added, term = len(values), 0.0, 0.0
        if seeds > 1:
            spread = float(np.var(values, ddof=1))
            # Equally good runs differ by luck on these examples. The bootstrap has counted that already.
            luck = float((resampled - resampled.mean(1, keepdims=True)).var(0, ddof=1).mean())
            added, term = max(spread - luck, 0) / seeds, (spread / seeds) ** 2 / (seeds - 1)
        return cls(float(np.mean(values)), resampled.mean(0), sample_size, added, term)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Subtract resample by resample. Seeds are not paired, so their variances add."""
        return Estimate(
            self.mean - other.mean,
            self.resampled - other.resampled,
            self.sample_size,
            self.seed_variance + other.seed_variance,
            self.seed_freedom_term + other.seed_freedom_term,
        )

    def interval(self, lowest: float) -> Interval | None:
        """Return the 95% interval of a score between `lowest` and 1, or None if it would have no width."""
        span = 1 - lowest
        share = (self.mean - lowest) / span
        if not (_ROUNDING < share < 1 - _ROUNDING and np.ptp(self.resampled) > _ROUNDING):
            return None
        # Near a limit, a symmetric interval misses too often. This is Wilson's, for the number of
        # independent trials that would give the same margin; `pull` is his z squared over n.
        pull = (self.margin_of_error() / span) ** 2 / (share * (1 - share))
        centre, half = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        return Interval(*(lowest + span * end / (1 + pull) for end in (centre - half, centre + half)))

    def margin_of_error(self) -> float:
        error, freedom = self._error_and_freedom()
        return error * float(stdtrit(freedom, (1 + LEVEL) / 2))

    def p_value(self) -> float:
        """Return the two-sided p-value for a true mean of zero."""
        error, freedom = self._error_and_freedom()
        if not error:
            return float(abs(self.mean) < _ROUNDING)
        return float(2 * stdtr(freedom, -abs(self.mean) / error))

    def _error_and_freedom(self) -> tuple[float, float]:
        freedom = self.sample_size - 1
        examples = float(self.resampled.var()) * self.sample_size / freedom
        variance = examples + self.seed_variance
        if variance < _ROUNDING**2:
            return 0.0, 1.0
        return math.sqrt(variance), max(variance**2 / (examples**2 / freedom + self.seed_freedom_term), 1)


def paired_tests(differences: Sequence[Estimate], against: str, widest: float) -> list[Comparison]:
    """Test each difference, with Holm's correction over all. Intervals stop at plus or minus `widest`."""
    p_values, comparisons = [difference.p_value() for difference in differences], []
    for difference, p, adjusted in zip(differences, p_values, holm_correction(p_values), strict=True):
        mean, margin = difference.mean, difference.margin_of_error()
        interval = Interval(max(mean - margin, -widest), min(mean + margin, widest))
        comparisons.append(Comparison(against, mean, interval, p, adjusted))
    return comparisons


def holm_correction(p: Sequence[float]) -> list[float]:
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1).tolist()
