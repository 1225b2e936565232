"""Takes a source as the user gives it, refuses a bad one, and puts its notes in order of time."""

import datetime
import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from biomtdnn.data.notes.note import Note
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.predictions import checked_text
from biomtdnn.text.document import MAX_TEXT

Source = str | Note | Iterable[Note]
MAX_RECORD = 3_000_000  # characters, whose words' vectors take about 1 GB

ADMISSION_TITLE = re.compile(
    r"admi(?:ssion|tting)|clerking|\bH ?& ?P\b|history (?:and|&) physical"
    r"|assessment unit|emergency|triage|\b(?-i:ED|ER|A&E)\b",
    re.IGNORECASE,
)
DISCHARGE_TITLE = re.compile(r"discharge(?! plan| coord)|\bD/?C summary|\bTT[OA]\b", re.IGNORECASE)
YEARS = range(1800, 3000)  # record systems write 0001 and 9999 for "no date"
_logger = logging.getLogger(__name__)


class CheckedNotes(list[Note]):
    """A source that `checked_notes` has been through."""


def checked_notes(source: Source) -> CheckedNotes:
    """Return the source's notes, oldest first and the undated before them all. Only a bare text has no id."""
    if isinstance(source, CheckedNotes):
        return source
    if isinstance(source, str):
        return CheckedNotes([Note(_checked_length("The note", source))])
    if isinstance(source, Note):
        source = [source]
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping):
        raise BiomtdnnError(f"The note must be text, a Note or a list of Notes, not {type(source).__name__}.")
    notes, length = [], 0
    for place, note in enumerate(source, 1):
        notes.append(_checked_note(place, note))
        if (length := length + len(note.text) + 1) > MAX_RECORD:
            raise BiomtdnnError(f"The notes have over {MAX_RECORD:,} characters in all. Give fewer.")
    if not notes:
        raise BiomtdnnError("There are no notes to check against.")
    if len({note.patient for note in notes} - {None}) > 1:
        raise BiomtdnnError("The notes are of several patients. Give those of one patient.")
    notes = _with_words(_with_ids(notes))
    timed = zip(moments(notes), notes, strict=True)
    return CheckedNotes(note for _, note in sorted(timed, key=lambda pair: _order(*pair)))


def moments(notes: Sequence[Note]) -> list[datetime.datetime | None]:
    """Put the notes' dates on one clock: that of the first note with a zone, which the rest are taken to use.

    A note with no time of day is first on its day if its title says admission, last if it says discharge,
    and else at noon.
    """
    times = [note.date for note in notes if isinstance(note.date, datetime.datetime)]
    zoned = [(time, offset) for time in times if (offset := time.utcoffset()) is not None]
    zone = datetime.timezone(min(zoned)[1]) if zoned else None
    return [_moment(note, zone) for note in notes]


def _moment(note: Note, zone: datetime.tzinfo | None) -> datetime.datetime | None:
    if isinstance(note.date, datetime.datetime):
        return (note.date if note.date.utcoffset() is None else note.date.astimezone(zone)).replace(
            tzinfo=None
        )
    if note.date is None:
        return None
    if DISCHARGE_TITLE.search(note.title or ""):
        return datetime.datetime.combine(note.date, datetime.time.max)
    return datetime.datetime.combine(
        note.date, datetime.time(0 if ADMISSION_TITLE.search(note.title or "") else 12)
    )


def _order(moment: datetime.datetime | None, note: Note) -> tuple[Any, ...]:
    """The order of the user's list must not count, so a tie goes by what the notes hold."""
    return moment or datetime.datetime.min, note.title or "", note.text, note.id


def _checked_length(name: str, text: str) -> str:
    if len(checked_text(name, text)) > MAX_TEXT:
        raise BiomtdnnError(f"{name} has over {MAX_TEXT:,} characters. Split it.")
    return text


def _checked_note(place: int, note: Any) -> Note:
    if not isinstance(note, Note):
        remedy = "Wrap each text as biomtdnn.Note(text)."
        raise BiomtdnnError(f"Note {place} of the source must be a Note, not {type(note).__name__}.", remedy)
    if not isinstance(note.text, str) or note.text.strip():
        _checked_length(f"Note {place}", note.text)
    for field in ("id", "title", "patient"):
        if not isinstance(value := getattr(note, field), str | None):
            raise BiomtdnnError(f"The {field} of note {place} must be text, not {type(value).__name__}.")
    if not isinstance(note.date, datetime.date | None):
        given = type(note.date).__name__
        raise BiomtdnnError(f"The date of note {place} must be a datetime.date or a datetime, not {given}.")
    if note.date != note.date:  # pandas' NaT equals nothing
        return replace(note, date=None)
    if note.date and note.date.year not in YEARS:
        raise BiomtdnnError(
            f"The date of note {place} is in the year {note.date.year}. Give None for no date."
        )
    return note


def _with_ids(notes: list[Note]) -> list[Note]:
    """Name each note that has no id by its place, counted from 1, after a "#" if another has that id."""
    taken = Counter(note.id for note in notes if note.id)
    if repeated := next((id for id, count in taken.items() if count > 1), None):
        first, second, *_ = (place for place, note in enumerate(notes, 1) if note.id == repeated)
        raise BiomtdnnError(f"Notes {first} and {second} have the same id. Give each its own.")
    named = []
    for place, note in enumerate(notes, 1):
        id = str(place)
        while id in taken:
            id = f"#{id}"
        named.append(replace(note, id=note.id or id))
    return named


def _with_words(notes: list[Note]) -> list[Note]:
    if not (kept := [note for note in notes if note.text.strip()]):
        raise BiomtdnnError("The notes have no text.")
    if len(kept) < len(notes):
        _logger.warning("%d of the %d notes have no text.", len(notes) - len(kept), len(notes))
    return kept
