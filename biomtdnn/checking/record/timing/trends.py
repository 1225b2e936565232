"""Says which way a value has moved, and whether that is for the better."""

import re
from collections.abc import Iterator

from biomtdnn.checking.record.timing.readings import MeasuredValue
from biomtdnn.knowledge.facts.range_schema import Measure

_DIRECTIONS = re.compile(
    r"\b(?:(?P<up>rose|ris(?:en|ing)|increas(?:ed|ing)|climb(?:ed|ing)|up(?:-?trend\w*)?)"
    r"|(?P<down>f[ae]ll(?:en|ing)?|dropp(?:ed|ing)|decreas(?:ed|ing)|declin(?:ed|ing)|reduced"
    r"|down(?:-?trend\w*)?)"
    r"|(?P<better>improv\w+|recover(?:ed|ing)|settled|normali[sz]ed)|(?P<worse>worse\w*|deteriorat\w+))\b",
    re.IGNORECASE,
)
# Scores, and tests with no listed range, on which less is better.
_BETTER_LOW = re.compile(r"pain|nihss|news|ciwa|cows|phq|gad|urea|procalcitonin|ammonia|amylase|ketones|4at")


def direction_in(text: str) -> str | None:
    """Return up, down, better or worse, by the last word of a text that says so."""
    return next((found.lastgroup for found in reversed(list(_DIRECTIONS.finditer(text)))), None)


def moves(
    earlier: MeasuredValue, later: MeasuredValue, direction: str, measure: Measure | None
) -> bool | None:
    """Say whether the change between two values is in a direction, or None if that cannot be known."""
    if (before := earlier.in_unit_of(later)) is None:
        return None
    if direction in ("up", "down"):
        return later.number > before if direction == "up" else later.number < before
    if measure is None:
        gain = before - later.number if _BETTER_LOW.fullmatch(later.name) else None
    else:
        gain = _gain(before, later.number, measure)
    return None if gain is None else gain > 0 if direction == "better" else gain < 0


def _gain(before: float, after: float, measure: Measure) -> float | None:
    """Give how much nearer to normal a value has come, if every unit that the two could be in agrees."""
    if measure.low is None or measure.high is None:
        return after - before if measure.high is None else before - after
    gains = [
        _distance(one, measure) - _distance(other, measure)
        for one, other in _in_units(measure, before, after)
    ]
    is_agreed = gains and (all(gain > 0 for gain in gains) or all(gain < 0 for gain in gains))
    return gains[0] if is_agreed else None


def is_normal(reading: MeasuredValue, measure: Measure | None) -> bool | None:
    """Say whether a value is in the range for adults, or None if it is borderline or its unit is in doubt."""
    levels = {measure.level_of(own) for [own] in _in_units(measure, reading.number)} if measure else set()
    return levels == {"normal"} if len(levels) == 1 and None not in levels else None


def is_beyond(reading: MeasuredValue, measure: Measure, level: str) -> bool:
    """Say whether a value may be outside the range for adults on one side, low or high."""
    least, most = measure.normal.limits
    return any(own < least if level == "low" else own > most for [own] in _in_units(measure, reading.number))


def _in_units(measure: Measure, *numbers: float) -> Iterator[list[float]]:
    """Yield the numbers in the measure's first unit, once for each unit in which they are plausible."""
    for unit, (factor, *span) in measure.units.items():
        if span and span[0] <= min(numbers) and max(numbers) <= span[1]:
            yield [(number - measure.zero.get(unit, 0)) * factor for number in numbers]


def _distance(value: float, measure: Measure) -> float:
    least, most = measure.normal.limits
    return max(least - value, value - most, 0)
