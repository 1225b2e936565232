"""The feature baseline: a logistic regression on overlap and on a sentence encoder's vectors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.features.protocols import Features, Featurizer
from biomtdnn.features.words.overlap import OverlapFeaturizer
from biomtdnn.models.baselines.logistic import FeatureModel, load_embedder
from biomtdnn.models.kinds.base import ENCODER_FOLDER, ModelKind
from biomtdnn.models.manifest import Manifest
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.settings import ModelSettings
from biomtdnn.models.specs import HeadSpec


@dataclass(frozen=True)
class LogisticKind(ModelKind):
    """The feature baseline together with its sentence encoder."""

    model: FeatureModel
    embedder: Any  # a SentenceTransformer

    @classmethod
    def build(
        cls, settings: ModelSettings, tasks: list[TaskSpec], method: KnowledgeMethod, parent: Any
    ) -> Self:
        model = FeatureModel([HeadSpec(name=task.name, type=task.type, labels=task.labels) for task in tasks])
        # The regression is fitted afresh, so a parent gives only its sentence encoder.
        embedder = parent.embedder if parent else load_embedder(settings.stock_encoder)
        return cls(model, method, settings.max_length, settings.hypothesis_only, embedder)

    @classmethod
    def load(cls, manifest: Manifest, folder: Path, method: KnowledgeMethod, packing: bool) -> Self:
        model, embedder = FeatureModel(manifest.heads), load_embedder(folder / ENCODER_FOLDER)
        return cls(model, method, manifest.max_length, manifest.hypothesis_only, embedder)

    def save(self, folder: Path) -> None:
        self.embedder.save(str(folder / ENCODER_FOLDER), create_model_card=False)

    def plain_featurizer(self) -> Featurizer:
        return OverlapFeaturizer(self.embedder, self.max_length)

    def fit(self, task: str, features: Features, targets: np.ndarray) -> None:
        self.model.fit(task, features.contents()["features"], targets)
