"""Lists the points of a grid of settings, and chooses among their runs by dev scores alone."""

import itertools
import json
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import xxhash

from biomtdnn.errors import BiomtdnnError
from biomtdnn.training.setup.task_data import TaskData

MAX_POINTS = 1000
_LONGEST_NAME = 120  # of a point's folder; most disks allow 255 bytes

Point = dict[str, Any]  # a value for each swept key, whose parts are joined by dots


def points(grid: Mapping[str, Sequence[Any]]) -> list[Point]:
    """List every combination of the grid's values."""
    for key in grid:
        if key.rpartition(".")[2] in ("output", "evaluate_test", "seeds"):
            raise BiomtdnnError(f"{key} cannot be swept.")
    distinct = [list({_text(value): value for value in values}.values()) for values in grid.values()]
    combinations = list(itertools.islice(itertools.product(*distinct), MAX_POINTS + 1))
    if len(combinations) > MAX_POINTS:
        raise BiomtdnnError(f"This grid has over {MAX_POINTS:,} points. Give fewer values.")
    return [dict(zip(grid, values, strict=True)) for values in combinations]


def describe(point: Point) -> str:
    return " ".join(f"{key}={_text(value)}" for key, value in point.items())


def folder_name(point: Point) -> str:
    """Name a point's folder. A hash keeps two points apart where characters had to be replaced or cut."""
    name = describe(dict(sorted(point.items()))).replace(" ", ",")
    safe = re.sub(r"[^a-z0-9_=,.+-]", "_", name.lower())[:_LONGEST_NAME]
    return name if safe == name else f"{safe}-{xxhash.xxh32_hexdigest(name.encode())}"


def _text(value: Any) -> str:
    """Write a value one way, so that 2e-5 typed and 2.0e-5 in a file name the same point."""
    if isinstance(value, str) and re.fullmatch(r"\d*\.\d+|[\d.]*\d[eE][-+]?\d+", value):
        value = float(value)
    return value if isinstance(value, str) else json.dumps(value)


def require_comparable(runs: Sequence[Sequence[TaskData]]) -> None:
    """Refuse a grid whose runs could not be ranked. `runs` holds the tasks that decide for each."""
    devs = ([task.splits["dev"] for task in tasks if "dev" in task.splits] for tasks in runs)
    scored = {frozenset(split.fingerprint for split in splits) for splits in devs}
    if frozenset() in scored:
        raise BiomtdnnError("A sweep chooses on dev, and these tasks have no labelled dev split.")
    if len(scored) > 1:
        raise BiomtdnnError("The points of this grid have different dev splits, so they cannot be compared.")


def dev_score(results: dict[str, Any]) -> float:
    """Give the target's first dev metric, or else the mean over tasks. A run that has none comes last."""
    if not results:
        return -math.inf
    deciding = [results["target"]] if results.get("target") else results["tasks"]
    records = [results["tasks"][name] for name in deciding if "dev" in results["tasks"][name]["splits"]]
    scores = [record["splits"]["dev"]["metrics"][record["metric"]] for record in records]
    return statistics.fmean(scores) if scores else -math.inf


def ranked(grid: Sequence[Point], results: Sequence[dict[str, Any]]) -> dict[str, list[int]]:
    """Group the points by their settings but for the seed, best mean dev score first, or else in order."""
    groups = defaultdict(list)
    for index, point in enumerate(grid):
        setting = {key: value for key, value in point.items() if key.rpartition(".")[2] != "seed"}
        groups[describe(setting)].append(index)
    means = {name: statistics.fmean(dev_score(results[i]) for i in group) for name, group in groups.items()}
    return {name: groups[name] for name in sorted(groups, key=lambda name: -means[name])}
