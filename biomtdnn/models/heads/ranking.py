"""The head that scores candidates, trained by the right ones' share of each question's softmax."""

import torch
from torch import Tensor

from biomtdnn.features.protocols import Batch
from biomtdnn.models.heads.base import Head


class RankingHead(Head):
    """A head that scores candidates, trained to put a question's right ones first."""

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        questions = torch.eye(len(batch.unit_sizes), dtype=torch.bool, device=scores.device)
        candidates = questions.repeat_interleave(batch.unit_sizes, dim=1, output_size=len(scores))
        everything = scores[:, 0].masked_fill(~candidates, -torch.inf)
        positives = everything.masked_fill(batch.targets == 0, -torch.inf)
        return (everything.logsumexp(1) - positives.logsumexp(1)).sum()
