"""DeBERTa-v3's attention for fixed weights on a CPU, one sequence at a time, which keeps it in the cache.

Each distance between two tokens gets a vector once. A sequence's scores by position are then a slanted
view of a plain product, with nothing to gather.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_STRIP = 64  # tokens; a strip needs only the distances from its own tokens, little more than half of all


class DistanceAttention:
    """One layer's attention, by content and by relative position."""

    def __init__(self, module: Any, positions: Tensor, buckets: Tensor) -> None:
        """`buckets` gives each two tokens' row of `positions`, from its middle, in the longest sequence."""
        heads, self._longest = module.num_attention_heads, len(buckets)
        self._scale = (3 * module.query_proj.out_features // heads) ** -0.5
        rising = torch.cat([buckets[0].flip(0), buckets[1:, 0]]) + len(positions) // 2
        rising = rising.clamp(0, len(positions) - 1)

        def table(layer: Any, rows: Tensor) -> Tensor:
            vectors = layer(positions).mul_(self._scale).unflatten(1, (heads, -1))
            return vectors.transpose(0, 1).index_select(1, rows).mT  # [heads, d, distances]

        self._keys, self._queries = table(module.key_proj, rising.flip(0)), table(module.query_proj, rising)

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Turn one sequence's [length, heads, d] of each into [length, width]."""
        query, key, value = (part.transpose(0, 1) for part in (query, key, value))
        by_position = self._against(query, self._keys) + self._against(key, self._queries).mT
        context = F.scaled_dot_product_attention(
            query[None], key[None], value[None], by_position[None], scale=self._scale
        )
        return context[0].transpose(0, 1).flatten(1)

    def _against(self, tokens: Tensor, table: Tensor) -> Tensor:
        """Score each token against its distance from every other, as [heads, length, length]."""
        heads, length, _ = tokens.shape
        strips = []
        for first in range(0, length, _STRIP):
            end = min(first + _STRIP, length)
            distances = slice(self._longest - end, self._longest - 1 - first + length)
            every = tokens[:, first:end] @ table[..., distances]
            steps = (every.stride(0), every.stride(1) - 1, 1)  # each token's scores start one place earlier
            strips.append(every.as_strided((heads, end - first, length), steps, end - first - 1))
        return torch.cat(strips, 1)
