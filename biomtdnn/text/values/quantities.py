"""Reads amounts, sizes, durations and frequencies, in figures or in words, so that they can be compared."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from biomtdnn.text.values.numbers import ABOVE, BELOW, DECADE, NUMBER, NUMBER_WORD, TO, read_number
from biomtdnn.text.values.substances import Substance, substance_at
from biomtdnn.text.values.units import Unit, convert, unit_at

_QUANTITY = re.compile(
    rf"(?:(?<![\w.])|(?<=\bx)|(?<=\dx))(?:(?P<low>{NUMBER})"
    # In prose, "day 3 ~5 mg" is no range, and nor are two numbers with a long dash and spaces between them.
    rf"(?:(?! [~\u2014]) ?(?:{TO}|or) ?(?P<high>{NUMBER}))?(?P<decade>(?<=0){DECADE})?"
    r"|(?P<vague>half an?|(?:a )?couple(?: of)?|(?:a )?few|several|an?)"
    r"(?=[ -](?:min|hour|day|week|fortn|month|year)))",
    re.I,
)
_VAGUE = {"half": (0.5, 0.5), "couple": (2, 3), "few": (2, 5), "several": (3, 9)}
_OTHER_SIDES = re.compile(rf"(?: ?(?:x|\u00d7|by) ?{NUMBER}){{1,2}}", re.IGNORECASE)
_PER = r" ?(?:(?:a|an|per|each|every) |/ ?)?(?P<period>da(?:y|ily)|w(?:ee)?k(?:ly)?|month(?:ly)?)\b"
_FREQUENCY = re.compile(
    rf"\b(?:(?:(?P<least_count>once|{NUMBER}) ?(?:-|to|or) ?)?"
    rf"(?P<count>once|twice|thrice|{NUMBER}(?= ?(?:times|x)))(?: ?(?:times|x))?[ -]?{_PER}"
    rf"|(?:every|q\.?) ?(?P<hours>{NUMBER})(?: ?(?:-|to) ?(?P<most_hours>{NUMBER}))? ?(?:h|hrs?|hours?)\b"
    r"|(?P<latin>b\.?i?\.?d|t\.?i\.?d|tds|q\.?i\.?d|qds|q\.?d|daily|nightly|qhs)\b)",
    re.I,
)
_TIMES = {"once": 1, "twice": 2, "thrice": 3, "bid": 2, "bd": 2, "tid": 3, "tds": 3, "qid": 4, "qds": 4}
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

    @property
    def unit(self) -> Unit:
        return Unit(self.dimension, self.size)

    @property
    def needs_no_unit(self) -> bool:
        """Say whether notes often leave this unit out, as in "sodium 131" and "pulse 88"."""
        return self.unit.is_concentration or self.dimension in ("pressure", "rate", "moles", "equivalents")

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
        if own is None or self.bound in ("below", "above") or own[0] <= limit.low <= own[1]:
            return None
        return (own[1] < limit.low) == (limit.bound == "below")


def find_quantities(text: str) -> list[Quantity]:
    """Return a text's quantities in order. A frequency counts times a day."""
    found = list(_frequencies(text))
    taken = {place for one in found for place in range(one.start, one.end)}
    for match in _QUANTITY.finditer(text):
        if match.start() not in taken and (quantity := _quantity(text, match)):
            found.append(quantity)
            taken.update(range(quantity.start, quantity.end))  # a unit may have figures: "x 10^9/L"
    return sorted(found, key=lambda quantity: quantity.start)


def _frequencies(text: str) -> Iterator[Quantity]:
    for match in _FREQUENCY.finditer(text):
        if match["hours"]:
            hours = [max(read_number(match[name] or match["hours"]), 0.1) for name in ("most_hours", "hours")]
            low, high = 24 / hours[0], 24 / hours[1]
        elif match["latin"]:
            low = high = _TIMES.get(match["latin"].lower().replace(".", ""), 1)
        else:
            days = {"d": 1, "w": 7, "m": 30}[match["period"][0].lower()]
            counts = (match[name] or match["count"] for name in ("least_count", "count"))
            low, high = sorted((_TIMES.get(count.lower()) or read_number(count)) / days for count in counts)
        yield Quantity(*match.span(), low, high, "frequency")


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
    end = unit_end
    # "B12" and "2nd" are names, and "one" is as often a pronoun.
    if not unit.dimension and (text[end : end + 2].isalpha() or match[0].lower() == "one" or match["vague"]):
        return None
    # "Two packs a day" gives a rate, and no duration.
    is_span = _BEFORE_SPAN.search(text[max(start - 8, 0) : start]) or _AFTER_SPAN.match(text, end)
    if match[0].lower() in ("a", "an") and not is_span:
        return None
    before = text[max(start - 20, 0) : start]
    bound = _BOUND.search(before)
    is_over = bound and bound[0].lower().startswith("over")
    is_pressure = is_over and re.search(rf"(?:\d|{NUMBER_WORD}) over $", before)
    kind = None if bound is None or is_pressure else bound.lastgroup
    is_chemical = unit.is_concentration or (unit.dimension or "").startswith(("moles", "equivalents"))
    substance = substance_at(text, start, end) if is_chemical else None
    return Quantity(start, end, min(low, high), max(low, high), *unit, kind, substance, match[0])
