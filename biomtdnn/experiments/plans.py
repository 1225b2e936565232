"""Carries out a config or a recipe: its stages, any sweep, its seeds and their ensembles, in that order."""

import json
import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments import grids
from biomtdnn.experiments.preflight import preflight
from biomtdnn.experiments.recipes import Recipe, clinical_runs, is_recipe, parse_recipe
from biomtdnn.experiments.series import run_all, try_all, without_test
from biomtdnn.inference.sharing import Workers
from biomtdnn.knowledge.concepts import Linker
from biomtdnn.knowledge.terminology.sources import open_terminology
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, read_config, with_dotted_keys

log = logging.getLogger(__name__)


def train(config: str | Path, *, linker: Linker | None = None, **overrides: Any) -> dict[str, Any]:
    """Run a built-in config or a YAML file, as `biomtdnn train` does. Gives the content of results.json.

    From Python, `terminology` may also be an opened terminology or a networkx graph, and `linker` your own.
    """
    given = overrides.get("terminology")
    if not isinstance(given, str | os.PathLike | None):
        overrides["terminology"] = open_terminology(getattr(given, "folder", given)).folder
    values = merge(read_config(config), json.loads(json.dumps(overrides, default=_as_text)))
    if is_recipe(values):
        return Plan.whole(parse_recipe(values, config)).carry_out(linker)[0]
    return run_all([TrainConfig.parse(values, config)], linker)[0]


def _as_text(value: object) -> str:
    """Write a value that JSON cannot hold. A path of one word gets "./", lest it name a built-in task."""
    text = str(value)
    return f"./{text}" if isinstance(value, os.PathLike) and re.fullmatch(r"[\w-]+", text) else text


@dataclass(frozen=True)
class Plan:
    earlier: list[TrainConfig]  # the multi-task stage, if it is to be run
    grid: list[grids.Point]  # one empty point if nothing is swept
    runs: list[list[TrainConfig]]  # each point's clinical runs, of which the sweep tries the first
    ensemble: bool

    @classmethod
    def clinical(cls, recipe: Recipe, folder: Path, with_knowledge: str = "knowledge") -> "Plan":
        grid = grids.points(recipe.sweep)
        recipes = [recipe.model_copy(update={"finetune": with_dotted_keys(recipe.finetune, p)}) for p in grid]
        runs = [
            clinical_runs(one, folder / grids.folder_name(point), with_knowledge)
            for one, point in zip(recipes, grid, strict=True)
        ]
        ensemble = recipe.ensemble and recipe.seeds > 1
        if ensemble and len(runs[0][0].tasks) > 1:
            raise BiomtdnnError("An ensemble is for one task. Give one, or set ensemble=false.")
        return cls([], grid, runs, ensemble)

    @classmethod
    def whole(cls, recipe: Recipe) -> "Plan":
        """Plan both stages. Unless the recipe sweeps or joins its runs, the first is at its output itself."""
        plan = cls.clinical(recipe, Path(recipe.output))
        if not (recipe.sweep or recipe.ensemble):
            plan.runs[0][0] = plan.runs[0][0].model_copy(update={"output": recipe.output})
        earlier = [] if recipe.pretrain is None else [TrainConfig.parse(recipe.pretrain, "pretrain")]
        return cls(earlier, plan.grid, plan.runs, plan.ensemble)

    @property
    def expected_runs(self) -> list[TrainConfig]:
        """List the runs to train, supposing that the sweep chooses its first point."""
        return [*self.earlier, *(runs[0] for runs in self.runs), *self.runs[0][1:]]

    def check(self) -> list[TrainConfig]:
        """Check all that can be checked before training, and return the expected runs."""
        tasks = preflight(self.expected_runs)
        if len(self.grid) > 1:
            grids.require_comparable(tasks[len(self.earlier) :])
        return self.expected_runs

    def carry_out(self, linker: Linker | None = None) -> list[dict[str, Any]]:
        """Return the results of the ensembles, and then those of the chosen clinical runs."""
        if len(self.grid) == 1 and not self.ensemble:
            return run_all(self.expected_runs, linker)[len(self.earlier) :]
        self.check()  # with the test splits, whose absence should show now
        if self.earlier:
            run_all(self.earlier, linker)
        chosen = self.runs[0]
        if len(self.grid) > 1:
            best = grids.ranked(self.grid, try_all([runs[0] for runs in self.runs], linker))[0][0]
            log.info("Dev chose %s.", grids.describe(self.grid[best]))
            chosen = self.runs[best]
        run_all(without_test(chosen), linker)
        results = run_all(chosen, linker)  # which only adds the test scores
        return [*_ensembles(chosen, linker), *results] if self.ensemble else results


def _ensembles(runs: list[TrainConfig], linker: Linker | None) -> list[dict[str, Any]]:
    """Join the seeds with knowledge, and those without."""
    from biomtdnn.data.tasks import load_task
    from biomtdnn.experiments.ensembles import build_ensemble
    from biomtdnn.inference.options import Options

    def join(folder: Path) -> dict[str, Any]:
        members = [run for run in runs if Path(run.output).parent == folder]
        first, output = members[0], folder / f"ensemble-of-{len(members)}"
        links = (linker or first.knowledge.linker) if first.terminology else None
        options = Options(terminology=first.terminology, linker=links, data=first.data, packing=first.packing)
        location = first.locations.get(load_task(first.tasks[0]).name)
        results = build_ensemble(
            [run.output for run in members], output, options, first.tasks[0], location, first.evaluate_test
        )
        log.info("%s is in %s.", results["system"], output / "model")
        return results

    folders = dict.fromkeys(Path(run.output).parent for run in runs)
    return Workers().from_main(lambda: [join(folder) for folder in folders])
