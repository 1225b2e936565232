"""Finds the words that state each labelled fact, in a transcript and in the notes that were written of it."""

import re
from typing import NamedTuple

import numpy as np

from biomtdnn.checking.analysis import TextAnalyser
from biomtdnn.checking.omissions.stretches import SourceWords, with_gaps_filled
from biomtdnn.data.real_omissions import COVERED, PARTLY_COVERED, JudgedNote, LabelledFact

_FILLED_GAP = 3  # words between two that match the fact, which then count too
_JOINING = r"\b(?:and|but|who|which|with)\b"
CLAUSE = re.compile(rf"(?:{_JOINING})?(?:(?!{_JOINING})(?:[^,;:.\r\n]|[.,](?=\d)))+")
_LONGEST_CLAUSE = 20  # words


class StatedFact(NamedTuple):
    """One place where a labelled fact is stated."""

    number: int  # among the visit's facts
    words: np.ndarray  # their numbers in the text


def stated_in_transcript(
    facts: list[LabelledFact], source: SourceWords, analyser: TextAnalyser
) -> list[StatedFact]:
    """Only the clearest place has labelled words, so those of the others are found by their stems."""
    stated = [StatedFact(number, source.within(fact.words)) for number, fact in enumerate(facts)]
    for fact, clearest in zip(facts, list(stated), strict=True):
        stems = {*analyser.stems(fact.wording), *(s for word in clearest.words for s in source.stems[word])}
        stated += [StatedFact(clearest.number, _matching(source, one, stems)) for one in fact.places[1:]]
    return [one for one in stated if len(one.words)]


def stated_in_note(
    facts: list[LabelledFact], note: JudgedNote, source: SourceWords, analyser: TextAnalyser
) -> list[StatedFact]:
    """Give the clauses by which a written note covers each fact, so that it can serve as a source too."""
    kept = {
        number: (sentences, set(analyser.stems(facts[number].wording)))
        for number, (status, sentences) in enumerate(zip(note.statuses, note.sentences, strict=True))
        if status in (COVERED, PARTLY_COVERED)
    }
    cited = {number: set(source.within(sentences)) for number, (sentences, _) in kept.items()}
    clauses: dict[int, list[int]] = {number: [] for number in kept}
    for clause in (source.within([found.span()]).tolist() for found in CLAUSE.finditer(source.text)):
        stems = {stem for word in clause for stem in source.stems[word]}
        shared = {one: len(stems & kept[one][1]) for one in kept if cited[one].intersection(clause)}
        if shared and shared[best := max(shared, key=shared.__getitem__)] and len(clause) <= _LONGEST_CLAUSE:
            clauses[best] += clause
    stated = [
        StatedFact(number, np.unique(words) if words else _matching(source, *kept[number]))
        for number, words in clauses.items()
    ]
    return [one for one in stated if len(one.words)]


def _matching(source: SourceWords, spans: list[tuple[int, int]], stems: set[str]) -> np.ndarray:
    found = np.array([word for word in source.within(spans) if stems.intersection(source.stems[word])], int)
    return with_gaps_filled(found, _FILLED_GAP) if len(found) else found
