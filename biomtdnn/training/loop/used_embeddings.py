"""Trains only the rows of the embedding table that the data uses.

The table is half of a small encoder's weights, and a clinical set uses a fraction of it. The other rows
never get a gradient, so weight decay is all that happens to them, and that is applied once, at the end.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn


class UsedEmbeddings(nn.Module):
    """Takes the table's place in `transformer` until `put_back`."""

    row_of_id: Tensor

    def __init__(self, transformer: Any, ids: Iterable[np.ndarray]) -> None:
        super().__init__()
        table = transformer.get_input_embeddings()
        used = np.zeros(table.num_embeddings, dtype=bool)
        for values in ids:
            used[values] = True
        self._used = torch.from_numpy(np.flatnonzero(used))
        self._outside = (transformer, table)  # in a tuple, so that they are not submodules
        self.weight = nn.Parameter(table.weight.detach()[self._used])
        rows = np.where(used, np.cumsum(used) - 1, -1)
        self.register_buffer("row_of_id", torch.from_numpy(rows), persistent=False)
        has_padding = table.padding_idx is not None and used[table.padding_idx]
        self._padding_row = int(rows[table.padding_idx]) if has_padding else None
        transformer.set_input_embeddings(self)

    def forward(self, ids: Tensor) -> Tensor:
        return F.embedding(self.row_of_id[ids], self.weight, self._padding_row)

    @torch.no_grad()
    def put_back(self, decay: float) -> None:
        """`decay` is the factor by which the updates shrank a weight that had no gradient."""
        transformer, table = self._outside
        table.to(self.weight.device).weight.mul_(decay)
        table.weight[self._used] = self.weight
        transformer.set_input_embeddings(table)
