"""This module scores runs on a split or on a slice of it, and on the resamples that they all share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from biomtdnn.reports.ablation.summary import Difference
from biomtdnn.reports.leaderboard.bootstrap import CORRELATIONS, Bootstrap, Outcomes, sample_size
from biomtdnn.reports.leaderboard.comparisons import FEWEST_EXAMPLES
from biomtdnn.reports.leaderboard.uncertainty import Estimate, paired_tests

SplitRecord = dict[str, Any]  # one run's, with its outcomes as arrays


def resampled_groups(metric: str, run: SplitRecord, groups: np.ndarray | None) -> np.ndarray:
    """Keep examples with the same first text together, unless that would leave too few to resample.

    The result is empty if the metric cannot be computed from a run's outcomes.
    """
    size = sample_size(metric, run["outcomes"])
    if groups is None or len(groups) != size or len(np.unique(groups)) < FEWEST_EXAMPLES:
        return np.arange(size)
    return groups


class Sample:
    """A whole split, or the examples of it that `mask` marks. `groups` has a number for each of the split."""

    def __init__(self, metric: str, groups: np.ndarray, mask: np.ndarray | None = None) -> None:
        self._metric, self._mask = metric, mask
        self._lowest = -1.0 if metric in CORRELATIONS else 0.0
        groups = groups if mask is None else groups[mask]
        self._as_it_is = Bootstrap(groups, resample=False) if mask is not None else None
        self._bootstrap = Bootstrap(groups) if len(np.unique(groups)) >= FEWEST_EXAMPLES else None
        # By a record's id. The record is kept too, so that no other can come to have that id.
        self._resampled: dict[int, tuple[SplitRecord, np.ndarray]] = {}

    def values(self, runs: Sequence[SplitRecord]) -> list[float]:
        if self._as_it_is is None:
            return [run["metrics"][self._metric] for run in runs]
        return [float(self._as_it_is.scores(self._metric, self._outcomes(run))[0]) for run in runs]

    def interval(self, runs: Sequence[SplitRecord]) -> tuple[float, float] | None:
        """Give the 95% interval of the mean over seeds, if there is one."""
        if self._bootstrap is None:
            return None
        estimate = Estimate.from_seeds(self.values(runs), self._resamples(runs), self._bootstrap.groups)
        ends = estimate.interval(self._lowest)
        return (ends.low, ends.high) if ends else None

    def difference(self, runs: Sequence[SplitRecord], others: Sequence[SplitRecord]) -> Difference:
        """Test two arms' runs, given in the same order of seeds.

        Each seed's difference is taken first, so the luck that both arms owe to a seed cancels.
        """
        gaps = np.subtract(self.values(runs), self.values(others))
        if self._bootstrap is None:
            return Difference(mean=gaps.mean())
        resampled = self._resamples(runs) - self._resamples(others)
        estimate = Estimate.from_seeds(gaps.tolist(), resampled, self._bootstrap.groups)
        [test] = paired_tests([estimate], "", widest=1 - self._lowest)
        return Difference(mean=test.difference, interval=(test.interval.low, test.interval.high), p=test.p)

    def _resamples(self, runs: Sequence[SplitRecord]) -> np.ndarray:
        assert self._bootstrap is not None
        for run in runs:
            if id(run) not in self._resampled:
                self._resampled[id(run)] = run, self._bootstrap.scores(self._metric, self._outcomes(run))
        return np.stack([self._resampled[id(run)][1] for run in runs])

    def _outcomes(self, run: SplitRecord) -> Outcomes:
        outcomes = run["outcomes"]
        return outcomes if self._mask is None else {name: own[self._mask] for name, own in outcomes.items()}
