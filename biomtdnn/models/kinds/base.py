"""The base class of the kinds of model."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from biomtdnn.data.examples import Example
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.features.protocols import Features, Featurizer
from biomtdnn.models.attention_map import AttentionMap
from biomtdnn.models.base import Model
from biomtdnn.models.input_reader import InputReader
from biomtdnn.models.manifest import Manifest
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking
from biomtdnn.models.settings import ModelSettings

ENCODER_FOLDER = "encoder"


@dataclass(frozen=True)
class ModelKind:
    """A model together with its knowledge method and whatever else it needs to read text."""

    model: Model
    method: KnowledgeMethod
    max_length: int
    hypothesis_only: bool

    @classmethod
    def build(
        cls, settings: ModelSettings, tasks: list[TaskSpec], method: KnowledgeMethod, parent: Any
    ) -> Self:
        """Make the model that a run starts from. `parent` is init_from, of this same class, or None."""
        raise NotImplementedError

    @classmethod
    def load(cls, manifest: Manifest, folder: Path, method: KnowledgeMethod, packing: bool) -> Self:
        """Build the model and read what `save` wrote. The caller loads the remaining weights."""
        raise NotImplementedError

    @classmethod
    def load_to_predict(
        cls, manifest: Manifest, folder: Path, method: KnowledgeMethod, packing: bool
    ) -> Self:
        """Do as `load` does, with any shortcut that a model may take if it is never trained or saved."""
        return cls.load(manifest, folder, method, packing)

    def save(self, folder: Path) -> None:
        """Write the encoder, tokenizer or word vectors. The caller writes the remaining weights."""
        raise NotImplementedError

    def manifest_fields(self) -> dict[str, Any]:
        """Give the manifest's keys that only this kind fills."""
        return {}

    def plain_featurizer(self) -> Featurizer:
        raise NotImplementedError

    def reader(self, linking: Linking | None) -> InputReader:
        return InputReader(self.plain_featurizer(), self.method, linking, self.hypothesis_only)

    def fit(self, task: str, features: Features, targets: np.ndarray) -> None:
        """Fit one head in one step, in a kind that is not trained by gradient."""
        raise NotImplementedError

    def attention_maps(self, reader: InputReader, example: Example) -> Iterator[AttentionMap]:
        """Give the matrices inside the model for one pair."""
        yield from ()
