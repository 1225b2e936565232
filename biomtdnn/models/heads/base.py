"""The base class of task heads."""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from biomtdnn.features.pieces.packing import Packed
from biomtdnn.features.protocols import Batch
from biomtdnn.models.specs import HeadSpec


class Head(nn.Module):
    """One linear layer that gives a task type's scores. A subclass must give `loss`."""

    reads_tokens = False  # whether `forward` takes every token's vector, and not one for each example
    gives_logits = False  # whether `forward` leaves out `normalise`, for a caller that applies it
    problem_type = "regression"  # what transformers calls it, in an export
    pipeline = "text-classification"  # the hub's name for the task
    # transformers' class for such a model, and its last layer if that is the same in every family.
    stock_layout: tuple[str, str | None] = ("AutoModelForSequenceClassification", None)
    gives_every_output = True  # a stock tagger may lack a tag, and could never learn it
    class_weights: Tensor | None  # for the loss, by output
    own_loss: Callable[[Tensor, Batch, "Head"], Tensor] | None = None  # a researcher's, during training

    def __init__(self, spec: HeadSpec, width: int, knowledge_width: int = 0) -> None:
        super().__init__()
        self.spec, self.is_inherited = spec, False
        self.register_buffer("class_weights", None, persistent=False)
        outputs = len(spec.tags or spec.task_type.outputs)
        self.output = nn.Linear(width, outputs)
        nn.init.normal_(self.output.weight, std=0.02)
        nn.init.zeros_(self.output.bias)
        # The output layer's columns for the knowledge vector that is joined to its input.
        # They start at zero, so adding the branch leaves an inherited head's answers as they were.
        columns = nn.Parameter(torch.zeros(outputs, knowledge_width))
        self.knowledge_columns = columns if knowledge_width else None

    def fit_scale(self, targets: np.ndarray) -> None:
        """Look at the training targets before the first update, if the head needs their scale."""

    def plain_output(self) -> tuple[Tensor, Tensor]:
        """Give the weight and bias of one linear layer that makes the head's logits."""
        return self.output.weight, self.output.bias

    def logits(self, features: Tensor, knowledge: Tensor | None) -> Tensor:
        logits = self.output(F.dropout(features, self.spec.dropout, self.training))
        if knowledge is not None and self.knowledge_columns is not None:
            knowledge = F.dropout(knowledge, self.spec.dropout, self.training)
            logits = logits + F.linear(knowledge, self.knowledge_columns)
        return logits.float()

    def normalise(self, logits: Tensor) -> Tensor:
        """Turn the output layer's logits into the task type's scores."""
        return logits

    def forward(self, encoded: Tensor, packed: Packed | None, knowledge: Tensor | None) -> Tensor:
        """Give scores [examples, outputs] for `encoded` [examples, width] and the knowledge vectors."""
        logits = self.logits(encoded, knowledge)
        return logits if self.gives_logits else self.normalise(logits)

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        """Sum the loss over the batch's training units, so that the parts of a batch add up."""
        raise NotImplementedError

    def training_loss(self, scores: Tensor, batch: Batch) -> Tensor:
        return self.own_loss(scores, batch, self) if self.own_loss else self.loss(scores, batch)
