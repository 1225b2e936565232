"""Metrics for tasks in which an example may have any number of right answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from biomtdnn.data.examples import Examples
from biomtdnn.data.task_types.scoring import Scorer


@dataclass(frozen=True)
class Counts:
    """How many answers were right, wanted and given. Each array is [examples, labels]."""

    right: np.ndarray
    gold: np.ndarray
    answered: np.ndarray


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def _macro_f1(counts: Counts) -> float:
    """Average over the labels that are true or answered somewhere."""
    sizes = counts.gold.sum(0) + counts.answered.sum(0)
    return _share((2 * counts.right.sum(0) / np.maximum(sizes, 1)).sum(), int(np.count_nonzero(sizes)))


class CountingScorer(Scorer):
    """Scores precision, recall and F1, overall and by label. A subclass must give `counts`."""

    formulas: ClassVar = {
        "micro_f1": lambda counts: _share(2 * counts.right.sum(), counts.gold.sum() + counts.answered.sum()),
        "micro_precision": lambda counts: _share(counts.right.sum(), counts.answered.sum()),
        "micro_recall": lambda counts: _share(counts.right.sum(), counts.gold.sum()),
        "macro_f1": _macro_f1,
    }

    def counts(self, examples: Examples, scores: np.ndarray) -> Counts:
        raise NotImplementedError

    def measure(self, name: str, examples: Examples, scores: np.ndarray) -> float:
        return self.formulas[name](self.counts(examples, scores))

    def evaluate(
        self, names: Sequence[str], examples: Examples, scores: np.ndarray, abstain_below: float = 0
    ) -> dict[str, Any]:
        counts = self.abstaining(abstain_below).counts(examples, scores)
        totals = (counts.right.sum(0), counts.gold.sum(0), counts.answered.sum(0))
        by_label = {
            label: {
                "examples": int(gold),
                "precision": _share(right, answered),
                "recall": _share(right, gold),
                "f1": _share(2 * right, gold + answered),
            }
            for label, right, gold, answered in zip(self.reader.labels, *totals, strict=True)
        }
        return super().evaluate(names, examples, scores, abstain_below) | {"by_label": by_label}

    def outcomes(self, examples: Examples, scores: np.ndarray, linked: np.ndarray | None) -> dict[str, str]:
        counts = self.counts(examples, scores)
        columns = {"hits": counts.right, "wanted": counts.gold, "given": counts.answered}
        return {name: " ".join(map(str, column.sum(1))) for name, column in columns.items()}


def mean_auroc(gold: np.ndarray, scores: np.ndarray) -> float:
    """Average the area under the ROC curve over the columns with both answers. With none it is a half."""
    from sklearn.metrics import roc_auc_score  # slow to import, and prediction does not need it

    areas = [
        roc_auc_score(own, column) for own, column in zip(gold.T, scores.T, strict=True) if 0 < own.mean() < 1
    ]
    return float(np.mean(areas)) if areas else 0.5
