"""DeBERTa-v3's forward pass over a packed row, with the stock model's own weights.

The stock model scores each token against all 512 relative positions. Here only those that the batch can
reach are projected and scored, which for clinical sentences is a small part.
"""

from typing import Any

import torch
from torch import Tensor

from biomtdnn.features.pieces.packing import Packed
from biomtdnn.models.encoders.attention import from_blocks, to_blocks
from biomtdnn.models.encoders.routes import dense, dropout_rate, finish_bert_layer, maybe_compiled
from biomtdnn.models.kernels import dropout


def is_v3(config: Any) -> bool:
    """The same model type covers other layouts, which take the stock forward pass."""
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


def deberta(model: Any, packed: Packed, first_only: bool, compiled: bool) -> Tensor:
    table, heads = model.embeddings, model.config.num_attention_heads
    hidden = dropout(table.LayerNorm(table.word_embeddings(packed.ids)), dropout_rate(table.dropout))
    positions = model.encoder.get_rel_embedding()
    positions = positions[_reach(len(positions), packed.longest)]
    offsets = model.encoder.get_rel_pos(hidden[None, : packed.longest])[0]
    finish = maybe_compiled(finish_bert_layer, compiled)
    for layer in model.encoder.layer:
        attention, last = layer.attention.self, first_only and layer is model.encoder.layer[-1]
        relative = dropout(positions, dropout_rate(attention.pos_dropout))
        relative = dense(relative, attention.query_proj, attention.key_proj).unflatten(1, (2, heads, -1))
        qkv = dense(hidden, attention.query_proj, attention.key_proj, attention.value_proj)
        parts = zip(packed.blocks, to_blocks(qkv.unflatten(1, (3, heads, -1)), packed), strict=True)
        p = dropout_rate(attention.dropout)
        outputs = [_attend(part, block.real, relative, offsets, p) for block, part in parts]
        context = from_blocks(outputs, packed)
        if last:
            hidden, context = hidden.index_select(0, packed.starts), context.index_select(0, packed.starts)
        hidden = finish(layer, hidden, context)
    return hidden


def _reach(rows: int, length: int) -> slice:
    """The rows, around the middle one, that a sequence may use: no bucket lies beyond its distance."""
    return slice(max(rows // 2 - length, 0), rows // 2 + length)


def _attend(qkv: Tensor, real: Tensor, relative: Tensor, offsets: Tensor, p: float) -> Tensor:
    """[b, length, 3, heads, d] to [b, length, heads * d]. `relative` is [rows, 2, heads, d]."""
    size, length = real.shape
    relative = relative[_reach(len(relative), length)]
    rows = (offsets[:length, :length] + len(relative) // 2).clamp(0, len(relative) - 1)
    query, key, value = qkv.permute(2, 3, 0, 1, 4).contiguous().unbind(0)  # each [heads, b, length, d]
    position_queries, position_keys = relative.permute(1, 2, 3, 0).unbind(0)  # each [heads, d, rows]

    def against(tokens: Tensor, positions: Tensor, index: Tensor) -> Tensor:
        every = (tokens.flatten(1, 2) @ positions).unflatten(1, (size, length))
        return every.gather(3, index.expand(len(tokens), size, -1, -1))

    scores = query @ key.mT + against(query, position_keys, rows) + against(key, position_queries, rows.T).mT
    hidden_slots = torch.where(real, 0.0, -torch.inf)[:, None, :]
    scores = torch.add(hidden_slots, scores, alpha=(3 * query.shape[-1]) ** -0.5)
    return (dropout(scores.softmax(-1), p).to(value.dtype) @ value).permute(1, 2, 0, 3).flatten(2)
