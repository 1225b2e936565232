"""DeBERTa-v3 on a packed row. It ignores transformers' attention interface, so it needs a route of its own.

The stock model scores each token against all 512 relative positions. Here only those that the batch can
reach are projected and scored, which for clinical sentences is a small part.
"""

import functools
from typing import Any

import torch
from torch import Tensor

from biomtdnn.features.pieces.packing import Packed
from biomtdnn.models.encoders.attention import from_blocks, to_blocks
from biomtdnn.models.encoders.distance_attention import DistanceAttention
from biomtdnn.models.encoders.routes import PackedRoute


class DebertaRoute(PackedRoute):
    """The packed route of DeBERTa-v3, with its own attention over relative positions."""

    _distances: list[DistanceAttention] | None = None  # one for each layer, once the weights are fixed

    def __init__(self, model: Any) -> None:
        self.model, self.attention = model, model.config._attn_implementation
        for layer in model.encoder.layer:
            layer.attention.self.forward = functools.partial(_self_attention, layer.attention.self)

    @staticmethod
    def suits(config: Any) -> bool:
        """Tell version 3 from the other layouts that share its model type."""
        farthest = max(getattr(config, "max_relative_positions", -1), 0) or config.max_position_embeddings
        return bool(
            farthest > 1.5 * getattr(config, "position_buckets", -1)  # so that no bucket outruns its distance
            and getattr(config, "relative_attention", False)
            and getattr(config, "share_att_key", False)
            and sorted(config.pos_att_type or ()) == ["c2p", "p2c"]
            and not (config.position_biased_input or config.type_vocab_size)
            and not getattr(config, "conv_kernel_size", 0)
            and getattr(config, "embedding_size", config.hidden_size) == config.hidden_size
        )

    @torch.no_grad()
    def prepare_to_predict(self) -> None:
        encoder, longest = self.model.encoder, self.model.config.max_position_embeddings
        positions, buckets = encoder.get_rel_embedding(), encoder.get_rel_pos(torch.empty(1, longest, 0))[0]
        self._distances = [DistanceAttention(one.attention.self, positions, buckets) for one in encoder.layer]

    def __call__(self, packed: Packed, first_only: bool) -> Tensor:
        encoder, hidden = self.model.encoder, self.model.embeddings(packed.ids[None]).squeeze(0)
        positions: Any = self._distances
        buckets = None
        if positions is None:
            every = encoder.get_rel_embedding()
            positions = [every[_within_reach(len(every), packed.longest)]] * len(encoder.layer)
            buckets = encoder.get_rel_pos(hidden[None, : packed.longest])[0]
        for layer, own in zip(encoder.layer, positions, strict=True):
            is_cut = first_only and layer is encoder.layer[-1]
            firsts = hidden.index_select(0, packed.starts) if is_cut else None
            hidden, _ = layer(hidden, packed, query_states=firsts, relative_pos=buckets, rel_embeddings=own)
        return hidden


def _self_attention(module: Any, hidden: Tensor, mask: Any, *rest: Any, **options: Any) -> Any:
    """Stand in for the stock `forward`, which still runs unless the batch comes in place of the mask."""
    if not isinstance(packed := mask, Packed):
        return type(module).forward(module, hidden, mask, *rest, **options)

    def project(layer: Any, rows: Tensor) -> Tensor:
        return layer(rows).unflatten(1, (module.num_attention_heads, -1))

    layers, positions = (module.query_proj, module.key_proj, module.value_proj), options["rel_embeddings"]
    if isinstance(positions, DistanceAttention):
        sequences = (project(layer, hidden).split(packed.lengths.tolist()) for layer in layers)
        context = torch.cat([positions.attend(*parts) for parts in zip(*sequences, strict=True)])
    else:
        positions = module.pos_dropout(positions)
        relative = [project(layer, positions).permute(1, 2, 0) for layer in layers[:2]]
        blocks = (to_blocks(project(layer, hidden), packed) for layer in layers)
        outputs = [
            _attend(parts, block.real, relative, options["relative_pos"], module.dropout)
            for block, *parts in zip(packed.blocks, *blocks, strict=True)
        ]
        context = from_blocks(outputs, packed)
    return context if options["query_states"] is None else context.index_select(0, packed.starts), None


def _within_reach(rows: int, length: int) -> slice:
    """Pick the relative positions, around the middle one, that a sequence of this length may use."""
    return slice(max(rows // 2 - length, 0), rows // 2 + length)


def _attend(
    parts: list[Tensor], real: Tensor, relative: list[Tensor], buckets: Tensor, dropout: Any
) -> Tensor:
    """Attend within one block, by content and by relative position, giving [sequences, length, width].

    `parts` holds the queries, keys and values, each [sequences, length, heads, d]. `relative` holds the
    positions' queries and keys, each [heads, d, positions]. `buckets` gives each two tokens' distance.
    """
    size, length = real.shape
    position_queries, position_keys = (one[..., _within_reach(one.shape[2], length)] for one in relative)
    count = position_keys.shape[2]
    rows = (buckets[:length, :length] + count // 2).clamp(0, count - 1)
    query, key, value = (part.permute(2, 0, 1, 3).contiguous() for part in parts)

    def against(tokens: Tensor, positions: Tensor, index: Tensor) -> Tensor:
        every = (tokens.flatten(1, 2) @ positions).unflatten(1, (size, length))
        return every.gather(3, index.expand(len(tokens), size, -1, -1))

    scores = query @ key.mT + against(query, position_keys, rows) + against(key, position_queries, rows.T).mT
    mask = torch.where(real, 0.0, -torch.inf)[:, None, :]
    scores = torch.add(mask, scores, alpha=(3 * query.shape[-1]) ** -0.5)
    return (dropout(scores.softmax(-1)).to(value.dtype) @ value).permute(1, 2, 0, 3).flatten(2)
