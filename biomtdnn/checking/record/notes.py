"""One note of a record as the checker has read it, tied to the text that the user gave."""

import datetime
import logging
from dataclasses import dataclass, field

from biomtdnn.checking.analysis import AnalysedText, TextAnalyser
from biomtdnn.checking.findings import Location
from biomtdnn.checking.record.json_source import JsonLines
from biomtdnn.checking.record.markup_places import MarkupPlaces
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.pasted import read_pasted
from biomtdnn.errors import BiomtdnnError
from biomtdnn.text.document import Document
from biomtdnn.text.layout.json_values import json_values
from biomtdnn.text.parts import Extent

_logger = logging.getLogger(__name__)


@dataclass(eq=False)
class RecordNote:
    """A parsed note. Offsets count in `document.text`, which is the user's text unless that was markup."""

    given: Note
    read: AnalysedText
    moment: datetime.datetime | None  # its date, on a clock that all of the record's notes share
    places: MarkupPlaces | JsonLines | None = None  # if the user's text is not plain
    start: int = 0  # of its text, in the record's joined text
    copies: dict[Extent, "RecordNote"] = field(default_factory=dict)  # sentences, and where each began
    remarks: tuple[str, ...] = ()  # on what its markup held that could not be read
    echoes: dict[Extent, "RecordNote"] = field(default_factory=dict)  # repeats too short to be sure of

    @property
    def id(self) -> str | None:
        return self.given.id

    @property
    def date(self) -> datetime.date | None:
        return self.given.date

    @property
    def day(self) -> datetime.date:
        """The day of a dated note, as its own clock has it."""
        assert self.date is not None
        return datetime.date(self.date.year, self.date.month, self.date.day)

    @property
    def title(self) -> str:
        return self.given.title or ""

    @property
    def document(self) -> Document:
        return self.read.document

    def origin(self, offset: int, echoes: bool = False) -> "RecordNote":
        """Return the note in which the sentence at an offset was first written."""
        if (sentence := self.document.sentence_at(offset)) is None:
            return self
        extent = Extent(sentence.start, sentence.end)
        return self.copies.get(extent) or (echoes and self.echoes.get(extent)) or self

    def is_copied(self, offset: int) -> bool:
        """Say whether the sentence at an offset was copied forward from an earlier note."""
        return self.origin(offset) is not self

    def locate(self, start: int, end: int) -> Location:
        """Turn offsets into the user's. Words that the markup holds only encoded get the span of it all."""
        own = self.given.text
        if (place := self.places.of(start, end) if self.places else Extent(start, end)) is None:
            return Location(0, len(own), self.document.text[start:end], self.id)
        return Location(*place, own[place.start : place.end], self.id)


def read_note(note: Note, moment: datetime.datetime | None, analyser: TextAnalyser) -> RecordNote:
    """Parse a note's words, without any markup that it was pasted in."""
    name = f"Note {note.id}" if note.id else "The note"
    try:
        found = read_pasted(note.text)
    except BiomtdnnError as error:
        raise BiomtdnnError(f"{name} cannot be read: {error}") from None
    remarks = tuple(f"{name}: {remark}" for remark in found.remarks)
    for remark in remarks:
        _logger.warning("%s", remark)
    if (plain := found.note.text) != note.text:
        return RecordNote(note, analyser.read(plain), moment, MarkupPlaces(note.text, plain), remarks=remarks)
    if (lines := JsonLines(json_values(plain, analyser.rules.claim_words) or ())).text:
        return RecordNote(note, analyser.read(lines.text), moment, lines)
    return RecordNote(note, analyser.read(plain), moment)
