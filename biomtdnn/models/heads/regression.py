"""The heads that give a number, trained by squared error."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from biomtdnn.features.protocols import Batch
from biomtdnn.models.heads.base import Head
from biomtdnn.models.specs import HeadSpec


class RegressionHead(Head):
    """A head that predicts a number on any scale. It learns in standard deviations from the training mean."""

    scale_and_shift: Tensor

    def __init__(self, spec: HeadSpec, width: int, knowledge_width: int = 0) -> None:
        super().__init__(spec, width, knowledge_width)
        self.register_buffer("scale_and_shift", torch.tensor([1.0, 0.0]))

    @torch.no_grad()
    def fit_scale(self, targets: np.ndarray) -> None:
        """Take on the targets' scale. An inherited head's weights are changed so that its answers stay."""
        weight, bias = self.plain_output()
        scale, shift = float(targets.std()) or 1.0, float(targets.mean())
        if self.is_inherited:
            if self.knowledge_columns is not None:
                self.knowledge_columns.mul_(self.scale_and_shift[0] / scale)
            self.output.weight.copy_(weight / scale)
            self.output.bias.copy_((bias - shift) / scale)
        self.scale_and_shift.copy_(torch.tensor([scale, shift]))

    def plain_output(self) -> tuple[Tensor, Tensor]:
        scale, shift = self.scale_and_shift
        return self.output.weight * scale, self.output.bias * scale + shift

    def logits(self, features: Tensor, knowledge: Tensor | None) -> Tensor:
        return super().logits(features, knowledge) * self.scale_and_shift[0] + self.scale_and_shift[1]

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        return ((scores[:, 0] - batch.targets) / self.scale_and_shift[0]).square().sum()


class SimilarityHead(Head):
    """A head that scores how alike two texts are, trained by squared error."""

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        return F.mse_loss(scores[:, 0], batch.targets, reduction="sum")
