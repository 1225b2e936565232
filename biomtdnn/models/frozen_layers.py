"""Linear layers that only predict, on a CPU with bf16 instructions. Their weights are laid out once."""

from typing import Any

import torch
from torch import Tensor, nn

_TYPICAL_ROWS = 1024  # a hint for the layout; any number of rows works


def cpu_has_bf16() -> bool:
    able = torch.cpu.get_capabilities()
    has_operator = hasattr(torch.ops.mkldnn, "_reorder_linear_weight")  # private, so a release may drop it
    return has_operator and bool(able.get("avx512_bf16") or able.get("amx_bf16"))


class FrozenLinear(nn.Module):
    """A bf16 linear layer whose weights are laid out once. With `gelu`, it applies that as well."""

    def __init__(self, layer: nn.Linear, gelu: bool) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.bfloat16(), _TYPICAL_ROWS)
        self._bias = None if layer.bias is None else layer.bias.bfloat16()
        self._then: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")

    def forward(self, x: Tensor) -> Tensor:
        x = x.bfloat16().contiguous()
        return torch.ops.mkldnn._linear_pointwise(x, self._weight, self._bias, *self._then)


@torch.no_grad()
def freeze_linear_layers(transformer: Any) -> None:
    """Replace a transformer's linear layers in place. It must then run under bf16 autocast."""
    for name in [name for name, layer in transformer.named_modules() if isinstance(layer, nn.Linear)]:
        owner = transformer.get_submodule(name.rpartition(".")[0])
        gelu = hasattr(owner, "intermediate_act_fn") and transformer.config.hidden_act == "gelu"
        if gelu:
            owner.intermediate_act_fn = nn.Identity()
        transformer.set_submodule(name, FrozenLinear(transformer.get_submodule(name), gelu))
