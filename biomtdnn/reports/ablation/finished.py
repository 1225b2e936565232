"""This module reads those runs of a study that have finished."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.ablation.record import Arm, Study, StudyTarget
from biomtdnn.reports.ablation.layout import SplitLayout, find_layout
from biomtdnn.reports.leaderboard.finished_runs import parse_in_place
from biomtdnn.training.run_folder import RESULTS, read_results

TaskRecord = dict[str, Any]  # a task's part of results.json, as `parse_in_place` leaves it


@dataclass(frozen=True)
class TargetRuns:
    """One target's arms, the records of their finished runs, and the layout of each split to show."""

    target: StudyTarget
    arms: dict[str, Arm]  # by id
    records: dict[str, dict[int, TaskRecord]]  # by the arm's id, then by seed
    layouts: dict[str, SplitLayout]

    def any_record(self, split: str) -> dict[str, Any]:
        return next(one["splits"][split] for seeds in self.records.values() for one in seeds.values())


def read_target(folder: Path, study: Study, target: StudyTarget) -> TargetRuns:
    arms = {arm.id: arm for arm in study.arms if arm.target == target.name}
    records = {
        arm.id: {
            run.seed: read_record(folder / run.folder, target) for run in arm.runs if run.status == "finished"
        }
        for arm in arms.values()
    }
    every, layouts = [record for seeds in records.values() for record in seeds.values()], {}
    for split in target.splits if every else ():
        fingerprints = {record["splits"][split]["fingerprint"] for record in every}
        if len(fingerprints) > 1:
            raise BiomtdnnError(f"The arms of {target.name} were scored on different {split} examples.")
        layouts[split] = find_layout(folder, target, split, fingerprints.pop())
    return TargetRuns(target, arms, records, layouts)


def read_record(run: Path, target: StudyTarget) -> TaskRecord:
    try:
        parse_in_place(results := read_results(run / RESULTS))
        record = results["tasks"][target.name]
        if all("metrics" in record["splits"][split] for split in target.splits):
            return record
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    remedy = f"Delete {run}, and the study's command trains that run again."
    raise BiomtdnnError(f"{run / RESULTS} is damaged.", remedy)
