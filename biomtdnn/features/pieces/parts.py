"""Divides a row into the parts that a head can mark: the first text's sentences and the last text's words.

A row's parts are numbered in this order: its first token, which stands for the whole row, then the
sentences, then the words. A row of one text has no sentences.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from biomtdnn.data.examples import Example
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.wordpieces import Pieces
from biomtdnn.features.protocols import Movable
from biomtdnn.features.ragged import Ragged
from biomtdnn.text.document import Document
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import word_extents

WHOLE, SENTENCE, WORD = ROLES = range(3)
_NO_PART = -1  # of a separator or a punctuation mark


@dataclass
class PartBatch(Movable):
    """The parts of a batch's rows, laid end to end."""

    tokens: Tensor  # which of the batch's tokens are in a part
    part_of_token: Tensor  # aligned with `tokens`
    roles: Tensor  # [parts]
    cues: Tensor  # [parts, cues]
    real: Tensor  # [rows, most parts] whether a row has a part in that place

    def pad(self, parts: Tensor) -> Tensor:
        """Turn [parts, ...] into [rows, most parts, ...], with zeros in the empty places."""
        return parts.new_zeros(*self.real.shape, *parts.shape[1:]).index_put((self.real,), parts)

    def means(self, tokens: Tensor) -> Tensor:
        """Average [tokens, width] into [parts, width]."""
        sums = tokens.new_zeros(len(self.roles), tokens.shape[1])
        sums = sums.index_add(0, self.part_of_token, tokens.index_select(0, self.tokens))
        return sums / torch.bincount(self.part_of_token, minlength=len(self.roles)).clamp(min=1)[:, None]


@dataclass(frozen=True)
class Parts:
    """The parts of every row of a data set."""

    of_token: Ragged  # the number, within its row, of each token's part
    roles: Ragged
    extents: np.ndarray  # [parts, 2] in the part's own text
    cues: np.ndarray  # [parts, cues], which only words have

    def read_in(self, row: int, kind: str) -> np.ndarray:
        """Give the places, among all parts, of a row's `sentences` or `words`."""
        role = SENTENCE if kind == "sentences" else WORD
        return self.roles.bounds[row] + np.flatnonzero(self.roles[row] == role)

    def batch(self, rows: np.ndarray) -> PartBatch:
        counts, places = self.roles.lengths(rows), self.roles.places(rows)
        own = self.of_token.values[self.of_token.places(rows)]
        numbers = own + np.repeat(np.cumsum(counts) - counts, self.of_token.lengths(rows))
        tokens, real = np.flatnonzero(own != _NO_PART), np.arange(counts.max()) < counts[:, None]
        arrays = (tokens, numbers[tokens], self.roles.values[places], self.cues[places], real)
        return PartBatch(*map(torch.from_numpy, arrays))


def find_parts(
    examples: Sequence[Example], pieces: Pieces, rules: TextRules | None = None, cues: Sequence[str] = ()
) -> Parts:
    """Put each token in its part. `pieces` must have kept its offsets. Text that was cut off has no parts."""
    assert pieces.offsets is not None
    nothing = np.zeros(0, np.int64)
    of_token, roles, extents = [nothing], [nothing], [nothing.reshape(0, 2)]
    values = [np.zeros((0, len(cues)), np.float32)]
    for row, example in enumerate(examples):
        sentences, words = _sentences(example, rules), word_extents(example.second or example.first)
        offsets = pieces.offsets[pieces.ids.bounds[row] : pieces.ids.bounds[row + 1]]
        numbers = _numbers(offsets, (0, sentences), (int(example.second is not None), words))
        read = np.union1d([0], numbers[numbers != _NO_PART])
        of_token.append(np.where(numbers == _NO_PART, _NO_PART, np.searchsorted(read, numbers)))
        roles.append(np.repeat(ROLES, (1, len(sentences), len(words)))[read])
        extents.append(np.array([(0, 0), *sentences, *words])[read])
        values.append(np.pad(_cues(example, cues, len(words)), ((1 + len(sentences), 0), (0, 0)))[read])
    return Parts(
        Ragged(np.concatenate(of_token), pieces.ids.bounds),
        Ragged.of(np.concatenate(roles), [*map(len, roles[1:])]),
        np.concatenate(extents),
        np.concatenate(values),
    )


def _numbers(offsets: np.ndarray, *groups: tuple[int, list[tuple[int, int]]]) -> np.ndarray:
    """Number each token's part, given for each role its text and its parts' extents there."""
    side, start, end = offsets[:, 0], offsets[:, 1], offsets[:, 2]
    numbers: np.ndarray = np.full(len(side), _NO_PART)
    before = 1
    for text, spans in groups:
        own = np.array([*spans, (end.max() + 1,) * 2])  # the last is after every token
        part = np.searchsorted(own[:-1, 1], start, side="right")
        inside = (side == text) & (own[part, 0] < end)
        numbers[inside], before = part[inside] + before, before + len(spans)
    numbers[0] = max(numbers[0], 0)  # unless the tokenizer has no mark to start with
    return numbers


def _cues(example: Example, names: Sequence[str], words: int) -> np.ndarray:
    """Give [words, cues]. A row may have no cues at all, but a single zero would be taken for a finding."""
    if example.cues is None or not names:
        return np.zeros((words, len(names)), np.float32)
    try:
        return np.array([example.cues[name] for name in names], np.float32).T
    except KeyError as missing:
        raise BiomtdnnError(
            f"This model reads the cue '{missing.args[0]}', which its input lacks.",
            "Check adapter.cues. The cues about meaning need checker.sentence_encoder.",
        ) from None


def _sentences(example: Example, rules: TextRules | None) -> list[tuple[int, int]]:
    if example.second is None or not example.first:
        return []
    if example.excerpt:  # its passages stand for the sentences
        return example.excerpt.extents()
    return [(one.start, one.end) for one in Document.parse(example.first, rules).sentences]
