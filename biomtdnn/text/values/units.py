"""How units are spelled, what each measures, and how an amount in one is expressed in another."""

import re
from typing import NamedTuple

from biomtdnn.text.values.substances import Substance

_DAY = 86_400.0
_MICRO = "(?:[u\u00b5\u03bc]|micro)"
_UNIT = "(?:i?u(?!/s)|(?:international )?units?)"
_OF = r"(?<!\d\d\d)(?<![6-9]\d)/"  # "3/7" is three days, but "120/70" and "90/52" are blood pressures
_TEN = r"(?:[x\u00d7*] ?10|10(?=[\^*e³⁶⁹¹]))[\^*e]?"  # as in "x 10^9/L"
# For each dimension, the spellings of its units and their sizes. The first that matches is taken.
# Transcripts spell units out letter by letter, as in "twenty five M G".
_UNITS: dict[str, dict[str, float]] = {
    "pressure": {"m ?m ?hg|torr|millimet(?:er|re)s? of mercury": 1, "c ?m ?h2o": 0.7356, "kpa": 7.5006},
    "mass": {
        "pg|picograms?": 1e-12,
        "(?-i:ng)|nanograms?": 1e-9,
        f"m ?c ?gs?|mics|{_MICRO}g(?:ram(?:me)?s?)?": 1e-6,
    }
    | {"m ?gs?|milligram(?:me)?s?": 1e-3, "gm?|gram(?:me)?s?": 1.0}
    | {"kgs?|kilo(?:gram)?s?": 1e3, "lbs?|pounds?": 453.59, "oz|ounces?": 28.35, "stone": 6350.3},
    "moles": {"p(?:ico)?mole?s?": 1e-12, "n(?:ano)?mole?s?": 1e-9, f"(?:mc|{_MICRO})mole?s?": 1e-6}
    | {"m(?:illi)?mole?s?": 1e-3, "mol": 1},
    "equivalents": {"m ?e ?qs?|milli-?equivalents?": 1e-3},
    "length": {"m ?m|millimet(?:er|re)s?": 1e-3, "c ?m|centimet(?:er|re)s?": 0.01, "met(?:er|re)s?": 1.0}
    | {"inch(?:es)?": 0.0254, "ft|foot|feet": 0.3048, "km|kilomet(?:er|re)s?": 1e3, "miles?": 1609.3},
    "volume": {f"(?:mc|{_MICRO})l(?:it(?:er|re)s?)?": 1e-6, "m ?ls?|mils|ccs?|millilit(?:er|re)s?": 1e-3}
    | {"tsp|teaspoon(?:ful)?s?": 5e-3, "tbsp|tablespoon(?:ful)?s?": 0.015}
    | {"dl|decilit(?:er|re)s?": 0.1, "l|lit(?:er|re)s?": 1},
    "time": {"sec(?:ond)?s?": 1.0, "min(?:ute)?s?": 60, "h|hrs?|hours?": 3600, rf"d|days?|{_OF}7(?!\d)": _DAY}
    | {rf"wks?|weeks?|{_OF}52(?!\d)": 7 * _DAY, rf"mos?|months?|{_OF}12(?!\d)": 30.4 * _DAY}
    | {"fortnights?": 14 * _DAY, "y/?o[mf]?|y\\.o|yrs?|years?": 365 * _DAY, "decades?": 3650 * _DAY},
    "rate": {"bpm|(?:(?:beats|breaths) ?)?(?:/ ?|per |a )min(?:ute)?": 1},
    "share": {"%|per ?cent": 1},
    "celsius": {r"(?:° ?|degrees )?c(?:elsius)?": 1},
    "fahrenheit": {r"(?:° ?|degrees )f|(?:degrees )?fahrenheit|(?<=\d\d\d|\.\d\d|\d\.\d) ?f": 1},
    "units": {_MICRO + _UNIT: 1e-6, f"(?:(?-i:m)|milli-?){_UNIT}": 1e-3, _UNIT: 1, f"k{_UNIT}": 1e3},
    "radiation": {"cgy": 0.01, "gy": 1},
    "count": {f"{_TEN}[3³]|k(?=/)": 1e3, f"{_TEN}[6⁶]": 1e6, f"{_TEN}[9⁹]": 1e9, f"{_TEN}(?:12|¹²)": 1e12}
    | {r"(?:cells)?(?=/[^\W\d])": 1},
}


class Unit(NamedTuple):
    """A unit of measurement: what it measures, and how large it is among the units that measure that."""

    dimension: str | None = None  # None for a bare number
    size: float = 1

    @property
    def is_concentration(self) -> bool:
        return self.dimension is not None and self.dimension.endswith(" per volume")


_SPELLED = [Unit(name, size) for name, sizes in _UNITS.items() for size in sizes.values()]
_SPELLING = re.compile(
    rf" ?-? ?(?:{'|'.join(f'({one})' for sizes in _UNITS.values() for one in sizes)})(?![^\W\d])", re.I
)
_PER = re.compile(
    r" ?(?:/ ?|per |(?:a|for (?:each|every)) (?=kilo|kg))"
    r"(?:(?P<mm3>mm[3³])|(?P<kg>kg|kilo(?:gram(?:me)?)?)\b|(?P<m2>m[2²]|square met(?:er|re))"
    r"|(?P<hpf>hpf)\b|(?P<mol>mol)\b)?",
    re.I,
)
# A result's unit in a table may be one that is not listed here, so it is known by its shape.
_RATIO = r"[a-z\u00b5\u03bc]{0,6}/(?:[a-z\u00b5\u03bc][\w^\u00b3]{0,5}|24\s?h)(?:/1\.73\s?m[2\u00b2]?)?"
ANY_RATIO = (
    r"(?:(?:[x\u00d7*]\s?)?10(?:[\^*e]\d\d?|[\u00b3\u2076\u2079]|\u00b9\u00b2)\s?|[x\u00d7]\s?10\d\d?)?"
    + _RATIO
)


def unit_at(text: str, place: int) -> tuple[Unit, int]:
    """Return the unit that follows a number, and where it ends. The "/h" of "mL/h" is left unread."""
    unit, end = _simple_unit(text, place)
    if unit.dimension and (per := _PER.match(text, end)):
        if per.lastgroup not in (None, "mm3"):
            return Unit(f"{unit.dimension} per {per.lastgroup}", unit.size), per.end()
        divisor, last = (Unit("volume", 1e-6), per.end()) if per["mm3"] else _simple_unit(text, per.end())
        if divisor.dimension == "volume":
            # Rounded, so that ng/mL and ug/L are the same unit.
            return Unit(f"{unit.dimension} per volume", float(f"{unit.size / divisor.size:.9g}")), last
    return (Unit(), place) if unit.dimension == "count" else (unit, end)  # a count is always per something


def _simple_unit(text: str, place: int) -> tuple[Unit, int]:
    found = _SPELLING.match(text, place)
    return (_SPELLED[found.lastindex - 1], found.end()) if found and found.lastindex else (Unit(), place)


def convert(number: float, unit: Unit, into: Unit, substance: Substance | None = None) -> float | None:
    """Express a number in another unit, or return None if that cannot be known. A bare number fits any."""
    if not unit.dimension or not into.dimension:
        return number
    if (unit.dimension, into.dimension) == ("celsius", "fahrenheit"):
        return number * 1.8 + 32
    if (unit.dimension, into.dimension) == ("fahrenheit", "celsius"):
        return (number - 32) / 1.8
    scaled = number * (unit.size / into.size)
    if unit.dimension == into.dimension:
        return scaled
    own, _, per = unit.dimension.partition(" per ")
    other, _, other_per = into.dimension.partition(" per ")
    if per != other_per or not substance:
        return None
    # A dose is weighed as a salt, so only a concentration's mass is the substance's own.
    grams = substance.grams if unit.is_concentration else None
    in_a_mole = {"moles": 1, "equivalents": substance.charge, "mass": grams}
    have, want = in_a_mole.get(own), in_a_mole.get(other)
    return scaled * want / have if have and want else None
