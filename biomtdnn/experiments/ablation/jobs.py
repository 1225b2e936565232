"""Gives each run of a study a folder by what it trains, so that equal runs are one, and finds those done."""

import logging
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from biomtdnn.errors import DifferentRun
from biomtdnn.experiments.ablation.answers import held_results, without_test_data
from biomtdnn.experiments.ablation.design import ArmGroup, ArmSetup, StageSetup, StudyDesign
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.identity import experiment, require_same
from biomtdnn.training.run import Run
from biomtdnn.training.run_folder import RunFolder

log = logging.getLogger(__name__)

DIVERGED = "diverged"  # an empty file, which keeps a run that diverged from being tried again
_LONGEST_NAME = 80  # of a folder, before its hash
_HASH = 10  # digits


@dataclass(eq=False)
class Job:
    """One run, which any number of arms may share. `identity` is that of its setup, with its own seed."""

    title: str
    setup: StageSetup
    identity: dict[str, Any]
    folder: RunFolder
    first: "Job | None" = None

    @cached_property
    def config(self) -> TrainConfig:
        start = {"init_from": str(self.first.folder.model), "encoder": None} if self.first else {}
        own = {"output": str(self.folder.path), "seed": self.identity["seed"], "name": self.title}
        return self.setup.config.model_copy(update=own | start)

    @property
    def has_diverged(self) -> bool:
        return (self.folder.path / DIVERGED).exists() or bool(self.first and self.first.has_diverged)

    def results(self, with_test: bool) -> dict[str, Any] | None:
        """Give the stored results, unless they lack test scores that are wanted. Refuse another run's."""
        if not (found := self.folder.stored_results()):
            return None
        if with_test:
            found = held_results(self.folder.path) or found
        stored, wanted = found["settings"], self.identity if with_test else without_test_data(self.identity)
        if any(key.startswith("data ") and stored.get(key) != wanted[key] for key in wanted):
            return None
        # The folder's name stands for these, and for every setting whose default has not changed.
        ignored = {key: stored.get(key) for key in ("name", "encoder", "init_from", "evaluate_test")}
        require_same(stored, stored | wanted | ignored, f"{self.folder.path} holds a finished run")
        return found


class Jobs:
    """All the runs of a study. `of_arm` has an arm's by its id, in the order of the seeds."""

    def __init__(self, design: StudyDesign) -> None:
        self._design = design
        self._stages = Path(design.asked.stages or design.folder / "stages").expanduser()
        self._by_place: dict[tuple[str, str], Job] = {}
        self._identities: dict[str, tuple[dict[str, Any], str]] = {}
        self.encoders: dict[str, str] = {}
        self.of_arm = {
            group.id_of(arm.name): [self._last(group, arm, seed) for seed in design.seeds]
            for group in design.groups
            for arm in group.arms
        }

    def in_order(self) -> list[Job]:
        """List the last stages seed by seed, those of one first stage together, so that it can go early."""
        ordered: list[Job] = []
        for jobs in zip(*self.of_arm.values(), strict=True):
            firsts = [None, *(job.first for job in jobs)]
            ordered += sorted(jobs, key=lambda job: firsts.index(job.first))
        return list(dict.fromkeys(ordered))

    def _identify(self, setup: StageSetup) -> tuple[dict[str, Any], str]:
        """Give a stage's identity, and its encoder's name."""
        if (key := setup.config.model_dump_json()) not in self._identities:
            run = Run(setup.config, setup.tasks)
            self._identities[key] = run.identity | {"name": None}, run.encoder
        return self._identities[key]

    def _hash(self, setup: StageSetup, earlier: StageSetup | None = None) -> str:
        identity = without_test_data(self._identify(setup)[0])
        return experiment(identity, self._hash(earlier) if earlier else identity["init_from"])[:_HASH]

    def _last(self, group: ArmGroup, arm: ArmSetup, seed: int) -> Job:
        first = self._first(arm.first, seed) if arm.first else None
        identity, self.encoders[group.id_of(arm.name)] = self._identify(arm.last)
        digest, leaf = self._hash(arm.last, arm.first), f"seed-{seed}"
        if first and first.identity["seed"] != seed:
            leaf += f"-from-{first.identity['seed']}"
        if (digest, leaf) not in self._by_place:
            title = arm.name + (f", {group.rows:,} rows" if group.rows < group.target.rows else "")
            parent = self._design.folder / "runs" / _plain(group.target.name)
            # A run that was stored under another arm's name is the same run.
            folder = next(parent.glob(f"*-{digest}"), parent / f"{_plain(title)}-{digest}") / leaf
            job = Job(title, arm.last, identity | {"seed": seed}, RunFolder(folder), first)
            self._by_place[digest, leaf] = job
        return self._by_place[digest, leaf]

    def _first(self, setup: StageSetup, seed: int) -> Job:
        # A stage that trains on some of the target's rows must take those of the last stage's seed.
        if not setup.config.train_rows:
            later = 0 if self._design.asked.one_first_stage else seed - self._design.seeds[0]
            seed = setup.config.seed + later
        digest, leaf = self._hash(setup), f"first-{seed}"
        if (digest, leaf) not in self._by_place:
            identity = self._identify(setup)[0] | {"seed": seed}
            title = ", ".join(task.spec.name for task in setup.tasks)
            own = self._stages / f"{_plain(title)}-{digest}-seed-{seed}"
            found = None if RunFolder(own).is_complete else self._finished_stage(identity)
            job = Job(title, setup, identity, RunFolder(found or own))
            self._by_place[digest, leaf] = job
        return self._by_place[digest, leaf]

    def _finished_stage(self, identity: dict[str, Any]) -> Path | None:
        """Find a finished run with this identity among the stages, whatever its folder is called."""
        for path in sorted(self._stages.glob("*")):
            if not (RunFolder(path).is_complete and (results := RunFolder(path).stored_results())):
                continue
            stored = results["settings"] | {"name": None}
            try:
                require_same(stored, identity, f"{path} holds a first stage")
                return path
            except DifferentRun as error:
                is_users = not re.search(r"-seed-\d+$", path.name)
                if is_users and all(stored.get(key) == identity[key] for key in ("tasks", "seed")):
                    log.warning("%s It is not used.", error.problem)
        return None


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower().replace(",", "")).strip("-")[:_LONGEST_NAME] or "unnamed"
