"""Reads the grid that is typed after `biomtdnn sweep` into a plan with one run for each point."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments import grids
from biomtdnn.experiments.plans import Plan, without_test
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, parse_overrides, parse_value, read_config, with_dotted_keys

_ALTERNATIVE = re.compile(r"(?:\[[^\]]*\]|\{[^}]*\}|[^,])+")  # a comma in brackets belongs to the value


def plan_sweep(config: str, arguments: Sequence[str]) -> Plan:
    """Plan a config's run, or a recipe's first clinical run, at each point. Test must be asked for."""
    swept, fixed = {}, []
    for argument in arguments:
        key, _, text = argument.partition("=")
        if len(choices := _ALTERNATIVE.findall(text)) > 1:
            swept[key] = [parse_value(key, choice.strip()) for choice in choices]
        else:
            fixed.append(argument.rstrip(","))
    if len(grid := grids.points(swept)) == 1:
        raise BiomtdnnError("Give a key several values, as in learning_rate=1e-5,3e-5.")
    if "seeds" in (overrides := parse_overrides(fixed)):
        raise BiomtdnnError("A sweep takes its seeds by number, as in seed=1,2,3.")
    values = merge(read_config(config), overrides)
    plans = [Plan.of(with_dotted_keys(values, point), config, plain=True) for point in grid]
    places = [_place(values, point) for point in grid]
    if reaching := _first_stage_keys(grid, plans):  # points that agree in these share a first stage
        shared = [_place(values, {key: point[key] for key in reaching}) for point in grid]
        moved = [with_dotted_keys(values | place, point) for place, point in zip(shared, grid, strict=True)]
        plans = [Plan.of(own, config, plain=True) for own in moved]
    earlier = {run.output: run for plan in plans for run in plan.earlier}
    runs = [plan.runs[0][0].model_copy(update=place) for plan, place in zip(plans, places, strict=True)]
    runs = runs if "evaluate_test" in overrides else without_test(runs)
    return Plan(without_test(list(earlier.values())), grid, [[run] for run in runs])


def _place(values: dict[str, Any], point: grids.Point) -> dict[str, str]:
    return {"output": str(Path(str(values["output"])) / grids.folder_name(point))}


def _first_stage_keys(grid: list[grids.Point], plans: list[Plan]) -> list[str]:
    """List the swept keys that change the first stage, at some value of the others."""

    def changes_it(key: str) -> bool:
        seen: dict[str, list[TrainConfig]] = {}
        rests = (grids.describe(point | {key: None}) for point in grid)
        pairs = zip(rests, plans, strict=True)
        return any(seen.setdefault(rest, plan.earlier) != plan.earlier for rest, plan in pairs)

    return list(filter(changes_it, grid[0]))
