"""Lets a plain row leave a frozen encoder early. Its adapter then reads zeros for the layers above.

States are [parts, the adapter's layers, the encoder's width].
"""

from collections.abc import Callable

import torch
from torch import Tensor

from biomtdnn.features.pieces.parts import PartBatch
from biomtdnn.models.adapter import Adapter
from biomtdnn.models.encoders.encoder import Climb


def at_random(states: Tensor, parts: PartBatch, adapter: Adapter) -> Tensor:
    """Draw an exit for each training row, so that one adapter learns to answer at all of them."""
    depths = torch.tensor(adapter.depths)[torch.randint(len(adapter.depths), (len(parts.real),))]
    is_read = torch.arange(len(adapter.layers)) < depths[:, None]
    return states * is_read.to(states.device)[parts.rows, :, None]


def until_sure(
    source: Climb | Tensor, parts: PartBatch, adapter: Adapter, is_sure: Callable[[Tensor], Tensor]
) -> Tensor:
    """Take each row up to the first exit where it `is_sure`. `source` may hold all the states already."""
    staying, rows = torch.ones_like(parts.real[:, 0]), parts.rows
    states = torch.zeros(len(rows), len(adapter.layers), adapter.encoder_width, device=rows.device)
    for place in range(len(adapter.layers)):
        reached = source[:, place] if isinstance(source, Tensor) else source(place, staying)
        states[:, place] = reached * staying[rows, None]
        if place + 1 in adapter.depths[:-1]:
            staying = staying & ~is_sure(states)
            if not staying.any():
                break
    return states
