"""What every model is to the trainer and the predictor: named heads that give scores and a loss."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import torch
from torch import Tensor, nn

from biomtdnn.features.protocols import Batch
from biomtdnn.models.heads.base import Head, build_head
from biomtdnn.models.specs import HeadSpec


class Model(nn.Module):
    def add_heads(self, specs: Sequence[HeadSpec], width: int, knowledge_width: int = 0) -> None:
        self.specs = {spec.name: spec for spec in specs}
        self.heads = nn.ModuleDict(
            {_key(spec.name): build_head(spec, width, knowledge_width) for spec in specs}
        )

    @property
    def device(self) -> torch.device:
        return next(self.heads.parameters()).device

    def head(self, task: str) -> Head:
        head = self.heads[_key(task)]
        assert isinstance(head, Head)
        return head

    def scores(self, task: str, batch: Any) -> Tensor:
        """`batch` is of the kind that this model's featurizer makes."""
        raise NotImplementedError

    def forward(self, task: str, batch: Batch) -> Tensor:
        """The batch's summed loss."""
        return self.head(task).loss(self.scores(task, batch), batch)


def _key(task: str) -> str:
    """ModuleDict refuses dots, and names such as "train"."""
    return "task-" + quote(task, safe="").replace(".", "%2E")
