"""Cuts a stream of examples into parts that are small enough to work on at once."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from biomtdnn.data.examples import Example
from biomtdnn.errors import BiomtdnnError

Item = TypeVar("Item")

MAX_CHARACTERS = 1_000_000  # of one text; a model reads a small part of that
CHUNK_ROWS, CHUNK_CHARACTERS = 4096, 1_000_000


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Yield lists of `size` items, as `itertools.batched` does from Python 3.12 on."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def in_chunks(examples: Iterable[Example], rows: int | None = None) -> Iterator[list[Example]]:
    """Yield lists that end at so many rows or characters, whichever comes first. Refuse an overlong text."""
    chunk, characters = [], 0
    for example in examples:
        lengths = len(example.first), len(example.second or "")
        if max(lengths) > MAX_CHARACTERS:
            problem = f"Example {example.id} has a text of over {MAX_CHARACTERS:,} characters."
            raise BiomtdnnError(problem, "Split it.")
        chunk.append(example)
        characters += sum(lengths)
        if len(chunk) == (rows or CHUNK_ROWS) or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def pairs_and_texts(examples: Iterable[Example]) -> tuple[list[tuple[str, str]], list[str]]:
    """Give each example's two texts, and the distinct ones among them: a premise usually repeats."""
    pairs = [(example.first, example.second or "") for example in examples]
    return pairs, list(dict.fromkeys(text for pair in pairs for text in pair))
