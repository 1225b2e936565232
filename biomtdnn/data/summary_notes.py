"""Gives each row of a table of summaries the notes that it picks from an export."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.outcomes import Outcome
from biomtdnn.data.notes.wanted_notes import PickedNotes, WantedNotes
from biomtdnn.data.summaries import SummaryRow
from biomtdnn.errors import BiomtdnnError

log = logging.getLogger(__name__)

_MOST_QUOTED = 200  # characters. A summary may rightly be the whole of a shorter note.


def with_notes(
    rows: list[SummaryRow], outcomes: Iterable[Outcome], name: str
) -> tuple[list[SummaryRow], WantedNotes]:
    """Give each row its notes. Rows with the same notes come together, so that those are read once."""
    patients = {row.patient for row in rows if row.patient and not row.note_ids}
    wanted = WantedNotes(outcomes, patients, {id for row in rows for id in row.note_ids}, name)
    if any(cell and column.casefold() == "note" for row in rows for column, cell in row.columns.items()):
        log.warning("With --notes, the table's own 'note' column is not a source.")

    @cache
    def pick(patient: str | None, ids: tuple[str, ...]) -> PickedNotes:
        return wanted.with_ids(ids, patient) if ids else wanted.of_patient(str(patient))

    by_record: dict[tuple[Note, ...], list[SummaryRow]] = {}
    for row in rows:
        try:
            notes, missing = ((), ()) if row.problem else pick(row.patient, tuple(sorted(row.note_ids)))
            row = _without_itself(replace(row, notes=notes, missing_notes=missing))
        except BiomtdnnError as error:
            row = replace(row, problem=str(error))
        by_record.setdefault(row.notes, []).append(row)
    return [row for own in by_record.values() for row in own], wanted


def _without_itself(row: SummaryRow) -> SummaryRow:
    """An export of a whole stay holds its discharge summary too, which would support its own every error."""
    words = row.summary.split()
    if not (copies := [note for note in row.notes if note.text.split(maxsplit=len(words)) == words]):
        return row
    others = tuple(note for note in row.notes if note not in copies)
    if row.note_ids or not others or len(row.summary) <= _MOST_QUOTED:
        log.warning("Row %d's summary is itself one of its notes, so it supports itself.", row.number)
        return row
    said = (f"Note {note.id} is this summary itself, so it is left out." for note in copies)
    return replace(row, notes=others, missing_notes=(*row.missing_notes, *said))
