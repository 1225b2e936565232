"""The ways to run a stock encoder on a batch. All call its own modules, so adapters and hooks take effect.

Each gives [tokens, width] or, with `first_only`, [sequences, width] for the sequences' first tokens.
"""

import contextlib
import functools
import inspect
from typing import Any

import torch
from torch import Tensor

from biomtdnn.features.pieces.packing import Packed
from biomtdnn.models.encoders.attention import attend_all, attend_first, from_blocks, to_blocks
from biomtdnn.models.encoders.bare import Bare

PACKED_ATTENTION = "biomtdnn_packed"


class PaddedRoute:
    """A way to run any encoder: its stock forward pass, on one padded block of like lengths at a time."""

    in_one_pass = False  # sharded weights need every process to call each layer equally often

    def __init__(self, model: Any) -> None:
        self.model = model
        self.attention = model.config._attn_implementation  # the name that this route needs to be in force

    def prepare_to_predict(self) -> None:
        """Take any shortcut that holds only while the weights never change and no gradient is needed."""

    def __call__(self, packed: Packed, first_only: bool) -> Tensor:
        columns = torch.stack([packed.ids, packed.token_types], dim=1)
        if self.in_one_pass:
            inputs, real = packed.pad(columns)
            hidden = self._on_rectangle(inputs, real)[real]
        else:
            blocks = zip(to_blocks(columns, packed), (block.real for block in packed.blocks), strict=True)
            hidden = from_blocks([self._on_rectangle(*block) for block in blocks], packed)
        return hidden.index_select(0, packed.starts) if first_only else hidden

    def _on_rectangle(self, inputs: Tensor, real: Tensor) -> Tensor:
        # The first DeBERTa fills its attention masks with a number that half precision cannot hold.
        overflows = self.model.config.model_type == "deberta"
        with torch.autocast(inputs.device.type, enabled=False) if overflows else contextlib.nullcontext():
            return stock_forward(self.model, inputs[..., 0], real.long(), inputs[..., 1])


def stock_forward(model: Any, ids: Tensor, mask: Tensor, types: Tensor | None) -> Tensor:
    """Run any family on [sequences, length], giving [sequences, length, width]."""
    options = {"token_type_ids": types} if types is not None and has_segments(model) else {}
    if "global_attention_mask" in inspect.signature(model.forward).parameters:
        # Longformer's first token sees only its neighbours unless it is told to see everything.
        options["global_attention_mask"] = (mask.cumsum(1) == 1).long() * mask
    return model(ids, attention_mask=mask, **options)[0]


class PackedRoute(PaddedRoute):
    """A way to run an encoder without padding: one row of tokens, whose sequences attention keeps apart."""

    def __init__(self, model: Any) -> None:
        self.model, self.attention = model, None if isinstance(model, Bare) else _registered_attention()

    @staticmethod
    def suits(config: Any) -> bool:
        absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
        return absolute and not getattr(config, "is_decoder", False)

    def __call__(self, packed: Packed, first_only: bool) -> Tensor:
        hidden = self._forward(packed)
        return hidden.index_select(0, packed.starts) if first_only else hidden

    def _forward(self, packed: Packed, **options: Any) -> Tensor:
        if has_segments(self.model):
            options["token_type_ids"] = packed.token_types[None]
        positions = packed.positions[None] + first_position(self.model)
        return self.model(packed.ids[None], position_ids=positions, packed=packed, **options)[0].squeeze(0)


class BertRoute(PackedRoute):
    """The packed route of BERT and its like, whose last layer skips the tokens that no head reads."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        last = model.encoder.layer[-1].attention
        last.forward = functools.partial(_last_attention, last)

    def __call__(self, packed: Packed, first_only: bool) -> Tensor:
        return self._forward(packed, first_only=first_only)


def _last_attention(module: Any, hidden: Tensor, *rest: Any, first_only: bool = False, **options: Any) -> Any:
    """Stand in for a BERT attention block's `forward`. With `first_only`, only first tokens go on."""
    if not first_only:
        return type(module).forward(module, hidden, *rest, **options)
    own, packed = module.self, options["packed"]
    firsts = hidden.index_select(1, packed.starts)
    parts = (own.query(firsts), own.key(hidden), own.value(hidden))
    query, key, value = (part.view(part.shape[1], own.num_attention_heads, -1) for part in parts)
    context = attend_first(query, key, value, packed, own.dropout.p if own.training else 0)
    return module.output(context[None], firsts), None


def _packed_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, *, packed: Packed, **options: Any
) -> tuple[Tensor, None]:
    """Serve transformers' attention interface, whose tensors are [1, heads, tokens, d] here."""
    query, key, value = (part.squeeze(0).transpose(0, 1) for part in (query, key, value))
    window = options.get("sliding_window")  # it counts the token itself
    return attend_all(query, key, value, packed, options["dropout"], window and window - 1), None


def _registered_attention() -> str:
    from transformers import AttentionInterface

    AttentionInterface.register(PACKED_ATTENTION, _packed_attention)
    return PACKED_ATTENTION


def first_position(model: Any) -> int:
    """Give the position of a sequence's first token. RoBERTa and its like count on from the padding id."""
    padding = getattr(getattr(model, "embeddings", None), "padding_idx", None)
    return 0 if padding is None else padding + 1


def has_segments(model: Any) -> bool:
    """Say whether token types tell the model a pair's two texts apart. RoBERTa has only one type."""
    return bool(getattr(model.config, "type_vocab_size", 0) > 1)
