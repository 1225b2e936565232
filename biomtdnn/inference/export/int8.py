"""An encoder's layers with integer weights. They exist to be traced: only their ONNX form computes.

onnxruntime's own quantiser gives a whole batch one scale, so that an answer would depend on the rows beside
it. Here each token has a scale of its own.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from biomtdnn.models.int8 import LARGEST_WEIGHT, TINY, rounded

_ZERO = 128


@torch.no_grad()
def quantise(transformer: Any, try_out: Callable[[], object]) -> None:
    """Round the word-piece table to int8 in place, and each linear layer that `try_out` runs."""
    layers = {layer: name for name, layer in transformer.named_modules() if isinstance(layer, nn.Linear)}
    seen = defaultdict(list)
    for layer in layers:
        layer.register_forward_pre_hook(lambda owner, inputs: seen[owner].append(inputs[0].flatten(0, -2)))
    try_out()
    for layer, inputs in seen.items():
        # Evening out the feed-forward layer's wide input gains nothing, and takes time.
        narrow = layer.in_features <= transformer.config.hidden_size
        transformer.set_submodule(layers[layer], _Int8Linear(layer, torch.cat(inputs) if narrow else None))
    transformer.set_input_embeddings(_Int8Embedding(transformer.get_input_embeddings().weight))


class _Int8Embedding(nn.Module):
    def __init__(self, table: Tensor) -> None:
        super().__init__()
        rows, scales = rounded(table)
        self.rows, self.scales = nn.Buffer(rows), nn.Buffer(scales[:, None])

    def forward(self, ids: Tensor) -> Tensor:
        return F.embedding(ids, self.rows).float() * F.embedding(ids, self.scales)


class _Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, typical: Tensor | None) -> None:
        super().__init__()
        weight: Tensor = layer.weight
        bias: Tensor = torch.zeros(layer.out_features) if layer.bias is None else layer.bias
        self.evens_out = typical is not None
        if typical is not None:
            # A few channels are far larger than the rest, and would use up a token's 255 steps. Their
            # mean moves into the bias, and half their size (on a log scale) into the weights.
            mean = typical.mean(0)
            reach = (typical - mean).abs().amax(0).clamp(min=TINY)
            excess = (reach / reach.median()).clamp(min=1).sqrt()
            weight, bias = weight * excess, bias + weight @ mean
            self.mean, self.shrink = nn.Buffer(mean), nn.Buffer(1 / excess)
        rows, scales = rounded(weight)
        self.columns, self.scales = nn.Buffer(rows.t().contiguous()), nn.Buffer(scales / LARGEST_WEIGHT)
        self.bias, self.row_sums = nn.Buffer(bias.detach()), nn.Buffer(rows.sum(1) * scales)

    def forward(self, x: Tensor) -> Tensor:
        if self.evens_out:
            x = (x - self.mean) * self.shrink
        # The steps span each token's own range, which after a GELU lies nearly all above zero.
        low, high = x.amin(-1, keepdim=True), x.amax(-1, keepdim=True)
        middle, size = (high + low) / 2, ((high - low) / 2).clamp(min=TINY)
        x = (x - middle) / size
        step, zero = torch.tensor(1 / LARGEST_WEIGHT), torch.tensor(_ZERO, dtype=torch.uint8)
        operator = torch.onnx.ops.symbolic
        small = operator("QuantizeLinear", (x, step, zero), dtype=torch.uint8, shape=x.shape)
        shape = (*x.shape[:-1], len(self.scales))
        sums = operator("MatMulInteger", (small, self.columns, zero), dtype=torch.int32, shape=shape)
        return sums.float() * self.scales * size + (middle * self.row_sums + self.bias)
