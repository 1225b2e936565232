"""Reads amounts, sizes, durations and frequencies, in figures or in words, so that they can be compared."""

import math
import re
from dataclasses import dataclass, replace

from biomtdnn.text.values.frequencies import find_frequencies
from biomtdnn.text.values.numbers import ABOVE, BELOW, DECADE, NUMBER, NUMBER_WORD, TO, read_number
from biomtdnn.text.values.substances import Substance, substance_at
from biomtdnn.text.values.units import Unit, convert, unit_at

_QUANTITY = re.compile(
    rf"(?:(?<![\w.])|(?<=\bx)|(?<=\dx)|(?<=[cm]mx))(?:(?P<low>{NUMBER})"
    # In prose, "day 3 ~5 mg" is no range, and nor are two numbers with a long dash and spaces between them.
    rf"(?:(?! [~\u2014]) ?(?:{TO}|or) ?(?P<high>{NUMBER}))?(?P<decade>(?<=0){DECADE})?"
    r"|(?P<vague>(?:half|(?:a |three )?quarters?)(?: of)? an?|(?:a )?half|(?:a )?couple(?: of)?|(?:a )?few"
    r"|several|an?)(?=[ -](?:min|hour|day|week|fortn|month|year|gram|milli[gl]|inch|lit[er]{2}|teaspoon)))",
    re.I,
)
_VAGUE = {"half": (0.5, 0.5), "three": (0.75, 0.75), "quarter": (0.25, 0.25)}
_VAGUE |= {"couple": (2, 3), "few": (2, 5), "several": (3, 9)}
_AFTER_UNIT = re.compile(r" (?:(?P<half>and a half)|or two)\b", re.I)  # "a week and a half", "a day or two"
# The parts of an hour, a foot, a stone and a pound.
_PARTS = {
    Unit("time", 3600): 60,
    Unit("length", 0.3048): 12,
    Unit("mass", 6350.3): 14,
    Unit("mass", 453.59): 16,
}
_SMALLER_UNIT = re.compile(rf" (?:and )?({NUMBER})", re.I)
# Speech drops the "to" of "twenty thirty minutes" and "three four days".
_TWO_GUESSES = re.compile(r"(\w+ty|ten|fifteen) (\w+ty|fifteen)|(\w{3,5}) (\w{3,5})", re.I)
_BY = r" ?(?:x|\u00d7|by|-by-) ?"
_OTHER_SIDES = re.compile(rf"(?:{_BY}{NUMBER}){{1,2}}", re.IGNORECASE)
_SHARES_UNIT = re.compile(rf"(?:, {NUMBER}){{0,3}},? and {NUMBER}", re.IGNORECASE)  # "of 4 and 8 mm"
_BEFORE_AGE = re.compile(r"\b(?:aged?:?|age of) $", re.I)
_AFTER_AGE = re.compile(
    r"(?<=yo)|(?<=y[/.]o)|(?<=yo[mf])|(?:,?[ -]\d+[ -]months?)?[ -]+(?:old|of age)\b", re.I
)
_BEFORE_SPAN = re.compile(r"(?:\b(?:for|in|after|than|about|over|within) |^)$", re.I)
_AFTER_SPAN = re.compile(r" (?:ago|of|earlier|later)\b")
_BOUND = re.compile(
    rf"(?:(?P<below>{BELOW})|(?P<above>{ABOVE})"
    r"|(?P<about>~|\b(?:about|around|approximately|approx\.?|roughly|nearly|almost|some))) ?$",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number or a range of numbers in a text, with its unit. `low` and `high` differ only for a range."""

    start: int
    end: int
    low: float
    high: float
    dimension: str | None = None  # of its unit, or None for a bare number
    size: float = 1  # of its unit
    bound: str | None = None  # below, above or about
    substance: Substance | None = None
    number: str = ""  # as it is written, without the unit
    is_age: bool = False
    is_loose: bool = False  # a frequency that says on which days, and not how often on each: "daily"

    @property
    def unit(self) -> Unit:
        return Unit(self.dimension, self.size)

    @property
    def needs_no_unit(self) -> bool:
        """Say whether notes often leave this unit out, as in "sodium 131" and "pulse 88"."""
        return self.unit.is_concentration or self.dimension in ("pressure", "rate", "moles", "equivalents")

    @property
    def is_weight(self) -> bool:
        """Say whether it is in a unit that weighs patients, and not drugs."""
        return self.dimension == "mass" and self.size > 1

    def for_weight(self, kilograms: float) -> "Quantity":
        """Return what a dose per kilogram comes to. Any other quantity stays as it is."""
        dimension, per_kg, _ = (self.dimension or "").partition(" per kg")
        low, high = self.low * kilograms, self.high * kilograms
        return replace(self, low=low, high=high, dimension=dimension) if per_kg else self

    def converted(self, other: "Quantity") -> tuple[float, float] | None:
        """Express this quantity in the unit of `other`. Return None if they measure different things."""
        named = {one.substance.names for one in (self, other) if one.substance}
        substance = self.substance or other.substance if len(named) == 1 else None
        low, high = (convert(end, self.unit, other.unit, substance) for end in (self.low, self.high))
        return None if low is None or high is None else (low, high)

    def converts_exactly(self, other: "Quantity") -> bool:
        """Say whether the units are the same, or metric ones that differ only in their prefix."""
        is_metric = round(math.log10(self.size / other.size), 6).is_integer()
        is_metric &= self.dimension == other.dimension
        return is_metric or self.converted(other) == (self.low, self.high)

    def agrees_with(self, claimed: "Quantity") -> bool:
        """Say whether this could be what `claimed` reports, given rounding and the looseness of its words."""
        if (own := self.converted(claimed)) is None:
            return False
        if "about" in (self.bound, claimed.bound):
            slack = 0.15
        elif claimed.dimension == "frequency" and claimed.high < 0.1:
            slack = 0.08  # monthly is every four weeks, near enough
        elif self.converts_exactly(claimed):
            slack = 1e-9
        else:
            slack = 0.08 if claimed.dimension == "time" else 0.02  # a month is four weeks, near enough
        if claimed.dimension in ("celsius", "fahrenheit"):
            slack = 0.0075 if slack > 0.1 else 0.002 if own[0] != self.low else slack  # their zero is far off
        figures = claimed.number if "." in claimed.number else f"{claimed.low:g}"  # 4.4 rounds to 4, not 4.0
        last_digit = 10.0 ** -len(figures.partition(".")[2])
        is_dose = claimed.dimension == "mass" and claimed.size < 1.5
        may_round = not is_dose and claimed.dimension not in ("time", "frequency")
        is_rounded = may_round and claimed.low == claimed.high and abs(own[0] - claimed.low) < last_digit / 2
        return is_rounded or (own[0] * (1 - slack) <= claimed.high and claimed.low <= own[1] * (1 + slack))

    def is_within(self, limit: "Quantity") -> bool | None:
        """Say whether this is on the side of `limit` that its bound names, or None if that is unclear."""
        own = self.converted(limit)
        if own is None or self.bound in ("below", "above") or (own[0] <= limit.high and limit.low <= own[1]):
            return None
        return (own[1] < limit.low) == (limit.bound == "below")


def find_quantities(text: str) -> list[Quantity]:
    """Return a text's quantities in order. A frequency counts times a day."""
    found = [
        Quantity(one.start, one.end, one.low, one.high, "frequency", is_loose=one.is_loose)
        for one in find_frequencies(text)
    ]
    taken = {place for one in found for place in range(one.start, one.end)}
    for match in _QUANTITY.finditer(text):
        if match.start() not in taken and (quantity := _quantity(text, match)):
            found.append(quantity)
            taken.update(range(quantity.start, quantity.end))  # a unit may have figures: "x 10^9/L"
    return sorted(found, key=lambda quantity: quantity.start)


def find_sizes(text: str) -> list[list[Quantity]]:
    """Return each size of two or three dimensions, such as "3 x 4 cm", as its lengths."""
    sizes: list[list[Quantity]] = []
    for one in (one for one in find_quantities(text) if one.dimension == "length"):
        if sizes and re.fullmatch(_BY, text[sizes[-1][-1].end : one.start], re.I):
            sizes[-1].append(one)
        else:
            sizes.append([one])
    return [size for size in sizes if len(size) > 1]


def _quantity(text: str, match: re.Match[str]) -> Quantity | None:
    start, end = match.span()
    if match["vague"]:
        low, high = next((span for word, span in _VAGUE.items() if word in match["vague"].lower()), (1, 1))
    else:
        low, high = read_number(match["low"]), read_number(match["high"] or match["low"])
    if match["decade"]:  # "in her 60s"
        return Quantity(start, end, min(low, high), max(low, high) + 9)
    unit, unit_end = unit_at(text, end)
    if not unit.dimension and (other_sides := _OTHER_SIDES.match(text, end)):  # "5 x 4 cm"
        unit, _ = unit_at(text, other_sides.end())
    if not unit.dimension and (others := _SHARES_UNIT.match(text, end)):
        unit = _shared_unit(text, start, others.end())
    if unit.dimension == "time" and (guesses := _two_guesses(match[0])):
        low, high = guesses
    low, high, end = _with_remainder(text, low, high, unit, unit_end) if unit_end > end else (low, high, end)
    # "B12" and "2nd" are names, and "one" is as often a pronoun.
    if not unit.dimension and (text[end : end + 2].isalpha() or match[0].lower() == "one" or match["vague"]):
        return None
    # "Two packs a day" gives a rate, and no duration.
    is_span = _BEFORE_SPAN.search(text[max(start - 8, 0) : start]) or _AFTER_SPAN.match(text, end)
    if match[0].lower() in ("a", "an") and unit.dimension == "time" and high == 1 and not is_span:
        return None
    before = text[max(start - 20, 0) : start]
    bound = _BOUND.search(before)
    is_over = bound and bound[0].lower().startswith("over")
    is_pressure = is_over and re.search(rf"(?:\d|{NUMBER_WORD}) over $", before)
    kind = None if bound is None or is_pressure else bound.lastgroup
    is_chemical = unit.is_concentration or (unit.dimension or "").startswith(("moles", "equivalents"))
    substance = substance_at(text, start, end) if is_chemical else None
    is_age = unit.dimension in ("time", None) and bool(
        _BEFORE_AGE.search(before) or _AFTER_AGE.match(text, end)
    )
    return Quantity(start, end, min(low, high), max(low, high), *unit, kind, substance, match[0], is_age)


def _shared_unit(text: str, start: int, end: int) -> Unit:
    """Give the unit after the last of several numbers, unless the first has a name of its own: "day 4"."""
    unit, unit_end = unit_at(text, end)
    is_listed = re.search(r"\b(?:of|between|measur\w+|are|were) $", text[max(start - 12, 0) : start], re.I)
    return unit if is_listed or "respectively" in text[unit_end : unit_end + 16] else Unit()


def _two_guesses(number: str) -> tuple[float, float] | None:
    words = number.split()
    if not _TWO_GUESSES.fullmatch(number) or not all(re.fullmatch(NUMBER_WORD, word, re.I) for word in words):
        return None
    low, high = map(read_number, words)
    return (low, high) if 0 < high - low <= (1 if low < 10 else 15) else None


def _with_remainder(text: str, low: float, high: float, unit: Unit, end: int) -> tuple[float, float, int]:
    """Add what follows the unit, as in "a week and a half" and "an hour and 20 minutes"."""
    if after := _AFTER_UNIT.match(text, end):
        return (low + 0.5, high + 0.5, after.end()) if after["half"] else (low, max(high, 2), after.end())
    if unit in _PARTS and (more := _SMALLER_UNIT.match(text, end)):
        (smaller, last), number = unit_at(text, more.end()), read_number(more[1])
        is_unnamed = (
            not smaller.dimension and unit.dimension != "time" and "and" not in more[0]
        )  # "six foot two"
        if number < _PARTS[unit] and (is_unnamed or round(unit.size / smaller.size) == _PARTS[unit]):
            return low + number / _PARTS[unit], high + number / _PARTS[unit], last
    return low, high, end
