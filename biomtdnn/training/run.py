"""Takes one run from a checked config and its data to a saved model and its results."""

import functools
import logging
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from biomtdnn.features.protocols import Features
from biomtdnn.files.locations import model_path
from biomtdnn.inference.scoring import Answers, naming_full_device
from biomtdnn.inference.terminology_check import record_of, require_own
from biomtdnn.knowledge.concepts import Linker
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.knowledge.terminology.sources import open_terminology
from biomtdnn.models import omissions_model, second_reader
from biomtdnn.models.encoders.pretrained import display_name
from biomtdnn.models.kinds import KINDS, ModelKind
from biomtdnn.models.manifest import Manifest, read_manifest
from biomtdnn.models.methods import METHODS
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking
from biomtdnn.models.saved import fingerprint, load_model, save_model
from biomtdnn.models.settings import is_packing_on
from biomtdnn.models.stock import is_stock
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.evaluation import shared_scores, split_figures, task_record
from biomtdnn.training.identity import experiment, identify, identify_encoder
from biomtdnn.training.loop.checkpoints import Checkpoints, Progress, stored_identity
from biomtdnn.training.loop.loop import Loop
from biomtdnn.training.loop.updates import Updater
from biomtdnn.training.names import encoder_name, system_name
from biomtdnn.training.processes import Processes
from biomtdnn.training.provenance import with_pinned_models
from biomtdnn.training.rerun_file import encoder_revision, note_test_scores, write_rerun
from biomtdnn.training.run_folder import RunFolder, results_heading
from biomtdnn.training.setup.distillation import teacher_probabilities, with_taught_rows
from biomtdnn.training.setup.frozen_states import with_frozen_states
from biomtdnn.training.setup.overlap import joined, read_seen_rows, write_seen_rows
from biomtdnn.training.setup.preparation import RunFeatures, featurize, featurize_task
from biomtdnn.training.setup.recorded_links import RecordedLinks
from biomtdnn.training.setup.target_task import target_name
from biomtdnn.training.setup.task_data import TaskData
from biomtdnn.training.setup.train_rows import with_train_rows

log = logging.getLogger(__name__)

OUT_OF_MEMORY = "Raise accumulation, lower max_length, or set gradient_checkpointing=true or lora.rank."

_Scores = dict[str, dict[str, Answers]]


class Run:
    """One training run, which can be started, resumed or found to be finished already."""

    def __init__(
        self,
        config: TrainConfig,
        tasks: list[TaskData],
        linker: Linker | None = None,
        method: KnowledgeMethod | None = None,
    ) -> None:
        """Set up a run. `method` is a saved model's, if the run is to keep that model's own lists."""
        self.config, self.tasks = config, with_train_rows(config, tasks)
        self.processes = Processes(config)
        self.folder = RunFolder(config.output)
        self.parent = read_manifest(Path(config.init_from).expanduser()) if config.init_from else None
        self.encoder = encoder_name(config, self.parent)
        self.terminology = open_terminology(config.terminology, config.data) if config.terminology else None
        if self.terminology is not None and self.parent and self.parent.knowledge:
            require_own(self.parent.knowledge, self.terminology, config.accept_terminology)
        self.identity = identify(
            config,
            tasks,
            encoder=identify_encoder(config.stock_encoder) if config.needs_stock_encoder else self.encoder,
            second_reader=config.second_reader and identify_encoder(config.second_reader),
            omissions=config.omissions and read_manifest(omissions_model.find(config.omissions)).fingerprint,
            teacher=config.teacher and _identify_teacher(config.teacher),
            init_from=self.parent.fingerprint if self.parent else None,
            terminology=None if self.terminology is None else self.terminology.fingerprint,
        )
        self.method = method or METHODS[config.method_name](config.knowledge)
        self.identity |= self.method.identity()
        self.linker, self._own_linker = linker or config.knowledge.linker, None
        if linker and self.terminology is not None:
            checked = open_linker(self.terminology, linker, config.knowledge.shorthand)
            self.linker = recorded = RecordedLinks(checked, tasks)
            self.identity["knowledge.linker"] = self._own_linker = type(linker).__name__
            self.identity["the linker's links"] = recorded.fingerprint
        if config.target == "auto" and len(tasks) > 1 and self._began_without_a_target():
            self.config = config.model_copy(update={"target": None})
            del self.identity["target"]
        self.experiment = experiment(self.identity, self.parent.experiment if self.parent else None)
        self.stages = (*(self.parent.stages if self.parent else ()), tuple(task.spec.name for task in tasks))
        self.name, self._pinned = system_name(config, self.stages), config

    def _began_without_a_target(self) -> bool:
        """Say whether the folder's run is from a release in which the tasks' mean always chose the epoch."""
        results = self.folder.stored_results()
        stored = results["settings"] if results else stored_identity(self.folder.checkpoint)
        return stored is not None and "target" not in stored

    def complete(self) -> dict[str, Any]:
        """Start or resume the run, unless it is finished. Return the content of results.json."""
        from_main = self.processes.from_main
        with self.processes.naming_lost_peers(), naming_full_device(OUT_OF_MEMORY):
            finished = functools.partial(self.folder.finished, self.identity)
            # A finished run needs no lock, so its folder may be read-only.
            if (results := from_main(finished)) and not self._lacks_test_scores(results):
                return results
            from_main(self.folder.claim)
            try:
                # Another run may have ended just before the lock was taken.
                if results := results or from_main(lambda: finished() if self.folder.is_complete else None):
                    return self._add_test_scores(results) if self._lacks_test_scores(results) else results
                self.processes.require_shared(self.folder.checkpoint)
                return self._train()
            finally:
                self.folder.release()

    def _lacks_test_scores(self, results: dict[str, Any]) -> bool:
        return self.config.evaluate_test and not results["settings"].get("evaluate_test", True)

    def _add_test_scores(self, results: dict[str, Any]) -> dict[str, Any]:
        """Score the saved model on the splits that its run left out, calibrated as the run was."""
        log.info("Adding test scores to %s.", self.folder.path)
        system = load_model(self.folder.model, is_packing_on(self.config.packing))
        model, linking = system.model.to(self.processes.device), self._open_linking(system.method)
        for task in self.tasks:
            record = results["tasks"][task.spec.name]
            unscored = [name for name in task.splits if name not in record["splits"]]
            read = featurize_task(task, unscored, system, linking, self.config.kind.length_unit)
            for name, features in read.items():
                raw = shared_scores(model, task.spec.name, features, self.processes)
                figures = split_figures(task, name, features.stats, raw, record, self.config)
                record["splits"][name] = features.stats.summary(task.splits[name]) | figures
        results |= {"experiment": self.experiment, "settings": self.identity}
        self.processes.from_main(lambda: note_test_scores(self.folder.path))
        self.processes.from_main(lambda: self.folder.write_results(results))
        return results

    def prepare(self) -> tuple[ModelKind, RunFeatures]:
        """Build the model that the run starts from, and turn every split into its input."""
        if self.config.second_reader:
            second_reader.require_usable(self.config.second_reader)
        config, parent = self.config, None
        torch.manual_seed(config.seed)
        if config.init_from:
            parent = load_model(Path(config.init_from).expanduser(), is_packing_on(config.packing))
        system = KINDS[config.model].build(config, [task.spec for task in self.tasks], self.method, parent)
        features = featurize(self.tasks, system, self._open_linking(self.method), config.kind.length_unit)
        if config.kind.trains_by_gradient:
            self.method.before_training(system.model, [splits["train"] for splits in features.values()])
        return system, features

    def _open_linking(self, method: KnowledgeMethod) -> Linking | None:
        return None if self.terminology is None else method.open_linking(self.terminology, self.linker)

    def _train(self) -> dict[str, Any]:
        config, processes = self.config, self.processes
        log.info(
            "Training %s in %s. World size: %d (%s, %s, %s).",
            *(self.name, self.folder.path, processes.count, processes.device.type, processes.precision),
            "sharded" if processes.shards else f"threads: {torch.get_num_threads()}",
        )
        self.tasks = [self.taught(task) if task.unlabelled else task for task in self.tasks]
        system, features = self.prepare()
        self._pinned = with_pinned_models(config)  # now, as the hub's cache may move on during a long run
        scalars = {key: value for key, value in self.identity.items() if isinstance(value, str | int | float)}
        processes.accelerator.init_trackers("biomtdnn", scalars)
        try:
            fit = self._train_network if config.kind.trains_by_gradient else self._fit_in_one_step
            progress, scores = fit(system, features)
            results = processes.from_main(lambda: self._results(features, progress, scores))
            processes.from_main(lambda: self._write_rerun(results))
            processes.from_main(lambda: self._save(system, results))
        finally:
            # Not end_training, which also ends the process group that a later run needs.
            for tracker in processes.accelerator.trackers:
                tracker.finish()
            processes.accelerator.free_memory()
        return results

    def taught(self, task: TaskData) -> TaskData:
        """Add a task's unlabelled rows to its training rows, with the teacher's answers."""
        about = self.config, self.identity["teacher"], self.folder.checkpoint, str(self.processes.device)
        probabilities = self.processes.from_main(lambda: teacher_probabilities(task, *about))
        return with_taught_rows(task, probabilities, self.config.teacher_weight)

    def _train_network(self, system: ModelKind, features: RunFeatures) -> tuple[Progress, _Scores]:
        model, train = system.model, [splits["train"] for splits in features.values()]
        identity = self.identity | _input_fingerprints(system, train)
        checkpoints = self._checkpoints(identity)
        if model.adapter:
            features = with_frozen_states(system, features, self.config.keep_states, self.processes)
        loop = Loop(Updater(model, self.tasks, features, self.config, self.processes), checkpoints)
        progress = loop.fit()
        scores: _Scores = {}
        for task in self.tasks:
            scores[task.spec.name] = {split: loop.final_scores(task, split) for split in _scored_splits(task)}
        self.processes.from_main(loop.finish)
        return progress, scores

    def _checkpoints(self, identity: dict[str, Any]) -> Checkpoints:
        return Checkpoints(self.folder.checkpoint, identity, self.processes)

    def _fit_in_one_step(self, system: ModelKind, features: RunFeatures) -> tuple[Progress, _Scores]:
        began, scores = time.monotonic(), {}
        for task in self.tasks:
            name, splits = task.spec.name, features[task.spec.name]
            system.fit(name, splits["train"], task.targets)
            scores[name] = {
                split: shared_scores(system.model, name, splits[split], self.processes)
                for split in _scored_splits(task)
            }
        return Progress(seconds=time.monotonic() - began), scores

    def _results(self, features: RunFeatures, progress: Progress, scores: _Scores) -> dict[str, Any]:
        tasks = {
            name: task_record(task, features[name], scores[name], self.config)
            for name, task in zip(features, self.tasks, strict=True)
        }
        best = progress.history[progress.best_epoch - 1] if progress.best_epoch else {"epoch": 0, "step": 0}
        return {
            **results_heading(self.name, self.encoder, self.terminology),
            "encoder_revision": encoder_revision(self._pinned),
            "seed": self.config.seed,
            "experiment": self.experiment,
            "stages": [list(stage) for stage in self.stages],
            "target": target_name(self.config, [task.spec for task in self.tasks]),
            "tasks": tasks,
            "best_epoch": best["epoch"],
            "best_step": best["step"],
            "history": progress.history,
            "training": {
                "seconds": round(progress.seconds, 1),
                "processes": self.processes.count,
                "threads": torch.get_num_threads(),
                "device": self.processes.device.type,
                "precision": self.processes.precision,
            },
            "settings": self.identity,
        }

    def _write_rerun(self, results: dict[str, Any]) -> None:
        write_rerun(self.folder.path, self._pinned, results, self._own_linker)

    def _save(self, system: ModelKind, results: dict[str, Any]) -> None:
        config, knowledge = self.config, None
        if self.terminology is not None and config.terminology:
            linker = {"external_linker": self.linker is not None, "shorthand": self.method.saved_shorthand}
            knowledge = record_of(config.terminology, self.terminology, config.knowledge, **linker)
        # A head that was only kept keeps what the earlier run fitted for it.
        temperatures, heads = dict(self.parent.temperatures if self.parent else {}), dict(system.model.specs)
        for name, record in results["tasks"].items():
            temperatures[name] = record["temperature"]
            heads[name] = heads[name].model_copy(update={"thresholds": record.get("thresholds", {})})
        manifest = Manifest(
            model=config.model,
            encoder=self.encoder,
            max_length=system.max_length,
            hypothesis_only=system.hypothesis_only,
            temperatures={name: value for name, value in temperatures.items() if value and name in heads},
            abstain_below=config.abstain_below,
            heads=tuple(heads.values()),
            knowledge=knowledge,
            second_reader=config.second_reader and display_name(config.second_reader),
            checker=config.checker_settings.model_dump(),
            stages=self.stages,
            experiment=self.experiment,
            **system.manifest_fields(),
        )

        def save(folder: Path) -> None:
            if config.second_reader:
                second_reader.save_second_reader(config.second_reader, folder)
            if config.omissions:
                omissions_model.copy_into(omissions_model.find(config.omissions), folder)
            save_model(manifest, system, folder)

        trained = {task.spec.name: task.splits["train"].examples for task in self.tasks}
        write_seen_rows(self.folder.path, joined(read_seen_rows(config.init_from) or {}, trained))
        self.folder.finish(save, results)


def _identify_teacher(name: str) -> str:
    return identify_encoder(name) if is_stock(name) else read_manifest(model_path(name)).fingerprint


def _scored_splits(task: TaskData) -> list[str]:
    return [split for split in task.splits if split != "train"]


def _input_fingerprints(system: ModelKind, train: list[Features]) -> dict[str, str]:
    """Hash what a checkpoint relies on but does not hold, and that no setting pins down."""
    arrays: dict[str, list[np.ndarray]] = {}
    if system.model.encoder:
        arrays["the encoder's weights"] = [system.model.encoder.embedding_table()]
    for features in train:
        for name, values in features.contents().items():
            arrays.setdefault(name, []).append(values)
    return {name: fingerprint(*map(torch.from_numpy, parts)) for name, parts in arrays.items()}
