"""Measures a pair for the feature baseline: shared words, edit distance, negation and embeddings."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from biomtdnn.data.examples import Example
from biomtdnn.features.chunks import in_chunks, pairs_and_texts
from biomtdnn.features.input_stats import InputStats
from biomtdnn.features.protocols import Batch
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.tokens import split_words

NAMES = (
    "hypothesis in premise",
    "premise in hypothesis",
    "unigram Jaccard",
    "bigram Jaccard",
    "trigram Jaccard",
    "Levenshtein distance",
    "premise negations",
    "hypothesis negations",
    "negation on one side",
    "embedding cosine",
    "embedding distance",
)
_LONGEST_WORD = 64  # with max_length, this bounds the edit distance's quadratic cost


@dataclass
class OverlapBatch(Batch):
    """A batch for the feature baseline: a few numbers for each pair."""

    values: Tensor  # [examples, features]


@dataclass(frozen=True)
class OverlapFeatures:
    """A whole data set as the measures in NAMES, one row a pair."""

    values: np.ndarray
    stats: InputStats

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows), dtype=np.int64)

    def batch(self, rows: np.ndarray, device: torch.device) -> OverlapBatch:
        return OverlapBatch(torch.from_numpy(self.values[rows]))

    def contents(self) -> dict[str, np.ndarray]:
        return {"features": self.values}


@dataclass(frozen=True)
class OverlapFeaturizer:
    """Measures how alike the two texts of each pair are."""

    embedder: Any  # a SentenceTransformer
    max_length: int

    def __call__(self, examples: Sequence[Example]) -> OverlapFeatures:
        values, cut = array("f"), array("b")
        for pairs, texts in map(pairs_and_texts, in_chunks(examples)):
            embedded = dict(zip(texts, self.embedder.encode(texts, show_progress_bar=False), strict=True))
            for pair in pairs:
                words = [[word for word in split_words(text.lower()) if word[0].isalnum()] for text in pair]
                cut.append(max(map(len, words)) > self.max_length)
                values.extend(_overlaps(*(text[: self.max_length] for text in words)))
                values.extend([*_negations(*pair), *_closeness(embedded[pair[0]], embedded[pair[1]])])
        return OverlapFeatures(np.asarray(values).reshape(-1, len(NAMES)), InputStats(np.asarray(cut, bool)))


def _overlaps(premise: list[str], hypothesis: list[str]) -> list[float]:
    shared = len(set(premise) & set(hypothesis))
    values = [shared / max(len(set(words)), 1) for words in (hypothesis, premise)]
    for size in (1, 2, 3):
        first, second = (
            {tuple(words[at : at + size]) for at in range(len(words) - size + 1)}
            for words in (premise, hypothesis)
        )
        values.append(len(first & second) / max(len(first | second), 1))
    spelt = [" ".join(word[:_LONGEST_WORD] for word in words) for words in (premise, hypothesis)]
    return [*values, Levenshtein.normalized_distance(spelt[0], spelt[1])]


def _negations(premise: str, hypothesis: str) -> list[float]:
    first, second = len(NEGATION.findall(premise)), len(NEGATION.findall(hypothesis))
    return [first, second, bool(first) != bool(second)]


def _closeness(first: np.ndarray, second: np.ndarray) -> list[float]:
    norms = max(float(np.linalg.norm(first) * np.linalg.norm(second)), 1e-12)
    return [float(first @ second) / norms, float(np.linalg.norm(first - second))]
