"""Self-attention over a packed row, in which each sequence sees only its own tokens."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from biomtdnn.features.pieces.packing import Packed
from biomtdnn.models.kernels import dropout

_WINDOWS_IN_A_SQUARE = 4  # up to this length, masking a whole square is less work than cutting strips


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
    outputs, inputs = [], (to_blocks(x, packed) for x in (query, key, value))
    for block, *parts in zip(packed.blocks, *inputs, strict=True):
        if window is None:
            outputs.append(_attend(parts, block.real[:, None, None, :], p))
        elif block.real.shape[1] > _WINDOWS_IN_A_SQUARE * window:
            outputs.append(_attend_in_strips(parts, block.real, p, window))
        else:
            place = torch.arange(block.real.shape[1], device=query.device)
            outputs.append(_attend(parts, _within_window(place, place, block.real, window), p))
    return from_blocks(outputs, packed)


def _within_window(queries: Tensor, keys: Tensor, real: Tensor, window: int) -> Tensor:
    """Mask [sequences, 1, queries, keys], by their places. An empty slot sees itself, so no row is blank."""
    distance = (queries[:, None] - keys).abs()
    return real[:, None, None, :] & (distance <= window) | (distance == 0)


def _attend_in_strips(parts: list[Tensor], real: Tensor, p: float, window: int) -> Tensor:
    """Let each strip of `window` queries meet three strips of keys, so that work grows with length alone."""
    size, length = real.shape
    spare = -length % window

    def strips(x: Tensor, margin: int) -> Tensor:
        padded = F.pad(x, (0, 0) * (x.ndim - 2) + (margin, margin + spare))
        return padded.unfold(1, window + 2 * margin, window).movedim(-1, 2).flatten(0, 1)

    place = torch.arange(3 * window, device=real.device)
    visible = _within_window(place[window:-window], place, strips(real, window), window)
    context = _attend([strips(parts[0], 0), *(strips(part, window) for part in parts[1:])], visible, p)
    return context.reshape(size, length + spare, -1)[:, :length]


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
