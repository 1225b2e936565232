"""This module writes a study as one HTML page, and works out what its charts draw."""

import math
import shlex
from dataclasses import dataclass
from pathlib import Path

from biomtdnn.experiments.ablation.record import Contrast, Study
from biomtdnn.reports.ablation import tables, words
from biomtdnn.reports.ablation.analysis import shared_seeds
from biomtdnn.reports.ablation.disagreements import StudyAnswers
from biomtdnn.reports.ablation.finished import TargetRuns
from biomtdnn.reports.ablation.summary import ArmResult, StudySummary, TargetResult
from biomtdnn.reports.leaderboard import notation
from biomtdnn.reports.leaderboard.leaderboard_page import Axis
from biomtdnn.reports.leaderboard.rows import LearningCurve
from biomtdnn.reports.pages import render

MOST_IDS = 60  # in one list on the page


@dataclass(frozen=True)
class DifferingIds:
    """The examples of one split on which a question's two arms disagree."""

    contrast: Contrast
    names: tuple[str, str]
    split: str
    ids: dict[str, list[str]]  # under a heading that says which arm did better
    command: str


def as_page(folder: Path, study: Study, summary: StudySummary, targets: list[TargetRuns]) -> str:
    answers = StudyAnswers(folder)
    return render(
        "ablation.html",
        summary=summary,
        words=words,
        tables=tables,
        notation=notation,
        difference_axis=_difference_axis,
        score_axis=_score_axis,
        size_places=_size_places,
        curves=_curves,
        epoch_curves={runs.target.name: _epoch_curves(runs) for runs in targets},
        curve_axes=_curve_axes,
        differing={runs.target.name: _differing_ids(folder, study, runs, answers) for runs in targets},
        most_ids=MOST_IDS,
    )


def _difference_axis(target: TargetResult) -> Axis:
    differences = [one for contrast in target.contrasts for one in contrast.differences.values()]
    return Axis.enclosing([0, *(end for one in differences for end in one.interval or [one.mean])])


def _score_axis(target: TargetResult) -> Axis:
    return Axis.enclosing(value for arm in target.arms for one in arm.scores.values() for value in one.values)


def _size_places(target: TargetResult, start: int, end: int) -> dict[int, float]:
    """Place the training sizes between two pixels, on a logarithmic scale. A lone size is in the middle."""
    low, high = math.log(target.sizes[0]), math.log(target.sizes[-1])
    shares = {rows: (math.log(rows) - low) / (high - low) if high > low else 0.5 for rows in target.sizes}
    return {rows: round(start + (end - start) * share, 1) for rows, share in shares.items()}


def _curves(target: TargetResult) -> dict[str, list[ArmResult]]:
    """Gather the scored arms of each name, from the smallest size to the largest."""
    scored = sorted((arm for arm in target.arms if arm.scores), key=lambda arm: arm.rows)
    curves = {arm.name: [one for one in scored if one.name == arm.name] for arm in target.arms}
    return {name: arms for name, arms in curves.items() if arms}


def _epoch_curves(runs: TargetRuns) -> dict[str, list[LearningCurve]]:
    curves = {
        f"{arm.name}, {arm.rows:,} rows": [record["curve"] for record in runs.records[arm.id].values()]
        for arm in runs.arms.values()
    }
    return {name: seeds for name, seeds in curves.items() if any(curve.dev for curve in seeds)}


def _curve_axes(own: list[LearningCurve], every: dict[str, list[LearningCurve]]) -> tuple[Axis, Axis]:
    epochs = Axis.enclosing([1, *(epoch for curve in own for epoch in curve.epochs)], finest=1)
    return epochs, Axis.enclosing(value for seeds in every.values() for curve in seeds for value in curve.dev)


def _differing_ids(folder: Path, study: Study, runs: TargetRuns, answers: StudyAnswers) -> list[DifferingIds]:
    found = []
    for contrast in (one for one in study.contrasts if one.target == runs.target.name):
        arm, other = runs.arms[contrast.arm], runs.arms[contrast.against]
        headings = {0: f"“{arm.name}” does better", 1: f"“{other.name}” does better", None: "Neither does"}
        for split in runs.layouts if shared_seeds(runs, contrast) else ():
            listed = answers.disagreements(arm, other, split)
            ids = {title: [one.id for one in listed if one.better == key] for key, title in headings.items()}
            command = shlex.join(["biomtdnn", "differences", str(folder), arm.id, other.id, "--split", split])
            found.append(DifferingIds(contrast, (arm.name, other.name), split, ids, command))
    return found
