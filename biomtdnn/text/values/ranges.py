"""Finds the reference range that a note prints after a value, as in "CRP 8 mg/dL (normal 0-10)"."""

import re
from typing import Literal, NamedTuple

from biomtdnn.text.values.numbers import ABOVE, BELOW, FIGURES, TO, read_number
from biomtdnn.text.values.substances import Substance
from biomtdnn.text.values.units import Unit, convert, unit_at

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

    def converted(self, own: Unit, into: Unit, substance: Substance | None) -> "PrintedRange | None":
        """Express a range of concentrations in its value's unit, or return None if that cannot be done."""
        if not (own.is_concentration and into.is_concentration):
            return self
        if (scale := convert(1, own, into, substance)) is None:
            return None
        low, high = (end and round(end * scale, 9) for end in (self.low, self.high))
        return PrintedRange(low, high, self.is_labelled)


def ranges_after(text: str, end: int, unit: Unit, substance: Substance | None) -> list[PrintedRange] | None:
    """Return the ranges printed after a value, in its unit: one, or several for men and women.

    None means that there is none. An empty list means that there is one that cannot be read.
    """
    found = _AFTER_VALUE.match(text, end)
    if not found:
        return None
    kind = found.lastgroup or ""
    start, stop = found.span(kind)
    is_labelled, printed = kind in ("labelled", "open"), list(_RANGE.finditer(text, start, stop))
    is_alone = printed and printed[0].start() == start and _UNIT.fullmatch(text, printed[0].end(), stop)
    if not (re.search(r"\d", found[kind]) if is_labelled else is_alone):
        return None
    ranges = [
        _read(one, is_labelled).converted(unit_at(text, one.end())[0], unit, substance) for one in printed
    ]
    return [one for one in ranges if one] if all(ranges) else []


def _read(found: re.Match[str], is_labelled: bool) -> PrintedRange:
    low, high, bound = (read_number(one) if one else None for one in found.group("low", "high", "bound"))
    if bound is not None:
        low, high = (None, bound) if found["below"] else (bound, None)
    return PrintedRange(low, high, is_labelled)
