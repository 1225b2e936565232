"""Turns pairs into attended premise and hypothesis vectors. Links and paths are found once a run."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from biomtdnn.data.examples import Example
from biomtdnn.features.chunks import in_chunks, pairs_and_texts
from biomtdnn.features.input_stats import Coverage, InputStats
from biomtdnn.features.knowledge.interaction import LinkedWords, interaction_matrix, mean_attention
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.features.ragged import Ragged
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.knowledge.concepts import Linker
from biomtdnn.knowledge.terminology.terminology import Terminology


@dataclass(frozen=True)
class Attended:
    """Each example's attended premise and hypothesis, stored as two weighted bags of word vectors."""

    rows: Ragged
    weights: np.ndarray  # aligned with rows.values
    table: np.ndarray

    def contents(self) -> dict[str, np.ndarray]:
        return {"links": self.rows.values}

    def vectors(self, examples: np.ndarray) -> Tensor:
        """Sum the given examples' bags into [examples, 2, dimension]. A pair with no path gets zeros."""
        bags = (2 * examples[:, None] + np.arange(2)).ravel()
        places = self.rows.places(bags)
        terms = torch.from_numpy(self.table[self.rows.values[places]]).float()
        terms *= torch.from_numpy(self.weights[places])[:, None]
        owner = torch.from_numpy(np.repeat(np.arange(len(bags)), self.rows.lengths(bags)))
        sums = torch.zeros(len(bags), self.table.shape[1]).index_add_(0, owner, terms)
        return sums.view(len(examples), 2, -1)


@dataclass(frozen=True)
class PathFeaturizer:
    """Turns pairs into word pieces, and into word vectors weighted by the paths between concepts."""

    pieces: WordPieces
    terminology: Terminology
    linker: Linker
    vectors: WordVectors
    temperature: float

    def __call__(self, examples: Sequence[Example]) -> PieceFeatures:
        pieces = self.pieces.encode(examples)
        rows, weights, lengths = array("i"), array("f"), array("i")
        coverage, has_concept, paths = Coverage(pairs=len(examples)), array("b"), 0
        for pairs, texts in map(pairs_and_texts, in_chunks(examples)):
            found = zip(texts, self.linker.link(texts), strict=True)
            linked = {text: LinkedWords.of(mentions, self.pieces.max_length) for text, mentions in found}
            words = list(dict.fromkeys(word for text in linked.values() for word in text.words))
            rows_of = dict(zip(words, self.vectors.rows(words, self.pieces), strict=True))
            for pair in pairs:
                first, second = linked[pair[0]], linked[pair[1]]
                distances = interaction_matrix(self.terminology, first, second)
                has_path = bool((distances >= 0).any())
                has_concept.append(bool(first.words or second.words))
                paths += has_path
                coverage.linked_words += len(first.words) + len(second.words)
                coverage.words_without_vector += sum(not rows_of[w] for w in first.words + second.words)
                # The attended premise is a mix of the hypothesis's words, and the reverse.
                for matrix, other in ((distances, second), (distances.T, first)):
                    before = len(rows)
                    shares = mean_attention(matrix, self.temperature).tolist() if has_path else []
                    for word, share in zip(other.words, shares, strict=False):
                        rows.extend(rows_of[word])
                        weights.extend(share / len(rows_of[word]) for _ in rows_of[word])
                    lengths.append(len(rows) - before)
        bags = Ragged.of(np.asarray(rows), np.asarray(lengths))
        coverage.pairs_with_concept, coverage.pairs_with_path = sum(has_concept), paths
        stats = InputStats(pieces.truncated, np.asarray(has_concept, bool), coverage)
        return PieceFeatures(pieces, stats, Attended(bags, np.asarray(weights), self.vectors.table))
