"""Reads WebVTT and SRT subtitles.

The libraries for them drop a block that is malformed, and keep one voice of a cue that has two.
Here every line that follows a timing is speech, unless it is a comment or the name of the next cue.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.outcomes import FoundNote
from biomtdnn.data.notes.turns import SpokenPiece, join_turns
from biomtdnn.errors import BiomtdnnError

_TIME = r"\d{1,4}(?::\d\d?){1,2}(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"({_TIME}) *--> *({_TIME})")
STARTS_AS_CAPTIONS = re.compile(rf"\s*+(?:WEBVTT|(?:\d+\s+)?{_TIMING.pattern})")
_NO_SPEECH = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_STYLE = re.compile(rf"</?(?:[bciuv]|ruby|rt|lang|font)(?:[. ][^<>]*)?>|<{_TIME}>|\{{\\[^{{}}]*\}}")
_ROLE = r"(?i:speaker[ _]?\w{1,3}|doctor|patient|nurse|clinician)"
_LABEL = re.compile(rf"\[(?P<role>{_ROLE})\]:? *|\[?(?P<name>[^\W\d_][\w .,'()\u2019-]{{0,47}})\]?:(?: +|$)")
_NAME = re.compile(rf"{_ROLE}|[^\Wa-z]\S*(?: [^\sa-z]\S*){{0,4}}")
_OTHER_SPEAKER = re.compile(r">>+ *|-(?: +|(?=[A-Z]))")


class _CaptionCue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def read_captions(text: str) -> FoundNote:
    cues = _cues(text)
    if "<u>" in text:  # Whisper repeats a cue for each word in it, with that word underlined
        cues = [next(same) for _, same in groupby(cues, lambda cue: list(map(_plain, cue.lines)))]
    has_voices = bool(_VOICE.search(text))
    labels = Counter(found["name"] for cue in cues for one in cue.lines[:1] if (found := _LABEL.match(one)))
    pieces = [piece for cue in cues for piece in (_by_voice(cue) if has_voices else _by_label(cue, labels))]
    # WhisperX names the speaker of every cue that it can; people name one only where the speaker changes.
    return FoundNote(Note(join_turns(pieces, names_every_piece=has_voices or "\n[SPEAKER_" in text)))


def _cues(text: str) -> list[_CaptionCue]:
    lines = [line.strip() for line in text.splitlines()]
    cues: list[_CaptionCue] = []
    is_speech, is_vtt = False, text.lstrip().startswith("WEBVTT")
    for number, (above, line, below) in enumerate(
        zip(["", *lines], lines, [*lines[1:], ""], strict=False), 1
    ):
        if timing := _TIMING.match(line):
            cues.append(_CaptionCue(_seconds(timing[1]), _seconds(timing[2]), []))
            is_speech = True
        elif re.match(r"\d+:\d\S* *-+>", line):
            raise BiomtdnnError(f"the timing on line {number} cannot be read.", "Export the subtitles again.")
        elif not line or (_TIMING.match(below) and ((is_vtt and not above) or line.isdigit())):
            continue
        elif is_vtt and not above and _NO_SPEECH.match(line):
            is_speech = False
        elif is_speech:
            cues[-1].lines.append(line)
    if not cues:
        raise BiomtdnnError("it has no cue with a timing, such as 00:00:01.000 --> 00:00:04.000.")
    return cues


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * 60**place for place, part in enumerate(parts))


def _plain(line: str) -> str:
    return html.unescape(_STYLE.sub("", line))


def _by_voice(cue: _CaptionCue) -> Iterator[SpokenPiece]:
    unvoiced, *voiced = _VOICE.split(" ".join(cue.lines))
    yield SpokenPiece(_plain(unvoiced).strip().removeprefix("-"), None, cue.start, cue.end)
    for name, words in zip(voiced[::2], voiced[1::2], strict=True):
        yield SpokenPiece(_plain(words), html.unescape(name).strip(), cue.start, cue.end)


def _by_label(cue: _CaptionCue, labels: Counter[str]) -> Iterator[SpokenPiece]:
    speaker: str | None = None
    words: list[str] = []
    for line in map(_plain, cue.lines):
        other = _OTHER_SPEAKER.match(line)
        line = line[other.end() :] if other else line
        label = _LABEL.match(line)
        name = label and (label["role"] or label["name"])
        # A name in lower case is told from "the plan is this:" by coming again and again.
        is_named = bool(name and (_NAME.fullmatch(name) or labels[name] > 2))
        if other or is_named:
            yield SpokenPiece(" ".join(words), speaker, cue.start, cue.end)
            speaker, words = name if is_named else "", []
        words.append(line[label.end() :] if label and is_named else line)
    yield SpokenPiece(" ".join(words), speaker, cue.start, cue.end)
