"""The head that says yes or no to each label, trained by binary cross-entropy."""

import torch.nn.functional as F
from torch import Tensor

from biomtdnn.features.protocols import Batch
from biomtdnn.models.heads.base import Head


class MultilabelHead(Head):
    """A head that says yes or no to each label on its own."""

    problem_type = "multi_label_classification"

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        each = F.binary_cross_entropy_with_logits(
            scores, batch.targets, pos_weight=self.class_weights, reduction="none"
        )
        return each.mean(1).sum()
