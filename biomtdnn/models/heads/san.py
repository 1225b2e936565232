"""MT-DNN's stochastic answer network, a classification head for pairs."""

import torch
from torch import Tensor, nn

from biomtdnn.features.pieces.packing import Packed
from biomtdnn.models.heads.classification import ClassificationHead
from biomtdnn.models.specs import HeadSpec

SAN_STEPS = 5
SAN_STEP_DROPOUT = 0.1


class SanHead(ClassificationHead):
    """A head that reads the premise several times, and averages its answers (a stochastic answer network)."""

    reads_tokens = True

    def __init__(self, spec: HeadSpec, width: int, knowledge_width: int = 0) -> None:
        super().__init__(spec, 4 * width, knowledge_width)
        self.summary = nn.Linear(width, 1, bias=False)
        self.bilinear = nn.Linear(width, width, bias=False)
        # The encoder's vectors have unit variance: this keeps the first reads from fixing on one token.
        nn.init.normal_(self.bilinear.weight, std=1 / width)
        self.update = nn.GRUCell(width, width)

    def forward(self, encoded: Tensor, packed: Packed | None, knowledge: Tensor | None) -> Tensor:
        assert packed is not None
        memory, real = packed.pad(encoded)
        in_premise = torch.arange(packed.longest, device=encoded.device) < packed.first_lengths[:, None]
        state = _attend(memory, self.summary(memory)[..., 0], real & ~in_premise)
        steps = []
        for step in range(SAN_STEPS):
            read = _attend(memory, (memory @ self.bilinear(state)[..., None])[..., 0], in_premise)
            features = torch.cat([state, read, (state - read).abs(), state * read], dim=-1)
            steps.append(self.logits(features, knowledge).log_softmax(-1))
            if step < SAN_STEPS - 1:
                state = self.update(read, state)
        kept = self._kept_steps(len(packed), encoded.device)[..., None]
        return torch.stack(steps, 1).masked_fill(~kept, -torch.inf).logsumexp(1) - kept.sum(1).log()

    def _kept_steps(self, examples: int, device: torch.device) -> Tensor:
        # A head whose dropout is off drops no steps either.
        if not (self.training and self.spec.dropout):
            return torch.ones(examples, SAN_STEPS, dtype=torch.bool, device=device)
        always = torch.randint(SAN_STEPS, (examples, 1), device=device)
        return (torch.rand(examples, SAN_STEPS, device=device) >= SAN_STEP_DROPOUT).scatter(1, always, True)


def _attend(memory: Tensor, scores: Tensor, allowed: Tensor) -> Tensor:
    weights = scores.masked_fill(~allowed, -torch.inf).softmax(-1)
    return (weights[:, None] @ memory)[:, 0]
