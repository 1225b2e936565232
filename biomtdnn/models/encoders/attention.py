"""Self-attention over a packed row, in which each sequence sees only its own tokens."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from biomtdnn.features.pieces.packing import Packed
from biomtdnn.models.kernels import dropout


class _ToSlots(torch.autograd.Function):
    """Copies tokens into slots. Empty slots get no gradient, so the way back is a gather, not a scatter."""

    @staticmethod
    def forward(ctx: Any, tokens: Tensor, token_of_slot: Tensor, slot_of_token: Tensor) -> Tensor:
        ctx.save_for_backward(slot_of_token)
        return tokens.index_select(0, token_of_slot)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return grad.index_select(0, ctx.saved_tensors[0]), None, None


def to_blocks(tokens: Tensor, packed: Packed) -> list[Tensor]:
    """Lay out [tokens, ...] as [sequences, longest, ...] for each block. The caller masks empty slots."""
    slots = _ToSlots.apply(tokens, packed.token_of_slot, packed.slot_of_token)
    parts = slots.split([block.real.numel() for block in packed.blocks])
    return [part.unflatten(0, block.real.shape) for part, block in zip(parts, packed.blocks, strict=True)]


def from_blocks(blocks: list[Tensor], packed: Packed) -> Tensor:
    """Undo `to_blocks`."""
    return torch.cat([block.flatten(0, 1) for block in blocks]).index_select(0, packed.slot_of_token)


def attend_all(
    query: Tensor, key: Tensor, value: Tensor, packed: Packed, p: float, window: int | None
) -> Tensor:
    """Attend with inputs of [tokens, heads, d], giving [tokens, heads * d].

    `p` is the rate of dropout, and `window` is how far a token sees on either side.
    """
    outputs = []
    for block, *parts in zip(
        packed.blocks, *(to_blocks(x, packed) for x in (query, key, value)), strict=True
    ):
        visible = block.real[:, None, None, :]
        if window is not None:
            place = torch.arange(block.real.shape[1], device=query.device)
            distance = (place[:, None] - place).abs()
            # An empty slot sees itself, so that no row is all masked.
            visible = visible & (distance <= window) | (distance == 0)
        outputs.append(_attend(parts, visible, p))
    return from_blocks(outputs, packed)


def attend_first(query: Tensor, key: Tensor, value: Tensor, packed: Packed, p: float) -> Tensor:
    """Attend from each sequence's first token alone, so `query` and the result have a row a sequence."""
    outputs = []
    for block, *parts in zip(packed.blocks, to_blocks(key, packed), to_blocks(value, packed), strict=True):
        own = query.index_select(0, block.sequences)[:, None]
        outputs.append(_attend([own, *parts], block.real[:, None, None], p).flatten(1))
    return torch.cat(outputs).index_select(0, packed.rank_of_sequence)


def _attend(parts: list[Tensor], visible: Tensor, p: float) -> Tensor:
    """Attend within one block, given its queries, keys and values as [sequences, length, heads, d]."""
    query, key, value = (part.transpose(1, 2) for part in parts)
    if p == 0 or query.device.type != "cpu":
        context = F.scaled_dot_product_attention(query, key, value, visible, dropout_p=p)
    else:  # PyTorch's fused CPU attention has no dropout, and its stand-in draws masks slowly.
        scores = torch.add(torch.where(visible, 0.0, -torch.inf), query @ key.mT, alpha=key.shape[-1] ** -0.5)
        context = dropout(scores.softmax(-1), p) @ value
    return context.transpose(1, 2).flatten(2)
