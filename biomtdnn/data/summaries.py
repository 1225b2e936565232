"""Reads a table of notes, each with a summary or a statement to check against it."""

from collections.abc import Iterator
from typing import NamedTuple

from biomtdnn.data.tables.rows import ID_NAMES, Row, WantedColumns, normalise_label, value_as_text
from biomtdnn.data.tables.tables import read_table
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile

_FAITHFUL = ("supported", "entailment", "faithful")
_FALSE = (
    "contradicted",
    "not_stated",
    "contradiction",
    "neutral",
    "not_entailment",
    "unsupported",
    "unfaithful",
)
IS_FAITHFUL = dict.fromkeys(_FAITHFUL, True) | dict.fromkeys(_FALSE, False)
_USUAL_NAMES = {"first": ("note",), "second": ("summary", "statement"), "id": ID_NAMES, "label": ("label",)}


class SummaryRow(NamedTuple):
    """One row of the table that `review` checks: a note and its summary, or why they cannot be read."""

    number: int  # from 1
    id: str
    note: str = ""
    summary: str = ""
    label: str = ""  # normalised, but not checked
    problem: str | None = None  # why it cannot be checked


def read_summaries(
    file: SourceFile,
    note: str | None = None,
    summary: str | None = None,
    id: str | None = None,
    label: str | None = None,
) -> Iterator[SummaryRow]:
    """Yield every row, even one that cannot be used. The other arguments name columns with unusual names."""
    given = {"first": note, "second": summary, "id": id, "label": label}
    names = {role: (name,) if name else _USUAL_NAMES[role] for role, name in given.items()}
    optional = frozenset(role for role in ("id", "label") if not given[role])
    rows = read_table(file, WantedColumns(names, optional, keeps_space=True, keeps_bad_rows=True))
    return (_summary_row(number, row) for number, row in enumerate(rows, 1))


def _summary_row(number: int, row: Row) -> SummaryRow:
    row.cells |= {"note": row.cells.get("first"), "summary": row.cells.get("second")}  # as messages name them
    found = SummaryRow(number, str(number))
    try:
        found = found._replace(id=row.text("id", allow_empty=True) or found.id)
        if row.problem:
            return found._replace(problem=row.problem)
        for name in ("note", "summary"):
            row.text(name)  # refuses an empty cell
        # Both keep the space around them, so that offsets point into the user's own cells.
        note, label = str(row.cells["note"]), normalise_label(value_as_text(row.cells.get("label")).strip())
        return found._replace(note=note, summary=str(row.cells["summary"]), label=label)
    except BiomtdnnError as error:
        return found._replace(problem=str(error))
