"""Builds the row in which a model reads one fact against a summary. Training and checking both use it."""

from typing import NamedTuple

import numpy as np

from biomtdnn.checking.analysis import AnalysedText, TextAnalyser
from biomtdnn.checking.evidence.meanings import NoteMeanings, RememberingEncoder
from biomtdnn.checking.evidence.ranking import NoteIndex
from biomtdnn.checking.mentions import NoteMentions
from biomtdnn.checking.omissions.cues import Cues, NoteCues
from biomtdnn.checking.omissions.stretches import SourceWords, punctuation_cues, runs_of, with_gaps_filled
from biomtdnn.data.examples import Example
from biomtdnn.models.sentence_encoder import SentenceEncoder, TextVectors

_FILLED_GAP = 4  # words between two of a fact's own, which are read with them
_MOST_WORDS = 48
_EVIDENCE, _LEAST_GAIN = 260, 0.3  # characters of the summary; a passage's share of the best one's gain


class FactWording(NamedTuple):
    """The source's own words for a fact, read once for every summary of that source."""

    read: AnalysedText
    vectors: TextVectors
    cues: Cues


def read_wordings(
    source: SourceWords, facts: list[np.ndarray], analyser: TextAnalyser, encoder: SentenceEncoder
) -> list[FactWording]:
    """Each of `facts` holds the numbers of a fact's words in the source."""
    texts, cues = [], []
    for words in facts:
        runs = runs_of(read := with_gaps_filled(words, _FILLED_GAP)[:_MOST_WORDS])
        texts.append(" ".join(", ".join(source.wording(slice(run[0], run[-1] + 1)) for run in runs).split()))
        own = {name: values[read] for name, values in source.cues.items()}
        cues.append(own | punctuation_cues(texts[-1]) | {"fact word": np.isin(read, words)})
    return list(map(FactWording, map(analyser.read, texts), encoder.read(texts), cues))


class SummaryIndex:
    """A summary that has been read, so that any number of facts can be looked up in it."""

    def __init__(
        self, statements: list[str], analyser: TextAnalyser, encoder: SentenceEncoder | RememberingEncoder
    ) -> None:
        read = analyser.read("\n\n".join(statements))
        self._index = NoteIndex(read, analyser, _LEAST_GAIN)
        self._meanings = NoteMeanings(self._index.passages, encoder)
        self._cues = NoteCues(self._index, NoteMentions(read), analyser)

    def row(self, fact: FactWording) -> Example:
        likeness = self._meanings.likeness(fact.vectors)
        chosen = sorted(self._index.gather(fact.read, "", _EVIDENCE, (), likeness))
        passages = [self._index.passages[number] for number in chosen]
        cues = self._cues.of(fact.read, passages, likeness) | fact.cues
        return Example("1", " ".join(one.text for one in passages), fact.read.document.text, cues=cues)
