"""Describes, for results, the data that a model was scored on. No text or id is included."""

from dataclasses import asdict
from typing import Any

import numpy as np

from biomtdnn.data.examples import Split
from biomtdnn.data.task_spec import TypeAndLabels
from biomtdnn.features.input_stats import InputStats


def split_summary(split: Split, stats: InputStats) -> dict[str, Any]:
    return {
        "source": split.source,
        "fingerprint": split.fingerprint,
        "examples": len(split.examples),
        "skipped": split.skipped,
        "truncated": int(stats.truncated.sum()),
        "coverage": asdict(stats.coverage) if stats.coverage else None,
        **({"vocabulary": asdict(stats.vocabulary)} if stats.vocabulary else {}),
    }


def reorder_scores(scores: np.ndarray, head: TypeAndLabels, wanted: TypeAndLabels) -> np.ndarray:
    """Put a head's columns in the order of a task, or of another head, with the same labels."""
    return scores[:, [head.task_type.outputs.index(name) for name in wanted.task_type.outputs]]
