"""Reads a note that was pasted into a cell in its export format, such as HTML, subtitles or HL7."""

import re
from collections.abc import Iterable

from biomtdnn.data.notes.documents import read_text, require_words
from biomtdnn.data.notes.fhir import is_fhir, read_fhir
from biomtdnn.data.notes.hl7_messages import STARTS_AS_HL7
from biomtdnn.data.notes.hl7_notes import read_hl7
from biomtdnn.data.notes.json_values import parse_json
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.outcomes import FoundNote, Outcome, UnreadNote, WithdrawnNote
from biomtdnn.data.notes.whisper import read_whisper, whisper_segments
from biomtdnn.errors import BiomtdnnError

_WHERE = "its text"
# People paste a result's segments without the header of their message.
_STARTS_AS_SEGMENT = re.compile(r"\s*+(?:PID|PV1|ORC|OBR|OBX|TXA|EVN)\|[^|\n]{0,20}\|[^|\n]*\|")


def read_pasted(text: str) -> FoundNote:
    """Return the note's words. Plain text comes back as it is, so that offsets into it still hold."""
    if _STARTS_AS_SEGMENT.match(text) and "OBX|" in text:
        kind = "MDM^T02" if "TXA|" in text else "ORU^R01"
        text = f"MSH|^~\\&|||||||{kind}\n{text.lstrip()}"
    if STARTS_AS_HL7.match(text):
        return _as_one(read_hl7(enumerate(re.split(r"\r\n?|\n", text), 1), _WHERE))
    value = parse_json(text, _WHERE) if re.match(r'\s*(?:\[\s*)?\{\s*"', text) else None
    if is_fhir(value):
        return _as_one(read_fhir(value, _WHERE))
    return require_words(read_text(text) if whisper_segments(value) is None else read_whisper(value))


def _as_one(outcomes: Iterable[Outcome]) -> FoundNote:
    notes, remarks = list[Note](), list[str]()
    for outcome in outcomes:
        if isinstance(outcome, FoundNote):
            notes.append(outcome.note)
            remarks += outcome.remarks
        elif isinstance(outcome, UnreadNote):
            remarks.append(f"In {outcome.message}")
        elif isinstance(outcome, WithdrawnNote):  # it may take back another part of the same cell
            raise BiomtdnnError(outcome.cause)
    if len({note.patient for note in notes}) > 1:
        raise BiomtdnnError("it holds the notes of several patients.", "Give each a row of its own.")
    note = notes[0] if len(notes) == 1 else Note("\n\n".join(note.text for note in notes))
    return require_words(FoundNote(note, remarks=tuple(remarks)))
