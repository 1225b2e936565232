"""Turns pairs into word pieces, and into a row of flags for the relations that join their two texts."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from biomtdnn.data.examples import Example
from biomtdnn.features.chunks import in_chunks
from biomtdnn.features.input_stats import Coverage, InputStats
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.relations import Relations, linked_pairs
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.text.rules.rule_set import TextRules

# Saved weights depend on this order. A repeated term has no flag, since the encoder sees it unaided.
_KINDS = ("synonym", "brand", "broader", "narrower", "sibling")
_STATUSES = _AFFIRMED, _DENIED, _OTHER = "affirmed", "denied", "doubted or another's"
# Each flag is what the hypothesis's term is to the premise's, then the premise's status and the hypothesis's.
FLAGS = {flag: place for place, flag in enumerate(itertools.product(_KINDS, _STATUSES, _STATUSES))}


def _status(mention: Mention) -> str:
    if mention.uncertain or mention.relative:
        return _OTHER
    return _DENIED if mention.negated else _AFFIRMED


@dataclass(frozen=True)
class JoinFlags:
    """Which of `FLAGS` hold for each example."""

    flags: np.ndarray  # [examples, flags]

    def contents(self) -> dict[str, np.ndarray]:
        return {"links": self.flags}

    def vectors(self, examples: np.ndarray) -> Tensor:
        return torch.from_numpy(self.flags[examples]).float()


@dataclass(frozen=True)
class JoinFeaturizer:
    """Turns pairs into word pieces, and flags the closest relation of each term of the hypothesis."""

    pieces: WordPieces
    terminology: Terminology
    linker: Linker
    rules: TextRules

    def __call__(self, examples: Sequence[Example]) -> PieceFeatures:
        pieces, relations = self.pieces.encode(examples), Relations(self.terminology, self.rules)
        flags, linked = np.zeros((len(examples), len(FLAGS)), bool), np.zeros(len(examples), bool)
        chunks = ([(one.first, one.second or "") for one in chunk] for chunk in in_chunks(examples))
        mentions = (pair for pairs in chunks for pair in linked_pairs(pairs, self.linker))
        words, limit = 0, self.pieces.max_length  # the work grows with the square of the number of terms
        for row, (first, second) in enumerate(mentions):
            linked[row] = bool(first or second)
            words += sum(len(mention.text.split()) for mention in (*first, *second))
            for join in relations.joins(first[:limit], second[:limit]):
                if join.first and join.kind in _KINDS:
                    flags[row, FLAGS[join.kind, _status(join.first), _status(join.second)]] = True
        coverage = Coverage(len(examples), int(linked.sum()), int(flags.any(1).sum()), words)
        return PieceFeatures(pieces, InputStats(pieces.truncated, linked, coverage), JoinFlags(flags))
