"""This module scores a study's arms and tests its contrasts, on whole splits and by slice."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from statistics import fmean

import numpy as np

from biomtdnn.experiments.ablation.record import Arm, Contrast, Study
from biomtdnn.knowledge.slices import CONCEPT_SLICES
from biomtdnn.reports.ablation.correction import corrected
from biomtdnn.reports.ablation.finished import TargetRuns
from biomtdnn.reports.ablation.samples import Sample, SplitRecord, resampled_groups
from biomtdnn.reports.ablation.summary import (
    ArmResult,
    ArmScore,
    ContrastResult,
    Difference,
    ScoredSplit,
    StudySummary,
    TargetResult,
)


def summarise(study: Study, targets: list[TargetRuns]) -> StudySummary:
    # By folder, since arms may share a run.
    statuses: dict[str, str] = {run.folder: run.status for arm in study.arms for run in arm.runs}
    notes = [layout.note for runs in targets for layout in runs.layouts.values() if layout.note]
    return StudySummary(
        biomtdnn=study.biomtdnn,
        config=Path(study.config).name,
        seeds=study.seeds,
        one_first_stage=study.one_first_stage and any(r.first_stage for a in study.arms for r in a.runs),
        runs=Counter(statuses.values()),
        notes=(*study.notes, *notes),
        targets=corrected([_target_result(study, runs) for runs in targets]),
    )


def shared_seeds(runs: TargetRuns, contrast: Contrast) -> list[int]:
    return sorted(runs.records[contrast.arm].keys() & runs.records[contrast.against].keys())


class _SplitAnalysis:
    """Measures one target's arms and contrasts on one split."""

    def __init__(self, runs: TargetRuns, split: str) -> None:
        self._runs, self._split, self._record = runs, split, runs.any_record(split)
        metric, self._layout = runs.target.metric, runs.layouts[split]
        # A slice may lack a label, and then only accuracy means the same as it does on the whole.
        self.slice_metric = "accuracy" if "right" in self._record["outcomes"] else metric
        self._groups = resampled_groups(metric, self._record, self._layout.groups)
        self._whole = Sample(metric, self._groups)
        masks = self._layout.slices.items() if len(self._groups) else ()
        self._slices = {
            name: Sample(self.slice_metric, self._groups, one) for name, one in masks if one.any()
        }

    def description(self) -> ScoredSplit:
        return ScoredSplit(
            **{key: self._record[key] for key in ("source", "fingerprint", "examples")},
            groups=len(np.unique(self._groups)),
            slices={name: int(mask.sum()) for name, mask in self._layout.slices.items()},
        )

    def score(self, arm: Arm) -> ArmScore:
        records = self._records(arm.id, self._runs.records[arm.id])
        values = self._whole.values(records)
        slices = {name: fmean(sample.values(records)) for name, sample in self._slices.items()}
        return ArmScore(
            mean=fmean(values), values=tuple(values), interval=self._whole.interval(records), slices=slices
        )

    def difference(self, contrast: Contrast, seeds: list[int]) -> Difference:
        ids = contrast.arm, contrast.against
        pair = [self._records(arm, seeds) for arm in ids]
        # Every further test weakens the others, so slices by concept are tested only where they can matter.
        is_of_knowledge = contrast.kind == "own" or any(self._runs.arms[arm].knowledge for arm in ids)
        names = [name for name in self._slices if is_of_knowledge or name not in CONCEPT_SLICES]
        slices = {name: self._slices[name].difference(*pair) for name in names}
        return self._whole.difference(*pair).model_copy(update={"slices": slices})

    def _records(self, arm: str, seeds: Iterable[int]) -> list[SplitRecord]:
        return [self._runs.records[arm][seed]["splits"][self._split] for seed in seeds]


def _target_result(study: Study, runs: TargetRuns) -> TargetResult:
    target, splits = runs.target, {split: _SplitAnalysis(runs, split) for split in runs.layouts}
    chosen = {choice.arm for choice in study.choices}
    arms = [
        ArmResult(
            **arm.model_dump(exclude={"id", "target", "runs"}),
            folder=str(PurePosixPath(arm.runs[0].folder).parent),
            seeds=tuple(runs.records[arm.id]),
            chosen=arm.id in chosen,
            scores={split: one.score(arm) for split, one in splits.items() if runs.records[arm.id]},
        )
        for arm in runs.arms.values()
    ]
    return TargetResult(
        **target.model_dump(include={"name", "metric", "rows"}),
        slice_metric=next((one.slice_metric for one in splits.values()), target.metric),
        slice_terminology=next((layout.terminology for layout in runs.layouts.values()), None),
        splits={split: one.description() for split, one in splits.items()},
        arms=tuple(arms),
        contrasts=tuple(
            _contrast_result(runs, one, splits) for one in study.contrasts if one.target == target.name
        ),
    )


def _contrast_result(
    runs: TargetRuns, contrast: Contrast, splits: dict[str, _SplitAnalysis]
) -> ContrastResult:
    seeds = shared_seeds(runs, contrast)
    return ContrastResult(
        **contrast.model_dump(include={"kind", "question", "rows", "task"}),
        arm=runs.arms[contrast.arm].name,
        against=runs.arms[contrast.against].name,
        seeds=tuple(seeds),
        differences={split: one.difference(contrast, seeds) for split, one in splits.items() if seeds},
    )
