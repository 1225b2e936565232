"""Reads a table with one note a row, in any format that `biomtdnn.data.tables` reads."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

from biomtdnn.data.notes.dates import is_day_first, typed_date
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.outcomes import FoundNote, Outcome, UnreadNote, WithdrawnNote, attempt
from biomtdnn.data.notes.pasted import read_pasted
from biomtdnn.data.tables.rows import Row, WantedColumns, normalise_name
from biomtdnn.data.tables.tables import read_ahead, read_table
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile

_NAMES = {
    "note": ("note_text", "note", "text", "report_text", "report", "transcript", "dialogue"),
    "id": ("note_id", "document_id", "id", "row_id"),
    "patient": ("patient_id", "patient", "subject_id", "person_id", "pat_id", "mrn"),
    "time": ("note_datetime", "datetime", "charttime", "timestamp"),
    "date": ("note_date", "date", "chartdate", "service_date", "date_of_service"),
    "title": ("title", "note_title", "note_type", "type", "category"),
    "status": ("status", "note_status", "doc_status"),
    "error": ("iserror",),
}
_WANTED = WantedColumns(_NAMES, frozenset(_NAMES) - {"note"}, keeps_space=True, keeps_bad_rows=True)
_WITHDRAWN = ("enteredinerror", "inerror", "deleted", "retracted", "cancelled", "canceled")
_NULLS = ("NULL", "null", "\\N", "NA", "N/A", "#N/A", "nan", "NaN", "NaT", "None")  # as databases export them
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")


def read_note_table(file: SourceFile, name: str) -> Iterator[Outcome]:
    """Yield each row's note. One with no id is called by `name` and its number."""
    usual_order = cache(partial(_is_day_first, file))
    try:
        for number, row in enumerate(read_table(file, _WANTED), 1):
            if row.problem:
                yield UnreadNote(row.problem)
            else:
                read = partial(_read_row, row, f"{name}#{number}", usual_order)
                yield attempt(row.where, read, partial(read_patient, row))
    except BiomtdnnError as error:  # the tables' advice speaks of options that name columns
        raise BiomtdnnError(re.sub(r", or name (?:them|your own columns)\..*", ".", str(error))) from None


def starts_as_note_table(head: str) -> bool:
    """Say whether text opens with such a table's header, as a database's export named .txt does."""
    titles = re.split(r"[\t|,;]", re.split(r"[\r\n]", head.lstrip(), maxsplit=1)[0])
    roles = {
        role
        for role, names in _NAMES.items()
        if set(map(normalise_name, names)) & set(map(normalise_name, titles))
    }
    return "note" in roles and not roles.isdisjoint(("id", "patient"))


def _is_day_first(file: SourceFile) -> bool | None:
    """Read the table once more, for dates that prove one order and none that proves the other."""
    orders = set[bool | None]()
    cells = (str(row.cells.get(role)) for row in read_table(file, _WANTED) for role in ("time", "date"))
    try:
        read_ahead(map(orders.add, map(is_day_first, cells)))
    except BiomtdnnError:  # the first reading reports it, when it comes that far
        return None
    return None if (True in orders) == (False in orders) else True in orders


def _read_row(row: Row, fallback_id: str, usual_order: Callable[[], bool | None]) -> Outcome:
    own, patient = read_identifier(row, "id"), read_patient(row)
    key = f"row/{own}" if own and patient else None  # unrelated tables may each number their rows from 1
    status, error = normalise_name(_cell(row, "status")), _cell(row, "error").lower()
    if status in _WITHDRAWN or error in ("1", "1.0", "true"):
        return WithdrawnNote(row.where, "it is marked as entered in error, or as deleted.", key, patient)
    if row.text("note", allow_empty=True) in ("", "NULL", "\\N"):
        raise BiomtdnnError("the note is empty.")
    found = read_pasted(row.text("note", keep_space=True))
    inner = found.note
    dates = [typed_date(written, usual_order) for role in ("time", "date") if (written := _cell(row, role))]
    date, remarks = next((one for one in dates if one[0]), dates[-1] if dates else (inner.date, ()))
    title = _cell(row, "title") or inner.title
    note = Note(inner.text, own or fallback_id, date, title, patient or inner.patient)
    return FoundNote(note, row.where, found.remarks + remarks, key)


def _cell(row: Row, role: str) -> str:
    # JSON may have an object under a name such as "type". For the others, that is refused.
    text = row.text(role, allow_empty=True) if row.is_text(role) or role not in ("title", "status") else ""
    return "" if text in _NULLS else text


def read_patient(row: Row) -> str | None:
    return read_identifier(row, "patient").removeprefix("Patient/") or None


def read_identifier(row: Row, role: str) -> str:
    written = _cell(row, role)
    if _ROUNDED.fullmatch(written):  # two patients could then have one id
        problem = f"a spreadsheet has rounded the {role} column."
        raise BiomtdnnError(problem, "Export the table again, with that column as text.")
    return re.sub(r"^(\d+)\.0$", r"\1", written)  # as pandas writes a column of numbers with a gap in it
