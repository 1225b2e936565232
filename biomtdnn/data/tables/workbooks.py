"""Reads Excel workbooks. The table is on the one sheet that has the wanted columns."""

import functools
import itertools
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils.escape import unescape

from biomtdnn.data.tables.headers import HEADER_WITHIN_LINES, RepeatedHeaders, no_header_error
from biomtdnn.data.tables.rows import CARRIED, Row, WantedColumns, value_as_text
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile

MAX_UNPACKED_BYTES = 256_000_000
MAX_SHEET_ROWS = 1_048_576  # Excel's own limit
_EXCEL_DIGITS = 15
_IF_EMPTY = "Fill it in or remove the row. A merged cell gives its text to its first row only."

_Rows = Iterator[tuple[int, Sequence[Any]]]

log = logging.getLogger(__name__)
# It warns of features that saving would lose, and nothing is saved here.
warnings.filterwarnings(
    "ignore", category=UserWarning, module=r"openpyxl\.(worksheet\._reader|reader|styles)"
)


@dataclass(frozen=True)
class _SheetTable:
    sheet: Any
    header_row: int
    header: Sequence[str]
    positions: dict[str, int]


def read_workbook(
    stream: BinaryIO, file: SourceFile, wanted: WantedColumns, header: Sequence[str] | None
) -> Iterator[Row]:
    try:
        yield from _read_rows(stream, file, wanted, header)
    except BiomtdnnError:
        raise
    except Exception:  # openpyxl's errors share no base class, and they can quote a cell
        raise BiomtdnnError(
            f"{file} is not an Excel workbook, or it is damaged or cut off. "
            "Save it again as .xlsx or CSV UTF-8; unpack it if it is a zip."
        ) from None


def _read_rows(
    stream: BinaryIO, file: SourceFile, wanted: WantedColumns, header: Sequence[str] | None
) -> Iterator[Row]:
    if sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > MAX_UNPACKED_BYTES:
        raise BiomtdnnError(
            f"{file} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes. "
            "Save the sheet as CSV UTF-8, which is read row by row."
        )
    sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False).worksheets
    if not sheets:
        raise BiomtdnnError(
            f'{file} has no sheet that can be read. Save it as "Excel Workbook", not as "Strict Open XML".'
        )
    table = _find_table(sheets, file, wanted, header)
    name = f"{file}, sheet '{table.sheet.title}'" if len(sheets) > 1 and not file.sheet else str(file)
    if table.header_row > 1 or len(sheets) > 1:
        log.info("%s: the rows start below row %d.", name, table.header_row)
    formulas = _FormulaCells(stream, file, table)
    headers = RepeatedHeaders(wanted, table.header, table.positions)
    rows = _sheet_rows(table.sheet, file, len(table.header))
    for number, cells in itertools.islice(rows, table.header_row, None):
        where = f"{name}, row {number}"
        for role, position in table.positions.items():
            if not (wanted.keeps_bad_rows and role.startswith(CARRIED)):  # those are only passed on
                _require_value(cells[position], role, where, formulas)
        shown = [_cell_text(cell) for cell in cells]
        if any(map(str.strip, shown)) and not headers.skip(shown, where):
            yield Row(where, {role: shown[position] for role, position in table.positions.items()}, _IF_EMPTY)


def _sheet_rows(sheet: Any, file: SourceFile, width: int | None = None) -> _Rows:
    sheet.reset_dimensions()  # some programs state too few rows, and the rest would be lost
    for number, cells in enumerate(sheet.iter_rows(max_col=width), 1):
        if number > MAX_SHEET_ROWS:
            raise BiomtdnnError(f"{file} goes past the limit of {MAX_SHEET_ROWS:,} rows on a sheet.")
        yield number, cells


def _find_table(
    sheets: list[Any], file: SourceFile, wanted: WantedColumns, header: Sequence[str] | None
) -> _SheetTable:
    if file.sheet:
        titles = ", ".join(sheet.title for sheet in sheets)
        sheets = [sheet for sheet in sheets if sheet.title.casefold() == file.sheet.casefold()]
        if not sheets:
            raise BiomtdnnError(f"{file}: there is no such sheet. The workbook has: {titles}.")
    tables: list[_SheetTable] = []
    nearest: dict[str, int] = {}
    for sheet in sheets:
        for number, cells in itertools.islice(_sheet_rows(sheet, file), HEADER_WITHIN_LINES):
            shown = [_cell_text(cell) for cell in cells]
            if not any(map(str.strip, shown)):
                continue
            positions = wanted.locate(header or shown, f"{file}, row {number}")
            nearest = max(nearest, positions, key=len)
            if not wanted.missing(positions):
                tables.append(_SheetTable(sheet, 0 if header else number, header or shown, positions))
                break
    tables = [table for table in tables if table.sheet.sheet_state == "visible"] or tables
    if not tables:
        raise no_header_error(str(file), wanted.missing(nearest), wanted.hint(()), "rows of a sheet")
    if len(tables) > 1:
        raise BiomtdnnError(
            f"{file} has such a table on several sheets: {', '.join(t.sheet.title for t in tables)}. "
            f"Name one, as in '{file}#{tables[0].sheet.title}'."
        )
    return tables[0]


class _FormulaCells:
    """Tells which cells are formulas, in a lazy second pass: openpyxl gives values or formulas, not both."""

    def __init__(self, stream: BinaryIO, file: SourceFile, table: _SheetTable) -> None:
        self._stream, self._file, self._table = stream, file, table
        self._number = 0
        self._cells: Sequence[Any] = ()

    @functools.cached_property
    def _ahead(self) -> _Rows:
        book = openpyxl.load_workbook(self._stream, read_only=True, keep_links=False)
        return _sheet_rows(book[self._table.sheet.title], self._file, len(self._table.header))

    def __contains__(self, cell: Any) -> bool:
        while self._number < cell.row:
            self._number, self._cells = next(self._ahead)
        return self._cells[cell.column - 1].data_type == "f"


def _require_value(cell: Any, role: str, where: str, formulas: _FormulaCells) -> None:
    """Refuse a cell that shows an error, an uncalculated formula or a number that Excel has rounded."""
    if cell.data_type == "e":
        raise BiomtdnnError(
            f"{where}: cell {cell.coordinate} shows a formula's error. Correct it. "
            "If it is text that starts with =, + or -, format the cell as Text and enter it again."
        )
    if cell is EMPTY_CELL or cell.data_type != "n":
        return
    # Libraries write a formula with no result, or with 0 in its place.
    if (cell.value is None or (cell.value == 0 and role in ("first", "second"))) and cell in formulas:
        raise BiomtdnnError(
            f"{where}: cell {cell.coordinate} holds a formula that was never calculated. "
            "Open the workbook in Excel and save it, or store the cell as text."
        )
    if abs(cell.value or 0) >= 10**_EXCEL_DIGITS:
        raise BiomtdnnError(
            f"{where}: cell {cell.coordinate} has over {_EXCEL_DIGITS} digits, which Excel rounds. "
            "Format the column as Text and enter it again."
        )


def _cell_text(cell: Any) -> str:
    """Return a cell as text, applying only the formats that change its meaning, as in 007 and 50%."""
    value = cell.value
    if isinstance(value, str):
        return unescape(value)  # a carriage return is stored as _x000D_
    if cell.data_type == "n" and value is not None:
        if re.fullmatch("0+", cell.number_format) and value == int(value):
            return str(int(value)).zfill(len(cell.number_format))
        if cell.number_format.endswith("0%"):
            return f"{100 * value:.12g}%"
    return value_as_text(value)
