"""One encoder under named heads, with or without the knowledge branch."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from biomtdnn.features.pieces.batches import PieceBatch
from biomtdnn.models.base import Model
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.specs import HeadSpec


class MultiTaskModel(Model):
    """A transformer encoder under one head for each task, with any knowledge branch beside it."""

    encoder: Encoder

    def __init__(self, encoder: Encoder, specs: Sequence[HeadSpec], branch: Any = None) -> None:
        """Put heads on the encoder. `branch` is the knowledge method's module, if it has one."""
        super().__init__()
        self.encoder = encoder
        self.branch = branch
        self.add_heads(specs, encoder.width, branch.width if branch else 0)

    def scores(self, task: str, batch: PieceBatch) -> Tensor:
        head = self.head(task)
        encode = self.encoder.tokens if head.reads_tokens else self.encoder.pooled
        encoded = encode(batch.tokens)
        if head.spec.task_type.scores_tokens:
            encoded = self.encoder.for_token_heads(encoded)
        joins = self.branch is not None and head.knowledge_columns is not None
        return head(encoded, batch.tokens, self.branch(batch.knowledge) if self.branch and joins else None)
