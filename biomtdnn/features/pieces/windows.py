"""Cuts long texts into overlapping windows of word pieces, for the heads that score each token."""

import itertools
import string
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Encoding

from biomtdnn.data.examples import Example
from biomtdnn.data.task_types.tokens import TextScores, TokenWindow, as_objects
from biomtdnn.features.chunks import in_chunks
from biomtdnn.features.input_stats import InputStats
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.features.pieces.wordpieces import Pieces, WordPieces
from biomtdnn.features.ragged import Ragged


@dataclass(frozen=True, kw_only=True)
class WindowFeatures(PieceFeatures):
    """A data set as overlapping windows of word pieces. A row is a window; `stats` is by example."""

    texts: list[str]
    windows: list[list[TokenWindow]]  # of each example

    def by_example(self, logits: np.ndarray) -> np.ndarray:
        """Group the rows' logits, each [tokens, outputs], into one `TextScores` an example."""
        parts = np.split(logits, np.cumsum([len(own) for own in self.windows])[:-1])
        texts = zip(self.texts, self.windows, map(list, parts), strict=False)
        return as_objects([TextScores(*each) for each in texts])


def in_windows(pieces: WordPieces, examples: Sequence[Example]) -> WindowFeatures:
    ids, types, windows, cut = [], [], [], []
    for example in itertools.chain.from_iterable(in_chunks(examples)):  # which refuses an overlong text
        encodings, is_cut = pieces.windows(example)
        ids += [np.array(encoding.ids, np.int32) for encoding in encodings]
        types += [np.array(pieces.token_types(encoding), np.int8) for encoding in encodings]
        windows.append([_window(encoding, example) for encoding in encodings])
        cut.append(is_cut)
    lengths = np.array([len(row) for row in ids], np.int64)
    flat_ids, flat_types = (np.concatenate([np.zeros(0, np.int8), *rows]) for rows in (ids, types))
    rows = Pieces(Ragged.of(flat_ids, lengths), flat_types, lengths, np.zeros(len(ids), bool))
    stats = InputStats(np.array(cut, bool))
    return WindowFeatures(rows, stats, texts=[example.first for example in examples], windows=windows)


def _window(encoding: Encoding, example: Example) -> TokenWindow:
    text, side = example.first, 0 if example.second is None else 1
    offsets = np.array(encoding.offsets, np.int32).reshape(-1, 2)
    in_text, starts_word = np.zeros((2, len(offsets)), bool)
    last_word, last_end = None, None
    tokens = zip(encoding.sequence_ids, encoding.word_ids, encoding.offsets, strict=True)
    for token, (sequence, word, (start, end)) in enumerate(tokens):
        # Some tokenizers count the space before a word as a part of it, or as a token of its own.
        if sequence != side or not (bare := text[start:end].lstrip()):
            continue
        offsets[token, 0] = start = end - len(bare)
        is_joined = start > 0 and not text[start - 1].isspace()
        at_punctuation = _is_punctuation(text[start - 1]) or _is_punctuation(text[start])
        if last_end is None:  # the window may begin within a word
            starts_word[token] = not is_joined or at_punctuation or not text[start - 1].isalnum()
        else:  # several bytes of one character share its offsets
            starts_word[token] = start >= last_end and (word != last_word or not is_joined or at_punctuation)
        in_text[token], last_word, last_end = True, word, end
    # An encoder's first token is its mark. A decoder has none, and its last is the one that sees everything.
    mark = 0 if encoding.special_tokens_mask[0] else len(offsets) - 1
    return TokenWindow(offsets, in_text, starts_word, mark)


def _is_punctuation(character: str) -> bool:
    return character in string.punctuation or unicodedata.category(character).startswith("P")
