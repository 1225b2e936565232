"""What the trainer and the predictor need from any system's features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from biomtdnn.data.examples import Example
from biomtdnn.features.input_stats import InputStats
from biomtdnn.features.pieces.packing import Movable


@dataclass(kw_only=True)
class Batch(Movable):
    # Only training fills these two.
    targets: Tensor = field(default_factory=Tensor)  # [examples]
    unit_sizes: Tensor = field(default_factory=Tensor)  # [units] how many examples, in turn, each unit holds


class Features(Protocol):
    @property
    def stats(self) -> InputStats: ...

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        """Each example's tokens, by which work is shared out."""
        ...

    def batch(self, rows: np.ndarray, device: torch.device) -> Batch:
        """The given examples, on the host, laid out to suit `device`."""
        ...

    def contents(self) -> dict[str, np.ndarray]:
        """Named arrays that must be the same when a run resumes."""
        ...


Featurizer = Callable[[Sequence[Example]], Features]


def without_premises(featurizer: Featurizer) -> Featurizer:
    def featurize(examples: Sequence[Example]) -> Features:
        return featurizer([item if item.second is None else replace(item, first="") for item in examples])

    return featurize
