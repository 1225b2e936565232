"""A small stock encoder that gives texts and their words vectors, which lie close if they mean the same."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from biomtdnn.data.examples import Example
from biomtdnn.features.pieces.packing import pack
from biomtdnn.features.pieces.parts import find_parts
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.models.encoders.base_model import require_downloadable
from biomtdnn.models.encoders.prepared import load_to_predict
from biomtdnn.text.tokens import word_extents

_MAX_LENGTH = 512
_TEXTS_AT_A_TIME = 24


class TextVectors(NamedTuple):
    """The unit vectors of one text, and of each of the words that `word_extents` finds in it."""

    whole: np.ndarray  # [width]
    words: np.ndarray  # [words, width]


class SentenceEncoder:
    """A sentence-transformers model that averages its tokens, run on the CPU."""

    def __init__(self, name: str) -> None:
        with torch.random.fork_rng(devices=[]):  # the unused pooler must not use up a run's random numbers
            stock = load_to_predict(name)
        self._encoder = stock.encoder.eval()
        self._pieces = WordPieces(stock.tokenizer, min(_MAX_LENGTH, stock.encoder.max_length), True)

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> list[TextVectors]:
        found = []
        for first in range(0, len(texts), _TEXTS_AT_A_TIME):
            examples = [Example("", text) for text in texts[first : first + _TEXTS_AT_A_TIME]]
            pieces, rows = self._pieces.encode(examples), np.arange(len(examples))
            parts = find_parts(examples, pieces)
            tokens = self._encoder.tokens(pack(pieces, rows, torch.device("cpu")))
            means = F.normalize(parts.batch(rows).means(tokens)).numpy()
            for row, own in enumerate(tokens.split(pieces.ids.lengths().tolist())):
                starts, read = (
                    [start for start, _ in word_extents(examples[row].first)],
                    parts.read_in(row, "words"),
                )
                words = np.zeros((len(starts), tokens.shape[1]), np.float32)  # those that are cut off stay so
                words[np.searchsorted(starts, parts.extents[read, 0])] = means[read]
                found.append(TextVectors(F.normalize(own.mean(0), dim=0).numpy(), words))
        return found


@lru_cache(maxsize=1)
def open_sentence_encoder(name: str) -> SentenceEncoder:
    """Load an encoder by its hub name or its folder, once for all the checks of a process."""
    require_downloadable(name, "sentence encoder")
    return SentenceEncoder(name)
