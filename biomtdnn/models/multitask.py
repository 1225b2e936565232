"""One encoder under named heads, with or without the knowledge branch and an adapter."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.batches import PieceBatch
from biomtdnn.features.pieces.parts import WHOLE
from biomtdnn.models.adapter import Adapter
from biomtdnn.models.base import ROW_VECTORS, Model, module_key
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.heads.targets import TargetHead
from biomtdnn.models.specs import HeadSpec


class MultiTaskModel(Model):
    """A transformer encoder under one head for each task and target, with any knowledge branch beside it."""

    encoder: Encoder

    def __init__(
        self, encoder: Encoder, specs: Sequence[HeadSpec], branch: Any = None, adapter: Adapter | None = None
    ) -> None:
        """Put heads on the encoder. `branch` is the knowledge method's module, if it has one."""
        super().__init__()
        self.encoder, self.branch, self.adapter = encoder, branch, adapter
        self.add_heads(specs, encoder.width, branch.width if branch else 0)
        self.target_heads, width = nn.ModuleDict(), adapter.spec.width if adapter else encoder.width
        for spec in specs:
            for name, target in spec.targets.items():
                self.target_heads[_key(spec.name, name)] = TargetHead(target, width, spec.dropout)
            if adapter and self.head(spec.name).reads_tokens:
                raise BiomtdnnError(
                    f"An adapter cannot go with the {spec.name} head, which reads each token."
                )
        if adapter:
            encoder.requires_grad_(False)

    def target_head(self, task: str, target: str) -> TargetHead:
        head = self.target_heads[_key(task, target)]
        assert isinstance(head, TargetHead)
        return head

    def scores(self, task: str, batch: PieceBatch) -> Tensor:
        return self._read(task, batch)[0]

    def answers(self, task: str, batch: PieceBatch) -> tuple[Tensor, dict[str, Tensor]]:
        scores, rows, parts = self._read(task, batch)
        others = {name: self.target_head(task, name)(rows, parts) for name in self.specs[task].targets}
        if self.adapter and batch.parts and parts is not None and not self.training:
            others[ROW_VECTORS] = batch.parts.pad(parts).sum(1) / batch.parts.real.sum(1, keepdim=True)
        return scores, others

    def forward(self, task: str, batch: Any) -> Tensor:
        scores, others = self.answers(task, batch)
        loss = self.head(task).training_loss(scores, batch)
        for name, logits in others.items():
            if name in batch.other_targets:
                loss = loss + self.target_head(task, name).loss(
                    logits, batch.other_targets[name], batch.parts
                )
        return loss

    def _read(self, task: str, batch: PieceBatch) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """Give the task's own scores, and for its targets a vector for each row and each part."""
        head = self.head(task)
        encoded, rows, parts = self._adapted(batch) if self.adapter else self._encoded(task, batch)
        joins = self.branch is not None and head.knowledge_columns is not None
        knowledge = self.branch(batch.knowledge) if self.branch and joins else None
        return head(encoded, batch.tokens, knowledge), rows, parts

    def _encoded(self, task: str, batch: PieceBatch) -> tuple[Tensor, Tensor | None, Tensor | None]:
        head, encoder = self.head(task), self.encoder
        if not (head.reads_tokens or head.spec.marks_parts):
            pooled = encoder.pooled(batch.tokens)
            return pooled, pooled, None
        tokens = encoder.tokens(batch.tokens)
        if head.spec.task_type.scores_tokens:
            return encoder.for_token_heads(tokens), None, None
        rows = encoder.pool(tokens, batch.tokens) if head.spec.targets else None
        own = tokens if head.reads_tokens or rows is None else rows
        return own, rows, batch.parts.means(tokens) if batch.parts else None

    def _adapted(self, batch: PieceBatch) -> tuple[Tensor, Tensor, Tensor]:
        assert self.adapter and batch.parts
        states, is_row = batch.states, batch.parts.roles == WHOLE
        if states is None:
            states = self.encoder.eval().part_states(batch.tokens, batch.parts, self.adapter.layers)
        states = states.float()
        parts = self.adapter(states, batch.parts)
        rows = parts[is_row]
        return self.encoder.pooler(states[is_row, -1]) + self.adapter.correction(rows), rows, parts


def _key(task: str, target: str) -> str:
    return f"{module_key(task)}/{module_key(target)}"
