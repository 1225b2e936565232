"""Holds a data set as word pieces, and makes batches of it for an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from biomtdnn.data.examples import Example
from biomtdnn.features.input_stats import InputStats
from biomtdnn.features.pieces.packing import Packed, pack
from biomtdnn.features.pieces.parts import PartBatch, Parts
from biomtdnn.features.pieces.wordpieces import Pieces, WordPieces
from biomtdnn.features.protocols import Batch


class KnowledgeInputs(Protocol):
    """The inputs of a knowledge method's module, for a whole data set."""

    def vectors(self, examples: np.ndarray) -> Tensor: ...

    def contents(self) -> dict[str, np.ndarray]: ...


@dataclass
class PieceBatch(Batch):
    """A batch for a transformer: word pieces, and any inputs from a terminology."""

    tokens: Packed
    knowledge: Tensor | None  # [examples, ...]
    parts: PartBatch | None = None
    states: Tensor | None = None  # [parts, layers, width], if a frozen encoder has read the rows already


@dataclass(frozen=True)
class PieceFeatures:
    """A whole data set as word pieces, from which batches are taken."""

    pieces: Pieces
    stats: InputStats
    knowledge: KnowledgeInputs | None = None
    parts: Parts | None = None  # for a model with an adapter, or a head that marks words or sentences
    states: np.ndarray | None = None

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        return self.pieces.ids.lengths(rows)

    def batch(self, rows: np.ndarray, device: torch.device) -> PieceBatch:
        knowledge = self.knowledge.vectors(rows) if self.knowledge else None
        parts = self.parts.batch(rows) if self.parts else None
        batch = PieceBatch(pack(self.pieces, rows, device), knowledge, parts)
        if self.parts and self.states is not None:
            batch.states = torch.from_numpy(self.states[self.parts.roles.places(rows)])
        return batch

    def contents(self) -> dict[str, np.ndarray]:
        return {"word pieces": self.pieces.ids.values} | (self.knowledge.contents() if self.knowledge else {})


@dataclass(frozen=True)
class PieceFeaturizer:
    """Turns examples into word pieces, with no knowledge added."""

    pieces: WordPieces

    def __call__(self, examples: Sequence[Example]) -> PieceFeatures:
        pieces = self.pieces.encode(examples)
        return PieceFeatures(pieces, InputStats(pieces.truncated))
