"""Builds a run's optimiser: AdamW, the baselines' Adam and AdaGrad, or MT-DNN's Adamax."""

from typing import Any

import torch

from biomtdnn.models.base import Model
from biomtdnn.training.config import TrainConfig


class PaperAdamax(torch.optim.Optimizer):
    """MT-DNN's Adamax of 2019, which unlike torch's has decoupled decay and no bias correction."""

    BETAS = (0.9, 0.999)
    EPSILON = 1e-6

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                state = self.state[weight]
                if not state:
                    state.update(mean=torch.zeros_like(weight), peak=torch.zeros_like(weight))
                mean = state["mean"].lerp_(weight.grad, 1 - self.BETAS[0])
                peak = state["peak"].mul_(self.BETAS[1]).clamp_(min=weight.grad.abs().add_(self.EPSILON))
                weight.mul_(1 - group["lr"] * group["weight_decay"]).addcdiv_(mean, peak, value=-group["lr"])


def build_optimizer(model: Model, config: TrainConfig) -> torch.optim.Optimizer:
    """Build the config's optimiser. Each group of weights keeps a `peak_lr`, which the schedule scales."""
    grouped: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, weight in (pair for pair in model.named_parameters() if pair[1].requires_grad):
        is_knowledge = name.startswith("branch.") or name.endswith(".knowledge_columns")
        rate = (config.knowledge.learning_rate if is_knowledge else None) or config.learning_rate
        # AdamW spares biases and norms, as is usual; the papers' optimisers did not.
        decay = config.weight_decay if weight.ndim > 1 or config.optimizer != "adamw" else 0.0
        grouped.setdefault((rate, decay), []).append(weight)
    groups: list[dict[str, Any]] = [
        {"params": weights, "lr": rate, "peak_lr": rate, "weight_decay": decay}
        for (rate, decay), weights in grouped.items()
    ]
    if config.optimizer == "adamax":
        return PaperAdamax(groups)
    if config.optimizer == "adagrad":
        return torch.optim.Adagrad(groups)
    adam = torch.optim.Adam if config.optimizer == "adam" else torch.optim.AdamW
    return adam(groups, fused=model.device.type in ("cpu", "cuda"))


def clip_within_step(optimizer: torch.optim.Optimizer, limit: float) -> torch.Tensor:
    """Make a fused optimiser clip the gradients as it reads them, which saves a pass. Return their norm."""
    weights = (weight for group in optimizer.param_groups for weight in group["params"])
    gradients = (weight.grad.flatten() for weight in weights if weight.grad is not None)
    # A dot product uses every thread, while a CPU takes a whole tensor's norm with one.
    norm = sum((gradient @ gradient for gradient in gradients), torch.zeros(())).sqrt()
    excess = (norm + 1e-6) / limit  # as in clip_grad_norm_
    optimizer.grad_scale = excess if excess > 1 else None  # type: ignore[attr-defined]
    return norm
