"""What was noticed while examples became features. It holds no text."""

from dataclasses import dataclass

import numpy as np

from biomtdnn.data.examples import Example
from biomtdnn.errors import BiomtdnnError

MAX_CHARACTERS = 1_000_000  # of one text; a model reads a small part of that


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


@dataclass(frozen=True)
class Vocabulary:
    """Counts of how much of a data set the word vectors reach. Punctuation is left out."""

    words: int
    unknown_words: int
    distinct_words: int
    unknown_distinct_words: int


@dataclass(frozen=True)
class InputStats:
    truncated: np.ndarray  # whether each example was cut
    linked: np.ndarray | None = None  # whether each has a concept
    coverage: Coverage | None = None
    vocabulary: Vocabulary | None = None


def require_readable(example: Example) -> None:
    if max(len(example.first), len(example.second or "")) > MAX_CHARACTERS:
        raise BiomtdnnError(
            f"Example {example.id} has a text of over {MAX_CHARACTERS:,} characters. Split it."
        )
