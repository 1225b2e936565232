"""Reads rows of lab results: a name, then a value, unit, printed range and flag in any order."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from biomtdnn.text.layout.patterns import patterns_of
from biomtdnn.text.parts import Extent, LabRow
from biomtdnn.text.rules.word_classes import WordClasses
from biomtdnn.text.values.numbers import read_number
from biomtdnn.text.values.ranges import PrintedRange
from biomtdnn.text.values.substances import substance_in
from biomtdnn.text.values.units import unit_at

_NAME_WORD = r"(?:[^\W\d_][\w+'/%-]{0,30}+|\([^\W\d_]{2}[\w -]{0,20}\))"
_NAME = re.compile(rf"[|\s]{{0,9}}+(?P<name>(?:25-)?{_NAME_WORD}(?:,?\s{_NAME_WORD}){{0,5}})")
_LETTER_UNIT = re.compile(r"[^(\[][a-z]")  # "Oxygen 2 l" and "Fasted 8 h" have no flag
_TREND = re.compile(r".*[-=]>| ?>")  # "Cr 1.0 -> 3.4" gives two values, and no range
_LITRES_OR_HOURS = re.compile(r"\d ?[LH]")
_DIGIT = re.compile(r"\d")
_MOST_PARTS = 24  # in a row, with the gaps between them


def read_lab_rows(flat: str, start: int, end: int, words: WordClasses) -> list[LabRow]:
    """Return the rows that make up a span, or none if it holds anything else."""
    rows: list[LabRow] = []
    while start < end:
        name = _NAME.match(flat, start, end)
        if not name or not _DIGIT.search(flat, name.end(), min(name.end() + 80, end)):
            return []
        parts, start = _parts(flat, name.end(), end, words)
        label = name["name"].lower().split()
        dangles = len(label[-1]) > 1 and label[-1] in words.dangling
        # In "ceftriaxone 1 g, saline 2 L", the "g" would start a name.
        goes_on = label[0].rstrip(",") in words.doses or not words.prepositions.isdisjoint(label[1:])
        is_prose = dangles or (rows and goes_on) or not words.all_verbs.isdisjoint(label)
        row = None if is_prose else _row(flat, Extent(*name.span("name")), parts, words)
        if row is None:
            return []
        rows.append(row)
    # A bare name and number, such as "Room 12", is a result only among others or in a table's cells.
    is_sure = any(row.unit or row.printed_range or row.flag for row in rows)
    for row in rows:
        is_in_doubt = (len(rows) == 1 or flat[row.name.start].islower()) and not row.printed_range
        if is_in_doubt and row.flag and _LITRES_OR_HOURS.fullmatch(flat, row.value.end - 1, row.flag.end):
            return []
    return rows if is_sure or (rows and re.search(r"[\t|]|  ", flat[rows[0].name.end : end])) else []


def lab_row_of_cells(
    flat: str, name: Extent, cells: Mapping[str, Extent], words: WordClasses
) -> LabRow | None:
    """Read a row whose range has a column for each bound."""
    part = patterns_of(words).lab_part
    value, low, high = (part.fullmatch(flat, *cells[role]) for role in ("value", "low", "high"))
    if not (value and low and high and value["number"] and low["number"] and high["number"]):
        return None
    bounds = read_number(low["number"]), read_number(high["number"])
    printed = Extent(min(low.start(), high.start()), max(low.end(), high.end()))
    flag = flat[slice(*cells["flag"])] if "flag" in cells else ""
    level = flagged_level([flag], words) or _level(flag, value, *bounds)
    number = read_number(value["number"])
    return LabRow(name, cells["value"], cells.get("unit"), printed, cells.get("flag"), number, *bounds, level)


def _parts(flat: str, place: int, end: int, words: WordClasses) -> tuple[list[re.Match[str]], int]:
    """Return what follows a name, and where the next name starts."""
    parts: list[re.Match[str]] = []
    for _ in range(_MOST_PARTS):
        part = patterns_of(words).lab_part.match(flat, place, end)
        if not part or (part["flag"] and _DIGIT.match(flat, part.end(), end)):
            break
        if not part["gap"]:
            parts.append(part)
        place = part.end()
    return parts, place


def _row(flat: str, name: Extent, parts: list[re.Match[str]], words: WordClasses) -> LabRow | None:
    values = [part for part in parts if part["value"]]
    ranges = [part for part in parts if part["range"]]
    if not ranges and len(values) == 2 and any(part["bound"] for part in values):  # "Troponin 0.5 <0.04"
        if _TREND.fullmatch(flat, values[0].end(), values[1].start() + 1):
            return None
        ranges = [values.pop(1 if values[1]["bound"] else 0)]
    if len(values) != 1 or len(ranges) > 1:
        return None  # with several days' values, which of them is meant is in doubt
    value, low, high = values[0], None, None
    if ranges and ranges[0]["range"]:
        low, high = read_number(ranges[0]["low"]), read_number(ranges[0]["high"])
        if low > high:
            return None
    elif ranges:
        bound = read_number(ranges[0]["number"])
        low, high = (None, bound) if ranges[0]["bound"][0] in "<\u2264" else (bound, None)
    firsts = (next((part for part in parts if part[kind]), None) for kind in ("unit", "flag"))
    unit, flag = (Extent(*part.span()) if part else None for part in firsts)
    # "1.8 mEq/L  0.7-1.0 mmol/L": the value and the range may each have a unit of their own.
    units = {part: after for part, after in pairwise(parts) if after["unit"]}
    if ranges and value in units and ranges[0] in units:
        unit = Extent(*units[value].span())
        own, into = (unit_at(units[part][0], 0)[0] for part in (ranges[0], value))
        bounds = PrintedRange(low, high, False).converted(own, into, substance_in(flat[slice(*name)]))
        low, high = (bounds.low, bounds.high) if bounds else (None, None)
    if flag and not unit and not ranges and _LETTER_UNIT.fullmatch(flat, flag.start - 1, flag.end):
        return None
    printed = Extent(*ranges[0].span()) if ranges else None
    written = flat[flag.start : flag.end] if flag else ""
    level = flagged_level([written], words) or _level(written, value, low, high)
    number = read_number(value["number"])
    return LabRow(name, Extent(*value.span()), unit, printed, flag, number, low, high, level)


def flagged_level(said: Sequence[str], words: WordClasses) -> str | None:
    """Return the level that one of some words or flags names, such as "elevated" or "H"."""
    flags = {"high": words.high_flags, "low": words.low_flags, "normal": words.normal_flags}
    return next((level for level, own in flags.items() if not own.isdisjoint(map(str.lower, said))), None)


def _level(flag: str, value: re.Match[str], low: float | None, high: float | None) -> str | None:
    """Compare a value with its range, where no flag names its level."""
    number, bound = read_number(value["number"]), (value["bound"] or "=")[0]
    below, above = bound in "<\u2264", bound in ">\u2265"
    if high is not None and not below and (number > high or (above and number == high)):
        return "high"
    if low is not None and not above and (number < low or (below and number == low)):
        return "low"
    if flag:
        return "abnormal"
    is_open = (below and (low or high is None or number > high)) or (above and (high or number < (low or 0)))
    return None if (low is None and high is None) or is_open else "normal"
