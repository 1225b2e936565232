"""Writes Notes as plain JSON objects and reads them back, for a review's files and for the server."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import Any

from biomtdnn.data.notes.dates import standard_date
from biomtdnn.data.notes.note import Note
from biomtdnn.errors import BiomtdnnError

_NAMES_A_DATE = re.compile("date|time", re.IGNORECASE)


def note_as_json(note: Note) -> dict[str, str | None]:
    date = note.date.isoformat() if note.date else None
    return {"id": note.id, "title": note.title, "date": date, "text": note.text}


def notes_from_json(items: Iterable[Any]) -> tuple[Note, ...]:
    """Read objects that have `text`, and may have `id`, `title`, `patient` and a `date` in ISO 8601."""
    return tuple(_note(place, item) for place, item in enumerate(items, 1))


def _note(place: int, item: Any) -> Note:
    if not isinstance(item, Mapping) or not isinstance(item.get("text"), str):
        raise BiomtdnnError(f'Note {place} must be an object, like {{"text": "…", "date": "2024-03-04"}}.')
    fields = map(item.get, ("id", "date", "title", "patient"))
    id, written, title, patient = (None if value in (None, "") else str(value) for value in fields)
    if re.search("[\ud800-\udfff]", f"{id}{title}"):
        raise BiomtdnnError(f"The id or title of note {place} holds half of a Unicode character.")
    date = standard_date(written) if written else None
    if written and not date:
        raise BiomtdnnError(f"The date of note {place} must be like 2024-03-04, or 2024-03-04T09:30.")
    if "date" not in item and any(_NAMES_A_DATE.search(str(name)) for name in item):
        raise BiomtdnnError(f"The date of note {place} has a name that is not read.", "Call it 'date'.")
    return Note(item["text"], id, date, title, patient)


def source_hash(source: str | Iterable[Note]) -> str:
    """Name a source by its words alone, so that line ends and the order of its notes do not count."""
    texts = [source] if isinstance(source, str) else [note.text for note in source]
    words = ascii(sorted(" ".join(text.split()) for text in texts))
    return "s" + hashlib.sha256(words.encode()).hexdigest()[:16]  # or a spreadsheet might see a number
