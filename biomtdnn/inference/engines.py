"""What stands behind a predictor: one saved model, its ONNX export, or several whose answers are averaged."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from biomtdnn.data.examples import Example
from biomtdnn.data.task_types.calibration import apply_temperature
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.input_stats import InputStats
from biomtdnn.features.knowledge.facts import FactFeaturizer
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.features.protocols import Featurizer
from biomtdnn.inference.evaluation.results import reorder_scores
from biomtdnn.inference.export.onnx_model import OnnxModel
from biomtdnn.inference.scoring import naming_full_device, score
from biomtdnn.inference.terminology_check import find_terminology
from biomtdnn.knowledge.facts.writer import Fact
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.models.manifest import MEMBERS, KnowledgeRecord, Manifest, read_manifest
from biomtdnn.models.methods.linking import Linking
from biomtdnn.models.saved import load_model
from biomtdnn.models.specs import HeadSpec


@dataclass(frozen=True)
class Options:
    """The arguments of `biomtdnn.load`."""

    device: str | None = None
    precision: str = "fp32"
    terminology: Any = None
    accept_terminology: bool = False
    linker: Any = None
    data: str | Path | None = None


@dataclass(frozen=True)
class Scored:
    scores: np.ndarray  # calibrated log-probabilities, or one score an example
    stats: InputStats


class Engine(Protocol):
    manifest: Manifest
    linking: Linking | None

    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored: ...

    def facts(self, example: Example) -> list[Fact]:
        """What is written into its premise."""
        ...

    def without_knowledge(self) -> "Engine":
        """The same weights, given the text alone."""
        ...


def open_engine(folder: Path, options: Options) -> Engine:
    manifest = read_manifest(folder)
    if manifest.members:
        members = [folder / MEMBERS / str(number + 1) for number in range(manifest.members)]
        return Ensemble(manifest, [open_engine(member, options) for member in members])
    return OnnxEngine(manifest, folder, options) if manifest.onnx else TorchEngine(folder, options)


def open_linking(record: KnowledgeRecord | None, folder: Path, options: Options) -> Linking | None:
    if record is None:
        return None
    if record.external_linker and options.linker is None:
        raise BiomtdnnError(
            "This model was trained on another linker's output. Give --linker with MetaMap's output for "
            "these texts, or '--linker dictionary' to use the built-in linker (in Python, linker=)."
        )
    found = find_terminology(record, options.terminology, options.accept_terminology, options.data)
    external = None if options.linker == "dictionary" else options.linker
    shorthand = folder / record.shorthand if record.shorthand and external is None else None
    return Linking.of(found, open_linker(found, external, shorthand), record, folder)


class TorchEngine:
    def __init__(self, folder: Path, options: Options) -> None:
        saved = load_model(folder)
        self.manifest, self.system = saved.manifest, saved.system
        device = options.device or ("cuda" if torch.cuda.is_available() else "cpu")
        try:
            self.system.model.to(device)
        except (RuntimeError, AssertionError) as error:
            raise BiomtdnnError(f"Cannot use the device '{device}': {error}") from None
        self.linking = open_linking(self.manifest.knowledge, folder, options)
        self.featurizer = self.system.featurizer(self.linking)
        self._bf16 = options.precision == "bf16" and self.manifest.model != "features"

    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored:
        features, model = self.featurizer(examples), self.system.model
        autocast = torch.autocast(model.device.type, torch.bfloat16, enabled=self._bf16)
        with autocast, naming_full_device("Use precision bf16, or another device."):
            scores = score(model, task, features, np.arange(len(examples)), progress)
        return Scored(apply_temperature(scores, self.manifest.temperatures.get(task)), features.stats)

    def facts(self, example: Example) -> list[Fact]:
        return _facts(self.featurizer, example)

    def without_knowledge(self) -> Engine:
        other = copy.copy(self)
        other.linking = self.linking and self.linking.without_knowledge()
        other.featurizer = self.system.featurizer(other.linking)
        return other


class OnnxEngine:
    def __init__(self, manifest: Manifest, folder: Path, options: Options) -> None:
        if options.device not in (None, "cpu") or options.precision != "fp32":
            raise BiomtdnnError(
                f"{folder} is an ONNX export: it runs on the CPU, in {manifest.onnx}. "
                "For another device or precision, use the model it came from."
            )
        self.manifest, self.model = manifest, OnnxModel(manifest, folder)
        self.linking = open_linking(manifest.knowledge, folder, options)
        self.featurizer = self.model.featurizer(self.linking)

    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored:
        features = self.featurizer(examples)
        assert isinstance(features, PieceFeatures)
        return Scored(self.model.score(task, features, progress), features.stats)

    def facts(self, example: Example) -> list[Fact]:
        return _facts(self.featurizer, example)

    def without_knowledge(self) -> Engine:
        other = copy.copy(self)
        other.linking = self.linking and self.linking.without_knowledge()
        other.featurizer = self.model.featurizer(other.linking)
        return other


class Ensemble:
    def __init__(self, manifest: Manifest, members: list[Engine]) -> None:
        self.manifest, self.members = manifest, members
        self.linking = next((member.linking for member in members if member.linking), None)

    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored:
        head, parts, all_stats = head_named(self.manifest, task), [], []
        for member in self.members:
            scored = member.score(task, examples, progress)
            parts.append(reorder_scores(scored.scores, head_named(member.manifest, task), head))
            all_stats.append(scored.stats)
        stats = next((stats for stats in all_stats if stats.coverage), all_stats[0])
        cut = np.any([stats.truncated for stats in all_stats], axis=0)
        return Scored(head.task_type.average(parts), replace(stats, truncated=cut, vocabulary=None))

    def facts(self, example: Example) -> list[Fact]:
        return next(filter(None, (member.facts(example) for member in self.members)), [])

    def without_knowledge(self) -> Engine:
        return Ensemble(self.manifest, [member.without_knowledge() for member in self.members])


def _facts(featurizer: Featurizer, example: Example) -> list[Fact]:
    return featurizer.inform([example])[0].facts if isinstance(featurizer, FactFeaturizer) else []


def head_named(manifest: Manifest, task: str) -> HeadSpec:
    return next(head for head in manifest.heads if head.name == task)
