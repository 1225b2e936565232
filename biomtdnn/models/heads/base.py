"""Task heads. Each gives its scores and owns its loss."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from biomtdnn.features.pieces.packing import Packed
from biomtdnn.features.protocols import Batch
from biomtdnn.models.specs import HeadSpec

SAN_STEPS = 5
SAN_STEP_DROPOUT = 0.1


class Head(nn.Module):
    """Scores are log-probabilities [examples, labels], or [examples, 1] for similarity and ranking."""

    reads_tokens = False

    def __init__(self, spec: HeadSpec, features: int, knowledge_width: int) -> None:
        super().__init__()
        self.spec = spec
        outputs = len(spec.labels) if spec.classifies else 1
        self.output = nn.Linear(features, outputs)
        nn.init.normal_(self.output.weight, std=0.02)
        nn.init.zeros_(self.output.bias)
        # The output layer's columns for the knowledge vector that is joined to its input.
        # They start at zero, so adding the branch leaves an inherited head's answers as they were.
        self.knowledge_columns = (
            nn.Parameter(torch.zeros(outputs, knowledge_width)) if knowledge_width else None
        )

    def logits(self, features: Tensor, knowledge: Tensor | None) -> Tensor:
        logits = self.output(F.dropout(features, self.spec.dropout, self.training))
        if knowledge is not None and self.knowledge_columns is not None:
            knowledge = F.dropout(knowledge, self.spec.dropout, self.training)
            logits = logits + F.linear(knowledge, self.knowledge_columns)
        return logits.float()

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        """The sum over examples (over questions in ranking), so that parts of a batch add up."""
        assert batch.targets is not None
        if self.spec.classifies:
            return F.nll_loss(scores, batch.targets, reduction="sum")
        if self.spec.type == "similarity":
            return F.mse_loss(scores[:, 0], batch.targets, reduction="sum")
        assert batch.groups is not None
        everything = scores[:, 0].masked_fill(~batch.groups, -torch.inf)
        positives = everything.masked_fill(batch.targets == 0, -torch.inf)
        return (everything.logsumexp(1) - positives.logsumexp(1)).sum()


class LinearHead(Head):
    def __init__(self, spec: HeadSpec, width: int, knowledge_width: int = 0) -> None:
        super().__init__(spec, width, knowledge_width)

    def forward(self, pooled: Tensor, packed: Packed | None, knowledge: Tensor | None) -> Tensor:
        logits = self.logits(pooled, knowledge)
        return logits.log_softmax(-1) if self.spec.classifies else logits


class SanHead(Head):
    """The stochastic answer network: it reads the premise several times, and averages its answers."""

    reads_tokens = True

    def __init__(self, spec: HeadSpec, width: int, knowledge_width: int = 0) -> None:
        super().__init__(spec, 4 * width, knowledge_width)
        self.summary = nn.Linear(width, 1, bias=False)
        self.bilinear = nn.Linear(width, width, bias=False)
        # The encoder's vectors have unit variance: this keeps the first reads from fixing on one token.
        nn.init.normal_(self.bilinear.weight, std=1 / width)
        self.update = nn.GRUCell(width, width)

    def forward(self, tokens: Tensor, packed: Packed, knowledge: Tensor | None) -> Tensor:
        memory, real = packed.pad(tokens)
        in_premise = torch.arange(packed.longest, device=tokens.device) < packed.first_lengths[:, None]
        state = _weighted(memory, self.summary(memory)[..., 0], real & ~in_premise)
        steps = []
        for step in range(SAN_STEPS):
            read = _weighted(memory, (memory @ self.bilinear(state)[..., None])[..., 0], in_premise)
            features = torch.cat([state, read, (state - read).abs(), state * read], dim=-1)
            steps.append(self.logits(features, knowledge).log_softmax(-1))
            if step < SAN_STEPS - 1:
                state = self.update(read, state)
        kept = self._kept_steps(len(packed), tokens.device)[..., None]
        return torch.stack(steps, 1).masked_fill(~kept, -torch.inf).logsumexp(1) - kept.sum(1).log()

    def _kept_steps(self, examples: int, device: torch.device) -> Tensor:
        # A head whose dropout is off drops no steps either.
        if not (self.training and self.spec.dropout):
            return torch.ones(examples, SAN_STEPS, dtype=torch.bool, device=device)
        always = torch.randint(SAN_STEPS, (examples, 1), device=device)
        return (torch.rand(examples, SAN_STEPS, device=device) >= SAN_STEP_DROPOUT).scatter(1, always, True)


def _weighted(memory: Tensor, scores: Tensor, allowed: Tensor) -> Tensor:
    weights = scores.masked_fill(~allowed, -torch.inf).softmax(-1)
    return (weights[:, None] @ memory)[:, 0]


def build_head(spec: HeadSpec, width: int, knowledge_width: int) -> Head:
    design = SanHead if spec.design == "san" else LinearHead
    return design(spec, width, 0 if spec.type == "single" else knowledge_width)
