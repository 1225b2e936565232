"""Carries out a study: trains what is not finished, and keeps its record and its winners up to date."""

import gc
import importlib.metadata
import logging
import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError, Diverged
from biomtdnn.experiments.ablation import answers, winners
from biomtdnn.experiments.ablation.design import ArmGroup, ArmSetup, StudyDesign
from biomtdnn.experiments.ablation.jobs import DIVERGED, Job, Jobs
from biomtdnn.experiments.ablation.record import STUDY, Arm, ArmRun, Contrast, Study, read_study
from biomtdnn.experiments.ablation.study_run import SharedLinks, StageRun, TargetRun
from biomtdnn.files.storage import claim_output, write_text
from biomtdnn.inference.sharing import Workers
from biomtdnn.training.run import Run
from biomtdnn.training.setup.overlap import SEEN_ROWS

log = logging.getLogger(__name__)

_TEMPORARY = "temporary"  # an empty file, beside the weights of a first stage that nobody asked to keep


class StudyRunner:
    """A study's design together with what its folder holds so far."""

    def __init__(self, design: StudyDesign) -> None:
        self.design, self.folder, self.jobs = design, design.folder, Jobs(design)
        self._workers, self._links = Workers(), SharedLinks()
        self._frees_stages = design.asked.keep == "none" and not design.asked.stages
        self._earlier = read_study(self.folder) if (self.folder / STUDY).exists() else None
        self._dev = {job: self._stored_score(job) for job in self.jobs.in_order()}

    @property
    def pending(self) -> list[Job]:
        """The last stages that are still to be trained, in order."""
        keeps = self.design.asked.keep == "all"
        done = {job for job, dev in self._dev.items() if dev is not None}
        done = {job for job in done if job.folder.is_complete} if keeps else done
        return [job for job in self._dev if not (job in done or job.has_diverged)]

    def carry_out(self, trains: bool = True) -> None:
        """Train the runs that are pending, or only bring the record up to date."""
        from_main, pending = self._workers.from_main, self.pending if trains else []
        gc.freeze()  # each run ends with a full collection, which need not walk the libraries and the data
        with ExitStack() as held:
            from_main(lambda: claim_output(self.folder, "study", held))
            from_main(self._open_tests)
            from_main(self._record)
            for number, job in enumerate(pending, len(self._dev) - len(pending) + 1):
                about = job.setup.target, job.title, job.config.seed
                log.info("Run %d of %d: %s, %s, seed %d.", number, len(self._dev), *about)
                self._train(job)
                from_main(self._record)
                from_main(self._free_stages)
            from_main(self._write_winners)

    def _open_tests(self) -> None:
        for job, dev in self._dev.items():
            if self.design.shows_test and dev is not None:
                answers.open_test(job.folder.path)

    def _stored_score(self, job: Job) -> float | None:
        if not (results := job.results(self.design.shows_test)):
            return None
        record = results["tasks"][job.setup.target]
        return float(record["splits"]["dev"]["metrics"][record["metric"]])

    def _train(self, job: Job) -> None:
        design, first = self.design, job.first
        if first and not (first.folder.is_complete or first.has_diverged):
            if self._frees_stages:
                self._workers.from_main(lambda: write_text(first.folder.path / _TEMPORARY, ""))
            self._complete(first, StageRun(first.config, first.setup.tasks, self._links))
        if not job.has_diverged:
            # A finished run is here only if it lacks the test scores or the weights that are now wanted.
            self._workers.from_main(lambda: _remove(job.folder.path) if job.folder.results.exists() else None)
            keeps_model = design.asked.keep == "all"
            self._complete(
                job, TargetRun(job.config, job.setup.tasks, self._links, keeps_model, design.shows_test)
            )
        self._dev[job] = self._stored_score(job)

    def _complete(self, job: Job, run: Run) -> None:
        try:
            run.complete()
        except Diverged:
            log.warning("%s diverged, and is left out.", job.folder.path)
            self._workers.from_main(lambda: shutil.rmtree(job.folder.checkpoint, ignore_errors=True))
            self._workers.from_main(lambda: write_text(job.folder.path / DIVERGED, ""))
        except KeyboardInterrupt:
            raise KeyboardInterrupt(
                "Stopped. The same command resumes; --report shows what is done."
            ) from None
        except BiomtdnnError as error:
            raise type(error)(f"The run '{job.title}': {error.problem}", error.remedy) from None

    def _free_stages(self) -> None:
        """Delete the weights of the first stages that were made only for runs that have now ended."""
        unneeded = {job.first for job in self._dev} - {job.first for job in self.pending}
        for stage in filter(None, unneeded) if self._frees_stages else ():
            if (mark := stage.folder.path / _TEMPORARY).exists():
                _remove(stage.folder.model)
                (stage.folder.path / SEEN_ROWS).unlink(missing_ok=True)
                mark.unlink()

    def _arm(self, group: ArmGroup, arm: ArmSetup) -> Arm:
        config, name = arm.last.config, group.id_of(arm.name)
        return Arm(
            id=name,
            name=arm.name,
            target=group.target.name,
            rows=group.rows,
            tasks=arm.design.stages.others,
            knowledge=config.knowledge.method if config.terminology else None,
            shuffled=bool(config.terminology) and config.knowledge.shuffled,
            settings=arm.design.own,
            encoder=self.jobs.encoders[name],
            runs=tuple(map(self._run, self.jobs.of_arm[name])),
        )

    def _run(self, job: Job) -> ArmRun:
        dev = self._dev[job]
        return ArmRun(
            seed=job.config.seed,
            folder=job.folder.path.relative_to(self.folder).as_posix(),
            first_stage=os.path.relpath(job.first.folder.path, self.folder) if job.first else None,
            status="finished" if dev is not None else "diverged" if job.has_diverged else "pending",
            dev=dev,
        )

    def _record(self) -> None:
        design, notes = self.design, list(self.design.notes)
        largest = {group.target.name: group for group in design.groups}
        arms, contrasts, choices = [], [], []
        for group in design.groups:
            arms += (own := [self._arm(group, arm) for arm in group.arms])
            choices.append(winners.choose(group, own, group is largest[group.target.name], self._earlier))
            for kind, question, *pair, task in group.questions:
                arm, against = (group.id_of(str(name)) for name in pair)
                if self.jobs.of_arm[arm] == self.jobs.of_arm[against]:
                    notes.append(
                        "'{}' has the same settings as '{}', so they are not compared.".format(*pair)
                    )
                    continue
                about: dict[str, Any] = {"target": group.target.name, "rows": group.rows, "task": task}
                contrasts.append(Contrast(kind=kind, question=question, arm=arm, against=against, **about))
        shares = any(job.first and job.first.config.seed != job.config.seed for job in self._dev)
        self._study = Study(
            biomtdnn=importlib.metadata.version("biomtdnn"),
            config=design.origin,
            seeds=design.seeds,
            one_first_stage=design.asked.one_first_stage and shares,
            notes=tuple(dict.fromkeys(notes)),
            targets=tuple(group.target for group in largest.values()),
            arms=tuple(arms),
            contrasts=tuple(contrasts),
            choices=tuple(filter(None, choices)),
        )
        self._study.write(self.folder)

    def _write_winners(self) -> None:
        arms = {group.id_of(arm.name): arm for group in self.design.groups for arm in group.arms}
        for choice in self._study.choices:
            winners.write_config(choice, arms[choice.arm], self.folder, self.design.shows_test)


def _remove(folder: Path) -> None:
    """Delete a folder so that a kill leaves no part of it under its name."""
    doomed = folder.with_name(f".{folder.name}.removed")
    shutil.rmtree(doomed, ignore_errors=True)
    if folder.exists():
        shutil.rmtree(folder.rename(doomed))
