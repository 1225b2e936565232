"""Divides a source into the rows in which a model marks facts. Training and checking both use them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from biomtdnn.checking.analysis import AnalysedText, TextAnalyser
from biomtdnn.checking.mentions import is_denied, is_unasserted
from biomtdnn.data.examples import Example
from biomtdnn.data.targets import are_marked
from biomtdnn.text.tokens import WHOLE_WORD, word_extents

_OWN_WORDS, _WORDS_BEFORE, _WORDS_AFTER = 96, 20, 12  # a reply needs its question, and a question its reply
_LONGEST_WORD = 40  # characters; with longer ones, such as encoded data, a row would not fit the model
_MARKS = {"full stop": {*".!"}, "question mark": {"?"}, "comma": {*",;"}, "line break": {*"\r\n"}}


def punctuation_cues(text: str) -> dict[str, np.ndarray]:
    """An adapter reads only words, so each is told of the marks that follow it."""
    marks = WHOLE_WORD.split(text)[1:]
    return {name: np.array([not own.isdisjoint(one) for one in marks]) for name, own in _MARKS.items()}


def runs_of(words: np.ndarray, gap: int = 0) -> list[np.ndarray]:
    """Divide words' numbers wherever more than `gap` other words lie between two."""
    return np.split(words, np.flatnonzero(np.diff(words) > gap + 1) + 1)


def with_gaps_filled(words: np.ndarray, gap: int) -> np.ndarray:
    return np.concatenate([np.arange(run[0], run[-1] + 1) for run in runs_of(words, gap)])


class SourceWords:
    """The words of one note, with what is known of each from the whole note."""

    def __init__(self, note: AnalysedText, analyser: TextAnalyser) -> None:
        self.document, self.text = note.document, note.document.unwrapped
        extents = word_extents(self.text)
        self.extents = np.array(extents, int).reshape(-1, 2)
        self.stems = [tuple(analyser.stems(self.text[start:end])) for start, end in extents]
        self.sentences = [note.document.sentence_at(start) for start, _ in extents]
        self.cues = self._of_words() | self._of_terms(note)

    def stretches(self) -> Iterator["Stretch"]:
        """Yield rows whose own words are the whole note, each with some of its neighbours' for context."""
        count = len(self.extents)
        for first in range(0, count, _OWN_WORDS):
            own = slice(first, min(first + _OWN_WORDS, count))
            read = slice(max(first - _WORDS_BEFORE, 0), min(own.stop + _WORDS_AFTER, count))
            # The cues about a summary are zero, so that a source's facts never depend on one.
            cues = defaultdict[str, np.ndarray](partial(np.zeros, read.stop - read.start))
            cues.update((name, values[read]) for name, values in self.cues.items())
            cues.update(punctuation_cues(text := self.wording(read)))
            yield Stretch(Example("1", text, cues=cues), read, own)

    def wording(self, words: slice) -> str:
        """Give those words with the marks between them, but with no run that is long enough to be cut off."""
        starts, ends = self.extents[words].T.tolist()
        parts = []
        for start, end, following in zip(starts, ends, [*starts[1:], ends[-1]], strict=True):
            between = self.text[end:following]
            parts.append(self.text[start : min(end, start + _LONGEST_WORD)].rstrip(".,/'\u2019"))
            parts.append(between if len(between) <= 5 else f"{between[:2]} {between[-2:]}")
        return "".join(parts)

    def word(self, number: int) -> str:
        return self.text[slice(*self.extents[number])].lower()

    def is_heading(self, word: int) -> bool:
        """Say whether a word only introduces its sentence, as "Allergies:" or a speaker's name does."""
        sentence = self.sentences[word]
        return sentence is None or (self.extents[word, 0] < sentence.body and not sentence.answer)

    def content_words(self, words: Iterable[int]) -> int:
        return sum(bool(self.stems[word] or self.cues["number"][word]) for word in words)

    def names_a_fact(self, words: list[int]) -> bool:
        """One word by itself, such as "referral", tells a reader nothing unless it is a clinical term."""
        return self.content_words(words) > 1 or bool(self.cues["term"][words].any())

    def extent_of(self, words: np.ndarray) -> tuple[int, int]:
        start, end = int(self.extents[words[0], 0]), int(self.extents[words[-1], 1])
        return start, end + (self.text.startswith(")", end) and "(" in self.text[start:end])

    def within(self, spans: list[tuple[int, int]]) -> np.ndarray:
        """Give the numbers of the words that the spans touch."""
        return np.flatnonzero(are_marked(self.extents, spans))

    def _of_words(self) -> dict[str, np.ndarray]:
        total, so_far, earlier = Counter(self.stems), Counter[tuple[str, ...]](), []
        for stems in self.stems:
            earlier.append(so_far[stems] if stems else 0)
            so_far[stems] += 1
        roles = [sentence.role if sentence else None for sentence in self.sentences]
        cues = {
            "content word": [bool(stems) for stems in self.stems],
            "number": [self.text[start].isdigit() for start in self.extents[:, 0]],
            "times in source": np.log1p([total[stems] if stems else 0 for stems in self.stems]) / 3,
            "times before": np.log1p(earlier) / 3,
            "place in source": np.linspace(0, 1, len(roles)),
            "length of source": np.full(len(roles), min(np.log1p(len(roles)) / 8, 1)),
            "clinician speaks": [role == "clinician" for role in roles],
            "other speaks": [role not in (None, "clinician") for role in roles],
        }
        return {name: np.asarray(values, np.float32) for name, values in cues.items()}

    def _of_terms(self, note: AnalysedText) -> dict[str, np.ndarray]:
        term, denied, unasserted = np.zeros((3, len(self.extents)), np.float32)
        starts, ends = self.extents.T.copy()
        for found in note.terms:
            own = slice(ends.searchsorted(found.term.start, "right"), starts.searchsorted(found.term.end))
            term[own], denied[own], unasserted[own] = 1, is_denied(found), is_unasserted(found)
        return {"term": term, "denied in source": denied, "unasserted in source": unasserted}


class Stretch(NamedTuple):
    """One row for the model: a run of a note's words, of which it answers for the middle ones."""

    example: Example
    read: slice  # of the note's words
    own: slice

    def numbers(self, extents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Number some of the row's words as the note does, and say which of them are its own."""
        starts = [start for start, _ in word_extents(self.example.first)]
        words = self.read.start + np.searchsorted(starts, extents[:, 0])
        return words, (self.own.start <= words) & (words < self.own.stop)
