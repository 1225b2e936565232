"""InferSent: each sentence is encoded alone and max-pooled."""

from collections.abc import Sequence

import torch
from torch import Tensor

from biomtdnn.features.words.word_pairs import SentenceBatch
from biomtdnn.models.baselines.layers import Recurrent, WordModel, align, max_pool
from biomtdnn.models.kernels import Linear
from biomtdnn.models.specs import HeadSpec, NetworkSpec


class InferSent(WordModel):
    """The InferSent baseline, which compares the two sentences' pooled LSTM states."""

    def __init__(self, spec: NetworkSpec, heads: Sequence[HeadSpec]) -> None:
        super().__init__(spec)
        self.reader = Recurrent(spec.dimension, spec.hidden_size)
        self.first_layer = Linear(8 * spec.hidden_size, spec.hidden_size)
        self.second_layer = Linear(spec.hidden_size, spec.hidden_size)
        self.add_heads(heads, spec.hidden_size)

    def encode(self, batch: SentenceBatch) -> Tensor:
        states = self.reader(batch.words.vectors, batch.words)
        first, second = batch.premises.pad(states), batch.hypotheses.pad(states)
        if self.path_attention:
            # The same as appending the attended states along time before the maximum is taken.
            attended = align(self.path_attention(batch.distances), first, second, batch)
            first, second = first.maximum(attended[0]), second.maximum(attended[1])
        u, v = max_pool(first, batch.premises), max_pool(second, batch.hypotheses)
        compared = torch.cat([u, v, (u - v).abs(), u * v], dim=1)
        hidden = self.first_layer(self.dropout(compared)).tanh()
        return self.second_layer(self.dropout(hidden)).tanh()
