"""The metrics as `evaluate` modules. Those that it loads by name are downloaded code; these are not."""

import collections
import tempfile
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

import datasets
import evaluate
import numpy as np

from biomtdnn.errors import BiomtdnnError


class _LocalMetric(evaluate.Metric):
    inputs: ClassVar[dict[str, str]]

    @classmethod
    def score(cls, **arguments: Any) -> dict[str, float]:
        # Even in memory, a metric makes its cache folder.
        with tempfile.TemporaryDirectory() as scratch:
            values = cls(keep_in_memory=True, cache_dir=scratch, seed=0).compute(**arguments)
        return {name: float(value) for name, value in values.items()}

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features({name: datasets.Value(kind) for name, kind in self.inputs.items()})
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)


class Classification(_LocalMetric):
    """Over label numbers; 1 is the positive label."""

    inputs: ClassVar = {"predictions": "int32", "references": "int32"}

    def _compute(
        self, predictions: list[int], references: list[int], names: Sequence[str]
    ) -> dict[str, float]:
        from sklearn import metrics

        pair = references, predictions
        formulas = {
            "accuracy": lambda: metrics.accuracy_score(*pair),
            "f1": lambda: metrics.f1_score(*pair, labels=[1], average="macro", zero_division=0),
            "macro_f1": lambda: metrics.f1_score(*pair, average="macro", zero_division=0),
            "macro_precision": lambda: metrics.precision_score(*pair, average="macro", zero_division=0),
            "macro_recall": lambda: metrics.recall_score(*pair, average="macro", zero_division=0),
            "matthews": lambda: metrics.matthews_corrcoef(*pair) if len(set(predictions)) > 1 else 0,
        }
        return {name: formulas[name]() for name in names}


class Similarity(_LocalMetric):
    """Correlations, taken as 0 where either side is constant."""

    inputs: ClassVar = {"predictions": "float64", "references": "float64"}

    def _compute(
        self, predictions: list[float], references: list[float], names: Sequence[str]
    ) -> dict[str, float]:
        from scipy import stats

        if np.ptp(predictions) == 0 or np.ptp(references) == 0:
            return dict.fromkeys(names, 0.0)
        formulas = {"pearson": stats.pearsonr, "spearman": stats.spearmanr}
        with warnings.catch_warnings(action="ignore", category=stats.NearConstantInputWarning):
            return {name: formulas[name](references, predictions).statistic for name in names}


class Ranking(_LocalMetric):
    """The rank of each group's best positive candidate. A negative with the same score ranks above it."""

    inputs: ClassVar = {"predictions": "float64", "references": "bool", "groups": "int32"}

    def _compute(
        self, predictions: list[float], references: list[bool], groups: list[int], names: Sequence[str]
    ) -> dict[str, float]:
        candidates: dict[int, tuple[list[float], list[float]]] = collections.defaultdict(lambda: ([], []))
        for score, positive, group in zip(predictions, references, groups, strict=True):
            candidates[group][positive].append(score)
        ranks = np.array(
            [
                1 + np.count_nonzero(np.array(negatives) >= max(positives))
                for negatives, positives in candidates.values()
                if negatives and positives
            ]
        )
        if not len(ranks):
            raise BiomtdnnError(
                "Cannot score the ranking: no question has both a positive and a negative candidate. "
                "Check the task's `group` column."
            )
        values = {"accuracy": np.mean(ranks == 1), "mrr": np.mean(1 / ranks)}
        return {name: float(values[name]) for name in names} | {
            "groups_left_out": len(candidates) - len(ranks)
        }
