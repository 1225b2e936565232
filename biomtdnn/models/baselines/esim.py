"""ESIM: the sentences are aligned word by word, and a second BiLSTM reads the differences."""

from collections.abc import Sequence

import torch
from torch import Tensor

from biomtdnn.features.words.word_pairs import SentenceBatch
from biomtdnn.models.baselines.definitions import DefinitionReader
from biomtdnn.models.baselines.layers import Recurrent, WordModel, align, max_pool, mean_pool
from biomtdnn.models.kernels import Linear
from biomtdnn.models.specs import HeadSpec, NetworkSpec


class Esim(WordModel):
    """The ESIM baseline, which aligns two sentences' words between two LSTMs."""

    def __init__(self, spec: NetworkSpec, heads: Sequence[HeadSpec]) -> None:
        super().__init__(spec)
        size, wanted = spec.hidden_size, spec.definitions
        self.definition_reader = DefinitionReader(wanted, spec.dimension, spec.dropout) if wanted else None
        self.reader = Recurrent(spec.dimension, size, spec.dropout)
        self.projection = Linear(8 * size, size)
        self.composer = Recurrent(2 * size if spec.paths else size, size, spec.dropout)
        self.hidden = Linear(8 * size, size)
        self.add_heads(heads, size)

    def read(self, batch: SentenceBatch) -> Tensor:
        """Encode each word in its sentence, as [words, 2 * hidden_size]."""
        words = batch.words.vectors
        if self.definition_reader and batch.definitions:
            words = self.definition_reader(words, batch.definitions)
        return self.reader(words, batch.words)

    def alignment_scores(self, batch: SentenceBatch) -> dict[str, Tensor]:
        states = self.read(batch)
        scores = _dot(batch.premises.pad(states), batch.hypotheses.pad(states))
        return super().alignment_scores(batch) | {"co-attention": scores}

    def encode(self, batch: SentenceBatch) -> Tensor:
        states, grids = self.read(batch), (batch.premises, batch.hypotheses)
        first, second = (grid.pad(states) for grid in grids)
        scores = [_dot(first, second)]
        if self.path_attention:
            scores.append(self.path_attention(batch.distances))
        branches = []
        for branch in scores:
            sides = align(branch, first, second, batch)
            aligned = torch.cat([grid.unpad(side) for grid, side in zip(grids, sides, strict=True)])
            enhanced = torch.cat([states, aligned, states - aligned, states * aligned], dim=1)
            branches.append(self.projection(enhanced).relu())
        composed = self.composer(torch.cat(branches, dim=1), batch.words)
        padded = [(grid.pad(composed), grid) for grid in grids]
        pools = [pool(*side) for side in padded for pool in (max_pool, mean_pool)]
        return self.hidden(self.dropout(torch.cat(pools, dim=1))).tanh()


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return first @ second.transpose(1, 2)
