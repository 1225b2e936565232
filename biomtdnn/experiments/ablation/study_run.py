"""Trains one run of a study, with as little work around the training as can be."""

from dataclasses import dataclass, field, replace
from typing import Any

from biomtdnn.experiments.ablation import answers
from biomtdnn.inference.scoring import Answers
from biomtdnn.models.kinds import ModelKind
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.loop.checkpoints import Checkpoints, Progress, SparingCheckpoints
from biomtdnn.training.run import Run
from biomtdnn.training.setup.preparation import RunFeatures
from biomtdnn.training.setup.recorded_links import RecordedLinks
from biomtdnn.training.setup.task_data import TaskData, deciding_tasks


@dataclass
class SharedLinks:
    """The links that a study's runs have found, so that each text is linked once. They stay in memory."""

    _found: dict[str, Linking] = field(default_factory=dict)

    def of(self, run: Run, method: KnowledgeMethod) -> Linking | None:
        if run.terminology is None:
            return None
        key = run.terminology.fingerprint + run.config.knowledge.model_dump_json()
        if key not in self._found:
            linking = method.open_linking(run.terminology, run.linker)
            self._found[key] = replace(linking, linker=RecordedLinks(linking.linker, []))
        return self._found[key]


class StageRun(Run):
    """A study's run that leaves a model, as a first stage must."""

    def __init__(self, config: TrainConfig, tasks: list[TaskData], links: SharedLinks) -> None:
        super().__init__(config, tasks)
        self._links = links

    def _open_linking(self, method: KnowledgeMethod) -> Linking | None:
        return self._links.of(self, method)

    def _checkpoints(self, identity: dict[str, Any]) -> Checkpoints:
        kind = SparingCheckpoints if self.processes.count == 1 else Checkpoints
        return kind(self.folder.checkpoint, identity, self.processes)


class TargetRun(StageRun):
    """An arm's last stage, which leaves its answers for the target, and a model only if asked."""

    def __init__(
        self,
        config: TrainConfig,
        tasks: list[TaskData],
        links: SharedLinks,
        keeps_model: bool,
        shows_test: bool,
    ) -> None:
        super().__init__(config, tasks, links)
        self._keeps_model, self._holds_test = keeps_model, config.evaluate_test and not shows_test
        self._target = deciding_tasks(config, tasks)[0].spec.name
        # Nothing reads another task's scores, but a kept head is calibrated on its dev split.
        needed = ("train", "dev") if keeps_model else ("train",)
        self.tasks = [
            task
            if task.spec.name == self._target
            else replace(task, splits={name: split for name, split in task.splits.items() if name in needed})
            for task in self.tasks
        ]

    def _results(
        self, features: RunFeatures, progress: Progress, scores: dict[str, dict[str, Answers]]
    ) -> dict[str, Any]:
        self._scores = scores[self._target]
        return super()._results(features, progress, scores)

    def _write_rerun(self, results: dict[str, Any]) -> None:
        shown = answers.without_test_data(results["settings"]) if self._holds_test else results["settings"]
        super()._write_rerun(results | {"settings": shown})

    def _save(self, system: ModelKind, results: dict[str, Any]) -> None:
        [task] = deciding_tasks(self.config, self.tasks)
        predictions = {
            split: answers.prediction_lines(task, split, own.scores, results["tasks"][self._target])
            for split, own in self._scores.items()
        }
        if self._holds_test:
            results = answers.hold_test(self.folder.path, results, predictions)
        else:
            answers.write_predictions(self.folder.path, predictions)
            (self.folder.path / answers.HELD).unlink(missing_ok=True)  # of an attempt that was killed
        if self._keeps_model:
            super()._save(system, results)
        else:
            self.folder.finish(None, results)
