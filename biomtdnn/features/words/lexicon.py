"""Numbers the distinct words of a data set and gives each its vector."""

import hashlib
import itertools
import re

import numpy as np

from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.text.tokens import find_words


class Lexicon:
    """The distinct words of a data set, numbered in the order in which they first occur."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    @property
    def words(self) -> list[str]:
        return list(self._numbers)

    def read(self, text: str, limit: int) -> tuple[list[int], list[re.Match[str]], bool]:
        """Number the first `limit` words. Return the numbers, the matches, and whether the text has more.

        An empty text reads as one empty word, whose vector is zero.
        """
        found = list(itertools.islice(find_words(text), limit + 1))
        words = [match.group() for match in found[:limit]] or [""]
        numbers = [self._numbers.setdefault(word, len(self._numbers)) for word in words]
        return numbers, found[:limit], len(found) > limit

    def table(self, vectors: WordVectors, pieces: WordPieces | None) -> tuple[np.ndarray, np.ndarray]:
        """Return every word's vector, as [words, dimension], and a mask of the words that `vectors` lacks."""
        words = self.words
        table = np.zeros((len(words), vectors.dimension), dtype=np.float16)
        unknown = np.zeros(len(words), dtype=bool)
        for number, (word, rows) in enumerate(zip(words, vectors.rows(words, pieces), strict=True)):
            if word and rows:
                table[number] = vectors.table[rows].mean(axis=0, dtype=np.float32)
            elif word:
                table[number] = _vector_from_spelling(word, vectors.dimension) * vectors.scale
                unknown[number] = True
        return table, unknown


def _vector_from_spelling(word: str, dimension: int) -> np.ndarray:
    """Make a vector from an unknown word's spelling, so that it matches itself and needs no storing.

    It comes from a hash, since a random generator's stream may change between NumPy releases.
    """
    draws = np.frombuffer(hashlib.shake_128(word.lower().encode()).digest(dimension), dtype=np.uint8)
    return (draws / 127.5 - 1) * np.sqrt(3)  # uniform, with unit variance
