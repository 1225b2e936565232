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
    """An embedding table cut down to the rows in use, which stands in for the whole until `put_back`."""

    ids: Tensor  # of the word pieces that have a row here, in order
    row_of_id: Tensor

    def __init__(self, transformer: Any, ids: Iterable[np.ndarray]) -> None:
        super().__init__()
        table = transformer.get_input_embeddings()
        used = np.zeros(table.num_embeddings, dtype=bool)
        for values in ids:
            used[values] = True
        self.register_buffer("ids", torch.from_numpy(np.flatnonzero(used)))
        self._outside = (transformer, table)  # in a tuple, so that they are not submodules
        self.weight = nn.Parameter(table.weight.detach()[self.ids])
        rows = np.where(used, np.cumsum(used) - 1, -1)
        self.register_buffer("row_of_id", torch.from_numpy(rows), persistent=False)
        has_padding = table.padding_idx is not None and used[table.padding_idx]
        self._padding_row = int(rows[table.padding_idx]) if has_padding else None
        transformer.set_input_embeddings(self)

    def forward(self, ids: Tensor) -> Tensor:
        return F.embedding(self.row_of_id[ids], self.weight, self._padding_row)

    def adopt(self, weights: dict[str, Tensor], moments: dict[str, Tensor], prefix: str) -> None:
        """Lay out a checkpoint's rows as this table's, in place.

        A release with other facts uses other word pieces. Those that the checkpoint lacks start afresh.
        """
        name, table = prefix + ".weight", self._outside[1].weight.detach().cpu()
        own_ids, stored_ids = self.ids.cpu(), weights.get(prefix + ".ids")
        if stored_ids is None:  # the first format has none, but a trained row stays nearest to its origin
            nearest = torch.cat([torch.cdist(rows, table).argmin(1) for rows in weights[name].split(1024)])
            if not (nearest.diff() > 0).all() and len(nearest) != len(own_ids):
                raise ValueError("its embedding rows match no word pieces")
            stored_ids = nearest if (nearest.diff() > 0).all() else own_ids

        def rearranged(rows: Tensor, whole: Tensor) -> Tensor:
            return whole.index_copy(0, stored_ids, rows)[own_ids]

        weights |= {name: rearranged(weights[name], table), prefix + ".ids": own_ids}
        for key in [key for key, rows in moments.items() if key.startswith(name + "/") and rows.ndim == 2]:
            moments[key] = rearranged(moments[key], torch.zeros_like(table))

    @torch.no_grad()
    def put_back(self, decay: float) -> None:
        """Restore the whole table. `decay` is the factor by which the updates shrank its unused rows."""
        transformer, table = self._outside
        table.to(self.weight.device).weight.mul_(decay)
        table.weight[self.ids] = self.weight
        transformer.set_input_embeddings(table)
