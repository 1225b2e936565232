"""Relations: the heads learn how the two texts' terms are related, and which of them are denied."""

from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from biomtdnn.features.input_stats import Coverage
from biomtdnn.features.knowledge.joins import FLAGS, JoinFeaturizer
from biomtdnn.features.protocols import Featurizer
from biomtdnn.models.methods.linking import Linking
from biomtdnn.models.methods.word_paths import PathMethod
from biomtdnn.models.settings import KnowledgeSettings, ModelSettings

# A flag has one weight a label, where the encoder has hundreds. This lets it learn at the encoder's rates.
_GAIN = 32.0


class FlagBranch(nn.Module):
    """Hands the flags to the heads, whose columns for them start at zero.

    With no hidden layer and no bias, a flag that training never saw adds nothing to an answer.
    """

    width = len(FLAGS)

    def forward(self, flags: Tensor) -> Tensor:
        return flags * _GAIN


class RelationFlags(PathMethod):
    """The knowledge method that gives the heads the kind and direction of each path between the two texts."""

    description = "flag the relations between the two texts"

    def __init__(self, settings: KnowledgeSettings, saved: Path | None = None) -> None:
        super().__init__(settings, saved)
        self.module = FlagBranch()

    def build_module(self, settings: ModelSettings, embeddings: np.ndarray, parent: Any) -> None:
        if isinstance(parent, RelationFlags):
            self.module = parent.module  # so that inherited heads keep their columns

    def trial_inputs(self, count: int) -> np.ndarray:
        return np.random.default_rng(0).integers(0, 2, (count, len(FLAGS))).astype(np.float32)

    def featurizer(self, plain: Any, linking: Linking) -> Featurizer:
        return JoinFeaturizer(plain.pieces, linking.terminology, linking.linker, self.rules)

    def describe_coverage(self, counts: Coverage) -> str:
        return f"a relation in {(counts.pairs_with_path or 0) / counts.pairs:.1%}"
