"""Finds the reference range that a note prints after a value, as in "CRP 8 mg/dL (normal 0-10)"."""

import re
from typing import Literal, NamedTuple

from biomtdnn.text.values.numbers import ABOVE, BELOW, FIGURES, TO, read_number

Level = Literal["low", "normal", "high"]

_RANGE = re.compile(
    rf"(?P<low>{FIGURES}) ?{TO} ?(?P<high>{FIGURES})"
    rf"|(?:(?P<below>{BELOW}|ULN:?)|{ABOVE}) ?(?P<bound>{FIGURES})"
)
_LABEL = r"(?:ref(?:erence)?|normal|nl|nr|n|uln)\b"
# Only a flag, or the value in another unit, may come between a value and its range.
_AFTER_VALUE = re.compile(
    r" {0,3}(?:[(\[]?(?-i:[HL]{1,2})\b[)\]]? {0,3})?(?:\([\d.]{1,7} ?[^\d\s()-]{1,7}\) {0,3})?"
    rf"(?:[(\[] ?(?P<labelled>(?:lab )?{_LABEL}[^()\[\]\n]{{0,80}})[)\]]"
    r"|[(\[] ?(?P<bare>[<>\u2264\u2265\d.][^()\[\]\n]{1,30})[)\]]"
    r"|[ \t|]{0,40}+(?<=[ \t|])(?P<column>[\d.]{1,7} ?[-\u2013] ?[\d.]{0,6}\d)(?![-\w/])"
    rf"|[,;]? ?(?P<open>{_LABEL}(?: range| interval)?(?: is|:)? ?[<>\u2264\u2265\d][^()\[\]\n,;]{{0,20}}))",
    re.IGNORECASE,
)
_UNIT = re.compile(r" ?(?:[^\s\d]*[/%]\S*|fL|mm ?Hg|bpm|kPa)? ?", re.IGNORECASE)


class PrintedRange(NamedTuple):
    """A reference range that a note gives beside a value. An open end is None."""

    low: float | None
    high: float | None
    is_labelled: bool  # the note calls it normal; otherwise it may be a goal or a baseline

    def level_of(self, number: float) -> Level:
        if self.low is not None and number < self.low:
            return "low"
        return "high" if self.high is not None and number > self.high else "normal"


def ranges_after(text: str, end: int) -> list[PrintedRange] | None:
    """Return the ranges printed after a value: one, or several for men and women.

    None means that there is none. An empty list means that there is one that cannot be read.
    """
    found = _AFTER_VALUE.match(text, end)
    if not found:
        return None
    if bare := found["bare"] or found["column"]:
        alone = _RANGE.match(bare)
        return [_read(alone, False)] if alone and _UNIT.fullmatch(bare, alone.end()) else None
    inside = found["labelled"] or found["open"]
    return [_read(one, True) for one in _RANGE.finditer(inside)] if re.search(r"\d", inside) else None


def _read(found: re.Match[str], is_labelled: bool) -> PrintedRange:
    low, high, bound = (read_number(one) if one else None for one in found.group("low", "high", "bound"))
    if bound is not None:
        low, high = (None, bound) if found["below"] else (bound, None)
    return PrintedRange(low, high, is_labelled)
