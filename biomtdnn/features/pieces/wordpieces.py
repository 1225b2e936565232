"""Turns texts into word pieces, once for a whole run."""

from array import array
from collections.abc import Iterator, Sequence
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
PAIR_TEMPLATE = "biomtdnn_pair_template"  # another: the one text that the model reads for a pair


@dataclass(frozen=True)
class Pieces:
    """The word-piece ids of a set of examples."""

    ids: Ragged
    token_types: np.ndarray  # aligned with ids.values
    first_lengths: np.ndarray  # of the first text, with the special tokens around it
    truncated: np.ndarray  # whether each example was cut
    # [tokens, 3] if they were kept: each token's text (0, 1, or -1 for none), and its start and end there.
    offsets: np.ndarray | None = None


def end_texts_with_a_mark(tokenizer: Any) -> None:
    """Make `WordPieces` end each text with the end token, since a decoder would run a pair together."""
    if tokenizer.eos_token is None:
        raise BiomtdnnError("This decoder's tokenizer has no end token to set two texts apart.")
    tokenizer.init_kwargs[_ENDS_TEXTS] = True


def stock_input(tokenizer: Any, example: Example) -> str | tuple[str, str]:
    """Give what a program without this package must pass to the tokenizer."""
    if example.second is None:
        return example.first
    if template := tokenizer.init_kwargs.get(PAIR_TEMPLATE):
        return example.first + _after_the_premise(template, tokenizer).replace("{hypothesis}", example.second)
    return example.first, example.second


def _template_with_marks(tokenizer: Any, between_texts: bool) -> TemplateProcessing:
    start = [tokenizer.bos_token] if tokenizer("a").input_ids[0] == tokenizer.bos_token_id else []
    end = tokenizer.eos_token
    marks = [(mark, tokenizer.convert_tokens_to_ids(mark)) for mark in {*start, end}]
    return TemplateProcessing([*start, "$A", end], [*start, "$A", *[end] * between_texts, "$B", end], marks)


def _after_the_premise(template: str, tokenizer: Any) -> str:
    if not (template.startswith("{premise}") and "{hypothesis}" in template and tokenizer.eos_token):
        raise BiomtdnnError(
            f"{PAIR_TEMPLATE} must start with {{premise}} and hold {{hypothesis}}, "
            "and the tokenizer must have an end token."
        )
    return template.removeprefix("{premise}")


class WordPieces:
    """Wraps a transformers tokenizer so that it never pads, and cuts the first text before the second."""

    def __init__(self, tokenizer: Any, max_length: int, keeps_offsets: bool = False) -> None:
        self.tokenizer = tokenizer
        self.max_length, self._keeps_offsets = max_length, keeps_offsets
        # A copy, because tokenizer files carry their own padding and truncation.
        prepared = getattr(tokenizer, "backend_json", None)
        self._backend = Tokenizer.from_str(prepared or tokenizer.backend_tokenizer.to_str())
        self._backend.no_padding()
        self._backend.no_truncation()
        self._backend.encode_special_tokens = True  # a "[SEP]" in a note stays text
        # A template's words join the second text, so that cutting the first never loses them.
        self._second, self._has_separator = "{hypothesis}", True
        if template := tokenizer.init_kwargs.get(PAIR_TEMPLATE):
            rest = _after_the_premise(template, tokenizer)
            self._second = rest.removeprefix(tokenizer.eos_token)
            self._has_separator = self._second != rest
        if template or tokenizer.init_kwargs.get(_ENDS_TEXTS):
            self._backend.post_processor = _template_with_marks(tokenizer, self._has_separator)
        self._has_types = "token_type_ids" in tokenizer.model_input_names

    def of_words(self, words: Sequence[str]) -> list[list[int]]:
        """Give each word's piece ids, as they would be in the middle of a sentence."""
        spaced = [" " + word for word in words]
        return [item.ids for item in self._backend.encode_batch_fast(spaced, add_special_tokens=False)]

    def fit(self, examples: Sequence[Example]) -> list[bool]:
        """Say for each example whether it fits `max_length` without being cut."""
        encodings = self._backend.encode_batch_fast([self._texts(example) for example in examples])
        return [len(encoding) <= self.max_length for encoding in encodings]

    def encode(self, examples: Sequence[Example]) -> Pieces:
        ids, types, offsets = array("i"), array("b"), array("i")
        encode = self._backend.encode_batch if self._keeps_offsets else self._backend.encode_batch_fast
        lengths, first_lengths, truncated = array("i"), array("i"), array("b")
        for chunk in in_chunks(examples, _CHUNK):
            encodings = encode([self._texts(example) for example in chunk])
            for example, whole in zip(chunk, encodings, strict=True):
                encoding = self._encode_cut(example) if len(whole) > self.max_length else whole
                ids.extend(encoding.ids)
                types.extend(self.token_types(encoding))
                lengths.append(len(encoding))
                first_lengths.append(self._first_length(encoding))
                truncated.append(encoding is not whole)
                offsets.extend(self._offsets(encoding) if self._keeps_offsets else ())
        rows = Ragged.of(np.asarray(ids), np.asarray(lengths))
        kept = np.asarray(offsets).reshape(-1, 3) if self._keeps_offsets else None
        return Pieces(rows, np.asarray(types), np.asarray(first_lengths), np.asarray(truncated, bool), kept)

    def _offsets(self, encoding: Encoding) -> Iterator[int]:
        before = self._second.index("{hypothesis}")  # a template's own words
        # A pair that was cut and joined again has no sequence id for its first text.
        texts = (text or 0 for text in encoding.sequence_ids)
        for text, is_mark, (start, end) in zip(
            texts, encoding.special_tokens_mask, encoding.offsets, strict=True
        ):
            yield from (-1, 0, 0) if is_mark else (text, start - text * before, end - text * before)

    def _texts(self, example: Example) -> str | tuple[str, str]:
        if example.second is None:
            return example.first
        return example.first, self._second.replace("{hypothesis}", example.second)

    def _first_length(self, encoding: Encoding) -> int:
        if not self._has_separator and encoding.n_sequences == 2:
            return encoding.sequence_ids.index(1)
        return min([*encoding.special_tokens_mask, 1].index(1, 1) + 1, len(encoding))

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
            second = self._backend.encode(self._texts(example)[1], add_special_tokens=False)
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
