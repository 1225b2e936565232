"""A model together with all that turns text into its input."""

from dataclasses import dataclass
from typing import Any

from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.features.protocols import Featurizer, without_premises
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.features.words.overlap import OverlapFeaturizer
from biomtdnn.features.words.word_pairs import SentenceFeaturizer, SentenceKnowledge
from biomtdnn.models.base import Model
from biomtdnn.models.baselines.bicnn_mi import BiCnnMi
from biomtdnn.models.baselines.esim import Esim
from biomtdnn.models.baselines.infersent import InferSent
from biomtdnn.models.baselines.layers import WordModel
from biomtdnn.models.methods.linking import Linking, piece_featurizer

WORD_NETWORKS = {"bicnn-mi": BiCnnMi, "infersent": InferSent, "esim": Esim}


@dataclass(frozen=True)
class System:
    model: Model
    max_length: int
    hypothesis_only: bool = False
    tokenizer: Any = None
    vectors: WordVectors | None = None
    embedder: Any = None  # the feature baseline's

    def featurizer(self, linking: Linking | None) -> Featurizer:
        whole = self._whole(linking)
        return without_premises(whole) if self.hypothesis_only else whole

    def _whole(self, linking: Linking | None) -> Featurizer:
        if self.embedder is not None:
            return OverlapFeaturizer(self.embedder, self.max_length)
        pieces = None if self.tokenizer is None else WordPieces(self.tokenizer, self.max_length)
        if isinstance(self.model, WordModel):
            assert self.vectors is not None
            wanted = self.model.spec.definitions
            sizes = (wanted.per_concept, wanted.max_length) if wanted else None
            terms = SentenceKnowledge(linking.terminology, linking.linker, sizes) if linking else None
            return SentenceFeaturizer(self.vectors, pieces, self.max_length, terms)
        assert pieces is not None
        return piece_featurizer(pieces, linking, self.vectors)
