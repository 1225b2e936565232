"""Defines what the trainer and the predictor need from any model's features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from biomtdnn.data.examples import Example
from biomtdnn.features.input_stats import InputStats


class Movable:
    """A dataclass whose tensors go to a device together."""

    def to(self: Any, device: torch.device) -> Any:
        if device.type == "cpu":
            return self

        def move(value: Any) -> Any:
            if isinstance(value, Tensor):
                # Only CUDA keeps the source alive until its copy is done. MPS could read freed memory.
                pinned = device.type == "cuda"
                return (value.pin_memory() if pinned else value).to(device, non_blocking=pinned)
            if isinstance(value, list):
                return [move(item) for item in value]
            if isinstance(value, dict):
                return {name: move(item) for name, item in value.items()}
            return value.to(device) if isinstance(value, Movable) else value

        return replace(self, **{field.name: move(getattr(self, field.name)) for field in fields(self)})


@dataclass(kw_only=True)
class Batch(Movable):
    """The tensors that a model reads in one step. Each kind of model adds its own inputs."""

    # Only training fills these.
    targets: Tensor = field(default_factory=Tensor)  # [examples]
    unit_sizes: Tensor = field(default_factory=Tensor)  # [units] how many examples, in turn, each unit holds
    other_targets: dict[str, Tensor] = field(default_factory=dict)  # by name: [examples] or [parts]


class Features(Protocol):
    """A whole data set in the form that one kind of model reads."""

    @property
    def stats(self) -> InputStats: ...

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        """Count each example's tokens, by which work is shared among processes and batches."""

    def batch(self, rows: np.ndarray, device: torch.device) -> Batch:
        """Gather the given examples on the host, laid out to suit `device`."""

    def contents(self) -> dict[str, np.ndarray]:
        """Name the arrays that must be the same when a run resumes."""


Featurizer = Callable[[Sequence[Example]], Features]
