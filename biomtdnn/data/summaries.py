"""Reads a table of notes, each with a summary or a statement to check against it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from biomtdnn.data.tables.rows import ID_NAMES, Row, WantedColumns, normalise_label, value_as_text
from biomtdnn.data.tables.tables import read_table
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile

_FAITHFUL = ("supported", "entailment", "faithful")
_FALSE = ("contradicted", "not_stated", "contradiction", "neutral")
_FALSE_OF_EITHER_KIND = ("not_entailment", "unsupported", "unfaithful")
IS_FAITHFUL = dict.fromkeys(_FAITHFUL, True) | dict.fromkeys(_FALSE + _FALSE_OF_EITHER_KIND, False)
TEXT_NAMES: dict[str, tuple[str, ...]] = {"first": ("note",), "second": ("summary", "statement")}
CORRECTION_NAMES = {"statement": ("statement",), "previous": ("previous",)}  # the review page writes both
_USUAL_NAMES = TEXT_NAMES | {"id": ID_NAMES, "label": ("label",)}


@dataclass(frozen=True)
class SummaryRow:
    """One row of the table that `review` checks: a note and its summary, or why they cannot be read."""

    number: int  # from 1
    id: str
    note: str = ""
    summary: str = ""
    label: str = ""  # normalised, but not checked
    problem: str | None = None  # why it cannot be checked
    previous: str | None = None  # the sentence before, if the row is a correction
    is_claim: bool = False  # it is a single statement, which is not meant to cover its note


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
    optional = frozenset([*CORRECTION_NAMES, *(role for role in ("id", "label") if not given[role])])
    wanted = WantedColumns(names | CORRECTION_NAMES, optional, keeps_space=True, keeps_bad_rows=True)
    return (summary_row(number, row) for number, row in enumerate(read_table(file, wanted), 1))


def summary_row(number: int, row: Row) -> SummaryRow:
    row.cells |= {"note": row.cells.get("first"), "summary": row.cells.get("second")}  # as messages name them
    found = SummaryRow(number, str(number))
    try:
        found = replace(found, id=row.text("id", allow_empty=True) or found.id)
        if row.problem:
            return replace(found, problem=row.problem)
        is_claim = "statement" in row.cells and row.cells["statement"] == row.cells["summary"]
        # Both keep the space around them, so that offsets point into the user's own cells.
        note = row.text("note", keep_space=True)
        summary = row.text("summary", allow_empty=not is_claim, keep_space=True)
        if is_claim and "previous" in row.cells:
            found = replace(found, previous=row.text("previous", allow_empty=True))
        label = normalise_label(value_as_text(row.cells.get("label")).strip())
        return replace(found, note=note, summary=summary, label=label, is_claim=is_claim)
    except BiomtdnnError as error:
        return replace(found, problem=str(error))
