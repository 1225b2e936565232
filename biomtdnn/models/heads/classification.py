"""The heads that give labels, trained by cross-entropy."""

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
        if batch.targets.ndim == 2:  # each row has a share of each label, as a teacher gives
            weights = 1 if self.class_weights is None else self.class_weights
            return -(batch.targets * scores * weights).sum()
        return F.nll_loss(scores, batch.targets, self.class_weights, reduction="sum")


class MultilabelHead(Head):
    """A head that says yes or no to each label on its own."""

    problem_type = "multi_label_classification"

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        weights = self.class_weights
        each = F.binary_cross_entropy_with_logits(scores, batch.targets, pos_weight=weights, reduction="none")
        return each.mean(1).sum()
