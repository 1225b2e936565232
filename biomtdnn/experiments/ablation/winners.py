"""Chooses the best arm of a target and size on dev, and writes its config."""

import statistics
from pathlib import Path
from typing import Any

import yaml

from biomtdnn.experiments.ablation.design import ArmGroup, ArmSetup
from biomtdnn.experiments.ablation.record import Arm, DevChoice, Study
from biomtdnn.files.storage import write_text


def choose(group: ArmGroup, arms: list[Arm], is_largest: bool, earlier: Study | None) -> DevChoice | None:
    """Take the best mean over the seeds that every arm has ended. A tie goes to the arm listed first."""
    config = f"best-{group.target.name}{'' if is_largest else f'-{group.rows}'}.yaml"
    if kept := _earlier_choice(arms, earlier):
        return kept.model_copy(update={"config": config})
    rivals = [arm for arm in arms if not arm.shuffled]
    pending = {run.seed for arm in rivals for run in arm.runs if run.status == "pending"}
    seeds = tuple(run.seed for run in arms[0].runs if run.seed not in pending)
    means = {}
    for arm in rivals if seeds else ():
        scores = [run.dev for run in arm.runs if run.seed in seeds]
        if None not in scores:  # an arm that diverged even once is not one to recommend
            means[arm.id] = statistics.fmean(score for score in scores if score is not None)
    if not means:
        return None
    best = max(means, key=lambda name: round(means[name], 12))
    about = {"target": group.target.name, "rows": group.rows, "seeds": seeds}
    return DevChoice.model_validate(about | {"arm": best, "dev": means[best], "config": config})


def _earlier_choice(arms: list[Arm], earlier: Study | None) -> DevChoice | None:
    """Keep a choice that was made among these same runs, even if they are trained again to score test."""
    for choice in earlier.choices if earlier else ():
        assert earlier
        before = [arm for arm in earlier.arms if (arm.target, arm.rows) == (choice.target, choice.rows)]
        if choice.seeds == earlier.seeds and _folders(before) == _folders(arms):
            return choice
    return None


def _folders(arms: list[Arm]) -> dict[str, list[str]]:
    return {arm.id: [run.folder for run in arm.runs] for arm in arms}


def write_config(choice: DevChoice, arm: ArmSetup, folder: Path, shows_test: bool) -> None:
    """Write the arm as a config, or as a recipe if it has a first stage. It trains the first seed's run."""
    path = folder / choice.config
    values: dict[str, Any] = {"output": str(path.with_suffix("")), "evaluate_test": shows_test}
    last = {key: value for key, value in arm.last.values.items() if key != "evaluate_test"}
    values |= {"pretrain": arm.first.values, "finetune": last, "control": False} if arm.first else last
    heading = f"# Dev chose the arm {arm.name!r} for {choice.target} with {choice.rows:,} training rows.\n"
    write_text(path, heading + yaml.safe_dump(values, sort_keys=False, allow_unicode=True))
