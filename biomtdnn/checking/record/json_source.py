"""Reads a source that is written as JSON, and is in no export format, as a line for each of its values."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from biomtdnn.text.layout.json_values import JsonValue
from biomtdnn.text.parts import Extent


class JsonLines:
    """Each value after its keys, as in "symptoms: fever: no", and its place in the JSON."""

    def __init__(self, values: Iterable[JsonValue]) -> None:
        self._values = [one for one in values if one.text.strip()]
        lines = [": ".join([*one.keys, one.text]) + "\n\n" for one in self._values]
        self.text, self._ends = "".join(lines), list(accumulate(map(len, lines)))

    def of(self, start: int, end: int) -> Extent:
        """Return the place of a span's words, or of its whole value where that is no string."""
        return Extent(self._place(start, 0), self._place(end - 1, 1))

    def _place(self, offset: int, past: int) -> int:
        number = bisect_right(self._ends, offset)
        value = self._values[number]
        if value.places is None:
            return value.end if past else value.start
        within = offset + past - (self._ends[number] - 2 - len(value.text))
        return value.places[min(max(within, 0), len(value.text))]
