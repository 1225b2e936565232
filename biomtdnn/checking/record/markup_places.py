"""Finds where the plain text of pasted markup, such as HTML or subtitles, stands in that markup."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from rapidfuzz.distance import Levenshtein

from biomtdnn.text.parts import Extent

_WORD = re.compile(r"[^\W_]+")
# Tags, entities, the escapes of HL7 and JSON, JSON's keys and the times of cues hold no word of the note.
_SYNTAX = re.compile(
    r"</?(?!v )[a-zA-Z][^<>]{0,2000}>|&#?\w{1,10};|\\(?:\.\w\w|[A-Z]|X[0-9A-F]+)\\|\\u[0-9a-fA-F]{4}|\\[nrt]"
    r"|\"\w{1,30}\" ?:(?: ?[\d.]+)?|[\d:.,]{9,12} --> [\d:.,]{9,12}"
)


class MarkupPlaces:
    """Lines up the words of a plain text with those of the markup that it was read from."""

    def __init__(self, markup: str, plain: str) -> None:
        self._markup, self._plain = markup, plain
        self._theirs = list(_WORD.finditer(_SYNTAX.sub(lambda found: " " * len(found[0]), markup)))
        self._own = list(_WORD.finditer(plain))
        self._starts = [word.start() for word in self._own]
        edits = Levenshtein.editops(*([word[0] for word in side] for side in (self._own, self._theirs)))
        self._twins = {
            own + step: theirs + step
            for own, theirs, size in edits.as_matching_blocks()
            for step in range(size)
        }

    def of(self, start: int, end: int) -> Extent | None:
        """Return the stretch of markup with a span's words, or None if most are not there, as in base64."""
        words = range(bisect_left(self._starts, start), bisect_left(self._starts, end))
        found = [number for number in words if number in self._twins]
        if 2 * len(found) <= len(words):
            return None
        # Whisper's JSON has each word up to three times, so the shortest stretch that has them all is taken.
        last = self._reach(found, self._twins[found[0]], 1)
        first = self._reach(reversed(found), last, -1)
        opening, closing = self._theirs[first].start(), self._theirs[last].end()
        before, after = (
            self._plain[start : self._starts[found[0]]],
            self._plain[self._own[found[-1]].end() : end],
        )
        return Extent(
            opening - len(before) * self._markup.endswith(before, 0, opening),
            closing + len(after) * self._markup.startswith(after, closing),
        )

    def _reach(self, words: Iterable[int], place: int, step: int) -> int:
        """Walk the markup from a place until it has given each of the words, and return the last's place."""
        for number in words:
            while self._theirs[place][0] != self._own[number][0]:
                place += step
            place += step
        return place - step
