"""Linear layers that multiply 8-bit integers, which an x86 processor does twice as fast as floats or more.

Each token is rounded by a scale of its own, so no answer depends on the rows beside it.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from biomtdnn.data.examples import Example

# Invented, and mixed in style. It shows the size of each channel, so changing it moves every answer a little.
TYPICAL_PAIR = Example(
    "1",
    "Doctor: So, what brings you in today? Patient: Um, my left knee has been hurting since I fell on "
    "Sunday, and ibuprofen doesn't really help. Doctor: Any fever, chills or numbness? Patient: No. "
    "CXR shows right lower lobe pneumonia; creatinine rose from 1.1 to 3.4 mg/dL (high) over two days. "
    "Two children were playing football in the park while the council met to discuss next year's budget.",
    "Plan: He denies chest pain, and will take naproxen 500 mg twice daily for the right knee.",
)
LARGEST_WEIGHT, STEPS = 127, 255
TINY = 1e-12  # a row of zeros must not divide by zero
_LEAST_SPREAD = 0.3  # of the median channel's, since a short text leaves some channels idle by chance
_TYPICAL_ROWS = 256  # a hint for the weights' layout; any number of rows works


def cpu_has_int8() -> bool:
    has_operator = hasattr(torch.ops.onednn, "qlinear_pointwise")  # private, so a release may drop it
    return has_operator and bool(torch.cpu.get_capabilities().get("avx2"))


def rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Round a matrix to int8, and return it with each row's scale.

    Without VNNI, x86 adds the products of two neighbouring weights, each with up to 255, in 16 bits.
    So neighbours may add up to 128 at most, which keeps more precision than the usual seven bits each.
    """
    even = F.pad(rows, (0, 1)) if rows.shape[1] % 2 else rows
    pairs = even[:, ::2] + even[:, 1::2]
    ends = torch.stack([rows.amax(1), -rows.amin(1), pairs.amax(1), -pairs.amin(1)])
    scales = ends.amax(0).clamp(min=TINY) / LARGEST_WEIGHT
    return (rows / scales[:, None]).round_().to(torch.int8), scales


class Int8Linear(nn.Module):
    """A linear layer that oneDNN computes in int8. It cannot be trained or saved."""

    def __init__(self, layer: nn.Linear, typical: Tensor) -> None:
        """Round the layer's weights, given some tokens' typical input to it.

        A few channels are far larger than the rest, and would use up a token's 255 steps. Their mean moves
        into the bias, and their size is shared with the weights, half each on a log scale.
        """
        super().__init__()
        self._mean, spread = typical.mean(0), typical.std(0)
        spread = spread.clamp(min=_LEAST_SPREAD * float(spread.median()) + TINY)
        excess = (spread / layer.weight.square().sum(0).sqrt().clamp(min=TINY)).sqrt()
        self._shrink, self._bias = 1 / excess, F.linear(self._mean, layer.weight, layer.bias)
        rows, self._scales = rounded(layer.weight * excess)
        self._rows = torch.ops.onednn.qlinear_prepack(rows, [_TYPICAL_ROWS, layer.in_features])
        self._zeros = torch.zeros(layer.out_features, dtype=torch.long)
        # After a GELU nearly all of a token's range lies above zero, and so should its steps.
        even = (typical - self._mean) * self._shrink
        below = -even.amin(1) / (even.amax(1) - even.amin(1)).clamp(min=TINY)
        self._zero = round(STEPS * float(below.median().clamp(0.1, 0.9)))

    def forward(self, x: Tensor) -> Tensor:
        # Each operation rounds once. A fused one may round otherwise at the end of a thread's share.
        even = (x - self._mean).mul_(self._shrink).flatten(0, -2)
        above, below = even.amax(1, True) / (STEPS - self._zero), even.amin(1, True) / -self._zero
        step = torch.maximum(above, below).clamp_(min=TINY)
        small = even.mul_(1 / step).add_(self._zero + 0.5).to(torch.uint8)
        weights = (self._rows, self._scales, self._zeros, None)
        sums = torch.ops.onednn.qlinear_pointwise(
            small, 1.0, self._zero, *weights, 1.0, 0, torch.float32, "none", [], ""
        )
        return sums.mul_(step).add_(self._bias).unflatten(0, x.shape[:-1])


@torch.no_grad()
def round_linear_layers(transformer: Any, try_out: Callable[[], object]) -> None:
    """Replace each linear layer that `try_out` runs by one in int8, fitted to the last input that it got."""
    layers = {layer: name for name, layer in transformer.named_modules() if isinstance(layer, nn.Linear)}
    seen: dict[Any, Tensor] = {}

    def keep(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen[layer] = inputs[0].flatten(0, -2)

    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_pre_hook(keep))
        try_out()
    while seen:  # one at a time, so that each old layer's memory is freed
        layer, typical = seen.popitem()
        transformer.set_submodule(layers.pop(layer), Int8Linear(layer, typical))
