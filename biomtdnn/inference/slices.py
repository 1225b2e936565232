"""Scores parts of a split: pairs by how their concepts are related, and rows by the user's columns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.data.examples import Split
from biomtdnn.data.slice_columns import Slices, column_slices
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.data.task_types.scoring import Scorer
from biomtdnn.knowledge.slices import CONCEPT_SLICES, concept_slices
from biomtdnn.knowledge.terminology.sources import Source, open_terminology
from biomtdnn.knowledge.terminology.terminology import Terminology

SLICE_OUTCOME = "slice "  # and then its name, among the outcomes of results.json

# By the fingerprints of a terminology and a split, so that a series of runs links each split once.
_found_slices: dict[tuple[str, str], np.ndarray] = {}


@dataclass(frozen=True)
class SlicedSplit:
    """A split's slices. They follow from the data and the terminology alone, and never from a model."""

    split: Split
    masks: Slices
    terminology: str | None  # the name of the one that gave the slices by concept

    def figures(self, scorer: Scorer, metrics: tuple[str, ...], scores: np.ndarray) -> dict[str, Any]:
        """Make the keys that a split's record gains: each slice's size and, unless it is empty, metrics."""
        slices = {}
        for name, mask in self.masks.items():
            examples = [self.split.examples[row] for row in np.flatnonzero(mask)]
            measured = scorer.metrics(metrics, examples, scores[mask]) if examples else {}
            slices[name] = {"examples": len(examples), "metrics": measured}
        return {"slices": slices, "slice_terminology": self.terminology} if slices else {}

    def outcomes(self) -> dict[str, str]:
        """Write a 1 or 0 for each example of each slice, so that other runs can be sliced alike."""
        return {SLICE_OUTCOME + name: as_digits(mask) for name, mask in self.masks.items()}


def as_digits(mask: np.ndarray) -> str:
    return (mask.astype("u1") + ord("0")).tobytes().decode()


def slicing_terminology(source: "Source | None", data: str | Path | None) -> Terminology | None:
    return None if source is None or source == "none" else open_terminology(source, data)


def slice_split(spec: TaskSpec, split: Split, terminology: Terminology | None) -> SlicedSplit:
    """Slice a split. One whose rows are scored in groups has no slices, which would part them."""
    if spec.task_type.groups_rows:
        return SlicedSplit(split, {}, None)
    by_column = column_slices(split.examples)
    if terminology is None or not spec.task_type.takes_knowledge:
        return SlicedSplit(split, by_column, None)
    key = terminology.fingerprint, split.fingerprint
    if key not in _found_slices:
        pairs = [(example.first, example.second or "") for example in split.examples]
        _found_slices[key] = np.array([*map(CONCEPT_SLICES.index, concept_slices(pairs, terminology))], "u1")
    by_concept = {name: _found_slices[key] == number for number, name in enumerate(CONCEPT_SLICES)}
    return SlicedSplit(split, by_concept | by_column, terminology.name)
