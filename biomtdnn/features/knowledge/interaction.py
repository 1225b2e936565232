"""The interaction matrix of shortest paths, and the attention that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biomtdnn.knowledge.concepts import Mention
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.text.tokens import MENTION_WORD


@dataclass(frozen=True, slots=True)
class LinkedWords:
    """The words of a text that belong to a concept. Only these get a row or a column of attention."""

    words: list[str]
    concepts: list[str]  # each word's

    @classmethod
    def of(cls, mentions: Sequence[Mention], limit: int) -> "LinkedWords":
        """Take the first `limit` linked words, since the matrix grows with the square of their number."""
        pairs = [(word, mention.id) for mention in mentions for word in MENTION_WORD.findall(mention.text)]
        return cls([word for word, _ in pairs[:limit]], [concept for _, concept in pairs[:limit]])


def interaction_matrix(terminology: Terminology, first: LinkedWords, second: LinkedWords) -> np.ndarray:
    """Give the length of the shortest path between each two words' concepts, or -1 without a path."""
    if not (first.words and second.words):
        return np.empty((len(first.words), len(second.words)), dtype=np.int16)
    return terminology.distance_matrix(first.concepts, second.concepts)


def attention(distances: np.ndarray, temperature: float) -> np.ndarray:
    """Take each row's softmax of -distance / temperature over its cells with a path. Others get 0."""
    reachable = distances >= 0
    lengths = np.where(reachable, distances, np.iinfo(np.int16).max).astype(np.float64)
    nearest = lengths.min(axis=1, keepdims=True, initial=np.inf)
    weights = np.exp((nearest - lengths) / temperature) * reachable
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)


def mean_attention(distances: np.ndarray, temperature: float) -> np.ndarray:
    """Give each column's weight in the mean of the attended rows.

    Attention and the mean are both linear in the word vectors, so the two fold into one weight a word.
    """
    attended_rows = int((distances >= 0).any(axis=1).sum())
    return attention(distances, temperature).sum(axis=0) / max(attended_rows, 1)
