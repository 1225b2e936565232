"""The parts that the word models share."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from biomtdnn.features.words.sequences import Sequences, WordGrid
from biomtdnn.features.words.word_pairs import SentenceBatch
from biomtdnn.models import kernels
from biomtdnn.models.base import Model
from biomtdnn.models.specs import NetworkSpec


class WordModel(Model):
    """The base of the networks that turn a pair's word vectors into one vector for their heads."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.spec = spec
        self.path_attention = PathAttention() if spec.paths else None

    def encode(self, batch: SentenceBatch) -> Tensor:
        raise NotImplementedError

    def alignment_scores(self, batch: SentenceBatch) -> dict[str, Tensor]:
        """Give each attention's scores before any softmax, as [examples, premise words, hypothesis words]."""
        return {"knowledge": self.path_attention(batch.distances)} if self.path_attention else {}

    def scores(self, task: str, batch: SentenceBatch) -> Tensor:
        return self.head(task)(self.encode(batch), None, None)

    def dropout(self, values: Tensor) -> Tensor:
        return kernels.dropout(values, self.spec.dropout if self.training else 0)


class Recurrent(nn.Module):
    """An LSTM over real words only. Its dropout is variational: one mask for all steps of a sequence."""

    def __init__(self, inputs: int, units: int, dropout: float = 0, bidirectional: bool = True) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, units, bidirectional=bidirectional)
        self.rate = dropout

    def forward(self, words: Tensor, layout: Sequences) -> Tensor:
        if self.training and self.rate:
            masks = kernels.dropout(words.new_ones(len(layout.lengths), words.shape[1]), self.rate)
            words = words * masks[layout.owner]
        by_step = words.index_select(0, layout.by_step).float()
        packed = PackedSequence(by_step, torch.from_numpy(layout.step_sizes))
        # Under bf16 autocast, a CPU without bf16 instructions has no LSTM kernel, and CUDA would use fp16.
        with torch.autocast(words.device.type, enabled=False):
            return self.lstm(packed)[0].data.index_select(0, layout.from_step)


class PathAttention(nn.Module):
    """A layer that scores two words as 1 - distance / the largest in training, or 0 without a path."""

    largest: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("largest", torch.ones(()))

    def forward(self, distances: Tensor) -> Tensor:
        return (1 - distances / self.largest).clamp(min=0) * (distances >= 0)


def align(scores: Tensor, first: Tensor, second: Tensor, batch: SentenceBatch) -> tuple[Tensor, Tensor]:
    """Express each premise word as a mix of the hypothesis's words, and the reverse. All are padded."""
    over_second = scores.masked_fill(~batch.hypotheses.real[:, None], -torch.inf).softmax(2)
    over_first = scores.masked_fill(~batch.premises.real[:, :, None], -torch.inf).softmax(1)
    return over_second @ second, over_first.transpose(1, 2) @ first


def max_pool(padded: Tensor, grid: WordGrid) -> Tensor:
    return padded.masked_fill(~grid.real[..., None], -torch.inf).max(1).values


def mean_pool(padded: Tensor, grid: WordGrid) -> Tensor:
    return (grid.real[:, None].to(padded.dtype) @ padded)[:, 0] / grid.lengths[:, None]
