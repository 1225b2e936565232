"""Balances a run's tasks, by learnt weights or by setting their gradients against the target's."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn


class UncertaintyWeights:
    """Each task's loss L counts as exp(-s) L + s, where s is learnt (Kendall, Gal and Cipolla, 2018)."""

    RATE = 0.1

    def __init__(self) -> None:
        self.log_variances: dict[str, float] = {}

    def weight(self, task: str) -> float:
        return math.exp(-self.log_variances.get(task, 0.0))

    def learn(self, task: str, loss: float) -> None:
        """Take a step of gradient descent on the task's s. One wild batch moves it by `RATE` at most."""
        slope = max(1 - self.weight(task) * loss, -1)
        self.log_variances[task] = self.log_variances.get(task, 0.0) - self.RATE * slope


def take_gradients(weights: Sequence[nn.Parameter]) -> list[Tensor | None]:
    """Give the weights' gradients, and leave them with none."""
    gradients = [weight.grad for weight in weights]
    for weight in weights:
        weight.grad = None
    return gradients


@torch.no_grad()
def reconcile(method: str, weights: Sequence[nn.Parameter], of_target: Sequence[Tensor | None]) -> None:
    """Change another task's gradient if it points against the target's, on the weights that both reach.

    `surgery` takes away its part along the target's (Yu et al., 2020), and `agreement` all of it.
    """
    pairs = zip(weights, of_target, strict=True)
    shared = [
        (weight, weight.grad, aim) for weight, aim in pairs if weight.grad is not None and aim is not None
    ]
    if not shared:
        return
    product = torch.stack([own.flatten() @ aim.flatten() for _, own, aim in shared]).sum()
    if not product < 0:
        return
    length = torch.stack([aim.flatten() @ aim.flatten() for *_, aim in shared]).sum()
    for weight, own, aim in shared:
        if method == "surgery":
            own.addcmul_(aim, -product / length)
        else:
            weight.grad = None
