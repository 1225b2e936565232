"""The head that picks one label, trained by cross-entropy."""

import torch.nn.functional as F
from torch import Tensor

from biomtdnn.features.protocols import Batch
from biomtdnn.models.heads.base import Head


class ClassificationHead(Head):
    """A head that picks one label, trained by cross-entropy."""

    problem_type = "single_label_classification"

    def normalise(self, logits: Tensor) -> Tensor:
        return logits.log_softmax(-1)

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        return F.nll_loss(scores, batch.targets, self.class_weights, reduction="sum")
