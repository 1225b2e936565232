"""A multi-task model on padded rectangles, the form that an ONNX graph can take. For prediction only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from biomtdnn.models.encoders.deberta import DebertaRoute
from biomtdnn.models.encoders.routes import BertRoute, first_position, stock_forward
from biomtdnn.models.multitask import MultiTaskModel

_HIDDEN = -1e9  # added to an empty slot's attention score


@dataclass(frozen=True)
class _Rectangle:
    """Stands in for `Packed` in the answer network, when the tokens are padded already."""

    real: Tensor
    first_lengths: Tensor | None

    @property
    def longest(self) -> int:
        return self.real.shape[1]

    def pad(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        return tokens, self.real

    def __len__(self) -> int:
        # It sizes the mask of kept steps. A true count would fix the traced batch size; one row broadcasts.
        return 1


class PaddedModel(nn.Module):
    """The network that an ONNX export traces: one pass gives every head's calibrated scores."""

    def __init__(
        self, model: MultiTaskModel, tasks: Sequence[str], temperatures: Mapping[str, float]
    ) -> None:
        super().__init__()
        self.model, self.tasks, self.temperatures = model, tasks, temperatures
        self.reads_tokens = any(model.head(task).reads_tokens for task in tasks)
        self.reads_premise_length = any(model.head(task).spec.design != "linear" for task in tasks)
        # Fused attention is taken apart again for ONNX, into more operations than the plain form has.
        model.encoder.transformer.set_attn_implementation("eager")

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        token_type_ids: Tensor | None = None,
        premise_length: Tensor | None = None,
        knowledge: Tensor | None = None,
    ) -> list[Tensor]:
        encoder, real = self.model.encoder, attention_mask != 0
        if isinstance(encoder.route, DebertaRoute):
            tokens = _deberta(encoder.transformer, input_ids, real, not self.reads_tokens)
        elif isinstance(encoder.route, BertRoute):
            tokens = _bert(encoder.transformer, input_ids, token_type_ids, real, not self.reads_tokens)
        else:
            tokens = stock_forward(encoder.transformer, input_ids, attention_mask, token_type_ids)
        pooled = encoder.pooler(_summary(tokens, real, encoder.pooler.spec.over))
        branch = self.model.branch(knowledge) if self.model.branch and knowledge is not None else None

        outputs = []
        for task in self.tasks:
            head, temperature = self.model.head(task), self.temperatures.get(task)
            own = encoder.for_token_heads(tokens) if head.spec.task_type.scores_tokens else tokens
            scores = head(own if head.reads_tokens else pooled, _Rectangle(real, premise_length), branch)
            outputs.append(scores if temperature is None else (scores / temperature).log_softmax(-1))
        return outputs


def _summary(tokens: Tensor, real: Tensor, over: str) -> Tensor:
    if over == "cls":
        return tokens[:, 0]
    counts = real.long().cumsum(1)
    share = (real & (counts == counts[:, -1:]) if over == "last" else real).float()[..., None]
    return (tokens * share).sum(1) / share.sum(1)


def _bert(model: Any, ids: Tensor, types: Tensor | None, real: Tensor, first_only: bool) -> Tensor:
    """Run a BERT-like encoder. With `first_only`, the last layer works on the first token alone."""
    table, heads = model.embeddings, model.config.num_attention_heads
    segments = table.token_type_embeddings.weight[0] if types is None else table.token_type_embeddings(types)
    positions = table.position_embeddings(torch.arange(ids.shape[1]) + first_position(model))
    hidden = table.LayerNorm(table.word_embeddings(ids) + segments + positions)
    if hasattr(model, "embeddings_project"):
        hidden = model.embeddings_project(hidden)
    mask = torch.where(real, 0.0, _HIDDEN)[:, None, None]
    for layer in model.encoder.layer:
        attention = layer.attention.self
        key = attention.key(hidden).unflatten(2, (heads, -1)).permute(0, 2, 3, 1)
        value = attention.value(hidden).unflatten(2, (heads, -1)).transpose(1, 2)
        if first_only and layer is model.encoder.layer[-1]:
            hidden = hidden[:, :1]
        query = attention.query(hidden).unflatten(2, (heads, -1)).transpose(1, 2)
        weights = (query @ key * query.shape[-1] ** -0.5 + mask).softmax(-1)
        hidden = layer.attention.output((weights @ value).transpose(1, 2).flatten(2), hidden)
        hidden = layer.output(layer.intermediate(hidden), hidden)
    return hidden


def _deberta(model: Any, ids: Tensor, real: Tensor, first_only: bool) -> Tensor:
    """Run DeBERTa-v3, scoring only the relative positions that occur."""
    table, heads, length = model.embeddings, model.config.num_attention_heads, ids.shape[1]
    hidden = table.LayerNorm(table.word_embeddings(ids))
    positions, place = model.encoder.get_rel_embedding()[None], torch.arange(length)
    # Each distance's bucket, from the stock model's table for its longest input.
    longest, rows = model.config.max_position_embeddings, positions.shape[1]
    offsets = model.encoder.get_rel_pos(torch.empty(1, longest, 1))[0]
    buckets = (torch.cat([offsets[0, 1:].flip(0), offsets[:, 0]]) + rows // 2).clamp(0, rows - 1)
    reached = buckets[torch.arange(2 * length - 1) + longest - length]
    distances = place[:, None] - place + length - 1
    mask = torch.where(real, 0.0, _HIDDEN)[:, None, None]

    def split(x: Tensor) -> Tensor:
        return x.unflatten(2, (heads, -1)).transpose(1, 2)

    def against(tokens: Tensor, projection: nn.Module, index: Tensor) -> Tensor:
        # Projected before they are picked, so that the runtime works this out once.
        every = tokens @ split(projection(positions)).index_select(2, reached).mT
        return every.gather(3, index.expand(ids.shape[0], heads, -1, -1))

    for layer in model.encoder.layer:
        attention = layer.attention.self
        key, value = split(attention.key_proj(hidden)), split(attention.value_proj(hidden))
        if first_only and layer is model.encoder.layer[-1]:
            hidden, distances = hidden[:, :1], distances[:1]
        query = split(attention.query_proj(hidden))
        scores = query @ key.mT + against(query, attention.key_proj, distances)
        scores = scores + against(key, attention.query_proj, distances.T).mT
        weights = (scores * (3 * query.shape[-1]) ** -0.5 + mask).softmax(-1)
        hidden = layer.attention.output((weights @ value).transpose(1, 2).flatten(2), hidden)
        hidden = layer.output(layer.intermediate(hidden), hidden)
    return hidden
