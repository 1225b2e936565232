"""Turns texts into word pieces, once for a whole run."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from tokenizers import Encoding, Tokenizer
from tokenizers.processors import TemplateProcessing

from biomtdnn.data.examples import Example
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.chunks import in_chunks
from biomtdnn.features.ragged import Ragged

_CHUNK = 1024  # an Encoding is far larger than its ids, so few are alive at a time
_ENDS_TEXTS = "biomtdnn_ends_texts"  # a setting in tokenizer_config.json


@dataclass(frozen=True)
class Pieces:
    """The word-piece ids of a set of examples."""

    ids: Ragged
    token_types: np.ndarray  # aligned with ids.values
    first_lengths: np.ndarray  # of the first text, with the special tokens around it
    truncated: np.ndarray  # whether each example was cut


def end_texts_with_a_mark(tokenizer: Any) -> None:
    """Make `WordPieces` end each text with the end token, since a decoder would run a pair together."""
    if tokenizer.eos_token is None:
        raise BiomtdnnError("This decoder's tokenizer has no end token to set two texts apart.")
    tokenizer.init_kwargs[_ENDS_TEXTS] = True


def _template_with_marks(tokenizer: Any) -> TemplateProcessing:
    has_start = tokenizer("a").input_ids[0] == tokenizer.bos_token_id
    start = [tokenizer.bos_token] if has_start else []
    single = [*start, "$A", tokenizer.eos_token]
    marks = [(mark, tokenizer.convert_tokens_to_ids(mark)) for mark in {*start, tokenizer.eos_token}]
    return TemplateProcessing(single, [*single, "$B", tokenizer.eos_token], marks)


class WordPieces:
    """Wraps a transformers tokenizer so that it never pads, and cuts the first text before the second."""

    def __init__(self, tokenizer: Any, max_length: int) -> None:
        self.tokenizer = tokenizer
        self.max_length = max_length
        # A copy, because tokenizer files carry their own padding and truncation.
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_padding()
        self._backend.no_truncation()
        self._backend.encode_special_tokens = True  # a "[SEP]" in a note stays text
        if tokenizer.init_kwargs.get(_ENDS_TEXTS):
            self._backend.post_processor = _template_with_marks(tokenizer)
        self._has_types = "token_type_ids" in tokenizer.model_input_names

    def of_words(self, words: Sequence[str]) -> list[list[int]]:
        """Give each word's piece ids, as they would be in the middle of a sentence."""
        spaced = [" " + word for word in words]
        return [item.ids for item in self._backend.encode_batch_fast(spaced, add_special_tokens=False)]

    def fit(self, examples: Sequence[Example]) -> list[bool]:
        """Say for each example whether it fits `max_length` without being cut."""
        encodings = self._backend.encode_batch_fast([_tokenizer_input(example) for example in examples])
        return [len(encoding) <= self.max_length for encoding in encodings]

    def encode(self, examples: Sequence[Example]) -> Pieces:
        ids, types = array("i"), array("b")
        lengths, first_lengths, truncated = array("i"), array("i"), array("b")
        for chunk in in_chunks(examples, _CHUNK):
            encodings = self._backend.encode_batch_fast([_tokenizer_input(example) for example in chunk])
            for example, whole in zip(chunk, encodings, strict=True):
                encoding = self._encode_cut(example) if len(whole) > self.max_length else whole
                ids.extend(encoding.ids)
                types.extend(self.token_types(encoding))
                lengths.append(len(encoding))
                specials = [*encoding.special_tokens_mask, 1]
                first_lengths.append(min(specials.index(1, 1) + 1, len(encoding)))
                truncated.append(encoding is not whole)
        return Pieces(
            Ragged.of(np.asarray(ids), np.asarray(lengths)),
            np.asarray(types),
            np.asarray(first_lengths),
            np.asarray(truncated, dtype=bool),
        )

    def token_types(self, encoding: Encoding) -> list[int]:
        return encoding.type_ids if self._has_types else [0] * len(encoding)

    def windows(self, example: Example) -> tuple[list[Encoding], bool]:
        """Cover the first text in overlapping windows, each after any question. Say if that was cut."""
        backend, question, overlap = self._for_windows, example.second, self.max_length // 4
        if question is None:
            backend.enable_truncation(self.max_length, stride=overlap)
            whole = backend.encode(example.first)
        else:
            backend.enable_truncation(self.max_length, stride=overlap, strategy="only_second")
            question = self._start_of(question, self.max_length // 4)
            whole = backend.encode(question, example.first)
        return [whole, *whole.overflowing], question != example.second

    @cached_property
    def _for_windows(self) -> Tokenizer:
        backend = Tokenizer.from_str(self._backend.to_str())
        backend.encode_special_tokens = True
        return backend

    def _start_of(self, text: str, pieces: int) -> str:
        offsets = self._backend.encode(text, add_special_tokens=False).offsets
        return text if len(offsets) <= pieces else text[: offsets[pieces][0]].rstrip()

    def _encode_cut(self, example: Example) -> Encoding:
        room = self.max_length - self._backend.num_special_tokens_to_add(example.second is not None)
        first = self._backend.encode(example.first, add_special_tokens=False)
        second = None
        if example.second is not None:
            second = self._backend.encode(example.second, add_special_tokens=False)
            # An overlong second text must still leave the first something to say.
            _shorten(second, room - min(len(first), room // 4))
            room -= len(second)
        _shorten(first, room)
        return self._backend.post_process(first, second)


def _shorten(encoding: Encoding, length: int) -> None:
    # The cut-off part is kept as overflow, and a pair's overflows get multiplied out.
    # A second cut replaces it by a single piece.
    encoding.truncate(length + 1)
    encoding.truncate(length)


def _tokenizer_input(example: Example) -> str | tuple[str, str]:
    return example.first if example.second is None else (example.first, example.second)
