"""Faster CPU forms of the two operations that fill a step: linear layers and dropout."""

import os
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

_FEWEST_ROWS = 64  # oneDNN compiles a kernel for each new shape, which a small product does not repay
_TYPICAL_ROWS = 1024  # a hint for a frozen layer's layout; any number of rows works
_DRAW_VALUES = 1 << 16  # that one element's random draw can take


def _onednn_is_faster() -> bool:
    """Say whether to avoid MKL, PyTorch's choice for float32, which leaves AVX-512 unused on AMD."""
    is_amd = bool(torch.cpu.get_capabilities().get("sse4a"))  # no Intel processor has it
    has_operator = hasattr(torch.ops.mkldnn, "_linear_pointwise")  # private, so a release may drop it
    return has_operator and is_amd and torch.backends.cpu.get_cpu_capability() == "AVX512"


use_onednn = torch.backends.mkldnn.is_available() and _onednn_is_faster()


def limit_kernel_caches() -> None:
    """Make oneDNN and PyTorch keep 32 compiled kernels each. They read this at their first use.

    Packed rows seldom repeat a shape, and the usual 1,024 stale kernels would pin most of a gigabyte.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "32")


def _runs_eagerly_on_cpu(x: Tensor) -> bool:
    return x.device.type == "cpu" and not torch.compiler.is_compiling()


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Compute x @ weight.T + bias with oneDNN."""
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x if weight.requires_grad else None, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        grad, weight_grad = grad.contiguous(), None
        for_x, for_weight, for_bias = ctx.needs_input_grad
        outputs = grad.flatten(0, -2)
        if for_weight:
            left, right = outputs.t(), x.flatten(0, -2).t()
            # The left operand is copied when transposed, so the narrower one goes there.
            weight_grad = _product(left, right) if len(left) <= len(right) else _product(right, left).t()
        x_grad = _product(grad, weight.t()) if for_x else None
        return x_grad, weight_grad, outputs.sum(0) if for_bias else None


class Linear(nn.Linear):
    """A linear layer that uses oneDNN where that is faster, unless `torch.backends.mkldnn` is disabled."""

    def forward(self, x: Tensor) -> Tensor:
        is_able = use_onednn and _runs_eagerly_on_cpu(x) and torch.backends.mkldnn.enabled
        is_large = is_able and x.numel() >= _FEWEST_ROWS * self.in_features
        if is_large and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu"):
            return _OneDnnLinear.apply(x.contiguous(), self.weight, self.bias)
        return F.linear(x, self.weight, self.bias)


def _dropout_mask(like: Tensor, p: float) -> Tensor:
    # PyTorch's CPU generator spends a whole draw on each element. Here one 64-bit draw serves four,
    # which rounds p to 1/65536. The seed comes from PyTorch, so torch.manual_seed still fixes the masks.
    generator = np.random.SFC64(int(torch.randint(1 << 62, ())))
    draws = generator.random_raw((like.numel() + 3) // 4).view(np.uint16)[: like.numel()]
    dropped = min(round(p * _DRAW_VALUES), _DRAW_VALUES - 1)
    kept = torch.from_numpy((draws >= dropped).view(np.uint8)).view(like.shape)
    return kept.float().mul_(_DRAW_VALUES / (_DRAW_VALUES - dropped))


def dropout(x: Tensor, p: float) -> Tensor:
    """Drop elements at the rate `p`, which the caller sets to 0 in evaluation."""
    if p == 0:
        return x
    return (x * _dropout_mask(x, p)).to(x.dtype) if _runs_eagerly_on_cpu(x) else F.dropout(x, p)


class Dropout(nn.Dropout):
    """A dropout layer that uses this module's faster `dropout`."""

    def forward(self, x: Tensor) -> Tensor:
        return dropout(x, self.p if self.training else 0)


def use_in(model: nn.Module) -> None:
    """Turn a stock model's linear and dropout layers into the subclasses above. Their weights stay."""
    limit_kernel_caches()
    faster: dict[type, type] = {nn.Linear: Linear, nn.Dropout: Dropout}
    for module in model.modules():
        module.__class__ = faster.get(type(module), type(module))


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
