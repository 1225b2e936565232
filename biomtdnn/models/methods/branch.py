"""The trained part of the knowledge branch. `features.knowledge` makes its input."""

import torch
from torch import Tensor, nn


class KnowledgeBranch(nn.Module):
    def __init__(self, vector_dimension: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.feed_forward = nn.Linear(4 * vector_dimension, width)

    def forward(self, attended: Tensor) -> Tensor:
        """The mean attended premise and hypothesis, [examples, 2, dimension], to [examples, width]."""
        premise, hypothesis = attended.unbind(1)
        composed = torch.cat([premise, hypothesis, premise * hypothesis, premise - hypothesis], dim=-1)
        return self.feed_forward(composed).relu()
