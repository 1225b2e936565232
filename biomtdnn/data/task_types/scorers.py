"""Runs a task type's formulas as an `evaluate` module. The modules it loads by name are downloaded code."""

import tempfile
from collections.abc import Callable, Mapping

import datasets
import evaluate
import numpy as np


def compute(formulas: Mapping[str, Callable[..., float]], **columns: np.ndarray) -> dict[str, float]:
    """Call each formula with the columns, in their order, and return the values by name."""
    features = datasets.Features({name: datasets.Value(str(array.dtype)) for name, array in columns.items()})

    class LocalMetric(evaluate.Metric):
        def _info(self) -> evaluate.MetricInfo:
            return evaluate.MetricInfo(description="", citation="", features=features)

        def _compute(self, **lists: list[float]) -> dict[str, float]:
            arrays = [np.array(lists[name]) for name in columns]
            return {name: float(formula(*arrays)) for name, formula in formulas.items()}

    with tempfile.TemporaryDirectory() as scratch:  # even in memory, a metric makes its cache folder
        return LocalMetric(keep_in_memory=True, cache_dir=scratch, seed=0).compute(**columns)
