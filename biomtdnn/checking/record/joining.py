"""Sets a record's notes end to end, so that one index and one set of offsets serve them all."""

from collections.abc import Sequence
from dataclasses import replace

from biomtdnn.checking.analysis import AnalysedText, AssertedTerm
from biomtdnn.checking.record.notes import RecordNote
from biomtdnn.text.joined import JoinedDocument, moved_assertion


def joined(notes: Sequence[RecordNote]) -> AnalysedText:
    """Return the notes as one text, and give each its `start` in it."""
    if len(notes) == 1:
        return notes[0].read
    document = JoinedDocument([note.document for note in notes])
    for note, start in zip(notes, document.starts, strict=True):
        note.start = start
    return AnalysedText(document, [_moved(found, note.start) for note in notes for found in note.read.terms])


def _moved(found: AssertedTerm, by: int) -> AssertedTerm:
    term = replace(found.term, start=found.term.start + by, end=found.term.end + by)
    return replace(found, term=term, assertion=moved_assertion(found.assertion, by))
