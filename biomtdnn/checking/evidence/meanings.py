"""Compares a claim with a note's passages by meaning, which finds a paraphrase that shares no word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from biomtdnn.models.sentence_encoder import SentenceEncoder, TextVectors
from biomtdnn.text.parts import Passage


class Likeness(NamedTuple):
    """The cosines between one claim and each passage of a note."""

    whole: np.ndarray  # [passages]
    words: np.ndarray  # [claim's words, passages] to the passage's nearest word


class NoteMeanings:
    """A sentence encoder's vectors for one note's passages and their words."""

    def __init__(self, passages: Sequence[Passage], encoder: SentenceEncoder) -> None:
        texts = {text: row for row, text in enumerate(dict.fromkeys(one.text for one in passages))}
        self._rows = np.array([texts[one.text] for one in passages])  # repeated text is encoded once
        self._encoder, read = encoder, encoder.read(list(texts))
        self._whole = np.array([one.whole for one in read])
        words = [one.words if len(one.words) else np.zeros_like(one.whole[None]) for one in read]
        self._words, self._firsts = np.concatenate(words), np.cumsum([0, *map(len, words[:-1])])
        self._last: tuple[str, Likeness] | None = None

    def compare(self, claim: str) -> Likeness:
        if self._last is None or self._last[0] != claim:  # a record looks for one claim's evidence twice
            self._last = claim, self.likeness(self._encoder.read([claim])[0])
        return self._last[1]

    def likeness(self, own: TextVectors) -> Likeness:
        words = np.maximum.reduceat(own.words @ self._words.T, self._firsts, axis=1)
        return Likeness((self._whole @ own.whole)[self._rows], words[:, self._rows])
