"""BERT and DeBERTa-v3 in torch alone, for predicting. Importing transformers takes longer than a check does.

The modules have the stock names and take the stock arguments, so the packed routes run them as they run the
stock ones. They have no padded pass and no dropout, and are never trained or saved.
"""

from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn

from biomtdnn.models.encoders.attention import attend_all


class Bare(nn.Module):
    """The base of both families. Its weights have no values until they are assigned."""

    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        self.config, self.embeddings = config, _Embeddings(config)


class BareBert(Bare):
    """BERT, on a packed row."""

    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__(config)
        layers = (_Layer(config, _BertAttention(config)) for _ in range(config.num_hidden_layers))
        self.encoder: Any = _holding(layer=nn.ModuleList(layers))

    def forward(
        self, ids: Tensor, position_ids: Tensor, token_type_ids: Tensor | None = None, **options: Any
    ) -> tuple[Tensor]:
        hidden = self.embeddings(ids, position_ids, token_type_ids)
        for layer in self.encoder.layer:
            hidden, _ = layer(hidden, **options)
        return (hidden,)


class BareDeberta(Bare):
    """DeBERTa-v3, whose route supplies the attention and runs the layers."""

    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__(config)
        self.encoder = _DebertaEncoder(config)


BARE_FAMILIES: dict[str, type[Bare]] = {"bert": BareBert, "deberta-v2": BareDeberta}


class _Embeddings(nn.Module):
    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        self.word_embeddings, self.LayerNorm = _table(config, config.vocab_size), _norm(config)
        if config.type_vocab_size:
            self.position_embeddings = _table(config, config.max_position_embeddings)
            self.token_type_embeddings = _table(config, config.type_vocab_size)

    def forward(self, ids: Tensor, positions: Tensor | None = None, types: Tensor | None = None) -> Tensor:
        vectors = self.word_embeddings(ids).float()  # the table may be in half precision, as its file is
        if positions is not None:
            vectors = vectors + self.token_type_embeddings(torch.zeros_like(ids) if types is None else types)
            vectors = vectors + self.position_embeddings(positions)
        return self.LayerNorm(vectors)


class _Output(nn.Module):
    def __init__(self, config: SimpleNamespace, inputs: int) -> None:
        super().__init__()
        self.dense, self.LayerNorm = _linear(inputs, config.hidden_size), _norm(config)

    def forward(self, hidden: Tensor, residual: Tensor) -> Tensor:
        return self.LayerNorm(self.dense(hidden) + residual)


class _Intermediate(nn.Module):
    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        self.dense = _linear(config.hidden_size, config.intermediate_size)
        self.intermediate_act_fn = nn.GELU()

    def forward(self, hidden: Tensor) -> Tensor:
        return self.intermediate_act_fn(self.dense(hidden))


class _Layer(nn.Module):
    def __init__(self, config: SimpleNamespace, attention: nn.Module) -> None:
        super().__init__()
        self.attention, self.intermediate = attention, _Intermediate(config)
        self.output = _Output(config, config.intermediate_size)

    def forward(self, *inputs: Any, **options: Any) -> tuple[Tensor, None]:
        attended, _ = self.attention(*inputs, **options)
        return self.output(self.intermediate(attended), attended), None


class _Attention(nn.Module):
    projections: tuple[str, str, str]

    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        width = config.hidden_size
        layers = {name: _linear(width, width) for name in self.projections}
        self.self: Any = _holding(**layers, dropout=nn.Dropout(0), pos_dropout=nn.Dropout(0))
        self.self.num_attention_heads, self.output = config.num_attention_heads, _Output(config, width)


class _BertAttention(_Attention):
    projections = ("query", "key", "value")

    def forward(self, hidden: Tensor, *, packed: Any, **_: Any) -> tuple[Tensor, None]:
        own, heads = self.self, (self.self.num_attention_heads, -1)
        query, key, value = (one(hidden[0]).unflatten(1, heads) for one in (own.query, own.key, own.value))
        return self.output(attend_all(query, key, value, packed, 0, None)[None], hidden), None


class _DebertaAttention(_Attention):
    projections = ("query_proj", "key_proj", "value_proj")

    def forward(self, hidden: Tensor, packed: Any, **options: Any) -> tuple[Tensor, None]:
        context, _ = self.self(hidden, packed, **options)
        firsts = options.get("query_states")
        return self.output(context, hidden if firsts is None else firsts), None


class _DebertaEncoder(nn.Module):
    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        layers = (_Layer(config, _DebertaAttention(config)) for _ in range(config.num_hidden_layers))
        self.layer, self.LayerNorm = nn.ModuleList(layers), _norm(config)
        self.rel_embeddings = _table(config, 2 * config.position_buckets)
        self._exact = config.position_buckets // 2  # distances that have a bucket each
        self._farthest = max(config.max_relative_positions, 0) or config.max_position_embeddings

    def get_rel_embedding(self) -> Tensor:
        return self.LayerNorm(self.rel_embeddings.weight)

    def get_rel_pos(self, hidden: Tensor) -> Tensor:
        """Give the bucket of each two tokens' distance, as [1, tokens, tokens]. Far buckets are wider."""
        places, exact = torch.arange(hidden.shape[-2], device=hidden.device), self._exact
        spread = torch.log(places.clamp(min=exact) / exact) / torch.tensor((self._farthest - 1) / exact).log()
        buckets = torch.where(places <= exact, places, torch.ceil(spread * (exact - 1)).long() + exact)
        apart = places[:, None] - places
        return (buckets[apart.abs()] * apart.sign())[None]


def _holding(**children: nn.Module) -> nn.Module:
    module = nn.Module()
    for name, child in children.items():
        module.add_module(name, child)
    return module


def _linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, device="meta")


def _table(config: SimpleNamespace, rows: int) -> nn.Embedding:
    empty = torch.empty(rows, config.hidden_size, device="meta")
    return nn.Embedding(rows, config.hidden_size, _weight=empty, _freeze=True)  # so nothing is drawn


def _norm(config: SimpleNamespace) -> nn.LayerNorm:
    return nn.LayerNorm(config.hidden_size, config.layer_norm_eps)
