"""Reads a table's header, and by it the rows whose cells do not explain themselves."""

import re
from itertools import pairwise

from biomtdnn.text.layout.labs import lab_row_of_cells
from biomtdnn.text.layout.sentences import trimmed
from biomtdnn.text.parts import Answer, Extent, LabRow
from biomtdnn.text.rules.word_classes import ClaimWords, WordClasses

_CELL = re.compile(r"[^|\t\s](?:[^|\t ]| (?![ |\t]))*")
_TICK = re.compile(r"[(\[]?[xX*+\u2713\u2714\u221a\u2611\u2612\u2705][)\]]?")
_TICKED_CELL = re.compile(rf"(?:[|\t] ?|  ){_TICK.pattern}(?!\S)(?! \w)|[|\t]{_TICK.pattern}\|")
_UNDERLINE = re.compile(r"[ \t]*+\r?\n(?=[^\n]*\|)[ \t|:]*+-{2}[-| :\t]*+(?:\r?\n|$)")
_DIVIDER = re.compile(r"(?<!\\)\||\t")
_LONGEST = 300  # characters in a row


class Columns:
    """The columns of a table of ticks under "Yes" and "No", or of results beside "Low" and "High"."""

    def __init__(self, columns: list[tuple[str, float]]) -> None:
        self._columns = columns

    @classmethod
    def of_header(cls, flat: str, line: Extent, indent: int, words: WordClasses) -> "Columns | None":
        cells = _cells(flat, line, indent)
        columns = [(_role(flat[cell.start : cell.end], words), place) for cell, place in cells]
        roles = {role for role, _ in columns}
        # With no ticks below it, "Ketones | Positive | Negative" is a result and its reference value.
        has_ticks = {"yes", "no"} <= roles and _TICKED_CELL.search(flat, line.end, line.end + 3 * _LONGEST)
        return cls(columns) if has_ticks or {"value", "low", "high"} <= roles else None

    def read(self, flat: str, line: Extent, indent: int, words: WordClasses) -> Answer | LabRow | None:
        cells = _cells(flat, line, indent)
        if len(cells) < 2:
            return None
        under = {
            min(self._columns, key=lambda column: abs(column[1] - place))[0]: cell
            for cell, place in cells[1:]
        }
        if {"value", "low", "high"} <= under.keys():
            return lab_row_of_cells(flat, cells[0][0], under, words)
        ticks = [(role, cell) for role, cell in under.items() if _TICK.fullmatch(flat, *cell)]
        if len(ticks) == 1 and ticks[0][0] in ("yes", "no", "unknown"):
            return Answer(ticks[0][0], cells[0][0], ticks[0][1])
        return None


def column_titles(flat: str, line: Extent, own: ClaimWords) -> list[Extent]:
    """Return the cells of a line that heads a table: Markdown underlines it, or it has only usual titles."""
    cells = row_cells(flat, line) if line.end - line.start <= _LONGEST else []
    titles = {flat[cell.start : cell.end].lower().strip("*_") for cell in cells}
    is_usual = len(titles) > 1 and titles <= own.naming_titles | own.detail_titles
    return cells if is_usual or _UNDERLINE.match(flat, line.end) else []


def row_cells(flat: str, line: Extent) -> list[Extent]:
    """Return every cell between bars or tabs, the empty ones too, or none for a line that is no row."""
    dividers = [found.start() for found in _DIVIDER.finditer(flat, *line)]
    if any(flat[place] == "|" for place in dividers):
        dividers = [place for place in dividers if flat[place] == "|"]
    edges = pairwise([line.start - 1, *dividers, line.end]) if dividers else ()
    return [
        trimmed(flat, left + 1, right) for left, right in edges if line.start < right and left + 1 < line.end
    ]


def _cells(flat: str, line: Extent, indent: int) -> list[tuple[Extent, float]]:
    """Return the filled cells, each with its place: the bars or tabs before it, or else its middle."""
    row = flat[line.start : line.end]
    if len(row) > _LONGEST or not ("|" in row or "\t" in row or "  " in row):
        return []
    divider = "|" if "|" in row else "\t" if "\t" in row else ""
    cells = []
    for start, end in map(re.Match.span, _CELL.finditer(row)):
        middle = indent + (start + end) / 2
        place = row.count(divider, 0, start) + indent * (divider == "\t") if divider else middle
        cells.append((Extent(line.start + start, line.start + end), place))
    return cells


def _role(title: str, words: WordClasses) -> str:
    title = title.lower().strip("*_ ")
    for role in ("yes", "no", "unknown", "value_columns", "low_columns", "high_columns", "unit_columns"):
        if title in getattr(words, role):
            return role.removesuffix("_columns")
    return "flag" if title == "flag" else ""
