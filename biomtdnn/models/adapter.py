"""A small transformer beside a frozen encoder, which reads several of its layers, part by part.

No gradient goes through the encoder, so training reads each row with it only once.
"""

from itertools import zip_longest

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.parts import ROLES, PartBatch
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.kernels import dropout, use_in
from biomtdnn.models.specs import ADAPTER_HEADS, AdapterSpec


class Adapter(nn.Module):
    """A network that turns a frozen encoder's vectors, and any cues, into a vector for each part of a row."""

    def __init__(self, spec: AdapterSpec, encoder: Encoder) -> None:
        super().__init__()
        top, width = encoder.transformer.config.num_hidden_layers, spec.width
        if not (encoder.can_pack and encoder.pooler.spec.over == "cls"):
            raise BiomtdnnError(
                "An adapter needs an encoder like BERT, which sums a row up in its first token."
            )
        if max(spec.layers, default=top) > top:
            raise BiomtdnnError(f"adapter.layers has {max(spec.layers)}, but this encoder has {top} layers.")
        self.spec, self.layers = spec, sorted({*spec.layers, top})
        self.states = nn.Linear(len(self.layers) * encoder.width, width)
        self.roles = nn.Embedding(len(ROLES), width)
        nn.init.normal_(self.roles.weight, std=0.1)
        cues = [nn.Linear(len(spec.cues), width), nn.GELU(), nn.Linear(width, width)] if spec.cues else []
        self.cues = nn.Sequential(*cues)
        sizes = (width, ADAPTER_HEADS, 2 * width, spec.dropout / 2, "gelu")
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(*sizes, batch_first=True, norm_first=True) for _ in range(spec.depth)
        )
        # Attention alone does not know the order of the parts, which a head for boundaries needs.
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, width, 2 * spec.neighbours + 1, padding="same")
            for _ in range(spec.depth if spec.neighbours else 0)
        )
        self.norm = nn.LayerNorm(width)
        # This is added to the encoder's own summary. From zero, it leaves an inherited head as it was.
        self.correction = nn.Linear(width, encoder.width, bias=False)
        nn.init.zeros_(self.correction.weight)
        use_in(self)

    def forward(self, states: Tensor, parts: PartBatch) -> Tensor:
        """Turn [parts, layers, the encoder's width] into [parts, width]."""
        states = F.layer_norm(states, states.shape[-1:]).flatten(1)
        vectors = self.states(dropout(states, self.spec.dropout * self.training)) + self.roles(parts.roles)
        if self.spec.cues:
            vectors = vectors + self.cues(parts.cues)
        rows = parts.pad(vectors)
        for block, convolution in zip_longest(self.blocks, self.convolutions):
            if convolution is not None:
                real = F.layer_norm(rows, rows.shape[-1:]) * parts.real[..., None]
                rows = rows + F.gelu(convolution(real.mT)).mT
            rows = block(rows, src_key_padding_mask=torch.logical_not(parts.real))
        return self.norm(rows[parts.real])
