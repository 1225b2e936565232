"""Writes docs/results.md from the records in results/: `make results`."""

import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from biomtdnn.cli.main import guarded
from biomtdnn.reports.leaderboard import notation
from biomtdnn.reports.leaderboard.bootstrap import Bootstrap
from biomtdnn.reports.leaderboard.leaderboard import collect
from biomtdnn.reports.leaderboard.rows import Comparison, Row
from biomtdnn.reports.leaderboard.uncertainty import Estimate, paired_tests

ROOT = Path(__file__).resolve().parents[2]
RESULTS, PAGE = ROOT / "results", ROOT / "docs" / "results.md"
TEMPLATE = Path(__file__).with_name("results.md.jinja")
SYSTEMS = {
    "single": "Single-task",
    "mtdnn": "MT-DNN",
    "paper": "MT-DNN + knowledge",
    "facts": "MT-DNN + facts",
    "shuffled": "MT-DNN + facts (shuffled graph)",
    "blind": "MT-DNN (hypothesis only)",
}


def board(folder: Path, against: str = "mtdnn") -> dict[str, Row]:
    """By the keys of SYSTEMS, in their order."""
    rows = {row.name: row for row in collect(folder, SYSTEMS[against])}
    return {key: rows[name] for key, name in SYSTEMS.items() if name in rows}


def gain(task: str, system: str, against: str, split: str = "test") -> Comparison | None:
    return board(RESULTS / "comparison" / task, against)[system].scores[split].comparison


def estimate(right: str) -> Estimate:
    """Of one model's accuracy, from a 1 or 0 for each example."""
    marks = np.array(list(right), dtype=float)
    bootstrap = Bootstrap(len(marks))
    resampled = bootstrap.sums([marks]) / bootstrap.sums([np.ones(len(marks))])
    return Estimate.from_seeds([marks.mean()], resampled.T, bootstrap.groups)


def paired(right: str, others: str) -> Comparison:
    return paired_tests([estimate(right) - estimate(others)], "", widest=1)[0]


def record(name: str) -> Any:
    return json.loads((RESULTS / name).read_text(encoding="utf-8"))


def dev_scores(run: dict[str, Any]) -> Iterator[tuple[str, str, float, int]]:
    for task, measured in run["tasks"].items():
        dev = measured["splits"]["dev"]
        yield task, measured["metric"], dev["metrics"][measured["metric"]], dev["examples"]


def page() -> str:
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    written = (
        notation.percent,
        notation.signed,
        notation.mean_and_spread,
        notation.interval,
        notation.difference,
        notation.p_value,
    )
    environment.filters |= {function.__name__: function for function in (*written, statistics.median)}
    template = environment.from_string(TEMPLATE.read_text(encoding="utf-8"))
    helpers = {function.__name__: function for function in (gain, estimate, paired, record, dev_scores)}
    return template.render(board=lambda name: board(RESULTS / name), **helpers)


def write() -> None:
    PAGE.write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    sys.exit(guarded(write))
