"""Reads the JSON of Whisper and WhisperX."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from biomtdnn.data.notes.decoding import require_text
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.outcomes import FoundNote
from biomtdnn.data.notes.turns import SENTENCE_END, SpokenPiece, join_turns
from biomtdnn.errors import BiomtdnnError


class _SpokenWord(BaseModel):
    word: str = ""
    speaker: str | None = None


class _SpokenSegment(BaseModel):
    text: str
    start: float | None = None
    end: float | None = None
    speaker: str | None = None
    words: list[_SpokenWord] | None = None


_SEGMENTS = TypeAdapter(list[_SpokenSegment])


def whisper_segments(value: Any) -> list[Any] | None:
    """Return the segments if a JSON value is a transcript. whisper.cpp calls them "transcription"."""
    if isinstance(value, dict):
        return next(
            (value[key] for key in ("segments", "transcription") if isinstance(value.get(key), list)), None
        )
    first = value[0] if isinstance(value, list) and value else None
    is_timed = isinstance(first, dict) and {"start", "end", "text"} <= first.keys()
    return value if is_timed and str(value[0]["start"]).replace(".", "").isdigit() else None


def read_whisper(value: Any) -> FoundNote:
    try:
        segments = _SEGMENTS.validate_python(whisper_segments(value))
    except ValidationError as error:
        place = int(error.errors()[0]["loc"][0]) + 1
        raise BiomtdnnError(f"its segment {place} is not as Whisper writes one, with a `text`.") from None
    pieces = [piece for segment in segments for piece in _pieces(segment)]
    text = join_turns(pieces, names_every_piece=any(piece.speaker for piece in pieces))
    return FoundNote(Note(require_text(text)))


def _pieces(segment: _SpokenSegment) -> Iterator[SpokenPiece]:
    """Give each sentence to the speaker of most of its words, since a segment may hold a reply too."""
    times, words = (segment.start or 0, segment.end or 0), segment.words or []
    # People who correct a transcript change its `text`, and leave the timed words as they were.
    if (
        len({word.speaker for word in words} - {None}) < 2
        or [w.word.strip() for w in words] != segment.text.split()
    ):
        speaker = segment.speaker or next((word.speaker for word in words if word.speaker), None)
        yield SpokenPiece(segment.text, _name(speaker), *times)
        return
    sentence: list[_SpokenWord] = []
    for word in words:
        sentence.append(word)
        if SENTENCE_END.search(word.word) or word is words[-1]:
            votes = Counter(one.speaker for one in sentence if one.speaker)
            speaker = votes.most_common(1)[0][0] if votes else segment.speaker
            yield SpokenPiece(" ".join(one.word for one in sentence), _name(speaker), *times)
            sentence = []


def _name(speaker: str | None) -> str | None:
    return f"Speaker {speaker}" if speaker and speaker.isdigit() else speaker or None
