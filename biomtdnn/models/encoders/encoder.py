"""The shared encoder: a transformers model and the pooler above its first token."""

import logging
from typing import Any

import numpy as np
from torch import Tensor, nn
from transformers.activations import ACT2FN

from biomtdnn.features.pieces.packing import Packed
from biomtdnn.models.encoders import deberta
from biomtdnn.models.encoders import routes as forwards
from biomtdnn.models.specs import PoolerSpec

log = logging.getLogger(__name__)

_PACKED: dict[str, forwards.Forward] = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "camembert", "electra"), forwards.bert),
    "modernbert": forwards.modernbert,
    "deberta-v2": deberta.deberta,
}


class Pooler(nn.Module):
    def __init__(self, spec: PoolerSpec, width: int) -> None:
        super().__init__()
        self.spec = spec
        self.dense = nn.Linear(width, width)
        self.activation = ACT2FN[spec.activation]
        self.norm = nn.Identity() if spec.norm_epsilon is None else nn.LayerNorm(width, spec.norm_epsilon)

    def forward(self, summary: Tensor) -> Tensor:
        return self.norm(self.activation(self.dense(summary)))


class Encoder(nn.Module):
    def __init__(self, transformer: Any, pooler: PoolerSpec) -> None:
        super().__init__()
        self.transformer = transformer
        config = transformer.config
        self.width: int = config.hidden_size
        self.pooler = Pooler(pooler, self.width)
        self.compiled = False
        usual = getattr(config, "position_embedding_type", "absolute") == "absolute"
        if config.model_type == "deberta-v2":
            usual = deberta.is_v3(config)
        self.packs = config.model_type in _PACKED and usual and not getattr(config, "is_decoder", False)
        self._run = _PACKED[config.model_type] if self.packs else forwards.length_grouped
        if not self.packs:
            log.info(
                "This %s encoder cannot run without padding: using length-grouped batches.", config.model_type
            )

    @property
    def max_length(self) -> int:
        positions = getattr(self.transformer.config, "max_position_embeddings", 512)
        return positions - forwards.first_position(self.transformer)

    def word_pieces(self) -> np.ndarray:
        """The embedding table."""
        return self.transformer.get_input_embeddings().weight.detach().cpu().numpy()

    def set_dropout(self, rate: float) -> None:
        """For this run only: the saved config keeps the encoder's own rates."""
        for module in self.transformer.modules():
            if isinstance(module, nn.Dropout):
                module.p = rate
            if isinstance(getattr(module, "attention_dropout", None), float):
                module.attention_dropout = rate

    def tokens(self, packed: Packed) -> Tensor:
        """[tokens, width]"""
        return self._run(self.transformer, packed, False, self.compiled)

    def pooled(self, packed: Packed) -> Tensor:
        """[sequences, width]"""
        if self.pooler.spec.over == "cls":
            return self.pooler(self._run(self.transformer, packed, True, self.compiled))
        tokens, real = packed.pad(self.tokens(packed))
        return self.pooler((tokens * real[..., None]).sum(1) / packed.lengths[:, None])
