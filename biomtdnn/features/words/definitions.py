"""Collects and batches the definitions of linked words. A sense is a word together with its concept."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from biomtdnn.features.protocols import Movable
from biomtdnn.features.ragged import Ragged
from biomtdnn.features.words.lexicon import Lexicon
from biomtdnn.features.words.sequences import Sequences
from biomtdnn.knowledge.terminology.terminology import Terminology


@dataclass
class DefinitionBatch(Movable):
    """The definitions of the linked words in one batch."""

    texts: Sequences  # each distinct definition, once
    defined: Tensor  # [defined words] their places among the batch's words
    sense_of_defined: Tensor  # [defined words]
    senses: Tensor  # [senses, dimension] their word vectors
    sense_texts: Tensor  # [2, n] each sense with each of its definitions
    sense_steps: Tensor  # [2, m] each sense with each word of its definitions


@dataclass(frozen=True)
class DefinitionTable:
    """The definitions of the linked words in a whole data set."""

    sense_of_word: np.ndarray  # for each word of the data set; -1 without a definition
    word_of_sense: np.ndarray
    texts_of_sense: Ragged
    texts: Ragged

    def batch(self, places: np.ndarray, table: np.ndarray) -> DefinitionBatch | None:
        """Gather the definitions of the data set's words at `places`. Return None if they have none."""
        defined = np.flatnonzero(self.sense_of_word[places] >= 0)
        if not len(defined):
            return None
        senses, sense_of_defined = np.unique(self.sense_of_word[places[defined]], return_inverse=True)
        wanted = self.texts_of_sense.values[self.texts_of_sense.places(senses)]
        texts, text_of_pair = np.unique(wanted, return_inverse=True)
        sense_of_pair = np.repeat(np.arange(len(senses)), self.texts_of_sense.lengths(senses))
        words = Ragged.of(self.texts.values[self.texts.places(texts)], self.texts.lengths(texts))
        steps = [np.repeat(sense_of_pair, words.lengths(text_of_pair)), words.places(text_of_pair)]
        return DefinitionBatch(
            texts=Sequences.of(table[words.values], words.lengths()),
            defined=torch.from_numpy(defined),
            sense_of_defined=torch.from_numpy(sense_of_defined),
            senses=torch.from_numpy(table[self.word_of_sense[senses]]).float(),
            sense_texts=torch.from_numpy(np.stack([sense_of_pair, text_of_pair])),
            sense_steps=torch.from_numpy(np.stack(steps)),
        )


class DefinitionCollector:
    """Gathers the `per_concept` shortest definitions of each concept, cut to `limit` words."""

    def __init__(self, terminology: Terminology, lexicon: Lexicon, per_concept: int, limit: int) -> None:
        self._terminology, self._lexicon = terminology, lexicon
        self._per_concept, self._limit = per_concept, limit
        self._sense_of_word = array("i")
        self._senses: dict[tuple[int, str], int] = {}
        self._texts_of: dict[str, list[int]] = {}
        self._texts: dict[str, int] = {}

    def add(self, words: Sequence[int], concepts: Sequence[str | None]) -> None:
        for word, concept in zip(words, concepts, strict=True):
            if concept is not None and self._definitions(concept):
                self._sense_of_word.append(self._senses.setdefault((word, concept), len(self._senses)))
            else:
                self._sense_of_word.append(-1)

    def finish(self) -> DefinitionTable:
        return DefinitionTable(
            sense_of_word=np.asarray(self._sense_of_word),
            word_of_sense=np.array([word for word, _ in self._senses], dtype=np.int64),
            texts_of_sense=Ragged.of_lists([self._texts_of[concept] for _, concept in self._senses]),
            texts=Ragged.of_lists([self._lexicon.read(text, self._limit)[0] for text in self._texts]),
        )

    def _definitions(self, concept: str) -> list[int]:
        if concept not in self._texts_of:
            known = self._terminology.concept(concept).definitions
            shortest = sorted(set(known), key=lambda text: (len(text), text))[: self._per_concept]
            self._texts_of[concept] = [self._texts.setdefault(text, len(self._texts)) for text in shortest]
        return self._texts_of[concept]
