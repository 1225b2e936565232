"""A row of any file format, and how its columns are found by name."""

import datetime
import functools
import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from biomtdnn.errors import BiomtdnnError

MAX_ROW_CHARACTERS = 1_000_000
MAX_DOCUMENT_CHARACTERS = 256_000_000  # JSON arrays and XML, which are read whole
MAX_SPLIT_ROWS = 5_000_000
MAX_SPLIT_CHARACTERS = 2_000_000_000
HEADER_WITHIN_LINES = 50

ID_NAMES = ("id", "pairID")
_USUAL_NAMES = {
    "first": ("premise", "sentence1"),
    "second": ("hypothesis", "sentence2"),
    "label": ("label", "gold_label", "score"),
}
_ROLE_WORDS = {"first": "first text", "second": "second text"}

log = logging.getLogger(__name__)


@functools.lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Without case, spaces or punctuation: "Pair ID", "pair_id" and "pairID" are one column."""
    return re.sub(r"[\W_]", "", name.casefold()) or name.strip()


def plain_label(text: str) -> str:
    """One spelling for "Not entailment" and "not_entailment", and for a spreadsheet's "1.0" and "1"."""
    return re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text.casefold()))


def typed_text(value: Any) -> str:
    """A workbook's or Parquet file's value as it would stand in a text file."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def column_names(role: str, given: str | None, single: bool = False) -> tuple[str, ...]:
    """The names under which to look for a text or a label."""
    if given:
        return (given,)
    return ("text", "sentence") if single and role == "first" else _USUAL_NAMES[role]


@dataclass(frozen=True)
class Wanted:
    """For each role (first, second, label…), the names its column may have, best first."""

    names: Mapping[str, Sequence[str]]
    optional: frozenset[str] = frozenset()

    def locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        """The position of each role that `header` has."""
        plain = [plain_name(name) for name in header]
        positions = {}
        for role, names in self.names.items():
            name = next((name for name in names if plain_name(name) in plain), None)
            if name is None:
                continue
            if plain.count(plain_name(name)) > 1:
                raise BiomtdnnError(f"{where}: two columns are called '{name}'. Rename one.")
            positions[role] = plain.index(plain_name(name))
        if "first" in positions and positions["first"] == positions.get("second"):
            raise BiomtdnnError(
                f"{where}: the column '{header[positions['first']]}' would be both texts of the pair. "
                "Name a column for each."
            )
        return positions

    def missing(self, positions: Mapping[str, int]) -> str:
        """The required columns that were not found, in words; empty if none."""
        return ", ".join(
            " or ".join(f"'{name}'" for name in names)
            for role, names in self.names.items()
            if role not in positions and role not in self.optional
        )


class LaterHeaders:
    """Tables that were joined keep their headers, which need not be spelt or ordered alike."""

    def __init__(self, wanted: Wanted, header: Sequence[str], positions: Mapping[str, int]) -> None:
        self._wanted, self._positions = wanted, positions
        self._header = [plain_name(title) for title in header]
        self._required = [
            set(map(plain_name, names)) for role, names in wanted.names.items() if role not in wanted.optional
        ]
        titles = [*header, *(name for names in wanted.names.values() for name in names)]
        self._titles = {title.strip().casefold() for title in titles} - {""}

    def skip(self, cells: Sequence[str], where: str) -> bool:
        """Whether the row repeats the header. One that moves the columns is refused."""
        if len(self._header) < 2 or self._titles.isdisjoint(cell.strip().casefold() for cell in cells):
            return False
        plain = [plain_name(cell) for cell in cells]
        if plain[: len(self._header)] != self._header:
            # One column's name, such as "text", could as well be a value.
            if len(self._required) < 2 or any(names.isdisjoint(plain) for names in self._required):
                return False
            found = self._wanted.locate(cells, where)
            if found.items() < self._positions.items():
                return False
            if found != self._positions:
                raise BiomtdnnError(
                    f"{where} is a second header, with other columns or another order than the first. "
                    "Keep one header, with every row in its order."
                )
        log.warning("%s repeats the header; it is not read as a row.", where)
        return True


@dataclass(slots=True)
class Row:
    where: str  # the file and line, for messages
    cells: dict[str, Any]  # by role
    if_empty: str = "Fill it in or remove the row."

    def text(self, role: str, allow_empty: bool = False) -> str:
        """A cell as text, without the space around it."""
        value, words = self.cells.get(role), _ROLE_WORDS.get(role, role)
        if isinstance(value, list | dict):
            raise BiomtdnnError(
                f"{self.where}: the {words} must be text, not a list or an object. "
                'Give each row a record of its own (orient="records" in pandas).'
            )
        text = "" if value is None else str(value).strip()
        if not text and not allow_empty:
            raise BiomtdnnError(f"{self.where}: the {words} is empty. {self.if_empty}")
        if not text.isascii() and re.search("[\ud800-\udfff]", text):
            raise BiomtdnnError(f"{self.where}: the {words} holds half of a Unicode character.")
        if len(text) > MAX_ROW_CHARACTERS:
            raise too_long(self.where)
        return text


def no_header(name: str, missing: str, lines: str = "lines") -> BiomtdnnError:
    # The columns found are not listed: without a header, they would be a patient's text.
    return BiomtdnnError(
        f"{name}: no column called {missing} in the first {HEADER_WITHIN_LINES} {lines}. "
        "Add or rename the header, or name your own columns."
    )


def require_room(row: Row, rows: int, characters: int) -> None:
    """For a split, which is held in memory."""
    if rows > MAX_SPLIT_ROWS or characters > MAX_SPLIT_CHARACTERS:
        raise BiomtdnnError(
            f"{row.where}: a split is limited to {MAX_SPLIT_ROWS:,} rows "
            f"and {MAX_SPLIT_CHARACTERS:,} characters."
        )


def too_long(where: str) -> BiomtdnnError:
    return BiomtdnnError(f"{where}: the row is longer than the limit of {MAX_ROW_CHARACTERS:,} characters.")
