"""Describes, for results, the data that a model was scored on. No text or id is included."""

from dataclasses import asdict
from typing import Any

from biomtdnn.data.examples import Split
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
