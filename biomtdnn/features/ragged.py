"""Stores rows of uneven length in one flat array, so that no memory goes to padding."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Ragged:
    """Rows of uneven length, stored in one flat array."""

    values: np.ndarray
    bounds: np.ndarray  # row i is values[bounds[i]:bounds[i + 1]]

    @classmethod
    def of(cls, values: np.ndarray, lengths: np.ndarray | list[int]) -> "Ragged":
        return cls(values, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def of_lists(cls, rows: list[list[int]]) -> "Ragged":
        values = np.array([value for row in rows for value in row], dtype=np.int64)
        return cls.of(values, [len(row) for row in rows])

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.bounds[row] : self.bounds[row + 1]]

    def lengths(self, rows: np.ndarray | None = None) -> np.ndarray:
        return np.diff(self.bounds) if rows is None else self.bounds[rows + 1] - self.bounds[rows]

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Give the indices in `values` of the given rows' values, row after row."""
        lengths = self.lengths(rows)
        return np.repeat(self.bounds[rows], lengths) + count_within(lengths)


def count_within(lengths: np.ndarray) -> np.ndarray:
    """Number each row's values from 0: the lengths [2, 3] give [0, 1, 0, 1, 2]."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
