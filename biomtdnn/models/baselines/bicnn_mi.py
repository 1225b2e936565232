"""Bi-CNN-MI: two sentences, compared at four granularities by one convolutional network.

Values are [sentences, rows, maps, columns]. Each sentence keeps its own number of columns, and is zero after.
"""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from biomtdnn.features.words.sequences import WordGrid
from biomtdnn.features.words.word_pairs import SentenceBatch
from biomtdnn.models.baselines.layers import WordModel
from biomtdnn.models.specs import HeadSpec, NetworkSpec

MAPS, WIDTHS = (3, 5), (6, 14)
GRIDS = (10, 10, 6, 2)  # unigram, short n-gram, long n-gram, sentence
K_TOP = 4
BETA = 2

Level = tuple[Tensor, Tensor]  # values, and each sentence's columns


class ConvolutionBlock(nn.Module):
    """One level of Bi-CNN-MI: a wide convolution, folding and k-max pooling."""

    def __init__(self, rows: int, maps_in: int, maps: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.convolution = nn.Conv1d(
            rows * maps_in, rows * maps, width, padding=width - 1, groups=rows, bias=False
        )
        self.bias = nn.Parameter(torch.zeros(math.ceil(rows / 2), maps, 1))

    def forward(self, values: Tensor, columns: Tensor, keep: Tensor, most: int) -> tuple[Level, Level]:
        """Return the folded convolution, and the `keep` greatest of its activations in each row."""
        wide = self.convolution(values.flatten(1, 2)).unflatten(1, (values.shape[1], -1))
        if wide.shape[1] % 2:  # an odd row is folded with itself
            wide = torch.cat([wide, wide[:, -1:]], dim=1)
        folded, columns = wide.unflatten(1, (-1, 2)).mean(2), columns + self.width - 1
        # Bias and tanh keep a row's order, so they need only be applied to what is kept.
        kept, real = k_max(folded, columns, keep, most)
        return (folded, columns), ((kept + self.bias).tanh() * real, keep)


class BiCnnMi(WordModel):
    """The Bi-CNN-MI baseline, which compares two sentences at four levels of convolution."""

    def __init__(self, spec: NetworkSpec, heads: Sequence[HeadSpec]) -> None:
        super().__init__(spec)
        self.first_block = ConvolutionBlock(spec.dimension, 1, MAPS[0], WIDTHS[0])
        self.second_block = ConvolutionBlock(math.ceil(spec.dimension / 2), MAPS[0], MAPS[1], WIDTHS[1])
        maps = (1, MAPS[0], MAPS[1], MAPS[1])
        self.add_heads(heads, sum(count * size**2 for count, size in zip(maps, GRIDS, strict=True)))

    def encode(self, batch: SentenceBatch) -> Tensor:
        sides = (self._levels(batch.words.vectors, grid) for grid in (batch.premises, batch.hypotheses))
        grids = [
            dynamic_pool(interaction(first[0], second[0]), first[1], second[1], size).flatten(1)
            for first, second, size in zip(*sides, GRIDS, strict=True)
        ]
        return torch.cat(grids, dim=1)

    def _levels(self, words: Tensor, grid: WordGrid) -> list[Level]:
        unigrams = ((grid.pad(words) * grid.real[..., None]).transpose(1, 2)[:, :, None], grid.lengths)
        keep, most = (grid.lengths // 2 + 1).clamp(min=K_TOP), max(grid.real.shape[1] // 2 + 1, K_TOP)
        short, pooled = self.first_block(*unigrams, keep, most)
        long, sentence = self.second_block(*pooled, torch.full_like(keep, K_TOP), K_TOP)
        return [unigrams, short, long, sentence]


def k_max(values: Tensor, columns: Tensor, keep: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """Keep each row's `keep` greatest values in order, in `most` columns. Also mark the real columns."""
    place = torch.arange(values.shape[-1], device=values.device)
    candidates = values.detach().masked_fill(place >= columns[:, None, None, None], -torch.inf)
    # A stable sort settles ties alike in any batch.
    greatest = candidates.argsort(dim=-1, descending=True, stable=True)[..., :most]
    real = place[:most] < keep[:, None, None, None]
    return values.gather(-1, greatest.masked_fill(~real, len(place) - 1).sort().values), real


def interaction(first: Tensor, second: Tensor) -> Tensor:
    """Compute exp(-|a - b|² / 2β) between all columns, as [examples, maps, first's, second's]."""
    with torch.autocast(first.device.type, enabled=False):  # the difference of large sums needs its digits
        a, b = first.float().permute(0, 2, 3, 1), second.float().transpose(1, 2)
        squared = a.square().sum(3, keepdim=True) + b.square().sum(2, keepdim=True) - 2 * a @ b
        return (squared.clamp(min=0) / (-2 * BETA)).exp()


def dynamic_pool(matrices: Tensor, rows: Tensor, columns: Tensor, size: int) -> Tensor:
    """Max-pool each example's own rows and columns into a grid, as [examples, maps, size, size]."""
    for lengths in (columns, rows):
        runs = _pooling_runs(lengths, size, math.ceil(matrices.shape[-1] / size))
        index = runs.flatten(1)[:, None, None].expand(*matrices.shape[:3], -1)
        pooled = F.max_pool1d(matrices.gather(-1, index).flatten(0, 1), runs.shape[-1])
        matrices = pooled.unflatten(0, matrices.shape[:2]).transpose(2, 3)
    return matrices


def _pooling_runs(lengths: Tensor, size: int, longest: int) -> Tensor:
    """Index an axis in `size` runs, as [examples, size, longest]. Long runs go last; short axes repeat."""
    spread = lengths.clamp(min=size)[:, None]
    short, short_runs = spread // size, size - spread % size
    run = torch.arange(size, device=lengths.device)
    first, count = run * short + (run - short_runs).clamp(min=0), short + (run >= short_runs)
    within = torch.arange(longest, device=lengths.device).minimum(count[..., None] - 1)
    return (first[..., None] + within) % lengths[:, None, None]
