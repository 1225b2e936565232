"""The static word vectors that the knowledge branch and the baselines read."""

import functools
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.files.storage import file_version
from biomtdnn.vectors.files import file_on_disk, read_vectors

VECTOR_FILES = _TABLE, _WORDS = "word_vectors.safetensors", "words.json"
_SCALE_SAMPLE = 10_000


class WordVectors:
    """A frozen table with a row for each word of a vector file or, with no `words`, for each word piece.

    The rows never depend on the training text, so a saved model gives none away and knows unseen words.
    """

    def __init__(self, table: np.ndarray, words: list[str] | None = None) -> None:
        self.table = table
        self.words = words
        self._row = {word: row for row, word in enumerate(words or ())}

    @classmethod
    def read(cls, path: Path, max_words: int | None) -> "WordVectors":
        """Read a vector file. The last one is cached, since each run of a series would take minutes."""
        return _read(path.resolve(), max_words, file_version(file_on_disk(path)))

    @classmethod
    def load(cls, folder: Path) -> "WordVectors":
        table = safetensors.numpy.load_file(folder / _TABLE)["table"]
        return cls(table, json.loads((folder / _WORDS).read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / _WORDS).write_text(json.dumps(self.words), encoding="utf-8")
        safetensors.numpy.save_file({"table": self.table}, folder / _TABLE)

    @classmethod
    def from_embeddings(cls, embeddings: np.ndarray) -> "WordVectors":
        """Copy an encoder's word-piece table, standardised so that every encoder gives a similar scale."""
        table = embeddings - embeddings.mean(axis=0)
        table /= table.std()
        return cls(table.astype(np.float16))

    @property
    def dimension(self) -> int:
        return int(self.table.shape[1])

    @functools.cached_property
    def scale(self) -> float:
        """Estimate the standard deviation of the vectors' elements."""
        return float(self.table[:_SCALE_SAMPLE].std(dtype=np.float64))

    def rows(self, words: Sequence[str], pieces: WordPieces | None) -> list[list[int]]:
        """List for each word the rows whose mean is its vector. A word that the file lacks has none."""
        if self.words is None:
            assert pieces is not None
            return pieces.of_words(words)
        found = (self._row.get(word, self._row.get(word.lower())) for word in words)
        return [[] if row is None else [row] for row in found]


@functools.lru_cache(maxsize=1)
def _read(path: Path, max_words: int | None, version: tuple[int, int]) -> WordVectors:
    words, table = read_vectors(path, max_words)
    return WordVectors(table, words)
