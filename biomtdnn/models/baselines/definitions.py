"""Lu et al.'s definition reader: a summary of its concept's definitions is added to a word's vector."""

import math

import torch
from torch import Tensor, nn

from biomtdnn.features.words.definitions import DefinitionBatch
from biomtdnn.models.baselines.layers import Recurrent
from biomtdnn.models.kernels import Linear
from biomtdnn.models.specs import DefinitionSettings


class DefinitionReader(nn.Module):
    """An LSTM that reads a concept's definitions, for ESIM to add to its word's vector."""

    def __init__(self, settings: DefinitionSettings, dimension: int, dropout: float) -> None:
        super().__init__()
        self.settings, self.dimension = settings, dimension
        # The states are added to word vectors, so they must be as wide.
        self.units = math.ceil(dimension / 2) if settings.bidirectional else dimension
        self.reader = Recurrent(dimension, self.units, dropout, settings.bidirectional)
        if settings.attention:
            self.from_state = Linear(dimension, dimension, bias=False)
            self.from_word = Linear(dimension, dimension, bias=False)
            self.score = nn.Linear(dimension, 1, bias=False)

    def forward(self, words: Tensor, batch: DefinitionBatch) -> Tensor:
        states = self.reader(batch.texts.vectors, batch.texts)[:, : self.dimension].float()
        summaries = self._attention_summaries if self.settings.attention else self._last_state_summaries
        senses = summaries(states, batch)
        return words.index_add(0, batch.defined, senses.index_select(0, batch.sense_of_defined))

    def _attention_summaries(self, states: Tensor, batch: DefinitionBatch) -> Tensor:
        """Summarise each sense by attention, with one softmax over all the words of all its definitions."""
        sense, step = batch.sense_steps
        from_state, from_word = self.from_state(states), self.from_word(batch.senses)
        mixed = from_state.index_select(0, step) + from_word.index_select(0, sense)
        scores = self.score(mixed.sigmoid())[:, 0].float()
        highest = scores.new_full((len(batch.senses),), -torch.inf)
        highest.scatter_reduce_(0, sense, scores.detach(), "amax")
        return _weighted_means(states.index_select(0, step), (scores - highest[sense]).exp(), sense, batch)

    def _last_state_summaries(self, states: Tensor, batch: DefinitionBatch) -> Tensor:
        """Summarise each sense by each direction's last state, averaged over its definitions."""
        sense, text = batch.sense_texts
        first = batch.texts.starts[text]
        last = first + batch.texts.lengths[text] - 1
        ends = [states.index_select(0, last)[:, : self.units], states.index_select(0, first)[:, self.units :]]
        return _weighted_means(torch.cat(ends, dim=1), states.new_ones(len(sense)), sense, batch)


def _weighted_means(rows: Tensor, weights: Tensor, sense: Tensor, batch: DefinitionBatch) -> Tensor:
    sums = torch.zeros_like(batch.senses).index_add(0, sense, rows * weights[:, None])
    return sums / weights.new_zeros(len(sums)).index_add(0, sense, weights)[:, None]
