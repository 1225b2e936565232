"""Estimates how a rate changes between two systems' summaries of the same sources.

The summaries of one source resemble each other, and so do the sentences of one summary, so the intervals
resample whole sources. Student's t widens them for the few sources that a team often has.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from biomtdnn.reports.leaderboard.bootstrap import RESAMPLES, Bootstrap
from biomtdnn.reports.leaderboard.uncertainty import LEVEL, holm_correction

FEWEST_SOURCES = 6  # with fewer, even a change in all of them could be the toss of a coin, at the 5% level
FEWEST_LABELS = 5  # among the flagged, and again among the rest
_JEFFREYS = 0.5  # the prior count of each outcome


@dataclass(frozen=True)
class RateChange:
    """A rate in review A and in review B, and B's minus A's. Its fields are keys of comparison.json."""

    a: float
    b: float
    change: float
    sources: int
    interval: tuple[float, float] | None = None  # of the change, at 95%; None with too few sources
    p: float | None = None
    established: bool = False

    def of_share(self) -> "RateChange":
        """Stop the interval at the most by which a share can change."""
        ends = self.interval and (max(self.interval[0], -1), min(self.interval[1], 1))
        return replace(self, interval=ends)


class Sources:
    """The source of each pair of summaries. Counts are given as [pairs, 2], for A and then B."""

    def __init__(self, sources: ArrayLike) -> None:
        self._numbers, self._bootstrap = np.unique(sources, return_inverse=True)[1], Bootstrap(sources)

    def change(self, found: np.ndarray, among: np.ndarray, is_count: bool = True) -> RateChange | None:
        """Compare the sum of `found` over that of `among`. Return None if a review has nothing to count."""
        if not (totals := among.sum(0)).all():
            return None
        with np.errstate(invalid="ignore"):  # a resample may lack a rare section
            resampled = self._bootstrap.sums(list(found.T)) / self._bootstrap.sums(list(among.T))
        # Resampling cannot show an event that was never seen. One more in each review makes up for that.
        unseen = float(np.sum(1 / totals.astype(float) ** 2)) * is_count
        return _tested(found.sum(0) / totals, resampled, self._count(among), unseen)

    def corrected(self, units: np.ndarray, labelled: np.ndarray) -> RateChange | None:
        """Compare the true shares of errors, from labels on some of the sentences or summaries.

        `units` is [pairs, 2, 2]: the numbers not flagged and flagged. `labelled` is [pairs, 2, 2, 2]: of each
        of those, the numbers labelled false and faithful. Each review's flagged and other units get the share
        of errors that their own labels have, so the labels may favour flagged units, and the checker may
        wrong one system more than the other. Return None if the labels are too few.
        """
        sources = self._count(labelled.sum((2, 3)))
        if sources < FEWEST_SOURCES or (labelled.sum((0, 3)) < np.minimum(units.sum(0), FEWEST_LABELS)).any():
            return None
        # A prior keeps a few labels that all agree from passing for certainty.
        prior = np.random.default_rng(0).gamma(_JEFFREYS, size=(RESAMPLES, *labelled.shape[1:]))
        resampled = _share_of_errors(self._resampled(units), self._resampled(labelled) + prior)
        return _tested(_share_of_errors(units.sum(0), labelled.sum(0)), resampled, sources, 0)

    def _resampled(self, counts: np.ndarray) -> np.ndarray:
        return self._bootstrap.sums(list(counts.reshape(len(counts), -1).T)).reshape(-1, *counts.shape[1:])

    def _count(self, among: np.ndarray) -> int:
        """Count the sources that have anything to count, in the review that has fewer."""
        return min(len(set(self._numbers[own > 0])) for own in among.T)


def _share_of_errors(units: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    false_share = labelled[..., 0] / np.maximum(labelled.sum(-1), np.finfo(float).tiny)
    return (units * false_share).sum(-1) / np.maximum(units.sum(-1), 1)


def _tested(rates: np.ndarray, resampled: np.ndarray, sources: int, added_variance: float) -> RateChange:
    a, b = map(float, rates)
    if sources < FEWEST_SOURCES:
        return RateChange(a, b, b - a, sources)
    freedom = sources - 1
    variance = float(np.nanvar(resampled[:, 1] - resampled[:, 0])) * sources / freedom + added_variance
    error = math.sqrt(variance) or 1e-12
    margin, p = (
        error * float(stdtrit(freedom, (1 + LEVEL) / 2)),
        2 * float(stdtr(freedom, -abs(b - a) / error)),
    )
    return RateChange(a, b, b - a, sources, (b - a - margin, b - a + margin), p, p < 1 - LEVEL)


def as_family(changes: dict[str, RateChange | None]) -> dict[str, RateChange]:
    """Of many kinds or sections one will move by chance, so establish each only after Holm's correction."""
    found = {name: change for name, change in changes.items() if change}
    p_values: Sequence[float] = [1 if change.p is None else change.p for change in found.values()]
    adjusted = zip(found.items(), holm_correction(p_values), strict=True)
    return {name: replace(change, established=p < 1 - LEVEL) for (name, change), p in adjusted}
