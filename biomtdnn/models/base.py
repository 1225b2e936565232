"""The base class of networks. To the trainer and the predictor, one is named heads with scores and a loss."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import torch
from torch import Tensor, nn

from biomtdnn.features.protocols import Batch
from biomtdnn.models.adapter import Adapter
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.heads import HEADS, Head
from biomtdnn.models.kernels import limit_kernel_caches
from biomtdnn.models.specs import HeadSpec

ROW_VECTORS = "<row vectors>"  # among the answers, beside the targets: the mean of an adapter's vectors


class Model(nn.Module):
    """A network with one named head for each task. A subclass must give `scores`."""

    def __init__(self) -> None:
        super().__init__()
        limit_kernel_caches()
        self.encoder: Encoder | None = None  # a transformer, in the models that have one
        self.adapter: Adapter | None = None  # which trains in the encoder's place

    def add_heads(self, specs: Sequence[HeadSpec], width: int, knowledge_width: int = 0) -> None:
        self.specs = {spec.name: spec for spec in specs}
        self.heads = nn.ModuleDict()
        for spec in specs:
            joined = knowledge_width if spec.task_type.takes_knowledge else 0
            self.heads[module_key(spec.name)] = HEADS[spec.type][spec.design](spec, width, joined)

    @property
    def device(self) -> torch.device:
        return next(self.heads.parameters()).device

    def head(self, task: str) -> Head:
        head = self.heads[module_key(task)]
        assert isinstance(head, Head)
        return head

    def scores(self, task: str, batch: Any) -> Tensor:
        """Score a batch that this model's own featurizer made, as [examples, outputs]."""
        raise NotImplementedError

    def answers(self, task: str, batch: Any) -> tuple[Tensor, dict[str, Tensor]]:
        """Give the scores, and from the same pass the logits of the task's further targets."""
        return self.scores(task, batch), {}

    def answers_alone(self, task: str, batch: Any) -> tuple[Tensor, dict[str, Tensor]]:
        """Call `answers` from outside `forward`. A sharded model gathers its weights around this."""
        return self.answers(task, batch)

    def forward(self, task: str, batch: Batch) -> Tensor:
        """Compute the batch's summed loss."""
        return self.head(task).training_loss(self.scores(task, batch), batch)


def module_key(task: str) -> str:
    """Escape a task's name, since ModuleDict refuses dots and names such as "train"."""
    return "task-" + quote(task, safe="").replace(".", "%2E")
