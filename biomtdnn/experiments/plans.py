"""Carries out a config, a recipe or a sweep: its first stages, its grid, its seeds and their ensembles."""

import json
import logging
import math
import os
import re
import statistics
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError, Diverged
from biomtdnn.experiments import grids
from biomtdnn.experiments.preflight import preflight
from biomtdnn.experiments.recipes import (
    FIRST_STAGE,
    Recipe,
    clinical_runs,
    is_recipe,
    parse_recipe,
    without_unavailable_stage,
)
from biomtdnn.experiments.reruns import with_parents
from biomtdnn.inference.options import Options
from biomtdnn.inference.sharing import Workers
from biomtdnn.knowledge.concepts import Linker
from biomtdnn.knowledge.terminology.sources import open_terminology
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, nest, read_config
from biomtdnn.training.setup.target_task import target_name
from biomtdnn.training.setup.task_data import deciding_tasks
from biomtdnn.training.setup.train_rows import warn_of_uncut_rows

log = logging.getLogger(__name__)


def train(config: str | Path, *, linker: Linker | None = None, **overrides: Any) -> dict[str, Any]:
    """Run a built-in config or a YAML file, as `biomtdnn train` does. Gives the content of results.json.

    From Python, `terminology` may also be an opened terminology or a networkx graph, and `linker` your own.
    """
    given = overrides.get("terminology")
    if not isinstance(given, str | os.PathLike | None):
        overrides["terminology"] = open_terminology(getattr(given, "folder", given)).folder
    values = merge(read_config(config), nest(json.loads(json.dumps(overrides, default=_as_text)), "train"))
    return Plan.of(values, config, has_linker=linker is not None).carry_out(linker)[0]


def _as_text(value: object) -> str:
    """Write a value that JSON cannot hold. A path of one word gets "./", lest it name a built-in task."""
    text = str(value)
    return f"./{text}" if isinstance(value, os.PathLike) and re.fullmatch(r"[\w-]+", text) else text


@dataclass(frozen=True)
class Candidate:
    """One setting of a grid, with its runs, and the results by which it was ranked."""

    setting: str
    runs: list[TrainConfig]
    results: list[dict[str, Any]]  # one for each seed in the grid; empty for a run that diverged


@dataclass(frozen=True)
class Plan:
    """All the runs of one command: any first stages, and then the runs of each point of a grid."""

    earlier: list[TrainConfig]  # the multi-task stages that are to be run
    grid: list[grids.Point]  # one empty point if nothing is swept
    runs: list[list[TrainConfig]]  # each point's runs, of which the first of each arm is tried to rank it
    ensemble: bool = False
    recipe: Recipe | None = None

    @classmethod
    def clinical(cls, recipe: Recipe, folder: Path, with_knowledge: str = "knowledge") -> "Plan":
        """Plan a recipe's clinical runs under a folder, and its multi-task stage if any of them needs it."""
        recipe = without_unavailable_stage(recipe)
        grid = grids.points(recipe.sweep)
        runs = [clinical_runs(recipe, folder / grids.folder_name(one), with_knowledge, one) for one in grid]
        ensemble = recipe.ensemble and recipe.seeds > 1
        if ensemble and len(runs[0][0].tasks) > 1 and runs[0][0].target is None:
            raise BiomtdnnError("An ensemble is for one task. Name a target, or set ensemble=false.")
        stage = recipe.pretrain if any(point.get(FIRST_STAGE, True) for point in grid) else None
        return cls([TrainConfig.parse(stage, "pretrain")] if stage else [], grid, runs, ensemble, recipe)

    @classmethod
    def of(
        cls, values: dict[str, Any], origin: str | Path, plain: bool = False, has_linker: bool = False
    ) -> "Plan":
        """Plan a config's one run, or a recipe's stages. `plain` leaves out its sweep and its ensembles."""
        if "ablate" in values:
            raise BiomtdnnError(f"{origin} describes a study.", "Run it with `biomtdnn ablate`.")
        if not is_recipe(values):
            *parents, own = with_parents(values, origin, has_linker)
            return cls(parents, [{}], [[own]])
        recipe = parse_recipe(values | ({"sweep": None, "ensemble": False} if plain else {}), origin)
        plan = cls.clinical(recipe, Path(recipe.output))
        if not (recipe.sweep or recipe.ensemble):  # then the first clinical run is at the output itself
            plan.runs[0][0] = plan.runs[0][0].model_copy(update={"output": recipe.output})
        return plan

    def _arms(self) -> list["Plan"]:
        """Split the runs with knowledge from those without, so that each kind gets the same sweep."""
        arms = []
        for has_knowledge in (True, False):
            own = ([run for run in runs if bool(run.terminology) == has_knowledge] for runs in self.runs)
            if points := [(point, runs) for point, runs in zip(self.grid, own, strict=True) if runs]:
                arms.append(Plan([], [point for point, _ in points], [runs for _, runs in points]))
        return arms

    def check(self) -> list[TrainConfig]:
        """Check all that can be checked before training. List the runs, as if the first point will win."""
        tried = [runs[0] for arm in self._arms() for runs in arm.runs]
        expected = [*self.earlier, *tried, *(run for run in self.runs[0] if run not in tried)]
        tasks = preflight(expected)  # with the test splits, whose absence should show now
        warn_of_uncut_rows(expected, tasks)
        if len(self.grid) > 1:
            grids.require_comparable(list(map(deciding_tasks, expected, tasks))[len(self.earlier) :])
        return expected

    def rank(self, linker: Linker | None = None) -> list[Candidate]:
        """Train the first stages and, with no test split, each point's first run. List the best first."""
        self.check()
        run_all(self.earlier, linker)
        if len(self.grid) == 1:
            return [Candidate("", self.runs[0], [])]
        results = run_all(without_test([runs[0] for runs in self.runs]), linker, may_diverge=True)
        if not any(results):
            raise BiomtdnnError("Every run of the sweep diverged.", "Try lower values of learning_rate.")
        return [
            Candidate(setting, [run for i in group for run in self.runs[i]], [results[i] for i in group])
            for setting, group in grids.ranked(self.grid, results).items()
        ]

    def carry_out(self, linker: Linker | None = None) -> list[dict[str, Any]]:
        """Give the ensembles' results, then the runs'. After a choice, the best on dev comes first."""
        if len(self.grid) == 1 and not self.ensemble:
            return run_all([*self.earlier, *self.runs[0]], linker)[len(self.earlier) :]
        self.check()
        run_all(self.earlier, linker)
        winners = [arm.rank(linker)[0] for arm in self._arms()]
        winners = [replace(one, results=run_all(without_test(one.runs), linker)) for one in winners]
        runs = [run for one in _best_first(winners) for run in one.runs]
        results = run_all(runs, linker)  # which only adds the test scores
        return [*_ensembles(runs, linker), *results] if self.ensemble else results


def _best_first(arms: list[Candidate]) -> list[Candidate]:
    """Order each arm's best setting by its mean over the seeds on dev. Knowledge loses a tie."""
    means = {}
    for arm in arms:
        kind = "with knowledge" if arm.runs[0].terminology else "without knowledge"
        if arm.setting:
            log.info("Dev chose %s for the runs %s.", arm.setting, kind)
        means[kind] = statistics.fmean(map(grids.dev_score, arm.results))
    if len(arms) == 1 or not all(map(math.isfinite, means.values())):
        return arms
    better, worse = sorted(means, key=lambda kind: (-round(means[kind], 12), kind == "with knowledge"))
    log.info("Dev prefers the runs %s: %.1f against %.1f.", better, 100 * means[better], 100 * means[worse])
    return arms if better == "with knowledge" else arms[::-1]


def run_all(
    configs: list[TrainConfig], linker: Linker | None = None, may_diverge: bool = False
) -> list[dict[str, Any]]:
    """Give each run's results. With `may_diverge`, a run that does so gives {}, and the others go on."""
    tasks, results = preflight(configs) if configs else [], []

    from biomtdnn.training.run import Run  # imports torch, which takes seconds

    for config, data in zip(configs, tasks, strict=True):
        try:
            results.append(Run(config, data, linker).complete())
        except Diverged:
            if not may_diverge:
                raise
            log.warning("%s diverged, and is left out.", config.output)
            results.append({})
    return results


def without_test(configs: list[TrainConfig]) -> list[TrainConfig]:
    return [config.model_copy(update={"evaluate_test": False}) for config in configs]


def _ensembles(runs: list[TrainConfig], linker: Linker | None) -> list[dict[str, Any]]:
    """Join the seeds with knowledge, and those without."""
    from biomtdnn.experiments.ensembles import build_ensemble  # imports torch, which takes seconds

    def join(folder: Path) -> dict[str, Any]:
        members = [run for run in runs if Path(run.output).parent == folder]
        first, output = members[0], folder / f"ensemble-of-{len(members)}"
        links = (linker or first.knowledge.linker) if first.terminology else None
        options = Options(terminology=first.terminology, linker=links, data=first.data, packing=first.packing)
        specs = [load_task(task) for task in first.tasks]
        target = target_name(first, specs) or specs[0].name
        task, location = first.tasks[[spec.name for spec in specs].index(target)], first.locations.get(target)
        models = [run.output for run in members]
        results = build_ensemble(models, output, options, task, location, first.evaluate_test)
        log.info("%s is in %s.", results["system"], output / "model")
        return results

    folders = dict.fromkeys(Path(run.output).parent for run in runs)
    return Workers().from_main(lambda: [join(folder) for folder in folders])
