"""One run, from a checked config and its data to a saved model and its results."""

import importlib.metadata
import logging
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from biomtdnn.features.protocols import Features
from biomtdnn.features.words.word_pairs import SentenceFeatures
from biomtdnn.inference.scoring import naming_full_device
from biomtdnn.inference.terminology_check import places_of, require_own
from biomtdnn.knowledge.concepts import Linker
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.knowledge.terminology.sources import open_terminology
from biomtdnn.models.baselines.layers import WordModel
from biomtdnn.models.baselines.logistic import FeatureModel
from biomtdnn.models.kinds.base import System
from biomtdnn.models.manifest import KnowledgeRecord, Manifest, read_manifest
from biomtdnn.models.multitask import MultiTaskModel
from biomtdnn.models.saved import SHORTHAND, Saved, fingerprint, save_model
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.evaluation import shared_scores, task_record
from biomtdnn.training.identity import experiment, identify, identify_encoder, require_same
from biomtdnn.training.loop.checkpoints import Checkpoints, Progress
from biomtdnn.training.loop.loop import Loop
from biomtdnn.training.loop.updates import Updater
from biomtdnn.training.names import encoder_name, system_name
from biomtdnn.training.processes import Ranks
from biomtdnn.training.run_folder import RESULTS_FORMAT, RunFolder
from biomtdnn.training.setup.preparation import featurize, log_shares
from biomtdnn.training.setup.task_data import TaskData
from biomtdnn.training.setup.transfer import assemble

log = logging.getLogger(__name__)

_Features = dict[str, dict[str, Features]]  # by task and split
_Scores = dict[str, dict[str, np.ndarray]]


class Run:
    def __init__(self, config: TrainConfig, tasks: list[TaskData], linker: Linker | None = None) -> None:
        self.config, self.tasks = config, tasks
        self.ranks = Ranks(config)
        self.folder = RunFolder(config.output)
        self.parent = read_manifest(Path(config.init_from).expanduser()) if config.init_from else None
        self.encoder = encoder_name(config, self.parent)
        self.terminology = open_terminology(config.terminology, config.data) if config.terminology else None
        if self.terminology is not None and self.parent and self.parent.knowledge:
            require_own(self.parent.knowledge, self.terminology, config.accept_terminology)
        reads_encoder = not self.parent and not (config.reads_words and config.vector_file())
        self.identity = identify(
            config,
            tasks,
            encoder=identify_encoder(config.stock_encoder) if reads_encoder else self.encoder,
            init_from=self.parent.fingerprint if self.parent else None,
            terminology=None if self.terminology is None else self.terminology.fingerprint,
        )
        self.linker = linker or config.knowledge.linker
        if linker and config.terminology:
            self.identity["knowledge.linker"] = type(linker).__name__
        self.lists = FactLists.read() if config.terminology and not config.has_branch else None
        if self.lists:
            self.identity["glossary and ranges"] = self.lists.fingerprint
        self.experiment = experiment(self.identity, self.parent.experiment if self.parent else None)
        self.stages = (*(self.parent.stages if self.parent else ()), tuple(task.spec.name for task in tasks))
        self.name = system_name(config, self.stages)

    def complete(self) -> dict[str, Any]:
        """Start, resume, or leave alone. Gives the content of results.json."""
        with self.ranks.naming_lost_peers(), naming_full_device("Raise accumulation, or lower max_length."):
            finished = self.ranks.on_main(self.folder.finished)
            if finished is None:
                self.ranks.on_main(self.folder.claim)
                try:
                    finished = self.ranks.on_main(self.folder.finished)  # another run may have just ended
                    if finished is None:
                        return self._train()
                finally:
                    self.folder.release()
        require_same(finished["settings"], self.identity, f"{self.folder.path} holds a finished run")
        log.info("%s is finished already.", self.folder.path)
        return finished

    def _train(self) -> dict[str, Any]:
        config, ranks = self.config, self.ranks
        log.info(
            "Training %s in %s. World size: %d (%s, %s).",
            *(self.name, self.folder.path, ranks.size, ranks.device.type, ranks.precision),
        )
        system = assemble(config, [task.spec for task in self.tasks])
        features = featurize(config, self.tasks, system, self.terminology, self.linker)
        scalars = {key: value for key, value in self.identity.items() if isinstance(value, str | int | float)}
        ranks.accelerator.init_trackers("biomtdnn", scalars)
        try:
            if isinstance(system.model, FeatureModel):
                progress, scores = self._regress(system.model, features)
            else:
                progress, scores = self._descend(system, features)
            results = ranks.on_main(lambda: self._results(system, features, progress, scores))
            ranks.on_main(lambda: self._save(system, results))
        finally:
            # Not end_training, which also ends the process group that a later run needs.
            for tracker in ranks.accelerator.trackers:
                tracker.finish()
            ranks.accelerator.free_memory()
        return results

    def _descend(self, system: System, features: _Features) -> tuple[Progress, _Scores]:
        model, train = system.model, [splits["train"] for splits in features.values()]
        if isinstance(model, WordModel) and model.path_attention:
            lengths = [
                f.distances.values.max() for f in train if isinstance(f, SentenceFeatures) and f.distances
            ]
            model.path_attention.largest.fill_(max(1, *map(int, lengths)))
        checkpoints = Checkpoints(self.folder.checkpoint, self.identity | _inputs(system, train))
        loop = Loop(Updater(model, self.tasks, features, self.config, self.ranks), checkpoints)
        log_shares(self.tasks, loop.schedule)
        progress = loop.fit()
        scores: _Scores = {task.spec.name: {} for task in self.tasks}
        for task in self.tasks:
            for split in _scored(task):
                known = loop.best_dev_scores.get(task.spec.name) if split == "dev" else None
                scores[task.spec.name][split] = loop.scores(task, split) if known is None else known
        return progress, scores

    def _regress(self, model: FeatureModel, features: _Features) -> tuple[Progress, _Scores]:
        began, scores = time.monotonic(), {}
        for task in self.tasks:
            name, splits = task.spec.name, features[task.spec.name]
            model.fit(name, splits["train"].contents()["features"], task.targets)
            scores[name] = {
                split: shared_scores(model, name, splits[split], self.ranks) for split in _scored(task)
            }
        return Progress(seconds=time.monotonic() - began), scores

    def _results(
        self, system: System, features: _Features, progress: Progress, scores: _Scores
    ) -> dict[str, Any]:
        tasks = {
            name: task_record(task, features[name], scores[name], self.config)
            for name, task in zip(features, self.tasks, strict=True)
        }
        terminology = self.terminology
        return {
            "format": RESULTS_FORMAT,
            "biomtdnn": importlib.metadata.version("biomtdnn"),
            "system": self.name,
            "encoder": self.encoder,
            "terminology": None
            if terminology is None
            else {"name": terminology.name, "fingerprint": terminology.fingerprint},
            "seed": self.config.seed,
            "experiment": self.experiment,
            "stages": [list(stage) for stage in self.stages],
            "tasks": tasks,
            "best_epoch": progress.best_epoch,
            "history": progress.history,
            "training": {
                "seconds": round(progress.seconds, 1),
                "processes": self.ranks.size,
                "device": self.ranks.device.type,
                "precision": self.ranks.precision,
            },
            "settings": self.identity,
        }

    def _save(self, system: System, results: dict[str, Any]) -> None:
        config, model = self.config, system.model
        shorthand = Path(config.knowledge.shorthand).expanduser() if config.knowledge.shorthand else None
        knowledge = None
        if self.terminology is not None and config.terminology:
            knowledge = KnowledgeRecord(
                terminology=self.terminology.name,
                fingerprint=self.terminology.fingerprint,
                places=places_of(config.terminology, self.terminology),
                external_linker=self.linker is not None,
                shorthand=SHORTHAND + shorthand.suffix if shorthand else None,
                temperature=config.knowledge.temperature,
                width=config.knowledge.width,
                method=config.knowledge.method,
                shuffled=config.knowledge.shuffled,
            )
        manifest = Manifest(
            model=config.model,
            encoder=self.encoder,
            max_length=system.max_length,
            hypothesis_only=system.hypothesis_only,
            pooler=model.encoder.pooler.spec if isinstance(model, MultiTaskModel) else None,
            network=model.spec if isinstance(model, WordModel) else None,
            temperatures={name: t["temperature"] for name, t in results["tasks"].items() if t["temperature"]},
            abstain_below=config.abstain_below,
            heads=tuple(model.specs.values()),
            knowledge=knowledge,
            stages=self.stages,
            experiment=self.experiment,
        )
        saved = Saved(manifest, system, shorthand if knowledge else None, self.lists)
        self.folder.finish(lambda folder: save_model(saved, folder), results)


def _scored(task: TaskData) -> list[str]:
    return [split for split in task.splits if split != "train"]


def _inputs(system: System, train: list[Features]) -> dict[str, str]:
    """What a checkpoint relies on but does not hold, and no setting pins down."""
    arrays: dict[str, list[np.ndarray]] = {}
    if isinstance(system.model, MultiTaskModel):
        arrays["the encoder's weights"] = [system.model.encoder.embedding_table()]
    for features in train:
        for name, values in features.contents().items():
            arrays.setdefault(name, []).append(values)
    return {name: fingerprint(*map(torch.from_numpy, parts)) for name, parts in arrays.items()}
