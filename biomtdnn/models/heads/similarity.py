"""The head that gives a pair a number, trained by squared error."""

import torch.nn.functional as F
from torch import Tensor

from biomtdnn.features.protocols import Batch
from biomtdnn.models.heads.base import Head


class SimilarityHead(Head):
    """A head that scores how alike two texts are, trained by squared error."""

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        return F.mse_loss(scores[:, 0], batch.targets, reduction="sum")
