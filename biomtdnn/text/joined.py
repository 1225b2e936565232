"""Several notes as one document. Each was parsed alone, so no heading or speaker reaches into the next."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any

from biomtdnn.text.assertion.marks import Assertion, Cue
from biomtdnn.text.document import Document
from biomtdnn.text.parts import Answer, Extent, LabRow, Passage, Section, Sentence

_BETWEEN = "\n\n"


class JoinedDocument(Document):
    """Parsed notes, end to end. Every offset counts in the joined `text`, where they begin at `starts`."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.text, self._documents = _BETWEEN.join(one.text for one in documents), documents
        self.starts = [0, *accumulate(len(one.text) + len(_BETWEEN) for one in documents[:-1])]
        self._placed = list(zip(documents, self.starts, strict=True))
        self._sections = {
            own: Section(own.start + by, own.end + by, own.title, own.kind, _moved(own.heading, by))
            for one, by in self._placed
            for own in one.sections
        }

    @property
    def sections(self) -> list[Section]:
        return list(self._sections.values())

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [self._sentence(own, by) for one, by in self._placed for own in one.sentences]

    @cached_property
    def unwrapped(self) -> str:
        return _BETWEEN.join(one.unwrapped for one in self._documents)

    def assertion(self, start: int, end: int) -> Assertion:
        document, by = self._holder(start)
        return moved_assertion(document.assertion(start - by, end - by), by)

    def assertions(self, terms: Sequence[tuple[int, int]]) -> list[Assertion]:
        return [
            moved_assertion(found, by)
            for (document, by), own in groupby(terms, lambda term: self._holder(term[0]))
            for found in document.assertions([(start - by, end - by) for start, end in own])
        ]

    def passages(self) -> list[Passage]:
        return [
            replace(own, start=own.start + by, end=own.end + by)
            for one, by in self._placed
            for own in one.passages()
        ]

    def statements(self) -> list[str]:
        return [text for one in self._documents for text in one.statements()]

    @cached_property
    def _parts(self) -> list[Sentence]:
        return [self._sentence(own, by) for one, by in self._placed for own in one._parts]

    def _holder(self, offset: int) -> tuple[Document, int]:
        return self._placed[bisect_right(self.starts, offset) - 1]

    def _sentence(self, own: Sentence, by: int) -> Sentence:
        section = self._sections[own.section] if own.section else None
        rest = (_moved(value, by) for value in own[4:])
        return Sentence(own.start + by, own.end + by, own.body + by, section, *rest)


def moved_assertion(assertion: Assertion, by: int) -> Assertion:
    cues = tuple(Cue(mark, start + by, end + by) for mark, start, end in assertion.cues)
    return replace(assertion, cues=cues) if cues else assertion


def _moved(value: Any, by: int) -> Any:
    """Move every extent within a part of a sentence."""
    if isinstance(value, Extent):
        return Extent(value.start + by, value.end + by)
    if isinstance(value, Answer | LabRow):
        return replace(value, **{name: _moved(getattr(value, name), by) for name in value.__slots__})
    return tuple(_moved(one, by) for one in value) if isinstance(value, tuple) else value
