"""A patient's record, read once for all the summaries that are checked against it."""

from bisect import bisect_right

from biomtdnn.checking.analysis import TextAnalyser
from biomtdnn.checking.config import CheckerConfig
from biomtdnn.checking.evidence.windows import NoteEvidence
from biomtdnn.checking.findings import Location
from biomtdnn.checking.record.copies import mark_copies
from biomtdnn.checking.record.joining import joined
from biomtdnn.checking.record.notes import RecordNote, read_note
from biomtdnn.checking.record.sources import Source, checked_notes, moments


class Record(NoteEvidence):
    """The notes of a source, oldest first, and the one index of them in which evidence is looked up.

    The index counts offsets in the notes' joined text, in which each note begins at its `start`.
    """

    def __init__(self, source: Source, analyser: TextAnalyser, config: CheckerConfig | None = None) -> None:
        given = checked_notes(source)
        self.notes = [
            read_note(note, moment, analyser) for note, moment in zip(given, moments(given), strict=True)
        ]
        if len(self.notes) > 1:
            mark_copies(self.notes)
        super().__init__(joined(self.notes), analyser, config)

    def note_at(self, offset: int) -> RecordNote:
        """Return the note that holds a character of the joined text."""
        return self.notes[bisect_right(self.notes, offset, key=lambda note: note.start) - 1]

    def locate(self, start: int, end: int) -> Location:
        """Turn a span of the joined text into a note's id, and offsets in the user's text of that note."""
        note = self.note_at(start)
        return note.locate(start - note.start, end - note.start)
