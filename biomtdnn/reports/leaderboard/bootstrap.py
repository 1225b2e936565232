"""Scores a run again on each of many resamples of a split's examples.

Each metric but Spearman's is a function of sums over examples, so all resamples are one matrix product.
"""

import functools
from collections.abc import Sequence

import numpy as np

from biomtdnn.reports.leaderboard.finished_runs import Outcomes

RESAMPLES = 5_000
# A larger split is dealt at random into this many lots, and the lots are resampled. Their sums are as
# independent as the examples are, so the variance is the same, and the work no longer grows with the split.
LOTS = 2_000
_SEED = 0


def units(metric: str, outcomes: Outcomes) -> int:
    """How many examples, or questions, there are to resample; 0 if the record does not allow it."""
    if "ranks" in outcomes.numbers:
        return len(outcomes.numbers["ranks"])
    held = "right" in outcomes.packed if metric == "accuracy" else "answers" in outcomes.numbers
    return outcomes.examples if held else 0


class Bootstrap:
    """The resamples depend on the size alone, so every run is scored on the same ones."""

    def __init__(self, size: int) -> None:
        self.lots = min(size, LOTS)
        self._lot_of = np.random.default_rng(_SEED).permutation(size) % self.lots
        self._times_drawn = _times_drawn(self.lots)
        self._sizes = self.sums([np.ones(size)])

    def sums(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """Resamples x columns, given each column's value for each example."""
        return self._resample(np.stack([np.bincount(self._lot_of, c, self.lots) for c in columns], axis=1))

    def scores(self, metric: str, outcomes: Outcomes) -> np.ndarray:
        """The task's metric on each resample."""
        if (ranks := outcomes.numbers.get("ranks")) is not None:
            return self._means([1 / ranks if metric == "mrr" else ranks == 1])[0]
        if metric == "accuracy":
            return self._means([outcomes.marks("right")])[0]
        gold, answers = outcomes.numbers["gold"], outcomes.numbers["answers"]
        if metric == "pearson":
            x, y = (values - values.mean(dtype=np.float64) for values in (gold, answers))
            return _correlation(*self._means([x, y, x * x, y * y, x * y]))
        if metric == "spearman":
            return self._spearman(gold, answers)
        gold, answers = gold.astype(int), answers.astype(int)
        labels = max(int(gold.max()), int(answers.max()), 1) + 1
        counts = [
            np.bincount(self._lot_of * labels + values, weights, self.lots * labels).reshape(-1, labels)
            for values, weights in ((gold, gold == answers), (gold, None), (answers, None))
        ]
        return _from_counts(metric, *np.hsplit(self._resample(np.hstack(counts)), 3))

    def _spearman(self, gold: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """Each resample is ranked afresh. An example drawn twice ties with itself."""
        places = [np.unique(values, return_inverse=True)[1] for values in (gold, answers)]
        means = np.empty((RESAMPLES, 5))
        for row, times in zip(means, self._times_drawn, strict=True):
            weights = times[self._lot_of].astype(np.float64)
            ties = [np.bincount(place, weights) for place in places]
            x, y = ((tied.cumsum() - tied / 2)[place] for tied, place in zip(ties, places, strict=True))
            row[:] = np.array([x, y, x * x, y * y, x * y]) @ weights / weights.sum()
        return _correlation(*means.T)

    def _means(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        return (self.sums(columns) / self._sizes).T

    def _resample(self, by_lot: np.ndarray) -> np.ndarray:
        return (self._times_drawn @ by_lot.astype(np.float32)).astype(np.float64)


@functools.lru_cache(maxsize=1)
def _times_drawn(lots: int) -> np.ndarray:
    generator, times = np.random.default_rng(_SEED), np.empty((RESAMPLES, lots), np.float32)
    for resample in times:
        resample[:] = np.bincount(generator.integers(lots, size=lots), minlength=lots)
    return times


def _correlation(x: np.ndarray, y: np.ndarray, xx: np.ndarray, yy: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """From the means of two variables, of their squares and of their product."""
    return ratio(xy - x * y, np.sqrt(np.maximum((xx - x * x) * (yy - y * y), 0)))


def _from_counts(metric: str, right: np.ndarray, gold: np.ndarray, answered: np.ndarray) -> np.ndarray:
    """Each argument is resamples x labels."""
    if metric == "matthews":
        size = gold.sum(1)
        spreads = (size**2 - (gold**2).sum(1)) * (size**2 - (answered**2).sum(1))
        return ratio(right.sum(1) * size - (gold * answered).sum(1), np.sqrt(spreads))
    by_label = label_scores(right, gold, answered)
    if metric == "f1":
        return by_label["f1"][:, 1]
    return by_label[metric.removeprefix("macro_")].sum(1) / np.count_nonzero(gold + answered, axis=1)


def label_scores(right: np.ndarray, gold: np.ndarray, answered: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "precision": ratio(right, answered),
        "recall": ratio(right, gold),
        "f1": ratio(2 * right, gold + answered),
    }


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """0 where it is undefined, as in the tasks' own metrics."""
    return np.divide(above, below, out=np.zeros(above.shape), where=below != 0)
