"""Reads CSV and TSV files in the many ways that people and spreadsheets save them."""

import collections
import csv
import itertools
import logging
import re
from collections.abc import Iterator, Sequence

from biomtdnn.data.tables.headers import HEADER_WITHIN_LINES, RepeatedHeaders, no_header_error
from biomtdnn.data.tables.rows import MAX_ROW_CHARACTERS, Row, WantedColumns, normalise_name, too_long_error
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile

_SEPARATOR_LINE = re.compile(r'"?sep=([^"\w\n])"?[,;\s]*', re.IGNORECASE)  # Excel's own convention
_FORMULA_ERRORS = frozenset({"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"})

_Lines = Iterator[tuple[int, str]]
_Records = Iterator[tuple[int, list[str]]]

log = logging.getLogger(__name__)


def read_delimited(
    lines: _Lines, file: SourceFile, wanted: WantedColumns, header: Sequence[str] | None, quoting: bool
) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    name = str(file)
    separators = ",\t;|" if file.suffix == ".csv" else "\t,;|"
    first = next(lines)
    if stated := _SEPARATOR_LINE.fullmatch(first[1]):
        separators, first = stated[1], next(lines, (first[0], "\n"))
    lines = itertools.chain([first], lines)
    written = ""
    if header is None:
        separator, header, written, lines = _find_header(lines, name, separators, wanted)
    else:
        fitting = (s for s in separators if len(_split_line(first[1], s, quoting)) == len(header))
        separator = next(fitting, max(separators, key=first[1].count))
    positions = wanted.locate(header, name)
    if missing := wanted.missing(positions):
        raise BiomtdnnError(f"{name}: the task's `header` has no column called {missing}.")
    width = max(position for position, title in enumerate(header, 1) if title.strip())

    records: _Records
    if not quoting:
        records = ((number, _split_line(line, separator, quoting=False)) for number, line in lines)
    elif separator == "\t":
        records = _tab_records(lines, name, width, len(header))
    else:
        # A space after each separator of the header is the file's style, and no part of a text.
        records = _csv_records(lines, name, separator, wanted.keeps_space and f"{separator} " not in written)
    headers = RepeatedHeaders(wanted, header, positions)
    # Corpora, which are read without quoting, have such texts as published.
    texts = [positions[role] for role in ("first", "second") if quoting and role in positions]
    for number, cells in records:
        where = f"{name}, line {number}"
        if not any(map(str.strip, cells)) or headers.skip(cells, where):
            continue
        wanted_cells = {role: cells[place] for role, place in positions.items() if place < len(cells)}
        if len(cells) < width or any(map(str.strip, cells[len(header) :])):
            problem = (
                f"{where}: the table has {width} columns, but this row has {len(cells)}. "
                "Give each row every column, and quote text that holds the separator or a line break."
            )
            # In any later column, the cell may be a piece of the note.
            yield wanted.bad_row(where, problem, {"id": cells[0]} if positions.get("id") == 0 else None)
        elif any(cells[position] in _FORMULA_ERRORS for position in texts):
            problem = (
                f"{where}: a spreadsheet has saved a formula's error in place of the text. Correct it. "
                "If it is text that starts with =, + or -, format the cell as Text and enter it again."
            )
            yield wanted.bad_row(where, problem, wanted_cells)
        else:
            yield Row(where, wanted_cells)


def _split_line(line: str, separator: str, quoting: bool = True) -> list[str]:
    if quoting:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.rstrip("\r\n").split(separator)


def _find_header(
    lines: _Lines, name: str, separators: str, wanted: WantedColumns
) -> tuple[str, list[str], str, _Lines]:
    """Return the separator, the header's cells, its line as written and the lines below the header.

    The first row that names the wanted columns settles the separator, and anything above it is a title.
    """
    nearest: dict[str, int] = {}
    titles = 0
    top = list(itertools.islice(lines, HEADER_WITHIN_LINES))
    for index, (number, line) in enumerate(top):
        splits = [(separator, *_first_row(top[index:], separator)) for separator in separators]
        for separator, cells, used in sorted(splits, key=lambda split: -len(split[1])):
            positions = wanted.locate(cells, f"{name}, line {number}")
            if not wanted.missing(positions):
                if titles:
                    log.info("%s: the header is on line %d; the lines above it are not rows.", name, number)
                return separator, cells, line, itertools.chain(top[index + used :], lines)
            nearest = max(nearest, positions, key=len)
        titles += bool(normalise_name(line).isalnum())
    first_cells = (cell for _, line in top[:1] for separator in separators for cell in line.split(separator))
    raise no_header_error(name, wanted.missing(nearest), wanted.hint(first_cells))


def _first_row(lines: Sequence[tuple[int, str]], separator: str) -> tuple[list[str], int]:
    """Return the first row's cells and its number of lines, since a column's title may be wrapped."""
    reader = csv.reader((line for _, line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:  # a title with a stray quotation mark
        return _split_line(lines[0][1], separator), 1


def _csv_records(lines: _Lines, name: str, separator: str, keeps_space: bool = False) -> _Records:
    start = size = 0

    def feed() -> Iterator[str]:
        nonlocal start, size
        for number, line in lines:
            start, size = start or number, size + len(line)
            if size > MAX_ROW_CHARACTERS + 1:
                raise too_long_error(f"{name}, line {start} (is a quotation mark left open?)")
            yield line

    try:
        for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=not keeps_space, strict=True):
            yield start, cells
            start = size = 0
    except csv.Error:
        raise BiomtdnnError(
            f"{name}, line {start}: a quotation mark opens a cell but does not end it. "
            'Put the whole cell in quotes, and write each quotation mark inside it twice ("").'
        ) from None


def _tab_records(lines: _Lines, name: str, width: int, padded_width: int) -> _Records:
    """Split TSV that is quoted (spreadsheets, pandas) or not (corpora, where a cell may open with a quote).

    Quotes count as quoting only where they are well formed, give a row of the right width
    and join no two lines that are each a whole row. `padded_width` counts the header's empty last cells too.
    """
    ahead: collections.deque[tuple[int, str]] = collections.deque()

    def has_line(position: int) -> bool:
        if position == len(ahead):
            ahead.extend(itertools.islice(lines, 1))
        return position < len(ahead)

    def is_whole_row(line: str) -> bool:
        return line.rstrip().count("\t") + 1 >= width or line.count("\t") + 1 >= padded_width

    def feed() -> Iterator[str]:
        size = 0
        for position in itertools.takewhile(has_line, itertools.count()):
            size += len(ahead[position][1])
            if size > MAX_ROW_CHARACTERS + 1:
                return
            yield ahead[position][1]

    while has_line(0):
        number, line = ahead[0]
        cells, used = _split_line(line, "\t", quoting=False), 1
        if '"' in line:
            reader = csv.reader(feed(), delimiter="\t", strict=True)
            try:
                quoted = next(reader)
            except csv.Error:
                quoted = []
            fits = not any(map(str.strip, quoted[width:]))  # a spreadsheet may end each row with a tab
            if len(quoted) >= width and (fits or reader.line_num == 1 or len(cells) < width):
                joined = itertools.islice(ahead, reader.line_num)
                if sum(is_whole_row(text) for _, text in joined if text.strip()) < 2:
                    cells, used = quoted, reader.line_num
                elif len(cells) >= width:
                    log.warning(
                        "%s, line %d: quotation marks could enclose one cell over %d lines, but each line "
                        "is read as a row. If it is one cell, save the table as CSV UTF-8 or .xlsx.",
                        *(name, number, reader.line_num),
                    )
        for _ in range(used):
            ahead.popleft()
        yield number, cells
