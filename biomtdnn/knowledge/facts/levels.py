"""Says whether a value is low, normal or high, by the built-in limits or by a range that the note prints."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from biomtdnn.knowledge.facts.range_schema import Measure
from biomtdnn.text.values.numbers import read_ends
from biomtdnn.text.values.ranges import Level, PrintedRange

_SLACK = 3  # a range that is this many times off the usual one is in another unit than its value


class Value(NamedTuple):
    """A measured number or range, as the note writes it. A single number is both `first` and `last`."""

    first: str
    last: str
    unit: str  # as ranges.yaml spells it; empty if none is written
    second: str | None = None  # after the slash of a blood pressure

    @property
    def ends(self) -> tuple[float, float]:
        return read_ends(self.first)[0], read_ends(self.last)[1]


class Reading(NamedTuple):
    """A value found in a note, with the range and the level that the note itself gives for it."""

    end: int
    value: Value
    printed: list[PrintedRange] | None
    stated: str | None  # high, low, normal or abnormal, by a word or a flag


def settle(
    name: str, measure: Measure, reading: Reading, is_adult: bool
) -> tuple[Level, tuple[str, ...]] | None:
    """Return a level and its meanings. A printed range beats the built-in one, and neither beats the note."""
    usual = built_in_level(measure, reading.value) if is_adult else None
    level = usual if reading.printed is None else _printed_level(measure, reading.value, reading.printed)
    if not level or reading.stated not in (None, level, None if level == "normal" else "abnormal"):
        return None
    limits = getattr(measure, level)
    # A temperature just over a printed range is high, but no fever.
    is_named = limits and limits.meanings and (level == usual or not measure.vital)
    return level, limits.meanings if is_named else (f"{level} {name}",)


def built_in_level(measure: Measure, value: Value) -> Level | None:
    """Return the level on which both ends of a value, in every unit that could be meant, agree."""
    least, most = value.ends
    if least > most:
        return None
    units = _units_meant(measure, value)
    levels = {measure.level_of(_converted(measure, unit, end)) for unit in units for end in (least, most)}
    level = levels.pop() if len(levels) == 1 else None
    if not value.second:
        return level
    limits, second = measure.second, read_ends(value.second)
    if not limits or not limits.span[0] <= second[0] < least <= measure.span[1]:
        return None
    # Either number makes a blood pressure high, the systolic makes it low, and normal takes both.
    diastolic = {limits.level_of(number) for number in second}
    if diastolic == {"high"}:
        return "high"
    return None if level == "normal" and diastolic != {"normal"} else level


def _printed_level(measure: Measure, value: Value, ranges: Sequence[PrintedRange]) -> Level | None:
    """Return the level on which the printed ranges agree, if each can be this measure's normal range."""
    if value.second or not all(_is_credible(measure, value, printed) for printed in ranges):
        return None
    levels = {printed.level_of(number) for printed in ranges for number in value.ends}
    return levels.pop() if len(levels) == 1 else None


def _is_credible(measure: Measure, value: Value, printed: PrintedRange) -> bool:
    low = printed.low if printed.low is not None else 0
    high = printed.high if printed.high is not None else float("inf")
    slack, (least, most) = _SLACK if printed.is_labelled else 1, measure.normal.limits
    fits = [
        _converted(measure, unit, low) <= most * slack and _converted(measure, unit, high) >= least / slack
        for unit in _units_meant(measure, value)
    ]
    # A bare number needs no unit beside its own range, but a strange unit means another test: "WBC 8 /hpf".
    return low < high and (any(fits) or not (fits or value.unit))


def _units_meant(measure: Measure, value: Value) -> Iterator[str]:
    for unit, (_, *usual) in measure.all_units.items():
        is_usual, is_rare = usual and usual[0] <= value.ends[0] <= usual[1], unit in measure.rare_units
        is_named = unit == value.unit and (is_usual or not is_rare)
        is_meant = is_named if value.unit else is_usual and not is_rare
        if is_meant and not (unit in measure.whole and "." in value.first):
            yield unit


def _converted(measure: Measure, unit: str, number: float) -> float:
    return round((number - measure.zero.get(unit, 0)) * measure.all_units[unit][0], 4)
