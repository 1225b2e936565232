"""Joins the timed pieces of a recording into turns, one a line: "Speaker: words"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

UNKNOWN_SPEAKER = "Unknown speaker"
SENTENCE_END = re.compile(r"[.?!][\"')\u201d\u2019]?$")
_REST_OF_SENTENCE = re.compile(r"(.*?(?:[.?!](?= )|$)) ?(.*)")


@dataclass(frozen=True)
class SpokenPiece:
    """The words of one speaker in a cue of subtitles, or in a segment of Whisper's."""

    words: str
    speaker: str | None  # None if it goes on from the piece before; "" for someone else, who is not named
    start: float = 0  # seconds
    end: float = 0


@dataclass
class _SpokenTurn:
    speaker: str
    words: list[str]
    start: float
    end: float

    @property
    def is_finished(self) -> bool:
        return bool(SENTENCE_END.search(self.words[-1]))


def join_turns(pieces: Sequence[SpokenPiece], names_every_piece: bool) -> str:
    """`names_every_piece` says that a piece with no speaker is not known to be the last speaker's."""
    turns: list[_SpokenTurn] = []
    is_punctuated = any(SENTENCE_END.search(piece.words.strip()) for piece in pieces)
    waiting = None  # a speaker whose label stood in a cue of its own
    for piece in pieces:
        words, speaker = " ".join(piece.words.split()), waiting if piece.speaker is None else piece.speaker
        if is_punctuated and words[:1].islower() and _was_talked_over(turns, speaker):
            rest, words = _REST_OF_SENTENCE.fullmatch(words).groups()  # type: ignore[union-attr]
            turns[-2].words.append(rest)
        waiting = None if words else speaker
        if not words:
            continue
        last = turns[-1] if turns else None
        if speaker is None and names_every_piece and (not last or last.is_finished or words[0].isupper()):
            speaker = UNKNOWN_SPEAKER
        if last and (speaker is None or (speaker and speaker == last.speaker)):
            last.words.append(words)
            last.end = piece.end
        else:
            turns.append(_SpokenTurn(speaker or "", [words], piece.start, piece.end))
    unnamed = f"{UNKNOWN_SPEAKER}: " if any(turn.speaker for turn in turns) else ""
    return "\n".join((f"{one.speaker}: " if one.speaker else unnamed) + " ".join(one.words) for one in turns)


def _was_talked_over(turns: list[_SpokenTurn], speaker: str | None) -> bool:
    """Say whether the last turn began while `speaker` was in the middle of a sentence."""
    if len(turns) < 2 or not speaker or turns[-2].speaker != speaker:
        return False
    return not turns[-2].is_finished and turns[-1].start < turns[-2].end
