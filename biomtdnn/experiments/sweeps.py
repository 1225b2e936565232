"""Runs `biomtdnn sweep`: one run for each point of a grid typed on the command line, ranked on dev."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments import grids
from biomtdnn.experiments.preflight import preflight
from biomtdnn.experiments.recipes import clinical_runs, is_recipe, parse_recipe
from biomtdnn.experiments.series import run_all, try_all, without_test
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, parse_overrides, parse_value, read_config, with_dotted_keys

_ALTERNATIVE = re.compile(r"(?:\[[^\]]*\]|\{[^}]*\}|[^,])+")  # a comma in brackets belongs to the value


@dataclass(frozen=True)
class Trial:
    """The runs of one setting, which differ by seed alone."""

    setting: str
    folders: list[str]
    results: list[dict[str, Any] | None]  # None for a run that diverged


class Sweep:
    def __init__(self, config: str, arguments: Sequence[str]) -> None:
        grid, fixed = {}, []
        for argument in arguments:
            key, _, text = argument.partition("=")
            if len(choices := _ALTERNATIVE.findall(text)) > 1:
                grid[key] = [parse_value(key, choice.strip()) for choice in choices]
            else:
                fixed.append(argument.rstrip(","))
        if not grid:
            raise BiomtdnnError("Give a key several values, as in learning_rate=1e-5,3e-5.")
        self.grid, overrides = grids.points(grid), parse_overrides(fixed)
        if "seeds" in overrides:
            raise BiomtdnnError("A sweep takes its seeds by number, as in seed=1,2,3.")
        values = merge(read_config(config), overrides)
        stages = [_stages(with_dotted_keys(values, point), config) for point in self.grid]
        folders = [Path(str(values["output"])) / grids.folder_name(point) for point in self.grid]
        if any(earlier != stages[0][0] for earlier, _ in stages):  # each point needs its own first stage
            moved = [values | {"output": str(folder)} for folder in folders]
            stages = [_stages(with_dotted_keys(*pair), config) for pair in zip(moved, self.grid, strict=True)]
        self.earlier = list({run.output: run for run, _ in stages if run}.values())
        self.runs = [
            run.model_copy(update={"output": str(folder)})
            for (_, run), folder in zip(stages, folders, strict=True)
        ]
        self.scores_test = "evaluate_test" in overrides and self.runs[0].evaluate_test

    def check(self) -> list[TrainConfig]:
        """Check all that can be checked before training, and return the runs to train."""
        runs = [*self.earlier, *self.runs]
        grids.require_comparable(
            preflight(runs if self.scores_test else without_test(runs))[len(self.earlier) :]
        )
        return without_test(runs)

    def carry_out(self) -> list[Trial]:
        """Train what is not finished yet, and return the settings, best first."""
        self.check()
        if self.earlier:
            run_all(without_test(self.earlier))
        results = try_all(self.runs)
        groups = grids.ranked(self.grid, results)
        for index in groups[0] if self.scores_test else ():
            [results[index]] = run_all([self.runs[index]])
        return [
            Trial(
                grids.describe(grids.without_seed(self.grid[group[0]])),
                [self.runs[index].output for index in group],
                [results[index] for index in group],
            )
            for group in groups
        ]


def _stages(values: dict[str, Any], origin: str) -> tuple[TrainConfig | None, TrainConfig]:
    """Give a recipe's multi-task stage, if it has one, and its first clinical run."""
    if not is_recipe(values):
        return None, TrainConfig.parse(values, origin)
    recipe = parse_recipe(values, origin)
    earlier = None if recipe.pretrain is None else TrainConfig.parse(recipe.pretrain, "pretrain")
    return earlier, clinical_runs(recipe, Path(recipe.output))[0]
