"""A data set in the form that an encoder reads, and batches of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from biomtdnn.data.examples import Example
from biomtdnn.features.input_stats import InputStats
from biomtdnn.features.knowledge.path_attention import Attended, Knowledge
from biomtdnn.features.pieces.packing import Packed, pack
from biomtdnn.features.pieces.wordpieces import Pieces, WordPieces
from biomtdnn.features.protocols import Batch


@dataclass
class PieceBatch(Batch):
    tokens: Packed
    attended: Tensor | None  # [examples, 2, dimension]


@dataclass(frozen=True)
class PieceFeatures:
    pieces: Pieces
    stats: InputStats
    attended: Attended | None = None

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        return self.pieces.ids.lengths(rows)

    def batch(self, rows: np.ndarray, device: torch.device) -> PieceBatch:
        attended = self.attended.vectors(rows) if self.attended else None
        return PieceBatch(pack(self.pieces, rows, device), attended)

    def contents(self) -> dict[str, np.ndarray]:
        links = {"links": self.attended.rows.values} if self.attended else {}
        return {"word pieces": self.pieces.ids.values, **links}


@dataclass(frozen=True)
class PieceFeaturizer:
    pieces: WordPieces
    knowledge: Knowledge | None = None

    def __call__(self, examples: Sequence[Example]) -> PieceFeatures:
        pieces = self.pieces.encode(examples)
        if self.knowledge is None:
            return PieceFeatures(pieces, InputStats(pieces.truncated))
        attended = self.knowledge.attend(examples, self.pieces)
        return PieceFeatures(
            pieces, InputStats(pieces.truncated, attended.linked, attended.coverage), attended
        )
