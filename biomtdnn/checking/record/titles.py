"""Puts a note's title before its passages where the title says something, as "Echocardiogram" does."""

import re
from collections.abc import Iterator
from dataclasses import replace

from biomtdnn.checking.evidence.passages import passages_of
from biomtdnn.checking.record.notes import RecordNote
from biomtdnn.text.parts import Passage
from biomtdnn.text.tokens import word_set

_LONGEST = 50  # characters
_EMPTY = word_set(
    "note notes progress daily ward round rounds nursing nurse report reports result results lab labs "
    "laboratory chart record transcript recording dictation visit encounter provider physician medical "
    "medicine clinical document text review entry soap night day weekend morning evening shift h p and of "
    "the txt md html vtt srt"
)


def heading_of(note: RecordNote) -> str:
    words = re.findall(r"[^\W\d_]+", note.title.lower())
    if len(note.title) > _LONGEST or _EMPTY.issuperset(words):
        return ""
    return " ".join(re.sub(r"[:._]", " ", note.title).split())


def titled_passages(note: RecordNote) -> Iterator[Passage]:
    """Yield a note's passages with their offsets in the joined text. Speech keeps its speaker in front."""
    heading = heading_of(note)
    for own in passages_of(note.document):
        sentence = note.document.sentence_at(own.start)
        is_bare = (
            not heading or (sentence and sentence.speaker) or own.text.lower().startswith(heading.lower())
        )
        text = own.text if is_bare else f"{heading}: {own.text}"
        yield replace(own, start=own.start + note.start, end=own.end + note.start, text=text)
