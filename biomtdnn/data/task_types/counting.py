"""Metrics for tasks in which an example may have any number of right answers."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from biomtdnn.data.examples import Examples
from biomtdnn.data.task_types.scoring import Scorer


class Counts(NamedTuple):
    """How many answers were right, wanted and given. Each array is [examples, labels]."""

    right: np.ndarray
    gold: np.ndarray
    answered: np.ndarray


def label_scores(right: np.ndarray, gold: np.ndarray, answered: np.ndarray) -> dict[str, np.ndarray]:
    """Compute each label's precision, recall and F1, in the shape of the counts."""
    precision, recall = divide_or_zero(right, answered), divide_or_zero(right, gold)
    return {"precision": precision, "recall": recall, "f1": divide_or_zero(2 * right, gold + answered)}


def divide_or_zero(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide, giving 0 where the denominator is 0, as the tasks' own metrics do."""
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator != 0)


def macro_mean(name: str, right: np.ndarray, gold: np.ndarray, answered: np.ndarray) -> np.ndarray:
    """Average one of `label_scores` over the labels, on the last axis, that are true or answered."""
    total = label_scores(right, gold, answered)[name].sum(-1)
    return divide_or_zero(total, np.count_nonzero(gold + answered, axis=-1))


class CountingScorer(Scorer):
    """Scores precision, recall and F1, overall and by label. A subclass must give `counts`."""

    formulas: ClassVar = {
        "micro_f1": lambda counts: label_scores(*np.sum(counts, axis=(1, 2)))["f1"],
        "micro_precision": lambda counts: label_scores(*np.sum(counts, axis=(1, 2)))["precision"],
        "micro_recall": lambda counts: label_scores(*np.sum(counts, axis=(1, 2)))["recall"],
        "macro_f1": lambda counts: macro_mean("f1", *np.sum(counts, axis=1)),
    }

    def counts(self, examples: Examples, scores: np.ndarray) -> Counts:
        raise NotImplementedError

    def measure(self, name: str, examples: Examples, scores: np.ndarray) -> float:
        return float(self.formulas[name](self.counts(examples, scores)))

    def evaluate(
        self, names: Sequence[str], examples: Examples, scores: np.ndarray, abstain_below: float = 0
    ) -> dict[str, Any]:
        right, gold, answered = np.sum(self.abstaining(abstain_below).counts(examples, scores), axis=1)
        figures = {"examples": gold, **label_scores(right, gold, answered)}
        by_label = {
            label: {name: values[number].item() for name, values in figures.items()}
            for number, label in enumerate(self.reader.labels)
        }
        return super().evaluate(names, examples, scores, abstain_below) | {"by_label": by_label}

    def outcomes(self, examples: Examples, scores: np.ndarray, linked: np.ndarray | None) -> dict[str, str]:
        counts = self.counts(examples, scores)
        columns = {"hits": counts.right, "wanted": counts.gold, "given": counts.answered}
        return {name: " ".join(map(str, column.sum(1))) for name, column in columns.items()}


def mean_auroc(gold: np.ndarray, scores: np.ndarray) -> float:
    """Average the area under the ROC curve over the columns with both answers. With none it is a half."""
    from sklearn.metrics import roc_auc_score  # slow to import, and prediction does not need it

    columns = zip(gold.T, scores.T, strict=True)
    areas = [roc_auc_score(own, column) for own, column in columns if 0 < own.mean() < 1]
    return float(np.mean(areas)) if areas else 0.5
