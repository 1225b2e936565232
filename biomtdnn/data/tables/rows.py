"""Defines a row of any file format, and finds its columns by name."""

import ast
import datetime
import functools
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from biomtdnn.errors import BiomtdnnError

MAX_ROW_CHARACTERS = 1_000_000
MAX_SPLIT_ROWS = 5_000_000
MAX_SPLIT_CHARACTERS = 2_000_000_000

UNPARSED = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
CARRIED = "column "
ID_NAMES = ("id", "pairID")
_USUAL_NAMES = {
    "first": ("premise", "sentence1"),
    "second": ("hypothesis", "sentence2"),
    "label": ("label", "gold_label", "score"),
}
_ROLE_WORDS = {"first": "first text", "second": "second text"}
_NUMPY_GAP = re.compile(r"(?<=')\s+(?=')|(?<=})\s+(?={)")
_TYPE_BY_FIELD = {"spans": "tagging", "entities": "tagging", "answers": "span", "labels": "multilabel"}
_HINTS = {
    name: f" A file with {name} is for a task of `type: {kind}`." for name, kind in _TYPE_BY_FIELD.items()
}
_HINTS["nertags"] = (
    " For `type: tagging`, save words and their tags as CoNLL: a word and its tag on each line."
)


@functools.lru_cache(maxsize=1024)
def normalise_name(name: str) -> str:
    """Drop case, spaces and punctuation, so that "Pair ID", "pair_id" and "pairID" are one column."""
    return re.sub(r"[\W_]", "", name.casefold()) or name.strip()


def normalise_label(text: str) -> str:
    """Give one spelling to "Not entailment" and "not_entailment", and to a spreadsheet's "1.0" and "1"."""
    return re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text.casefold()))


def value_as_text(value: Any) -> str:
    """Return a value from a workbook or Parquet file as it would be written in a text file."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def parse_written(cell: str) -> Any:
    """Read a list or an object that a cell holds as JSON, or as pandas wrote it. Raise one of UNPARSED."""
    with suppress(ValueError):
        return json.loads(cell)
    if cell.lstrip().startswith("["):
        # NumPy writes no commas between strings or objects, and Python would join the strings.
        cell = _NUMPY_GAP.sub(", ", cell)
    tree = ast.parse(cell.strip(), mode="eval").body
    if isinstance(tree, ast.Dict):  # its lists may stand in `array([…])`
        tree.values = [value.args[0] if isinstance(value, ast.Call) else value for value in tree.values]
    return ast.literal_eval(tree)


def column_names(role: str, given: str | None, single: bool = False) -> tuple[str, ...]:
    """Return the column names to try for a text or label: the one `given`, or else the usual ones."""
    if given:
        return (given,)
    return ("text", "sentence") if single and role == "first" else _USUAL_NAMES[role]


@dataclass(frozen=True)
class WantedColumns:
    """The columns to read from a table: for each role, such as label, its possible names, best first."""

    names: Mapping[str, Sequence[str]]
    optional: frozenset[str] = frozenset()
    keeps_space: bool = False  # offsets point into the texts, so their line ends and spaces must stay
    carries_all: bool = False  # every column is then given too, under CARRIED and its name
    keeps_bad_rows: bool = False  # a malformed row is then given with its problem, and reading goes on

    def bad_row(self, where: str, problem: str, cells: dict[str, Any] | None = None) -> "Row":
        if not self.keeps_bad_rows:
            raise BiomtdnnError(problem)
        return Row(where, cells or {}, problem=problem)

    def locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        """Return the position in `header` of each role that has a column there."""
        plain = [normalise_name(name) for name in header]
        positions = {}
        for role, names in self.names.items():
            name = next((name for name in names if normalise_name(name) in plain), None)
            if name is None:
                continue
            if plain.count(normalise_name(name)) > 1:
                raise BiomtdnnError(f"{where}: two columns are called '{name}'. Rename one.")
            positions[role] = plain.index(normalise_name(name))
        if "first" in positions and positions["first"] == positions.get("second"):
            raise BiomtdnnError(
                f"{where}: the column '{header[positions['first']]}' would be both texts of the pair. "
                "Name a column for each."
            )
        if self.carries_all and not self.missing(positions):
            for place, name in enumerate(header):
                if CARRIED + name in positions and not self.keeps_bad_rows:
                    raise BiomtdnnError(f"{where}: two columns have the same name. Rename one.")
                if name.strip():
                    repeat = f" (column {place + 1})" if CARRIED + name in positions else ""
                    positions[CARRIED + name + repeat] = place
        return positions

    def missing(self, positions: Mapping[str, int]) -> str:
        """Name the required columns that `positions` lacks, for a message. Return "" if there are none."""
        return ", ".join(
            " or ".join(f"'{name}'" for name in names)
            for role, names in self.names.items()
            if role not in positions and role not in self.optional
        )

    def hint(self, fields: Iterable[str]) -> str:
        """Write a sentence on the type of task that has such fields, for when a wanted one is missing."""
        names = [*map(normalise_name, fields)]
        names += ["answers"] * ({"context", "question"} <= set(names))
        return next((_HINTS[name] for name in names if name in _HINTS), "")


@dataclass(slots=True)
class Row:
    """One row of a table in any format, with only the cells that were wanted."""

    where: str  # the file and line, for messages
    cells: dict[str, Any]  # by role
    if_empty: str = "Fill it in or remove the row."
    problem: str | None = None

    def is_text(self, role: str) -> bool:
        return not isinstance(self.cells.get(role), list | dict)

    def holds_list(self, role: str) -> bool:
        return self.items(role) is not None

    def holds_several(self, role: str) -> bool:
        return self.holds_list(role) or (self.is_text(role) and "|" in self.text(role, allow_empty=True))

    def items(self, role: str) -> list[Any] | None:
        """Return the cell's list, even if a spreadsheet holds it as JSON or as pandas wrote it; else None."""
        value = self.cells.get(role)
        if isinstance(value, str) and value.lstrip().startswith("["):
            with suppress(*UNPARSED):
                return list(parse_written(value))
        return value if isinstance(value, list) else None

    def text(self, role: str, allow_empty: bool = False, keep_space: bool = False) -> str:
        """Return the cell of `role` as text, without the space around it unless offsets point into it."""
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
            raise too_long_error(self.where)
        return str(value) if keep_space and text else text


def require_split_fits(row: Row, rows: int, characters: int) -> None:
    """Refuse a split that has, with `row`, grown to too many rows or characters to hold in memory."""
    if rows > MAX_SPLIT_ROWS or characters > MAX_SPLIT_CHARACTERS:
        raise BiomtdnnError(
            f"{row.where}: a split is limited to {MAX_SPLIT_ROWS:,} rows "
            f"and {MAX_SPLIT_CHARACTERS:,} characters."
        )


def too_long_error(where: str) -> BiomtdnnError:
    return BiomtdnnError(f"{where}: the row is longer than the limit of {MAX_ROW_CHARACTERS:,} characters.")
