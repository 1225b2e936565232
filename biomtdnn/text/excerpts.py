"""Keeps passages tied to the note that they came from, so that nothing about them is read out of context."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from biomtdnn.text.document import Document
from biomtdnn.text.tokens import Tokens


class ExcerptPart(NamedTuple):
    """A passage as a model is shown it, which may be reworded, and its place in the note."""

    text: str
    start: int
    end: int


class Excerpt(NamedTuple):
    """Passages of a parsed note. Joined by spaces, they are one premise."""

    document: Document
    parts: tuple[ExcerptPart, ...]

    def extents(self) -> list[tuple[int, int]]:
        """Give each part's place in the premise."""
        ends = accumulate(len(part.text) + 1 for part in self.parts)
        return [(end - 1 - len(part.text), end - 1) for end, part in zip(ends, self.parts, strict=True)]

    def alignments(self, note: Tokens) -> Iterator[tuple[dict[int, tuple[int, int]], int]]:
        """Yield for each part where the note's tokens, by number, stand in the premise, and where it ends."""
        offset = 0
        for text, start, end in self.parts:
            spans = [*self.document.headings_of(start), (start, end)]
            numbers, own = [number for span in spans for number in range(*note.within(*span))], Tokens(text)
            words = [note.folded[number] for number in numbers]
            places = {
                numbers[first + step]: (offset + own.starts[place + step], offset + own.ends[place + step])
                for first, place, size in LCSseq.editops(words, own.folded).as_matching_blocks()
                for step in range(size)
            }
            yield places, offset + len(text.partition(" (reference range")[0].rstrip("."))
            offset += len(text) + 1
