"""Truncation flags and coverage counts for a set of examples. They hold no text."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from biomtdnn.data.examples import Split


@dataclass
class Coverage:
    """Counts of how much of a data set the terminology reaches."""

    pairs: int = 0
    pairs_with_concept: int = 0
    pairs_with_path: int | None = 0  # None if the system uses no paths
    linked_words: int = 0
    words_without_vector: int = 0
    words_with_definition: int | None = None
    pairs_with_fact: int | None = None

    def missing_vectors(self) -> str:
        return f"no vector for {self.words_without_vector / max(self.linked_words, 1):.1%} of linked words"


@dataclass(frozen=True)
class Vocabulary:
    """Counts of how much of a data set the word vectors reach. Punctuation is left out."""

    words: int
    unknown_words: int
    distinct_words: int
    unknown_distinct_words: int


@dataclass(frozen=True)
class InputStats:
    """What was cut from a set of examples, and how much of it the terminology and vectors reach."""

    truncated: np.ndarray  # whether each example was cut
    linked: np.ndarray | None = None  # whether each has a concept
    coverage: Coverage | None = None
    vocabulary: Vocabulary | None = None

    def summary(self, split: Split) -> dict[str, Any]:
        """Describe, for results, the data that a model was scored on. No text or id is included."""
        return {
            "source": split.source,
            "fingerprint": split.fingerprint,
            "examples": len(split.examples),
            "skipped": split.skipped,
            "truncated": int(self.truncated.sum()),
            "coverage": asdict(self.coverage) if self.coverage else None,
            **({"vocabulary": asdict(self.vocabulary)} if self.vocabulary else {}),
        }
