"""Intervals and paired tests that count two sources of chance: the examples and the seeds.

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
    """A mean over seeds."""

    mean: float
    resampled: np.ndarray  # the mean on each resample
    lots: int  # how many independent things were resampled
    seed_variance: float  # what the seeds add to the variance of `resampled`
    seed_doubt: float  # their term in the Welch-Satterthwaite degrees of freedom

    @classmethod
    def of(cls, values: Sequence[float], resampled: np.ndarray, lots: int) -> "Estimate":
        """`values` holds each seed's score, and `resampled` is seeds x resamples."""
        seeds, added, doubt = len(values), 0.0, 0.0
        if seeds > 1:
            spread = float(np.var(values, ddof=1))
            # Equally good runs differ by luck on these examples. The bootstrap has counted that already.
            luck = float((resampled - resampled.mean(1, keepdims=True)).var(0, ddof=1).mean())
            added, doubt = max(spread - luck, 0) / seeds, (spread / seeds) ** 2 / (seeds - 1)
        return cls(float(np.mean(values)), resampled.mean(0), lots, added, doubt)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Paired by example. Seed 1 of one system has nothing to do with seed 1 of another."""
        return Estimate(
            self.mean - other.mean,
            self.resampled - other.resampled,
            self.lots,
            self.seed_variance + other.seed_variance,
            self.seed_doubt + other.seed_doubt,
        )

    def interval(self, lowest: float) -> Interval | None:
        """Of a score between `lowest` and 1. None where it would have no width, and so claim certainty."""
        span = 1 - lowest
        share = (self.mean - lowest) / span
        if not (_ROUNDING < share < 1 - _ROUNDING and np.ptp(self.resampled) > _ROUNDING):
            return None
        # Near a limit, a symmetric interval misses too often. This is Wilson's, for the number of
        # independent trials that would give the same margin; `pull` is his z squared over n.
        pull = (self.margin() / span) ** 2 / (share * (1 - share))
        centre, half = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        return Interval(*(lowest + span * end / (1 + pull) for end in (centre - half, centre + half)))

    def margin(self) -> float:
        error, freedom = self._error()
        return error * float(stdtrit(freedom, (1 + LEVEL) / 2))

    def p(self) -> float:
        """Two-sided, of a true mean of zero."""
        error, freedom = self._error()
        if not error:
            return float(abs(self.mean) < _ROUNDING)
        return float(2 * stdtr(freedom, -abs(self.mean) / error))

    def _error(self) -> tuple[float, float]:
        """The standard error, and its degrees of freedom."""
        examples = float(self.resampled.var()) * self.lots / (self.lots - 1)
        variance = examples + self.seed_variance
        if variance < _ROUNDING**2:
            return 0.0, 1.0
        return math.sqrt(variance), max(variance**2 / (examples**2 / (self.lots - 1) + self.seed_doubt), 1)


def compare(differences: Sequence[Estimate], against: str, widest: float) -> list[Comparison]:
    """One family of tests. No difference can exceed `widest`."""
    raw, comparisons = [difference.p() for difference in differences], []
    for difference, p, adjusted in zip(differences, raw, holm(raw), strict=True):
        mean, margin = difference.mean, difference.margin()
        interval = Interval(max(mean - margin, -widest), min(mean + margin, widest))
        comparisons.append(Comparison(against, mean, interval, p, adjusted))
    return comparisons


def holm(p: Sequence[float]) -> list[float]:
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1).tolist()
