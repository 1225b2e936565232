"""Trains copies of a model further on one head, keeping all else that the model came with."""

import logging
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.data.examples import Example, Examples, Split
from biomtdnn.data.loading import fingerprint
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError, DifferentRun
from biomtdnn.files.locations import model_path
from biomtdnn.inference.loading import load_engine, open_engine
from biomtdnn.inference.options import Options
from biomtdnn.inference.scoring import reorder_scores
from biomtdnn.inference.stock_models import convert_stock
from biomtdnn.models import second_reader
from biomtdnn.models.manifest import MODEL_CARD, Manifest, read_manifest
from biomtdnn.models.methods import load_method
from biomtdnn.models.saved import save_model
from biomtdnn.models.specs import HeadSpec
from biomtdnn.models.stock import is_stock
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, read_config
from biomtdnn.training.run import Run
from biomtdnn.training.setup.task_data import prepare_task

log = logging.getLogger(__name__)

_TRAINING_KEYS = TrainConfig.model_fields.keys() - {
    *("output", "tasks", "model", "encoder", "init_from", "inherit_head", "keep_heads", "pair_head"),
    *("terminology", "knowledge", "hypothesis_only", "second_reader", "patience", "calibrate"),
    *(
        "adapter",
        "checker",
        "teacher",
        "teacher_weight",
        "target_weights",
        "target",
        "overlap",
        "task_balance",
    ),
}
_ADAPTED = (
    b"> `biomtdnn adapt` corrected this copy. The scores below are those of the model that it began as.\n\n"
)


class HeadTrainer:
    """The model that adapt starts from, and the runs that each train a copy of it in the folder `work`."""

    def __init__(
        self, model: str | Path, task: str | None, options: Options, overrides: Mapping[str, Any], work: Path
    ) -> None:
        for key in sorted(overrides.keys() & TrainConfig.model_fields.keys() - _TRAINING_KEYS):
            raise BiomtdnnError(f"adapt sets {key} itself. For full control, use `biomtdnn train`.")
        self._source, self._work = model_path(model), work
        if is_stock(model):
            shutil.rmtree(work / "stock", ignore_errors=True)
            save_model(*convert_stock(model, options), work / "stock")
            self._source, options = work / "stock", replace(options, labels=None)
        self.head = _adaptable_head(read_manifest(self._source), task)
        self.parent = load_engine(self._source, options)
        manifest, linking = self.parent.manifest, self.parent.linking
        terminology = linking and str(linking.terminology.folder)
        self._options = replace(options, terminology=terminology)
        values = merge(read_config("adapt"), {"max_length": manifest.max_length, **overrides})
        values |= {"init_from": str(self._source), "keep_heads": True}
        values |= {"tasks": [self.head.name], "inherit_head": self.head.name}
        values["slice_terminology"] = "none"
        values |= {"terminology": terminology, "accept_terminology": options.accept_terminology}
        values |= manifest.model_dump(include={"hypothesis_only", "abstain_below"} - overrides.keys())
        if record := manifest.knowledge:
            values["knowledge"] = record.settings
        self.config = TrainConfig.parse(values, "adapt")

    def train(self, examples: list[Example], name: str) -> Path:
        """Start or resume the run of that name, and return its model's folder."""
        about = self.head.model_dump(include={"name", "type", "options", "labels", "dropout", "targets"})
        spec = TaskSpec.parse(about | {"splits": {"train": "rows"}}, "adapt")
        rows = Split(examples, "the rows given to adapt", fingerprint(examples))
        task = prepare_task(spec, {"train": rows})
        method = load_method(self.parent.manifest, self._source)  # with the model's own glossary and rules
        run = Run(self.config.model_copy(update={"output": str(self._work / name)}), [task], method=method)
        try:
            run.complete()
        except DifferentRun:
            log.warning("%s is from other rows, settings or weights, so it starts again.", run.folder.path)
            shutil.rmtree(run.folder.model, ignore_errors=True)  # first, or a kill could leave it in the way
            shutil.rmtree(run.folder.path)
            return self.train(examples, name)
        return run.folder.model

    def scores(self, model: Path, examples: Examples) -> np.ndarray:
        engine, name = open_engine(model, self._options), self.head.name
        scores = engine.score(name, examples, progress=True).scores
        return reorder_scores(scores, engine.manifest.head(name), self.head)

    def finish(self, model: Path, temperature: float | None) -> None:
        """Save a trained model's calibration, and what it keeps of its parent, such as a second reader."""
        manifest, parent = read_manifest(model), self.parent.manifest
        own = {Path(name).parts[0] for name in manifest.checksums}
        listed = {Path(name).parts[0] for name in parent.checksums} | {second_reader.FOLDER}
        for name in listed - own:
            if (self._source / name).is_dir():
                self._copy_files(name, model)
        changes: dict[str, Any] = {
            "temperatures": manifest.temperatures | {self.head.name: temperature},
            "second_reader": parent.second_reader,
        }
        if manifest.knowledge and parent.knowledge:
            places = tuple(dict.fromkeys([*manifest.knowledge.places, *parent.knowledge.places]))
            changes["knowledge"] = manifest.knowledge.model_copy(update={"places": places})
        manifest.model_copy(update=changes).write(model)

    def copy(self, checker: Mapping[str, Any], name: str) -> None:
        """Save the model as it is, with those changes to its checker's settings, as the run of that name."""
        shutil.rmtree(self._work / name, ignore_errors=True)
        self._copy_files("", model := self._work / name / "model")
        if checker and (card := model / MODEL_CARD).exists():
            card.write_bytes(_ADAPTED + card.read_bytes().removeprefix(_ADAPTED))
        manifest = read_manifest(model)
        manifest.model_copy(update={"checker": manifest.checker | dict(checker)}).write(model)

    def _copy_files(self, folder: str, model: Path) -> None:
        """Copy without permissions, as an installed model may be read-only. The output may lie in it."""
        source, output = self._source.resolve(), self._work.parent.resolve()
        for file in [one for one in (source / folder).rglob("*") if one.is_file()]:
            if not (output.is_relative_to(source) and file.is_relative_to(output)):
                (copy := model / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)


def _adaptable_head(manifest: Manifest, task: str | None) -> HeadSpec:
    if manifest.members or manifest.onnx or not manifest.kind.exports:
        raise BiomtdnnError(
            "adapt takes one transformer model: not an ensemble, an ONNX export or a baseline."
        )
    if manifest.knowledge and manifest.knowledge.external_linker:
        raise BiomtdnnError("This model needs another linker's output. Use `biomtdnn train` with init_from.")
    head = manifest.head(task)
    if not head.task_type.picks_one_label:
        raise BiomtdnnError(
            f"adapt is for a head that picks one label, and {head.name} is a {head.type} head. "
            "Use `biomtdnn train` with init_from."
        )
    return head
