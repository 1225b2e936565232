"""Runs a task type's formula as an `evaluate` module. The modules it loads by name are downloaded code."""

import tempfile
from collections.abc import Callable

import datasets
import evaluate
import numpy as np


def compute(formula: Callable[..., float], **columns: np.ndarray) -> float:
    """Call the formula with the columns, in their order."""
    features = datasets.Features({name: datasets.Value(str(array.dtype)) for name, array in columns.items()})

    class LocalMetric(evaluate.Metric):
        def _info(self) -> evaluate.MetricInfo:
            return evaluate.MetricInfo(description="", citation="", features=features)

        def _compute(self, **lists: list[float]) -> dict[str, float]:
            return {"value": float(formula(*(np.array(lists[name]) for name in columns)))}

    with tempfile.TemporaryDirectory() as scratch:  # even in memory, a metric makes its cache folder
        return LocalMetric(keep_in_memory=True, cache_dir=scratch, seed=0).compute(**columns)["value"]
