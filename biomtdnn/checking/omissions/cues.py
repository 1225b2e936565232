"""Tells the omissions model what a whole summary says of each word of a fact, of which it reads only a part.

Here the summary stands as the note, and the fact as the claim. Training decides how far to trust each sign.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz import fuzz, process

from biomtdnn.checking.analysis import AnalysedText, TextAnalyser
from biomtdnn.checking.evidence.meanings import Likeness
from biomtdnn.checking.evidence.ranking import NoteIndex, quantity_keys
from biomtdnn.checking.mentions import NoteMentions, is_denied, is_unasserted
from biomtdnn.text.parts import Passage
from biomtdnn.text.tokens import WHOLE_WORD, word_extents

Cues = dict[str, np.ndarray]  # a number from about 0 to 1 for each word, by the cue's name


class NoteCues:
    """Works out the cues of claims about one note."""

    def __init__(self, index: NoteIndex, mentions: NoteMentions, analyser: TextAnalyser) -> None:
        self._index, self._mentions, self._analyser = index, mentions, analyser
        self._numbers = {passage: number for number, passage in enumerate(index.passages)}
        self._holders: dict[str, dict[int, None]] = {}  # the passages with each word as it is written
        for number, passage in enumerate(index.passages):
            for word in WHOLE_WORD.findall(passage.text.lower()):
                self._holders.setdefault(word, {})[number] = None
        self._vocabulary = list(self._holders)

    def of(self, claim: AnalysedText, passages: Sequence[Passage], likeness: Likeness | None) -> Cues:
        text, shown = claim.document.text, [self._numbers[passage] for passage in passages]
        extents = np.array(word_extents(text), int).reshape(-1, 2)
        words = [text[start:end].lower() for start, end in extents]
        stems = [self._analyser.stems(text[start:end]) for start, end in extents]
        tables = self._match_tables(claim, extents, words, stems)
        cues = self._of_terms(claim, extents) | {
            "content word": np.array([bool(own) for own in stems], float),
            "times said": np.log1p((tables["stem"] > 0).sum(1)) / 3,
            "spelt alike": np.array([self._likest_spelling(word) for word in words]),
        }
        if likeness is not None:
            tables["meaning"] = likeness.words
            cues["claim's meaning"] = np.full(len(words), likeness.whole.max())
        for name, table in tables.items():
            cues[f"{name} in note"] = table.max(1, initial=0)
            cues[f"{name} in evidence"] = table[:, shown].max(1, initial=0)
        return cues

    def _match_tables(
        self, claim: AnalysedText, extents: np.ndarray, words: list[str], stems: list[list[str]]
    ) -> dict[str, np.ndarray]:
        """Say in several ways how well each passage holds each word, as [words, passages]."""
        index, needs = self._index, self._index.word_needs(claim)
        written, stem, synonym, phrase, amount = np.zeros((5, len(words), len(index.passages)), np.float32)
        for number, (word, own) in enumerate(zip(words, stems, strict=True)):
            written[number, list(self._holders.get(word, ()))] = 1
            if own:
                stem[number] = np.min([index.matches({one: 1.0}) == 1 for one in own], axis=0)
                synonym[number] = np.min([index.matches(needs.get(one, {one: 1.0})) for one in own], axis=0)
        content = [number for number, own in enumerate(stems) if own]
        for one, later in pairwise(content):  # "chest pain", and not the two words far apart
            phrase[[one, later]] += np.minimum(stem[one], stem[later]) / 2
        for quantity in claim.quantities:
            amount[_within(extents, quantity.start, quantity.end)] = index.matches(quantity_keys(quantity))
        return {"word": written, "stem": stem, "synonym": synonym, "phrase": phrase, "amount": amount}

    def _of_terms(self, claim: AnalysedText, extents: np.ndarray) -> Cues:
        """Mark the words of each term, and how the note asserts that term wherever it names it."""
        term, alike, opposite, unasserted = np.zeros((4, len(extents)))
        for claimed in claim.terms:
            own, found = _within(extents, claimed.term.start, claimed.term.end), self._mentions.of(claimed)
            agreeing = [is_denied(one) == is_denied(claimed) for one in found if not is_unasserted(one)]
            term[own], alike[own], opposite[own] = 1, any(agreeing), not all(agreeing)
            unasserted[own] = len(agreeing) < len(found)
        return {"term": term, "term alike": alike, "term opposite": opposite, "term unasserted": unasserted}

    def _likest_spelling(self, word: str) -> float:
        """A transcript may have misheard or misspelt the word."""
        if word in self._holders:
            return 1
        best = process.extractOne(word, self._vocabulary, scorer=fuzz.ratio, score_cutoff=50)
        return best[1] / 50 - 1 if best else 0


def _within(extents: np.ndarray, start: int, end: int) -> np.ndarray:
    return (extents[:, 0] < end) & (start < extents[:, 1])
