"""Lays out sequences of word vectors as one row, with the indices that an LSTM and attention need."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from biomtdnn.features.protocols import Movable
from biomtdnn.features.ragged import count_within


@dataclass
class Sequences(Movable):
    """Several texts' word vectors in one row, with the order in which an LSTM reads them."""

    vectors: Tensor  # [words, dimension], one sequence after another
    owner: Tensor  # [words] each one's sequence
    starts: Tensor  # [sequences]
    lengths: Tensor  # [sequences]
    # An LSTM reads every sequence's first word, then every second word, longest sequences first.
    step_sizes: np.ndarray
    by_step: Tensor  # [words] that order
    from_step: Tensor  # [words] its inverse

    @classmethod
    def of(cls, vectors: np.ndarray, lengths: np.ndarray) -> "Sequences":
        starts, step = np.cumsum(lengths) - lengths, count_within(lengths)
        owner = np.repeat(np.arange(len(lengths)), lengths)
        rank = np.argsort(np.argsort(-lengths, kind="stable"))[owner]
        by_step = np.lexsort((rank, step))
        return cls(
            vectors=torch.from_numpy(vectors).float(),
            owner=torch.from_numpy(owner),
            starts=torch.from_numpy(starts),
            lengths=torch.from_numpy(lengths),
            step_sizes=np.bincount(step),
            by_step=torch.from_numpy(by_step),
            from_step=torch.from_numpy(np.argsort(by_step)),
        )


@dataclass
class WordGrid(Movable):
    """Maps some of the sequences onto a padded rectangle, and back."""

    word_of_slot: Tensor  # [sequences, longest] an empty slot repeats the sequence's first word
    real: Tensor  # [sequences, longest]
    filled: Tensor  # [words] the slots that are real
    lengths: Tensor  # [sequences]

    @classmethod
    def of(cls, starts: np.ndarray, lengths: np.ndarray) -> "WordGrid":
        place = np.arange(lengths.max())
        real = place < lengths[:, None]
        arrays = (starts[:, None] + place * real, real, np.flatnonzero(real), lengths)
        return cls(*map(torch.from_numpy, arrays))

    def pad(self, words: Tensor) -> Tensor:
        return words.index_select(0, self.word_of_slot.flatten()).view(*self.real.shape, -1)

    def unpad(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self.filled)
