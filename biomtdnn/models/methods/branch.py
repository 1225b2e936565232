"""The published knowledge branch: paths attend over word vectors, and the result joins the encoder's."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from biomtdnn.data.examples import Example
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.input_stats import Coverage
from biomtdnn.features.knowledge.interaction import attention
from biomtdnn.features.knowledge.path_attention import PathFeaturizer
from biomtdnn.features.protocols import Featurizer
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.models.attention_map import AttentionMap
from biomtdnn.models.methods.linking import Linking
from biomtdnn.models.methods.word_paths import PathMethod
from biomtdnn.models.settings import KnowledgeSettings, ModelSettings


class KnowledgeBranch(nn.Module):
    """The layer that turns a pair's attended word vectors into one vector for the heads."""

    def __init__(self, vector_dimension: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.feed_forward = nn.Linear(4 * vector_dimension, width)

    def forward(self, attended: Tensor) -> Tensor:
        """Turn the mean attended premise and hypothesis, [examples, 2, dimension], into [examples, width]."""
        premise, hypothesis = attended.unbind(1)
        composed = torch.cat([premise, hypothesis, premise * hypothesis, premise - hypothesis], dim=-1)
        return self.feed_forward(composed).relu()


class Branch(PathMethod):
    """The published knowledge method, in which paths between concepts feed a `KnowledgeBranch`."""

    description = "compute the input of the knowledge branch"

    def __init__(self, settings: KnowledgeSettings, saved: Path | None = None) -> None:
        super().__init__(settings, saved)
        if saved:
            self.vectors = WordVectors.load(saved)
            self.module = KnowledgeBranch(self.vectors.dimension, settings.width)

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.vectors.save(folder)

    def build_module(self, settings: ModelSettings, embeddings: np.ndarray, parent: Any) -> None:
        path, width = settings.vector_file(), self.settings.width
        if isinstance(parent, Branch) and not path and parent.module.width == width:
            self.vectors, self.module = parent.vectors, parent.module
            return
        own = WordVectors.read(path, settings.max_words) if path else None
        self.vectors = own or WordVectors.from_embeddings(embeddings)
        self.module = KnowledgeBranch(self.vectors.dimension, width)

    def trial_inputs(self, count: int) -> np.ndarray:
        shape = (count, 2, self.vectors.dimension)
        return np.random.default_rng(0).normal(0, self.vectors.scale, shape).astype(np.float32)

    def featurizer(self, plain: Any, linking: Linking) -> Featurizer:
        temperature = self.settings.temperature
        return PathFeaturizer(plain.pieces, linking.terminology, linking.linker, self.vectors, temperature)

    def check_coverage(self, terminology: str, tasks: Sequence[Coverage]) -> None:
        if all(counts.words_without_vector == counts.linked_words for counts in tasks):
            raise BiomtdnnError("word_vectors shares no word with the linked text.")
        super().check_coverage(terminology, tasks)

    def attention_maps(self, linking: Linking, example: Example, limit: int) -> Iterator[AttentionMap]:
        [paths] = super().attention_maps(linking, example, limit)
        yield paths
        if (paths.values >= 0).any():
            words, temperature = (paths.premise, paths.hypothesis), self.settings.temperature
            yield AttentionMap("knowledge", *words, attention(paths.values, temperature), "premise")
            yield AttentionMap("knowledge", *words, attention(paths.values.T, temperature).T, "hypothesis")
