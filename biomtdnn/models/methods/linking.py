"""A terminology and its linker, and the way in which they reach a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from biomtdnn.features.knowledge.facts import FactFeaturizer
from biomtdnn.features.knowledge.path_attention import Knowledge
from biomtdnn.features.pieces.batches import PieceFeaturizer
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.features.protocols import Featurizer
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.facts.sources import IN_A_MODEL, FactLists
from biomtdnn.knowledge.facts.writer import FactWriter
from biomtdnn.knowledge.shuffling import ShuffledLinker
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.models.specs import Method


class _Settings(Protocol):
    """What a config and a saved model both say of knowledge."""

    @property
    def temperature(self) -> float: ...
    @property
    def method(self) -> Method: ...
    @property
    def shuffled(self) -> bool: ...


@dataclass(frozen=True)
class Linking:
    terminology: Terminology
    linker: Linker
    temperature: float
    lists: FactLists | None = None  # for a model that reads facts
    shuffled: bool = False

    @classmethod
    def of(
        cls, terminology: Terminology, linker: Linker, settings: _Settings, model: Path | None = None
    ) -> "Linking":
        """`model` is the folder of a saved one."""
        lists = None
        if settings.method == "facts":
            lists = FactLists.read(model / IN_A_MODEL) if model else FactLists.read()
        shuffled = settings.shuffled
        linker = ShuffledLinker(terminology, linker) if shuffled else linker
        return cls(terminology, linker, settings.temperature, lists, shuffled)

    def without_knowledge(self) -> "Linking":
        """Under which no word is known, so a branch gets zeros and no fact is written."""
        return Linking(self.terminology, _NoLinks(), self.temperature)


class _NoLinks:
    def link(self, texts: Sequence[str]) -> list[list[Mention]]:
        return [[] for _ in texts]


def piece_featurizer(pieces: WordPieces, linking: Linking | None, vectors: WordVectors | None) -> Featurizer:
    if linking and linking.lists:
        writer = FactWriter(linking.terminology, linking.linker, linking.lists, linking.shuffled)
        return FactFeaturizer(pieces, writer)
    if linking is None or vectors is None:
        return PieceFeaturizer(pieces)
    return PieceFeaturizer(
        pieces, Knowledge(linking.terminology, linking.linker, vectors, linking.temperature)
    )
