"""Compares a claim with a note's passages by meaning, which finds a paraphrase that shares no word."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from biomtdnn.checking.memo import Memo
from biomtdnn.models.sentence_encoder import SentenceEncoder, TextVectors
from biomtdnn.text.parts import Passage


class Likeness(NamedTuple):
    """The cosines between one claim and each passage of a note."""

    whole: np.ndarray  # [passages]
    words: np.ndarray  # [claim's words, passages] to the passage's nearest word


class RememberingEncoder(NamedTuple):
    """A sentence encoder that reads only those of a summary's texts that it has not lately read."""

    encoder: SentenceEncoder
    memo: Memo[tuple[str, Any], TextVectors]

    def read(self, texts: Sequence[str]) -> list[TextVectors]:
        keys = [(text, self.encoder) for text in texts]
        return self.memo.each(keys, lambda new: self.encoder.read([text for text, _ in new]))


class NoteMeanings:
    """A sentence encoder's vectors for one note's passages and their words."""

    def __init__(self, passages: Sequence[Passage], encoder: SentenceEncoder | RememberingEncoder) -> None:
        texts = {text: row for row, text in enumerate(dict.fromkeys(one.text for one in passages))}
        self._rows = np.array([texts[one.text] for one in passages])  # repeated text is encoded once
        read = encoder.read(list(texts))
        self._whole = np.array([one.whole for one in read])
        words = [one.words if len(one.words) else np.zeros_like(one.whole[None]) for one in read]
        self._words, self._firsts = np.concatenate(words), np.cumsum([0, *map(len, words[:-1])])
        self._last: tuple[TextVectors, Likeness] | None = None

    def likeness(self, own: TextVectors) -> Likeness:
        if self._last is None or self._last[0] is not own:  # a record looks for one claim's evidence twice
            words = np.maximum.reduceat(own.words @ self._words.T, self._firsts, axis=1)
            self._last = own, Likeness((self._whole @ own.whole)[self._rows], words[:, self._rows])
        return self._last[1]
