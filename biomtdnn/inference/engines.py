"""Runs what stands behind a predictor: a saved model, its ONNX export, or an ensemble of them."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from biomtdnn.data.examples import Example
from biomtdnn.data.task_types.calibration import apply_temperature
from biomtdnn.data.task_types.tokens import as_objects
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.input_stats import InputStats
from biomtdnn.features.pieces.batches import PieceFeatures, PieceFeaturizer
from biomtdnn.inference.export.onnx_model import OnnxModel
from biomtdnn.inference.options import Options
from biomtdnn.inference.scoring import all_rows, by_example, naming_full_device, reorder_scores, score
from biomtdnn.inference.terminology_check import find_terminology
from biomtdnn.knowledge.facts.writer import Fact
from biomtdnn.models.attention_map import AttentionMap
from biomtdnn.models.devices import has_usable_gpu
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.encoders.pretrained import explaining_load_errors
from biomtdnn.models.input_reader import InputReader
from biomtdnn.models.kernels import cpu_has_bf16
from biomtdnn.models.kinds import ModelKind
from biomtdnn.models.kinds.transformer import TransformerKind
from biomtdnn.models.manifest import Manifest
from biomtdnn.models.methods import load_method
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking


@dataclass(frozen=True)
class Scored:
    """A head's scores for some examples, with what was cut or linked in their input."""

    scores: np.ndarray  # one item an example, as the task's type defines it; calibrated
    stats: InputStats
    logits: np.ndarray | None = None  # the scores before their softmax, if the engine has those
    targets: dict[str, np.ndarray] = field(default_factory=dict)  # one item an example, as `Target` has it
    vectors: np.ndarray | None = None  # [examples, width], which sum up what an adapter read


class Engine(Protocol):
    """A loaded model of any form, which scores examples and can say what it read."""

    manifest: Manifest
    method: KnowledgeMethod  # with the lists by which the model reads a text
    linking: Linking | None
    precision: str = "fp32"
    # Opens the model that verify consults on doubtful claims. It is large, and predicting never needs it.
    second_reader: Callable[[], "Engine"] | None
    omissions: "Engine | None" = None  # the model that finds what a summary leaves out

    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored: ...

    def facts(self, example: Example) -> list[Fact]:
        """List what is written into the example's premise."""

    def attention_maps(self, example: Example) -> list[AttentionMap]:
        """List the matrices inside the model for one pair."""

    def without_knowledge(self) -> "Engine":
        """Return an engine that gives the same weights the text alone."""


def scoring_linking(engine: Engine) -> Linking | None:
    """Give the terminology and linker that plain pairs get, which are the ones that results may name."""
    return None if engine.linking and engine.linking.for_checker_only else engine.linking


def move_to_device(model: torch.nn.Module, options: Options) -> None:
    device = options.device or ("cuda" if has_usable_gpu() else "cpu")
    try:
        model.to(device)
    except (RuntimeError, AssertionError, TypeError) as error:
        raise BiomtdnnError(f"Cannot use the device '{device}': {error}") from None


def uses_bf16(options: Options, device: torch.device) -> bool:
    """`auto` takes bf16 only where the processor has it, since an imitation is far slower than fp32."""
    if options.precision != "auto":
        return options.precision == "bf16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and cpu_has_bf16()


def uses_int8(options: Options, manifest: Manifest, encoder: Encoder | None) -> bool:
    """Unless another precision is named, a model that was trained for int8 gets it wherever that runs."""
    is_able = encoder is not None and encoder.can_use_int8
    if options.precision == "int8" and not is_able:
        raise BiomtdnnError(
            "int8 needs an encoder that runs without padding, on an x86 processor with AVX2.",
            "Leave precision out, or export the model to ONNX in int8.",
        )
    is_own = bool(manifest.adapter and manifest.adapter.int8) and options.precision in (None, "auto")
    return is_able and (is_own or options.precision == "int8")


class SingleModelEngine(Engine):
    """The base of the engines that run one model, which finds that model's terminology."""

    reader: InputReader
    second_reader: Callable[[], Engine] | None = None

    def __init__(self, manifest: Manifest, method: KnowledgeMethod, options: Options) -> None:
        self.manifest, self.method, self.linking = manifest, method, None
        record = manifest.knowledge
        if record and not (record.for_checker_only and options.wants_no_terminology):
            if options.wants_no_terminology:
                raise BiomtdnnError("This model was trained with a terminology, so it cannot run with none.")
            if record.external_linker and options.linker is None:
                raise BiomtdnnError(
                    "This model was trained on another linker's output. Give --linker with MetaMap's output "
                    "for these texts, or '--linker dictionary' to use the built-in linker "
                    "(in Python, linker=)."
                )
            found = find_terminology(record, options.terminology, options.accept_terminology, options.data)
            linking = method.open_linking(found, None if options.linker == "dictionary" else options.linker)
            unasked = record.for_checker_only and not options.asks_for_knowledge
            self.linking = replace(linking, for_checker_only=unasked)

    def facts(self, example: Example) -> list[Fact]:
        return self.reader.facts(example)

    @torch.no_grad()
    def attention_maps(self, example: Example) -> list[AttentionMap]:
        maps = () if self.manifest.hypothesis_only else self._all_maps(example)
        return [one for one in maps if one.values.size]

    def _all_maps(self, example: Example) -> Iterable[AttentionMap]:
        limit, linking = self.manifest.max_length, scoring_linking(self)
        return self.reader.method.attention_maps(linking, example, limit) if linking else ()

    def without_knowledge(self) -> Engine:
        other = copy.copy(self)
        other.reader = replace(self.reader, with_knowledge=False)
        return other


class TorchEngine(SingleModelEngine):
    """An engine that runs one of this package's models in PyTorch."""

    def __init__(self, manifest: Manifest, system: ModelKind, options: Options) -> None:
        self.system = system
        move_to_device(system.model, options)
        super().__init__(manifest, self.system.method, options)
        self.reader = self.system.reader(self.linking)
        device, encoder = system.model.device, system.model.encoder
        can_halve = manifest.kind.trains_by_gradient if options.precision == "bf16" else encoder is not None
        if uses_int8(options, manifest, encoder):
            assert isinstance(system, TransformerKind)
            self.precision = "int8"
            system.model.encoder.use_int8(system.tokenizer)
        else:
            self.precision = "bf16" if can_halve and uses_bf16(options, device) else "fp32"
            if encoder is not None and device.type == "cpu":
                encoder.prepare_to_predict(self.precision == "bf16" and options.precision == "auto")
        for head in manifest.heads:
            system.model.head(head.name).gives_logits = head.task_type.picks_one_label

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.system.model.device.type, torch.bfloat16, enabled=self.precision == "bf16")

    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored:
        features, model = self.reader(examples, self.manifest.head(task).task_type), self.system.model
        with self._autocast(), naming_full_device("Use precision bf16, or another device."):
            answers = score(model, task, features, all_rows(features), progress)
        logits, stats, targets = by_example(features, answers.scores), features.stats, answers.targets
        if not self.manifest.head(task).task_type.picks_one_label:
            return Scored(logits, stats, targets=targets)
        scores = model.head(task).normalise(torch.from_numpy(logits)).numpy()
        temperature = self.manifest.temperatures.get(task)
        scores, logits = apply_temperature(scores, temperature), logits / (temperature or 1)
        return Scored(scores, stats, logits, targets, answers.vectors)

    def _all_maps(self, example: Example) -> Iterable[AttentionMap]:
        with self._autocast():
            return list(self.system.attention_maps(self.reader, example))


class OnnxEngine(SingleModelEngine):
    """An engine that runs an ONNX export on the CPU."""

    def __init__(self, manifest: Manifest, folder: Path, options: Options) -> None:
        precisions = (None, "auto", "fp32", manifest.onnx)
        if options.device not in (None, "cpu") or options.precision not in precisions:
            problem = f"{folder} is an ONNX export: it runs on the CPU, in {manifest.onnx}."
            raise BiomtdnnError(problem, "For another device or precision, use the model it came from.")
        manifest.require_intact(folder)
        with explaining_load_errors(f"the model {folder}"):
            method = load_method(manifest, folder)
        self.model = OnnxModel(manifest, folder, reads_knowledge=method.module is not None)
        super().__init__(manifest, method, options)
        self.precision, plain = str(manifest.onnx), PieceFeaturizer(self.model.pieces)
        self.reader = InputReader(plain, method, self.linking, manifest.hypothesis_only)

    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored:
        features = self.reader(examples, self.manifest.head(task).task_type)
        assert isinstance(features, PieceFeatures)
        return Scored(by_example(features, self.model.score(task, features, progress)), features.stats)


class Ensemble:
    """An engine that averages the answers of several others."""

    second_reader: Callable[[], Engine] | None = None
    omissions: Engine | None = None

    def __init__(self, manifest: Manifest, members: list[Engine]) -> None:
        self.manifest, self.members = manifest, members
        leading = min(members, key=lambda one: (scoring_linking(one) is None, one.linking is None))
        self.method, self.linking, self.precision = leading.method, leading.linking, leading.precision

    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored:
        head, parts, all_stats, others = self.manifest.head(task), [], [], []
        for member in self.members:
            scored = member.score(task, examples, progress)
            parts.append(reorder_scores(scored.scores, member.manifest.head(task), head))
            all_stats.append(scored.stats)
            others.append(scored.targets)
        targets = {
            one.name: as_objects([*map(one.average, zip(*(own[one.name] for own in others), strict=True))])
            for one in head.other_targets
        }
        stats = next((stats for stats in all_stats if stats.coverage), all_stats[0])
        cut = np.any([stats.truncated for stats in all_stats], axis=0)
        stats = replace(stats, truncated=cut, vocabulary=None)
        return Scored(head.task_type.writer.average(parts), stats, targets=targets)

    def facts(self, example: Example) -> list[Fact]:
        return next(filter(None, (member.facts(example) for member in self.members)), [])

    def attention_maps(self, example: Example) -> list[AttentionMap]:
        members = enumerate(self.members, 1)
        return [replace(one, member=n) for n, member in members for one in member.attention_maps(example)]

    def without_knowledge(self) -> Engine:
        return Ensemble(self.manifest, [member.without_knowledge() for member in self.members])
