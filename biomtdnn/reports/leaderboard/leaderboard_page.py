"""This module writes the leaderboard as one HTML page, and works out the axes that its template draws."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from biomtdnn.reports import published
from biomtdnn.reports.leaderboard import notation
from biomtdnn.reports.leaderboard.comparisons import FEWEST_EXAMPLES
from biomtdnn.reports.leaderboard.rows import Board, BoardRow, group_into_boards
from biomtdnn.reports.leaderboard.winners import winners
from biomtdnn.reports.pages import render

_MAX_TICK_STEPS = 5


@dataclass(frozen=True)
class Axis:
    """One axis of a chart, with round numbers as its ticks."""

    ticks: list[float]

    @classmethod
    def enclosing(cls, values: Iterable[float], finest: float = 0.01) -> "Axis":
        """Choose round ticks that enclose `values`, at least `finest` apart."""
        finite = [value for value in values if math.isfinite(value)] or [0]
        low, high = min(finite), max(finite)
        rough = max((high - low) / _MAX_TICK_STEPS, finest)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(low / step)
        return cls([index * step for index in range(first, max(math.ceil(high / step), first + 1) + 1)])

    def place(self, value: float, start: float, end: float) -> float:
        """Return the pixel of `value`, if the first tick is drawn at pixel `start` and the last at `end`."""
        return round(start + (end - start) * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


def as_html(rows: list[BoardRow]) -> str:
    boards = group_into_boards(rows)
    return render(
        "leaderboard.html",
        boards=boards,
        winners=winners(boards),
        score_axis=_score_axis,
        curve_axes=_curve_axes,
        notation=notation,
        published=published,
        fewest_examples=FEWEST_EXAMPLES,
    )


def _score_axis(board: Board, split: str) -> Axis:
    scores = [score for _, score in board.scores(split)]
    ends = [end for score in scores if score.interval for end in (score.interval.low, score.interval.high)]
    return Axis.enclosing([*ends, *(value for score in scores for value in score.values)])


def _curve_axes(board: Board, row: BoardRow) -> dict[str, Axis]:
    """Choose a row's axes. A board's rows share the dev axis only, as their losses may lie far apart."""
    return {
        "epochs": Axis.enclosing([1, *(epoch for curve in row.curves for epoch in curve.epochs)], finest=1),
        "loss": Axis.enclosing(value for curve in row.curves for value in (*curve.loss, *curve.dev_loss)),
        "dev": Axis.enclosing(value for each in board.rows for curve in each.curves for value in curve.dev),
    }
