"""These helpers take the measurements that several benchmarks share."""

import re
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Pairs = list[tuple[str, str]]


def turn_order(contenders: Iterable[Item], repeat: int) -> list[Item]:
    """Reverse the order in every other repeat, so that nobody always goes first."""
    return list(contenders)[:: -1 if repeat % 2 else 1]


def pairs_per_second(
    predictors: Mapping[str, Callable[[Pairs], object]], pairs: Pairs, repeats: int, digits: int
) -> dict[str, list[float]]:
    """Time the predictors in turns, and return each one's rate in each repeat, rounded to `digits`."""
    rates: dict[str, list[float]] = {name: [] for name in predictors}
    for repeat in range(repeats):
        for name in turn_order(predictors, repeat):
            start = time.perf_counter()
            predictors[name](pairs)
            rates[name].append(round(len(pairs) / (time.perf_counter() - start), digits))
    return rates


def median_speed_up(rates: Sequence[float], baseline_rates: Sequence[float]) -> float:
    """Take the ratio within each repeat, so that a slow spell of the machine falls on both sides."""
    return round(statistics.median(a / b for a, b in zip(rates, baseline_rates, strict=True)), 2)


def linux_megabytes(field: str) -> float:
    """Read this process's memory from /proc: "VmRSS" is what it holds now, and "VmHWM" its peak."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
