"""The forward pass of each encoder family over a packed row, with the stock model's own weights.

Each gives [tokens, hidden]; or, with `first_only`, [sequences, hidden], having skipped the last layer's
work for the tokens that no head reads.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from biomtdnn.features.pieces.packing import Packed
from biomtdnn.models.encoders.attention import attend_all, attend_first, from_blocks, to_blocks
from biomtdnn.models.kernels import add_dropped, dropout, linear

Forward = Callable[[Any, Packed, bool, bool], Tensor]


def bert(model: Any, packed: Packed, first_only: bool, compiled: bool) -> Tensor:
    """BERT, ELECTRA and the RoBERTas."""
    table = model.embeddings
    hidden = (
        table.word_embeddings(packed.ids)
        + table.token_type_embeddings(packed.token_types)
        + table.position_embeddings(packed.positions + first_position(model))
    )
    hidden = dropout(table.LayerNorm(hidden), dropout_rate(table.dropout))
    if hasattr(model, "embeddings_project"):
        hidden = dense(hidden, model.embeddings_project)
    heads = model.config.num_attention_heads
    finish = maybe_compiled(finish_bert_layer, compiled)
    for layer in model.encoder.layer:
        attention = layer.attention.self
        if first_only and layer is model.encoder.layer[-1]:
            kv = dense(hidden, attention.key, attention.value).unflatten(1, (2, heads, -1))
            hidden = hidden.index_select(0, packed.starts)
            queries = dense(hidden, attention.query).unflatten(1, (heads, -1))
            context = attend_first(queries, kv, packed, dropout_rate(attention.dropout))
        else:
            qkv = dense(hidden, attention.query, attention.key, attention.value)
            context = attend_all(qkv.unflatten(1, (3, heads, -1)), packed, dropout_rate(attention.dropout))
        hidden = finish(layer, hidden, context)
    return hidden


def finish_bert_layer(layer: Any, hidden: Tensor, context: Tensor) -> Tensor:
    output = layer.attention.output
    hidden = output.LayerNorm(add_dropped(hidden, dense(context, output.dense), dropout_rate(output.dropout)))
    wide = layer.intermediate.intermediate_act_fn(dense(hidden, layer.intermediate.dense))
    output = layer.output
    return output.LayerNorm(add_dropped(hidden, dense(wide, output.dense), dropout_rate(output.dropout)))


def modernbert(model: Any, packed: Packed, first_only: bool, compiled: bool) -> Tensor:
    config = model.config
    hidden = model.embeddings(input_ids=packed.ids)
    turns = {kind: model.rotary_emb(hidden, packed.positions[None], kind) for kind in set(config.layer_types)}
    finish = maybe_compiled(_finish_modernbert_layer, compiled)
    for layer, kind in zip(model.layers, config.layer_types, strict=True):
        qkv = dense(layer.attn_norm(hidden), layer.attn.Wqkv).unflatten(
            1, (3, config.num_attention_heads, -1)
        )
        qkv = torch.cat([_rotate(qkv[:, :2], *turns[kind]), qkv[:, 2:]], dim=1)
        p = layer.attn.attention_dropout if model.training else 0.0
        window = config.local_attention // 2 if kind == "sliding_attention" else None
        if first_only and layer is model.layers[-1]:
            hidden = hidden.index_select(0, packed.starts)
            context = attend_first(qkv[:, 0].index_select(0, packed.starts), qkv[:, 1:], packed, p, window)
        else:
            context = attend_all(qkv, packed, p, window)
        hidden = finish(layer, hidden, context, p)
    return model.final_norm(hidden)


def _finish_modernbert_layer(layer: Any, hidden: Tensor, context: Tensor, p: float) -> Tensor:
    hidden = add_dropped(hidden, dense(context, layer.attn.Wo), p)
    signal, gate = dense(layer.mlp_norm(hidden), layer.mlp.Wi).chunk(2, dim=-1)
    return hidden + dense(dropout(layer.mlp.act(signal) * gate, dropout_rate(layer.mlp.drop)), layer.mlp.Wo)


def _rotate(vectors: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    low, high = vectors.float().chunk(2, dim=-1)
    turned = vectors.float() * cos[0, :, None, None] + torch.cat([-high, low], dim=-1) * sin[0, :, None, None]
    return turned.to(vectors.dtype)


def length_grouped(model: Any, packed: Packed, first_only: bool, compiled: bool) -> Tensor:
    """Any other encoder: its stock forward pass, on one padded block of like lengths at a time."""
    outputs = []
    columns = to_blocks(torch.stack([packed.ids, packed.token_types], dim=1), packed)
    for block, inputs in zip(packed.blocks, columns, strict=True):
        ids = inputs[..., 0].masked_fill(~block.real, model.config.pad_token_id or 0)
        types = {"token_type_ids": inputs[..., 1] * block.real} if has_segments(model) else {}
        # The first DeBERTa fills its attention masks with a number that half precision cannot hold.
        overflows = model.config.model_type == "deberta"
        with torch.autocast(ids.device.type, enabled=False) if overflows else contextlib.nullcontext():
            outputs.append(model(input_ids=ids, attention_mask=block.real.long(), **types)[0])
    hidden = from_blocks(outputs, packed)
    return hidden.index_select(0, packed.starts) if first_only else hidden


def first_position(model: Any) -> int:
    """RoBERTa and its like count positions from just after the padding id."""
    padding = getattr(getattr(model, "embeddings", None), "padding_idx", None)
    return 0 if padding is None else padding + 1


def dense(x: Tensor, *layers: nn.Linear) -> Tensor:
    """Several linear layers on one input, side by side, as one product."""
    if len(layers) == 1:
        return linear(x, layers[0].weight, layers[0].bias)
    return linear(
        x, torch.cat([layer.weight for layer in layers]), torch.cat([layer.bias for layer in layers])
    )


def dropout_rate(module: nn.Dropout) -> float:
    return module.p if module.training else 0.0


def maybe_compiled(function: Callable[..., Tensor], compiled: bool) -> Callable[..., Tensor]:
    return _compile(function) if compiled else function


@functools.cache
def _compile(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    # Only the part of a layer that has one varying size, the token count; blocks change with every batch.
    return torch.compile(function, dynamic=True)


def has_segments(model: Any) -> bool:
    """Whether token types tell it a pair's two texts apart. RoBERTa has only one type."""
    return bool(getattr(model.config, "type_vocab_size", 0) > 1)
