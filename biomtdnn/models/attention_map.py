"""A matrix from inside a model, as an explanation shows it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class AttentionMap:
    """A matrix between the words of a premise and a hypothesis, drawn as a heat map."""

    source: str  # "paths", "knowledge", "co-attention" or "encoder"
    premise: list[str]
    hypothesis: list[str]
    values: np.ndarray  # [premise, hypothesis]; for paths, their lengths, or -1 without one
    attending: Literal["premise", "hypothesis"] | None = None  # whose words share out the weights
    member: int | None = None  # of an ensemble, from 1
