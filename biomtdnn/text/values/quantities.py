"""Reads amounts, sizes, durations and frequencies, in figures or in words, so that they can be compared."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from biomtdnn.text.values.numbers import ABOVE, BELOW, DECADE, NUMBER, NUMBER_WORD, TO, read_number

_DAY = 86_400.0
# For each dimension, the spellings of its units and their sizes.
# Transcripts spell units out letter by letter, as in "twenty five M G".
_UNITS: dict[str, dict[str, float]] = {
    "mass": {"m ?c ?g|[uµμ]g|micrograms?": 1e-6, "m ?gs?|milligram(?:me)?s?": 1e-3, "gm?|gram(?:me)?s?": 1.0}
    | {"kgs?|kilo(?:gram)?s?": 1e3, "lbs?|pounds?": 453.59, "oz|ounces?": 28.35},
    "length": {"m ?m|millimet(?:er|re)s?": 1e-3, "c ?m|centimet(?:er|re)s?": 0.01, "met(?:er|re)s?": 1.0}
    | {"inch(?:es)?": 0.0254, "ft|foot|feet": 0.3048, "km|kilomet(?:er|re)s?": 1e3, "miles?": 1609.3},
    "volume": {"ml|cc|millilit(?:er|re)s?": 1e-3, "l|lit(?:er|re)s?": 1},
    "time": {"sec(?:ond)?s?": 1.0, "min(?:ute)?s?": 60, "h|hrs?|hours?": 3600, "d|days?|/7": _DAY}
    | {"wks?|weeks?|/52": 7 * _DAY, "fortnights?": 14 * _DAY, "mos?|months?|/12": 30.4 * _DAY}
    | {"y/?o|yrs?|years?": 365 * _DAY, "decades?": 3650 * _DAY},
    "share": {"%|per ?cent": 1},
    "celsius": {r"(?:° ?|degrees )?c(?:elsius)?": 1},
    "fahrenheit": {r"(?:° ?|degrees )f|(?:degrees )?fahrenheit|(?<=\d\d\d|\.\d\d|\d\.\d) ?f": 1},
    "units": {"units?|iu": 1},
}
_UNIT_PATTERNS = [
    (re.compile(rf" ?-? ?(?:{p})(?![^\W\d])", re.I), name, size)
    for name, sizes in _UNITS.items()
    for p, size in sizes.items()
]
_QUANTITY = re.compile(
    rf"(?:(?<![\w.])|(?<=\bx)|(?<=\dx))(?:(?P<low>{NUMBER})"
    # In prose, "day 3 ~5 mg" is no range, and nor are two numbers with a long dash and spaces between them.
    rf"(?:(?! [~\u2014]) ?(?:{TO}|or) ?(?P<high>{NUMBER}))?(?P<decade>(?<=0){DECADE})?"
    r"|(?P<vague>half an?|(?:a )?couple(?: of)?|(?:a )?few|several|an?)"
    r"(?=[ -](?:min|hour|day|week|fortn|month|year)))",
    re.I,
)
_VAGUE = {"half": (0.5, 0.5), "couple": (2, 3), "few": (2, 5), "several": (3, 9)}
_AFTER_UNIT = re.compile(r" ?(?:/|per )(?P<per>d?l|ml|kg|mm3|hpf|m2)\b|(?P<pressure> ?(?:hg|h2o)\b)", re.I)
_OTHER_SIDES = re.compile(r"(?: ?(?:x|\u00d7|by) ?[\d.]{1,8}){1,2}")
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
    """`low` and `high` differ for a range. They count a unit of the given `size` within the dimension."""

    start: int
    end: int
    low: float
    high: float
    dimension: str | None = None  # None for a bare number
    size: float = 1
    bound: str | None = None  # below, above or about

    def converted(self, other: "Quantity") -> tuple[float, float] | None:
        """Express this quantity in the unit of `other`. Return None if they measure different things."""
        if (self.dimension, other.dimension) == ("celsius", "fahrenheit"):
            return self.low * 1.8 + 32, self.high * 1.8 + 32
        if (self.dimension, other.dimension) == ("fahrenheit", "celsius"):
            return (self.low - 32) / 1.8, (self.high - 32) / 1.8
        if None in (self.dimension, other.dimension):
            return self.low, self.high
        scale = self.size / other.size
        return (self.low * scale, self.high * scale) if self.dimension == other.dimension else None

    def agrees_with(self, claimed: "Quantity") -> bool:
        """Say whether this could be what `claimed` reports, given rounding and the looseness of its words."""
        if (own := self.converted(claimed)) is None:
            return False
        if "about" in (self.bound, claimed.bound):
            slack = 0.15
        elif own[0] == self.low or round(math.log10(self.size / claimed.size), 6).is_integer():
            slack = 1e-9  # the same unit, or a metric one with another prefix
        else:
            slack = 0.08 if claimed.dimension == "time" else 0.02  # a month is four weeks, near enough
        if claimed.dimension in ("celsius", "fahrenheit"):
            slack = 0.0075 if slack > 0.1 else 0.002 if own[0] != self.low else slack  # their zero is far off
        last_digit = 10.0 ** -len(f"{claimed.low:g}".partition(".")[2])
        is_dose = claimed.dimension == "mass" and claimed.size < 1.5
        is_rounded = (
            claimed.low == claimed.high and abs(own[0] - claimed.low) < last_digit / 2 and not is_dose
        )
        return (is_rounded and claimed.dimension not in ("time", "frequency")) or (
            own[0] * (1 - slack) <= claimed.high and claimed.low <= own[1] * (1 + slack)
        )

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
    dimension, size, unit_end = _unit(text, end)
    if dimension is None and (other_sides := _OTHER_SIDES.match(text, end)):  # "5 x 4 cm"
        dimension, size, _ = _unit(text, other_sides.end())
    end = unit_end
    # "B12" and "2nd" are names, and "one" is as often a pronoun.
    if dimension is None and (text[end : end + 2].isalpha() or match[0].lower() == "one" or match["vague"]):
        return None
    # "Two packs a day" gives a rate, and no duration.
    is_span = _BEFORE_SPAN.search(text[max(start - 8, 0) : start]) or _AFTER_SPAN.match(text, end)
    if match[0].lower() in ("a", "an") and not is_span:
        return None
    before = text[max(start - 20, 0) : start]
    bound = _BOUND.search(before)
    is_pressure = (
        bound is not None
        and bound[0].lower().startswith("over")
        and bool(re.search(rf"(?:\d|{NUMBER_WORD}) over $", before))
    )
    kind = None if bound is None or is_pressure else bound.lastgroup
    return Quantity(start, end, min(low, high), max(low, high), dimension, size, kind)


def _unit(text: str, end: int) -> tuple[str | None, float, int]:
    """Return the dimension and size of the unit that follows a number, and where it ends."""
    for pattern, dimension, size in _UNIT_PATTERNS:
        if unit := pattern.match(text, end):
            after = _AFTER_UNIT.match(text, unit.end())
            if after and after["pressure"]:
                return None, 1, after.end()
            if after:
                volume = {"l": 1, "dl": 0.1, "ml": 1e-3}.get(after["per"].lower())
                return (
                    f"{dimension} per {'volume' if volume else after['per'].lower()}",
                    size / (volume or 1),
                    after.end(),
                )
            return dimension, size, unit.end()
    return None, 1, end
