"""Reads a table of summaries or statements, each with its source or with what picks that from an export."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter

from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.note_tables import read_identifier, read_patient
from biomtdnn.data.notes.plain_notes import notes_from_json
from biomtdnn.data.tables.omission_lines import without_omissions
from biomtdnn.data.tables.rows import (
    CARRIED,
    ID_NAMES,
    Row,
    WantedColumns,
    normalise_label,
    normalise_name,
    value_as_text,
)
from biomtdnn.data.tables.tables import read_table
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile

_FAITHFUL = ("supported", "entailment", "faithful")
_FALSE = ("contradicted", "not_stated", "contradiction", "neutral")
_FALSE_OF_EITHER_KIND = ("not_entailment", "unsupported", "unfaithful")
IS_FAITHFUL = dict.fromkeys(_FAITHFUL, True) | dict.fromkeys(_FALSE + _FALSE_OF_EITHER_KIND, False)
# Either label of such a pair may mark a faithful row, so only the user can say which.
OPPOSITE_LABELS = {"0": "1", "1": "0", "true": "false", "false": "true", "yes": "no", "no": "yes"}
TEXT_NAMES: dict[str, tuple[str, ...]] = {"first": ("note",), "second": ("summary", "statement")}
# The review page writes these. `notes` is a record, as a list of objects.
CORRECTION_NAMES = {"statement": ("statement",), "previous": ("previous",), "notes": ("notes",)}
_USUAL_NAMES = TEXT_NAMES | {"id": ID_NAMES, "label": ("label",), "omission": ("omission",)}
_PICKING_NAMES = {"patient": ("patient", "patient_id"), "note_id": ("note_id",)}


@dataclass(frozen=True)
class SummaryRow:
    """One row of the table that `review` checks: a source and its summary, or why they cannot be read."""

    number: int  # from 1
    id: str
    note: str = ""
    summary: str = ""
    label: str = ""  # normalised, but not checked
    problem: str | None = None  # why it cannot be checked
    previous: str | None = None  # the sentence before, if the row is a correction
    is_claim: bool = False  # it is a single statement, which is not meant to cover its note
    notes: tuple[Note, ...] = ()  # the source, if that is a record and not `note`
    missing_notes: tuple[str, ...] = ()  # a sentence on each note of the record that could not be read
    patient: str | None = None  # this and the ids pick `notes` from an export
    note_ids: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)  # the table's other cells

    @property
    def source(self) -> str | tuple[Note, ...]:
        return self.notes or self.note


def label_meanings(faithful_label: str | None) -> dict[str, bool]:
    """Say whether each label marks a faithful row. `faithful_label` is one of OPPOSITE_LABELS."""
    own = {faithful_label: True, OPPOSITE_LABELS[faithful_label]: False} if faithful_label else {}
    return IS_FAITHFUL | own


def read_summaries(
    file: SourceFile, columns: Mapping[str, str | None], picks_notes: bool = False
) -> Iterator[SummaryRow]:
    """Yield every row, even one that cannot be used, but none of a download's judged omissions.

    `columns` has any unusual names, under note, summary, id, label, patient and note_id. If the table
    `picks_notes` from an export, its rows have no source until they have been through `with_notes`.
    """
    given = dict(columns, first=columns.get("note"), second=columns.get("summary"))
    usual = _USUAL_NAMES | (_PICKING_NAMES if picks_notes else {})
    names = {role: (name,) if (name := given.get(role)) else own for role, own in usual.items()}
    optional = {*CORRECTION_NAMES, *(role for role in names if role != "second" and not given.get(role))}
    if picks_notes:
        names |= {"source": names["patient"] + names["note_id"]}
        del names["first"]
    elif "first" in optional:
        names |= {"source": ("note", "notes")}
    wanted = WantedColumns(
        names | CORRECTION_NAMES, frozenset(optional), keeps_space=True, carries_all=True, keeps_bad_rows=True
    )
    source = "first" if picks_notes or "source" not in names else "source"
    shown_anyway = [names[role] for role in (source, "second", "id", "label") if role in names]
    for number, row in enumerate(without_omissions(read_table(file, wanted), attrgetter("cells")), 1):
        yield replace(summary_row(number, row, picks_notes), columns=_other_cells(row, shown_anyway))


def is_correction(row: Row) -> bool:
    return "previous" in row.cells and bool(row.cells.get("statement"))


def summary_row(number: int, row: Row, picks_notes: bool = False) -> SummaryRow:
    if is_correction(row) and not row.cells.get("second"):  # as a table, a download has `summary` in each row
        row.cells["second"] = row.cells["statement"]
    row.cells |= {"note": row.cells.get("first"), "summary": row.cells.get("second")}  # as messages name them
    found = SummaryRow(number, str(number))
    try:
        found = replace(found, id=row.text("id", allow_empty=True) or found.id)
        if row.problem:
            return replace(found, problem=row.problem)
        found = replace(found, label=normalise_label(value_as_text(row.cells.get("label")).strip()))
        found = _with_picks(found, row) if picks_notes else _with_source(found, row)
        is_claim = "statement" in row.cells and row.cells["statement"] == row.cells["summary"]
        if is_claim and "previous" in row.cells:
            found = replace(found, previous=row.text("previous", allow_empty=True))
        if isinstance(row.cells["summary"], dict):
            row.cells["summary"] = json.dumps(row.cells["summary"], ensure_ascii=False, default=str)
        summary = row.text("summary", allow_empty=not is_claim, keep_space=True)
        return replace(found, summary=summary, is_claim=is_claim)
    except BiomtdnnError as error:
        return replace(found, problem=str(error))


def _with_source(found: SummaryRow, row: Row) -> SummaryRow:
    is_record = row.cells.get("notes") and (not row.cells["note"] or row.cells["note"] == row.cells["notes"])
    if is_record and (items := row.items("notes")):
        try:
            return replace(found, notes=notes_from_json(items))
        except BiomtdnnError as error:
            raise BiomtdnnError(f"{row.where}: {error}") from None
    if is_record and "first" not in row.cells:  # such a column often holds comments
        problem = f"{row.where}: its 'notes' are not a list of objects."
        raise BiomtdnnError(problem, "Call the column of a source's text 'note', or give --note-column.")
    # It keeps the space around it, so that offsets point into the user's own cell.
    return replace(found, note=row.text("note", keep_space=True))


def _with_picks(found: SummaryRow, row: Row) -> SummaryRow:
    patient, listed = read_patient(row), row.items("note_id")
    cells = [Row(row.where, {"note_id": id}) for id in listed] if listed is not None else [row]
    ids = tuple(filter(None, (read_identifier(cell, "note_id") for cell in cells)))
    if not (patient or ids):
        raise BiomtdnnError(f"{row.where}: it has no patient and no note_id, so it picks no notes.")
    return replace(found, patient=patient, note_ids=ids)


def _other_cells(row: Row, taken_by: list[tuple[str, ...]]) -> dict[str, str]:
    """Give the row's cells by column, without the first column that has each list's names."""
    cells = {role.removeprefix(CARRIED): cell for role, cell in row.cells.items() if role.startswith(CARRIED)}
    plain = set(map(normalise_name, cells))
    taken = {next((one for one in map(normalise_name, names) if one in plain), None) for names in taken_by}
    return {
        name: json.dumps(cell, default=str) if isinstance(cell, list | dict) else value_as_text(cell)
        for name, cell in cells.items()
        if normalise_name(name) not in taken
    }
