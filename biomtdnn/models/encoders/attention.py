"""Self-attention over a packed row: each sequence sees itself alone."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from biomtdnn.features.pieces.packing import Packed
from biomtdnn.models.kernels import dropout


class _ToSlots(torch.autograd.Function):
    """Tokens into blocks. Empty slots get no gradient, so the way back is a gather, not a scatter."""

    @staticmethod
    def forward(ctx: Any, tokens: Tensor, token_of_slot: Tensor, slot_of_token: Tensor) -> Tensor:
        ctx.save_for_backward(slot_of_token)
        return tokens.index_select(0, token_of_slot)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return grad.index_select(0, ctx.saved_tensors[0]), None, None


def to_blocks(tokens: Tensor, packed: Packed) -> list[Tensor]:
    """[tokens, ...] as one [b, longest, ...] tensor a block. The caller must mask the empty slots."""
    slots = _ToSlots.apply(tokens, packed.token_of_slot, packed.slot_of_token)
    parts = slots.split([block.real.numel() for block in packed.blocks])
    return [part.unflatten(0, block.real.shape) for part, block in zip(parts, packed.blocks, strict=True)]


def from_blocks(blocks: list[Tensor], packed: Packed) -> Tensor:
    return torch.cat([block.flatten(0, 1) for block in blocks]).index_select(0, packed.slot_of_token)


def attend_all(qkv: Tensor, packed: Packed, p: float, window: int | None = None) -> Tensor:
    """[tokens, 3, heads, d] to [tokens, heads * d]. `window` is how far a token sees on either side."""
    outputs = []
    for block, part in zip(packed.blocks, to_blocks(qkv, packed), strict=True):
        query, key, value = (item.transpose(1, 2) for item in part.unbind(2))
        visible = block.real[:, None, None, :]
        if window is not None:
            place = torch.arange(block.real.shape[1], device=qkv.device)
            distance = (place[:, None] - place).abs()
            # An empty slot sees itself, so that no row is all masked.
            visible = visible & (distance <= window) | (distance == 0)
        outputs.append(_attend(query, key, value, visible, p).transpose(1, 2).flatten(2))
    return from_blocks(outputs, packed)


def attend_first(queries: Tensor, kv: Tensor, packed: Packed, p: float, window: int | None = None) -> Tensor:
    """As `attend_all`, for each sequence's first token: [sequences, heads, d] and [tokens, 2, heads, d]."""
    outputs = []
    for block, part in zip(packed.blocks, to_blocks(kv, packed), strict=True):
        reach = slice(None if window is None else window + 1)
        key, value = (item.transpose(1, 2) for item in part[:, reach].unbind(2))
        query = queries.index_select(0, block.sequences)[:, :, None]
        outputs.append(_attend(query, key, value, block.real[:, None, None, reach], p).flatten(1))
    return torch.cat(outputs).index_select(0, packed.rank_of_sequence)


def _attend(query: Tensor, key: Tensor, value: Tensor, visible: Tensor, p: float) -> Tensor:
    if p == 0 or query.device.type != "cpu":
        return F.scaled_dot_product_attention(query, key, value, visible, dropout_p=p)
    # PyTorch's fused CPU attention has no dropout, and its stand-in draws masks slowly.
    scores = query @ key.transpose(2, 3)
    scores = torch.add(torch.where(visible, 0.0, -torch.inf), scores, alpha=query.shape[-1] ** -0.5)
    return dropout(scores.softmax(-1), p) @ value
