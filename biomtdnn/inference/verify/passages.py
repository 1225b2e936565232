"""Cuts a note's long passages, so that several fit the model's window."""

from collections.abc import Iterator
from dataclasses import replace

from biomtdnn.text.parts import Passage

LONGEST = 300  # characters; a longer run without a full stop is read in overlapping parts


def within_limit(note: str, passage: Passage) -> Iterator[Passage]:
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
