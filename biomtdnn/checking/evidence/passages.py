"""Divides a note or a transcript into the passages that evidence is gathered from."""

from collections.abc import Iterator
from dataclasses import replace

from biomtdnn.text.document import Document
from biomtdnn.text.parts import Passage, Sentence

LONGEST = 300  # characters; a longer run without a full stop is read in overlapping parts
_TURN, _REMARK = 140, 25  # characters: one speaker's sentences are joined up to the first


def passages_of(document: Document) -> Iterator[Passage]:
    """Yield a note's plain passages, but a transcript's own words, which no rule rewords safely."""
    whole = list(_exchanges(document))
    for passage in document.passages():
        sentence = document.sentence_at(passage.start)
        is_heading = sentence is not None and sentence.body >= sentence.end
        if sentence is None or not (sentence.speaker or is_heading):
            whole.append(passage)
    for passage in sorted(whole or document.passages(), key=lambda passage: passage.start):
        yield from _within_limit(document.text, passage)


def _exchanges(document: Document) -> Iterator[Passage]:
    """Join a question to its reply, and a short remark to what it follows. Neither makes sense alone."""
    groups: list[list[Sentence]] = []
    for sentence in (one for one in document.sentences if one.speaker):
        if groups and _goes_with(groups[-1], sentence, document.text):
            groups[-1].append(sentence)
        else:
            groups.append([sentence])
    for group in groups:
        start, end = group[0].start, group[-1].end
        yield Passage(start, end, " ".join(document.unwrapped[start:end].split()))


def _goes_with(group: list[Sentence], sentence: Sentence, note: str) -> bool:
    def asks(one: Sentence) -> bool:
        return one.answer is not None or note[one.end - 1] == "?"

    last, length = group[-1], sentence.end - group[0].start
    if last.speaker != sentence.speaker and asks(last) and not asks(sentence):
        return length <= LONGEST
    if asks(sentence):  # a new question starts a new exchange, unless the same speaker has led up to it
        is_one_speaker = all(one.speaker == sentence.speaker and not asks(one) for one in group)
        return is_one_speaker and length <= _TURN
    is_remark = sentence.end - sentence.start <= _REMARK
    return length <= (LONGEST if is_remark else _TURN if last.speaker == sentence.speaker else 0)


def _within_limit(note: str, passage: Passage) -> Iterator[Passage]:
    """Yield the passage, or overlapping parts of it that are at most LONGEST."""
    text, start, margin = passage.text, 0, LONGEST // 8
    if len(text) <= LONGEST:
        yield passage
        return
    places = _places(note, passage)
    while len(text) - start > LONGEST:
        end = _word_break(text, start + LONGEST - margin, margin)
        yield _part(passage, places, start, end)
        start = _word_break(text, end - 2 * margin, margin)
    yield _part(passage, places, start, len(text))


def _places(note: str, passage: Passage) -> list[int]:
    """Return the offset in the note of each character of the text, or none if the text was reworded."""
    places, place = [], passage.end
    for character in reversed(passage.text):
        while character != " " and place > passage.start and note[place - 1].isspace():
            place -= 1
        if character != " " and place > passage.start:  # what is left over is the heading
            place -= 1
            if note[place] != character:
                return []
        places.append(place)
    return places[::-1]


def _part(passage: Passage, places: list[int], start: int, end: int) -> Passage:
    text = passage.text[start:end]
    start, text = end - len(text.lstrip()), text.strip()
    if not places:
        return replace(passage, text=text)
    return replace(passage, start=places[start], end=places[start + len(text) - 1] + 1, text=text)


def _word_break(text: str, place: int, reach: int) -> int:
    space = text.find(" ", place, place + reach)
    return place if space < 0 else space
