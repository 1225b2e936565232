"""These functions write figures alike in every format, with scores in percent and "" for a missing one."""

import re

from biomtdnn.data.task_types import TASK_TYPES
from biomtdnn.reports.leaderboard.rows import BoardRow, Comparison, Interval, Score

METHOD = (
    "An interval covers the choice of examples, by bootstrap, and the choice of seeds where there are "
    "several. A difference is paired by example, and Holm's correction counts one split's tests."
)


def percent(value: float | None) -> str:
    return "" if value is None else f"{100 * value:z.1f}"


def signed(value: float) -> str:
    return f"{100 * value:+z.1f}"


def mean_and_spread(score: Score | None) -> str:
    return " ± ".join(percent(v) for v in (score.mean, score.spread) if v is not None) if score else ""


def interval(ends: Interval | None) -> str:
    return f"{percent(ends.low)} to {percent(ends.high)}" if ends else ""


def difference(test: Comparison) -> str:
    return f"{signed(test.difference)} ({signed(test.interval.low)} to {signed(test.interval.high)})"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def folders(row: BoardRow) -> str:
    """Write the folders of a row's runs as a shell would expand them, such as facts/seed-{1,2,3}."""
    parts = [re.split(r"(\d+|/)", folder) for folder in row.folders]
    columns = [list(dict.fromkeys(column)) for column in zip(*parts, strict=False)]
    if len({len(own) for own in parts}) > 1 or sum(len(column) > 1 for column in columns) > 1:
        return " ".join(row.folders)
    return "".join(column[0] if len(column) == 1 else f"{{{','.join(column)}}}" for column in columns)


def metric(name: str, value: float) -> str:
    """Write a metric in percent, unless it is an error in the labels' own unit."""
    is_error = any(name in kind.scorer_class.error_metrics for kind in TASK_TYPES.values())
    return f"{value:.4g}" if is_error else percent(value)
