"""The shared encoder: a transformers model and the pooler that sums up each sequence."""

import logging
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from biomtdnn.features.pieces.packing import Packed, pack
from biomtdnn.features.pieces.parts import PartBatch
from biomtdnn.features.pieces.wordpieces import Pieces, WordPieces
from biomtdnn.features.ragged import Ragged, count_within
from biomtdnn.models import int8, kernels
from biomtdnn.models.encoders.adapters import layer_stack
from biomtdnn.models.encoders.attention import from_blocks
from biomtdnn.models.encoders.bare import Bare
from biomtdnn.models.encoders.deberta import DebertaRoute
from biomtdnn.models.encoders.routes import BertRoute, PackedRoute, PaddedRoute, first_position, has_segments
from biomtdnn.models.kernels import freeze_linear_layers
from biomtdnn.models.specs import PoolerSpec

log = logging.getLogger(__name__)

_PACKED_ROUTES: dict[str, type[PackedRoute]] = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "camembert", "electra"), BertRoute),
    "modernbert": PackedRoute,
    "deberta-v2": DebertaRoute,
}
_HOOKING = threading.Lock()  # a layer's hook would also catch another thread's output
_TOLERANCE = 1e-3  # of the largest output; rounding gives a hundredth of this, and a wrong route far more


class Pooler(nn.Module):
    """The layer that turns a sequence's summary vector into the heads' input."""

    def __init__(self, spec: PoolerSpec, width: int) -> None:
        super().__init__()
        self.spec = spec
        self.dense: Any = nn.Linear(width, width) if spec.dense else nn.Identity()
        self.activation = _activation(spec.activation)
        self.norm = nn.Identity() if spec.norm_epsilon is None else nn.LayerNorm(width, spec.norm_epsilon)

    def forward(self, summary: Tensor) -> Tensor:
        return self.norm(self.activation(self.dense(summary)))


def _activation(name: str) -> nn.Module:
    if name in ("gelu", "tanh"):  # those of the bare families, which must not import transformers
        return nn.GELU() if name == "gelu" else nn.Tanh()
    from transformers.activations import ACT2FN

    return ACT2FN[name]


class Encoder(nn.Module):
    """A transformer with its pooler, which turns word pieces into vectors for every head."""

    is_int8 = False

    def __init__(self, transformer: Any, pooler: PoolerSpec, packing: bool = True) -> None:
        """With `packing`, take the family's packed route, provided that it agrees with the padded one."""
        super().__init__()
        self.transformer, family = transformer, transformer.config.model_type
        self.width: int = transformer.config.hidden_size
        self.pooler = Pooler(pooler, self.width)
        kernels.use_in(transformer)
        self.route = PaddedRoute(transformer)
        self.can_pack = family in _PACKED_ROUTES and _PACKED_ROUTES[family].suits(transformer.config)
        if isinstance(transformer, Bare):  # it was compared with the stock modules when it was prepared
            self.route = _PACKED_ROUTES[family](transformer)
        elif packing and not self.can_pack:
            log.info("This %s encoder cannot run without padding: using length-grouped batches.", family)
        elif packing:
            try:
                self.route = self._checked(_PACKED_ROUTES[family](transformer))
            except Exception as error:  # another release of transformers can break the route in any way
                log.warning("This %s encoder fails without padding (%s), so it runs padded.", family, error)

    @torch.no_grad()
    def _checked(self, route: PackedRoute) -> PackedRoute:
        """Run two invented pairs of unlike lengths both ways, and raise ValueError if the outputs differ."""
        lengths, premises = np.array([15, 9]), np.array([8, 5])
        ids = np.arange(lengths.sum()) * 7 % 23 + 5  # past the special tokens of most vocabularies
        types = count_within(lengths) >= np.repeat(premises, lengths)
        pieces = Pieces(Ragged.of(ids, lengths), types, premises, np.zeros(2, bool))
        packed = pack(pieces, np.arange(2), torch.device("cpu"))
        self.transformer.eval()
        tokens = self._run(self.route, packed, False)
        for first_only, expected in ((False, tokens), (True, tokens[packed.starts])):
            gap = (self._run(route, packed, first_only) - expected).abs().max()
            if not gap <= _TOLERANCE * expected.abs().max():  # true of NaN too
                raise ValueError(f"its outputs differ by {gap:.2g}")
        return route

    def _run(self, route: PaddedRoute, packed: Packed, first_only: bool) -> Tensor:
        # Set here, since explanations and exports change it, and the wrong one would mix sequences silently.
        if self.transformer.config._attn_implementation != route.attention:
            self.transformer.set_attn_implementation(route.attention)
        # Rounding to int8 would magnify the slight differences that a block's padding makes.
        return route(packed.apart() if self.is_int8 else packed, first_only)

    @property
    def max_length(self) -> int:
        positions = getattr(self.transformer.config, "max_position_embeddings", -1)
        # A family with only relative positions states no limit.
        return positions - first_position(self.transformer) if positions > 0 else sys.maxsize

    def embedding_table(self) -> np.ndarray:
        return self.transformer.get_input_embeddings().weight.detach().cpu().numpy()

    def set_compiled(self, compiled: bool) -> None:
        """Compile the dense parts of each layer, whose one varying size is the token count, or undo that."""
        for name, module in self.transformer.named_modules() if isinstance(self.route, PackedRoute) else ():
            if name.endswith((".intermediate", ".output", ".mlp")):
                vars(module).pop("forward", None)
                if compiled:
                    module.forward = torch.compile(module.forward, dynamic=True)

    def prepare_to_predict(self, freeze_in_bf16: bool) -> None:
        """Trade the ability to train, save or export for speed on a CPU."""
        self.route.prepare_to_predict()
        if freeze_in_bf16 and isinstance(self.route, PackedRoute):  # others may read a layer's weight
            freeze_linear_layers(self.transformer)

    @property
    def can_use_int8(self) -> bool:
        is_packed = isinstance(self.route, PackedRoute)  # another route may read a layer's weight
        return is_packed and next(self.transformer.parameters()).is_cpu and int8.cpu_has_int8()

    def use_int8(self, tokenizer: Any) -> None:
        """Prepare to predict, with the linear layers rounded to int8."""
        self.route.prepare_to_predict()
        pieces = WordPieces(tokenizer, self.max_length).encode([int8.TYPICAL_PAIR])
        typical = pack(pieces, np.arange(1), torch.device("cpu"))
        int8.round_linear_layers(self.eval().transformer, lambda: self.tokens(typical))
        self.is_int8 = True

    def set_dropout(self, rate: float) -> None:
        """Set every dropout rate, for this run only: the saved config keeps the encoder's own."""
        for module in self.transformer.modules():
            if isinstance(module, nn.Dropout):
                module.p = rate
            if isinstance(getattr(module, "attention_dropout", None), float):
                module.attention_dropout = rate

    def mean_attention(self, pieces: Pieces) -> np.ndarray:
        """Give one example's attention weights, [tokens, tokens], averaged over all layers and heads."""
        inputs = {"input_ids": pieces.ids.values}
        if has_segments(self.transformer):
            inputs["token_type_ids"] = pieces.token_types
        device = self.transformer.device
        tensors = {name: torch.tensor(row, device=device).long()[None] for name, row in inputs.items()}
        self.transformer.set_attn_implementation("eager")  # the fused kernels never form the weights
        layers = self.transformer(**tensors, output_attentions=True).attentions
        return torch.cat(layers).float().mean((0, 1)).cpu().numpy()

    def tokens(self, packed: Packed) -> Tensor:
        """Encode every token, as [tokens, width]."""
        return self._run(self.route, packed, False)

    def part_states(self, packed: Packed, parts: PartBatch, layers: Sequence[int]) -> Tensor:
        """Give each part's mean vector after those layers, as [parts, layers, width]. The top one is last."""
        outputs: list[list[Tensor]] = [[] for _ in layers[:-1]]
        with _HOOKING, ExitStack() as hooks:
            for number, own in zip(layers, outputs, strict=False):
                layer = layer_stack(self.transformer)[number - 1]
                hooks.enter_context(layer.register_forward_hook(partial(_keep_output, own)))
            top = self.tokens(packed)
        is_packed = isinstance(self.route, PackedRoute)  # the other runs one padded block at a time
        lower = [own[0].reshape(top.shape) if is_packed else from_blocks(own, packed) for own in outputs]
        return torch.stack([parts.means(tokens.float()) for tokens in (*lower, top)], dim=1)

    def for_token_heads(self, tokens: Tensor) -> Tensor:
        """Follow the family's stock token heads. Only ModernBERT's have the pooler's layer below them."""
        return self.pooler(tokens) if self.transformer.config.model_type == "modernbert" else tokens

    def pooled(self, packed: Packed) -> Tensor:
        """Encode each sequence as one vector: [sequences, width]."""
        if self.pooler.spec.over == "cls":
            return self.pooler(self._run(self.route, packed, True))
        return self.pool(self.tokens(packed), packed)

    def pool(self, tokens: Tensor, packed: Packed) -> Tensor:
        """Do as `pooled` does, for tokens that have been encoded already."""
        if (over := self.pooler.spec.over) != "mean":
            return self.pooler(
                tokens.index_select(0, packed.starts + (over == "last") * (packed.lengths - 1))
            )
        tokens, real = packed.pad(tokens)
        return self.pooler((tokens * real[..., None]).sum(1) / packed.lengths[:, None])


def _keep_output(outputs: list[Tensor], layer: nn.Module, inputs: Any, output: Any) -> None:
    outputs.append(output[0] if isinstance(output, tuple) else output)
