"""This module scores a run again on each of many resamples of a split's examples.

Each metric but Spearman's is a function of sums over examples, so all resamples are one matrix product.
`scipy.stats.bootstrap` would draw and index the examples again for every run and metric.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from biomtdnn.data.task_types.counting import divide_or_zero, label_scores, macro_mean

RESAMPLES = 5_000
# More groups than this are dealt at random into this many, which are resampled. Their sums are as
# independent as the groups are, so the variance is the same, and the work no longer grows with the split.
MAX_GROUPS = 2_000
CORRELATIONS = ("matthews", "pearson", "spearman", "r2")  # an interval of these may reach down to -1
_OF_ANSWERS = ("f1", "macro_f1", "macro_precision", "macro_recall", *CORRELATIONS)
_MICRO = ("micro_f1", "micro_precision", "micro_recall")
_MEANS = ("word_f1", "exact_match")  # of a value for each example, under the metric's own name
# The metrics that can be resampled, each with the outcomes that it can be computed from.
OUTCOMES_OF_METRIC = {"accuracy": ("right", "ranks"), "mrr": ("ranks",)} | {name: (name,) for name in _MEANS}
OUTCOMES_OF_METRIC |= dict.fromkeys(_OF_ANSWERS, ("answers",)) | dict.fromkeys(_MICRO, ("hits",))
NUMBER_OUTCOMES = ("gold", "answers", "ranks", "hits", "wanted", "given", *_MEANS)
_SEED = 0

Outcomes = dict[str, np.ndarray]  # by name, a value for each example; "ranks" has one for each question


def sample_size(metric: str, outcomes: Outcomes) -> int:
    """Count the examples or questions to resample. Return 0 if the metric cannot be computed from them."""
    return next((len(outcomes[name]) for name in OUTCOMES_OF_METRIC.get(metric, ()) if name in outcomes), 0)


class Bootstrap:
    """Resamples of a split's examples, in which those with the same name in `groups` are drawn together.

    They depend on the groups alone, so runs share them, and their differences are paired.
    """

    def __init__(self, groups: ArrayLike, resample: bool = True) -> None:
        """Without `resample` there is one sample, which is the examples as they are."""
        names, numbers = np.unique(groups, return_inverse=True)
        self.groups = min(len(names), MAX_GROUPS)
        self._group_of = np.random.default_rng(_SEED).permutation(len(names))[numbers] % self.groups
        self._times_drawn = _times_drawn(self.groups) if resample else np.ones((1, self.groups), np.float32)
        self._sizes = self.sums([np.ones(len(numbers))])

    def sums(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """Sum each column, of shape [examples], over each resample. The result is [resamples, columns]."""
        return self._resample(np.stack([np.bincount(self._group_of, c, self.groups) for c in columns], 1))

    def means(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """Average each column over each resample. The result is [columns, resamples]."""
        return (self.sums(columns) / self._sizes).T

    def scores(self, metric: str, outcomes: Outcomes) -> np.ndarray:
        """Compute a metric of OUTCOMES_OF_METRIC on each resample. The result is [resamples]."""
        if metric == "mrr":
            return self.means([1 / outcomes["ranks"]])[0]
        if metric == "accuracy":
            return self.means([outcomes["right"] if "right" in outcomes else outcomes["ranks"] == 1])[0]
        if metric in _MEANS:
            return self.means([outcomes[metric]])[0]
        if metric in _MICRO:
            counts = self.sums([outcomes[name] for name in ("hits", "wanted", "given")]).T
            return label_scores(*counts)[metric.removeprefix("micro_")]
        gold, answers = outcomes["gold"], outcomes["answers"]
        if metric == "r2":
            x = gold - gold.mean(dtype=np.float64)
            mean, square, error = self.means([x, x * x, np.square(gold - answers)])
            return divide_or_zero(square - mean**2 - error, square - mean**2)
        if metric == "pearson":
            x, y = (values - values.mean(dtype=np.float64) for values in (gold, answers))
            return _correlation(*self.means([x, y, x * x, y * y, x * y]))
        if metric == "spearman":
            return self._spearman(gold, answers)
        gold, answers = gold.astype(int), answers.astype(int)
        labels = max(int(gold.max()), int(answers.max()), 1) + 1
        tallies = [
            np.bincount(self._group_of * labels + values, weights, self.groups * labels).reshape(-1, labels)
            for values, weights in ((gold, gold == answers), (gold, None), (answers, None))
        ]
        return _metric_from_counts(metric, *np.hsplit(self._resample(np.hstack(tallies)), 3))

    def _spearman(self, gold: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """Rank each resample afresh and correlate the ranks. An example drawn twice ties with itself."""
        places = [np.unique(values, return_inverse=True)[1] for values in (gold, answers)]
        means = np.empty((len(self._times_drawn), 5))
        for row, times in zip(means, self._times_drawn, strict=True):
            weights = times[self._group_of].astype(np.float64)
            ties = [np.bincount(place, weights) for place in places]
            x, y = ((tied.cumsum() - tied / 2)[place] for tied, place in zip(ties, places, strict=True))
            row[:] = np.array([x, y, x * x, y * y, x * y]) @ weights / weights.sum()
        return _correlation(*means.T)

    def _resample(self, group_sums: np.ndarray) -> np.ndarray:
        return (self._times_drawn @ group_sums.astype(np.float32)).astype(np.float64)


@functools.lru_cache(maxsize=1)
def _times_drawn(groups: int) -> np.ndarray:
    """Count how often each resample draws each group. The result is [resamples, groups]."""
    generator, times = np.random.default_rng(_SEED), np.empty((RESAMPLES, groups), np.float32)
    for resample in times:
        resample[:] = np.bincount(generator.integers(groups, size=groups), minlength=groups)
    return times


def _correlation(x: np.ndarray, y: np.ndarray, xx: np.ndarray, yy: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """Compute Pearson's r from the means of two variables, of their squares and of their product."""
    return divide_or_zero(xy - x * y, np.sqrt(np.maximum((xx - x * x) * (yy - y * y), 0)))


def _metric_from_counts(metric: str, right: np.ndarray, gold: np.ndarray, answered: np.ndarray) -> np.ndarray:
    """Compute a metric from counts of right answers, true labels and answers, each [resamples, labels]."""
    if metric == "matthews":
        size = gold.sum(1)
        spreads = (size**2 - (gold**2).sum(1)) * (size**2 - (answered**2).sum(1))
        return divide_or_zero(right.sum(1) * size - (gold * answered).sum(1), np.sqrt(spreads))
    if metric == "f1":
        return label_scores(right, gold, answered)["f1"][:, 1]
    return macro_mean(metric.removeprefix("macro_"), right, gold, answered)
