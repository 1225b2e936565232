"""Lays out a batch as one row of real tokens, with no padding.

Linear layers read that row as it is. Only attention needs rectangles, so sequences of like length are
gathered into a few blocks for it. All indices are worked out here, on the host, so the device never waits.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from biomtdnn.features.pieces.wordpieces import Pieces
from biomtdnn.features.protocols import Movable
from biomtdnn.features.ragged import count_within

# Empty slots that a block may hold before another block is cheaper. A GPU pays more for a launch than a slot.
_CPU_SLACK = 96
_DEVICE_SLACK = 4096


@dataclass
class AttentionBlock(Movable):
    """Some of a batch's sequences, of like length, that attention reads as one padded rectangle."""

    sequences: Tensor  # [b] which of the batch's sequences
    real: Tensor  # [b, longest] whether a slot holds a token


@dataclass
class Packed(Movable):
    """A batch's tokens in one row with no padding, and the indices that find each sequence in it."""

    ids: Tensor  # [tokens]
    token_types: Tensor  # [tokens]
    first_lengths: Tensor  # [sequences]
    positions: Tensor  # [tokens] from 0 in each sequence
    starts: Tensor  # [sequences] each one's first token
    lengths: Tensor  # [sequences]
    longest: int
    blocks: list[AttentionBlock]
    token_of_slot: Tensor  # [slots] an empty slot repeats a token, and is masked
    slot_of_token: Tensor  # [tokens]
    rank_of_sequence: Tensor  # [sequences] each one's place when the blocks are laid end to end

    def __len__(self) -> int:
        return len(self.starts)

    def pad(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Turn [tokens, d] into [sequences, longest, d], and give a mask of the places that are real."""
        place = torch.arange(self.longest, device=tokens.device)
        real = place < self.lengths[:, None]
        index = self.starts[:, None] + place * real
        return tokens.index_select(0, index.flatten()).view(*real.shape, -1), real

    def apart(self) -> "Packed":
        """Give each sequence a block of its own, so that not even rounding depends on the others."""
        return replace(self, **_layout(self.lengths.numpy(), slack=-1))


def pack(pieces: Pieces, rows: np.ndarray, device: torch.device) -> Packed:
    """Pack the given examples in their order. The tensors stay on the host, laid out to suit `device`."""
    places = pieces.ids.places(rows)
    own = (pieces.ids.values[places], pieces.token_types[places], pieces.first_lengths[rows])
    ids, token_types, first_lengths = map(_long, own)
    slack = _CPU_SLACK if device.type == "cpu" else _DEVICE_SLACK
    return Packed(ids, token_types, first_lengths, **_layout(pieces.ids.lengths(rows), slack))


def _layout(lengths: np.ndarray, slack: int) -> dict[str, Any]:
    """Work out the fields of a `Packed` that follow from its sequences' lengths."""
    starts, groups = np.cumsum(lengths) - lengths, group_by_length(lengths, slack)
    blocks, slots, filled = [], [], []
    for members in groups:
        place = np.arange(lengths[members[0]])
        real = place < lengths[members, None]
        blocks.append(AttentionBlock(torch.from_numpy(members), torch.from_numpy(real)))
        slots.append((starts[members, None] + place * real).ravel())
        filled.append(real.ravel())
    token_of_slot, full_slots = np.concatenate(slots), np.flatnonzero(np.concatenate(filled))
    slot_of_token = np.empty(len(full_slots), dtype=np.int64)
    slot_of_token[token_of_slot[full_slots]] = full_slots
    return {
        "positions": _long(count_within(lengths)),
        "starts": _long(starts),
        "lengths": _long(lengths),
        "longest": int(lengths.max()),
        "blocks": blocks,
        "token_of_slot": _long(token_of_slot),
        "slot_of_token": _long(slot_of_token),
        "rank_of_sequence": _long(np.argsort(np.concatenate(groups))),
    }


def group_by_length(lengths: np.ndarray, slack: int, slots: float = np.inf) -> list[np.ndarray]:
    """Group rows, longest first, into rectangles of at most `slots`, of which at most `slack` are empty."""
    order = np.argsort(-lengths, kind="stable")
    ordered, starts, empty = lengths[order].tolist(), [0], 0
    for index, length in enumerate(ordered[1:], 1):
        width = ordered[starts[-1]]
        empty += width - length
        if empty > slack or (index - starts[-1] + 1) * width > slots:
            starts.append(index)
            empty = 0
    return np.split(order, starts[1:]) if ordered else []


def _long(values: np.ndarray) -> Tensor:
    return torch.from_numpy(values.astype(np.int64, copy=False))
