"""Turns pairs into what the word models read: two sequences of vectors, with paths or definitions."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from biomtdnn.data.examples import Example
from biomtdnn.features.chunks import in_chunks, pairs_and_texts
from biomtdnn.features.input_stats import Coverage, InputStats, Vocabulary
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.features.protocols import Batch
from biomtdnn.features.ragged import Ragged
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.features.words.definitions import DefinitionBatch, DefinitionCollector, DefinitionTable
from biomtdnn.features.words.lexicon import Lexicon
from biomtdnn.features.words.sequences import Sequences, WordGrid
from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.terminology.terminology import Terminology


@dataclass
class SentenceBatch(Batch):
    """A batch for a word model: the pairs' word vectors, and any path lengths or definitions."""

    words: Sequences  # the premises, then the hypotheses
    premises: WordGrid
    hypotheses: WordGrid
    distances: Tensor | None  # [examples, premise words, hypothesis words]; -1 without a path
    definitions: DefinitionBatch | None


@dataclass(frozen=True)
class SentenceFeatures:
    """A whole data set as numbered words and their vectors, from which batches are taken."""

    words: Ragged  # rows of `table`: each example's premise, then its hypothesis
    table: np.ndarray
    distances: Ragged | None  # each example's matrix, row after row
    definitions: DefinitionTable | None
    stats: InputStats

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        return self.words.lengths(2 * rows) + self.words.lengths(2 * rows + 1)

    def batch(self, rows: np.ndarray, device: torch.device) -> SentenceBatch:
        texts = np.concatenate([2 * rows, 2 * rows + 1])
        lengths, places = self.words.lengths(texts), self.words.places(texts)
        first, second = map(WordGrid.of, np.split(np.cumsum(lengths) - lengths, 2), np.split(lengths, 2))
        distances = None
        if self.distances is not None:
            cells = first.real[:, :, None] & second.real[:, None]
            distances = torch.full(cells.shape, -1, dtype=torch.int16)
            distances[cells] = torch.from_numpy(self.distances.values[self.distances.places(rows)])
        definitions = self.definitions.batch(places, self.table) if self.definitions else None
        words = Sequences.of(self.table[self.words.values[places]], lengths)
        return SentenceBatch(words, first, second, distances, definitions)

    def contents(self) -> dict[str, np.ndarray]:
        contents = {"words": self.words.values, "their vectors": self.table}
        if self.distances is not None:
            contents["links"] = self.distances.values
        elif self.definitions is not None:
            contents["links"] = self.definitions.sense_of_word
        return contents


@dataclass(frozen=True)
class SentenceKnowledge:
    """The terminology and the linker that give a word model its paths or definitions."""

    terminology: Terminology
    linker: Linker


@dataclass(frozen=True, slots=True)
class _NumberedText:
    words: list[int]
    concepts: list[str | None]
    cut: bool


@dataclass(frozen=True)
class SentenceFeaturizer:
    """Turns pairs into the words, vectors, paths and definitions that a word model reads."""

    vectors: WordVectors
    pieces: WordPieces | None  # if the vectors are an encoder's
    max_length: int
    knowledge: SentenceKnowledge | None = None
    # How many definitions a concept gets, and the words of each. Without them, knowledge means paths.
    definition_sizes: tuple[int, int] | None = None

    def __call__(self, examples: Sequence[Example]) -> SentenceFeatures:
        lexicon, knowledge, collector = Lexicon(), self.knowledge, None
        if knowledge and self.definition_sizes:
            collector = DefinitionCollector(knowledge.terminology, lexicon, *self.definition_sizes)
        numbers, lengths, cut, has_concept, cells = array("i"), array("i"), array("b"), array("b"), array("h")
        for first, second in self._read(examples, lexicon):
            cut.append(first.cut or second.cut)
            for text in (first, second):
                numbers.extend(text.words)
                lengths.append(len(text.words))
                has_concept.extend(concept is not None for concept in text.concepts)
                if collector:
                    collector.add(text.words, text.concepts)
            if knowledge and not collector:
                cells.frombytes(_distances(knowledge.terminology, first, second).tobytes())
        words = Ragged.of(np.asarray(numbers), np.asarray(lengths))
        definitions = collector.finish() if collector else None
        distances = None
        if knowledge and not collector:
            distances = Ragged.of(np.asarray(cells), words.lengths().reshape(-1, 2).prod(axis=1))
        table, unknown = lexicon.table(self.vectors, self.pieces)
        linked = coverage = None
        if knowledge:
            is_linked = np.asarray(has_concept, dtype=bool)
            linked = np.logical_or.reduceat(is_linked, words.bounds[:-1:2])
            coverage = Coverage(
                pairs=len(examples),
                pairs_with_concept=int(linked.sum()),
                pairs_with_path=None if distances is None else _pairs_with_path(distances),
                linked_words=int(is_linked.sum()),
                words_without_vector=int(unknown[words.values[is_linked]].sum()),
                words_with_definition=int((definitions.sense_of_word >= 0).sum()) if definitions else None,
            )
        stats = InputStats(np.asarray(cut, bool), linked, coverage, _vocabulary(lexicon, words, unknown))
        return SentenceFeatures(words, table, distances, definitions, stats)

    def _read(self, examples: Sequence[Example], lexicon: Lexicon) -> Iterator[list[_NumberedText]]:
        for pairs, texts in map(pairs_and_texts, in_chunks(examples)):
            links = self.knowledge.linker.link(texts) if self.knowledge else [[] for _ in texts]
            read = {}
            for text, mentions in zip(texts, links, strict=True):
                words, places, cut = lexicon.read(text, self.max_length)
                read[text] = _NumberedText(words, _concept_of_each_word(places, mentions) or [None], cut)
            yield from ([read[first], read[second]] for first, second in pairs)


def _concept_of_each_word(words: Sequence[re.Match[str]], mentions: Sequence[Mention]) -> list[str | None]:
    """Give each word's concept, or None. The words and the mentions must be in the text's order."""
    concepts: list[str | None] = []
    ahead = iter(mentions)
    mention = next(ahead, None)
    for word in words:
        while mention and mention.end <= word.start():
            mention = next(ahead, None)
        inside = mention is not None and mention.start < word.end() and word.group()[0].isalnum()
        concepts.append(mention.id if mention and inside else None)
    return concepts


def _distances(terminology: Terminology, first: _NumberedText, second: _NumberedText) -> np.ndarray:
    matrix = np.full((len(first.words), len(second.words)), -1, dtype=np.int16)
    rows, columns = ({i: c for i, c in enumerate(text.concepts) if c is not None} for text in (first, second))
    if rows and columns:
        linked = np.ix_(list(rows), list(columns))
        matrix[linked] = terminology.distance_matrix(rows.values(), columns.values())
    return matrix


def _pairs_with_path(distances: Ragged) -> int:
    return int((np.maximum.reduceat(distances.values, distances.bounds[:-1]) >= 0).sum())


def _vocabulary(lexicon: Lexicon, words: Ragged, unknown: np.ndarray) -> Vocabulary:
    is_word = np.array([word[:1].isalnum() for word in lexicon.words])
    counts = np.bincount(words.values, minlength=len(unknown)) * is_word
    seen = counts > 0
    return Vocabulary(*(int(part.sum()) for part in (counts, counts[unknown], seen, seen[unknown])))
