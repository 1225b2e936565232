"""How a leaderboard writes its figures, the same in every format. A missing figure is an empty string."""

from biomtdnn.reports.leaderboard.rows import Comparison, Interval, Score

METHOD = (
    "An interval covers the choice of examples, by bootstrap, and the choice of seeds where there are "
    "several. A difference is paired by example, and Holm's correction counts one split's tests."
)


def percent(value: float | None) -> str:
    return "" if value is None else f"{100 * value:z.1f}"


def signed(value: float) -> str:
    return f"{100 * value:+z.1f}"


def mean(score: Score | None) -> str:
    if score is None:
        return ""
    return percent(score.mean) + ("" if score.spread is None else f" ± {percent(score.spread)}")


def interval(ends: Interval | None) -> str:
    return f"{percent(ends.low)} to {percent(ends.high)}" if ends else ""


def difference(test: Comparison) -> str:
    return f"{signed(test.difference)} ({signed(test.interval.low)} to {signed(test.interval.high)})"


def p(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"
