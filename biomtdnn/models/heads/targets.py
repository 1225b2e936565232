"""The heads of a task's further targets, which share its pass through the encoder."""

import torch.nn.functional as F
from torch import Tensor, nn

from biomtdnn.data.targets import TargetSpec
from biomtdnn.data.task_types.tokens import IGNORED
from biomtdnn.features.pieces.parts import PartBatch


class TargetHead(nn.Module):
    """One linear layer that gives a row a label, or says of each of its parts whether to mark it."""

    def __init__(self, spec: TargetSpec, width: int, dropout: float) -> None:
        super().__init__()
        self.spec, self.dropout = spec, dropout
        self.output = nn.Linear(width, len(spec.labels) or 1)
        nn.init.normal_(self.output.weight, std=0.02)
        nn.init.zeros_(self.output.bias)

    def forward(self, rows: Tensor, parts: Tensor | None) -> Tensor:
        """Give logits as [rows, labels], or as [parts] for every part whatever its role."""
        vectors = parts if self.spec.marks else rows
        assert vectors is not None
        return self.output(F.dropout(vectors, self.dropout, self.training)).float().squeeze(1)

    def loss(self, logits: Tensor, wanted: Tensor, parts: PartBatch | None) -> Tensor:
        """Sum the weighted loss over the rows that have this target. A row's is the mean over its parts."""
        if not self.spec.marks:
            return self.spec.weight * F.cross_entropy(logits, wanted, ignore_index=IGNORED, reduction="sum")
        assert parts is not None
        known = (wanted != IGNORED).float()
        each = F.binary_cross_entropy_with_logits(
            logits, wanted.clamp(min=0).float(), known, reduction="none"
        )
        return self.spec.weight * (parts.pad(each).sum(1) / parts.pad(known).sum(1).clamp(min=1)).sum()
