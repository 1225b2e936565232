"""These classes hold a leaderboard. Their fields are leaderboard.json's keys, so the names must stay."""

import itertools
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Interval:
    """The ends of a 95% confidence interval."""

    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    """A paired test of a row's mean minus that of the row named `against`, on the same examples."""

    against: str
    difference: float
    interval: Interval
    p: float
    holm_p: float


@dataclass
class SliceScore:
    """A row's accuracy on part of a split. Every row of a board is scored on the same part."""

    examples: int
    mean: float | None  # None if there are no such examples
    interval: Interval | None = None
    comparison: Comparison | None = None
    marked_by: str | None = None  # the row whose linking chose the examples


@dataclass(frozen=True)
class LabelFigures:
    """One label's precision, recall and F1, as means over seeds."""

    examples: int
    precision: float
    recall: float
    f1: float
    answers: dict[str, float]  # this label's row of the confusion matrix, if the task has one


@dataclass
class Score:
    """One system's score on one split, as a mean over its seeds, with how uncertain it is."""

    mean: float
    spread: float | None  # the sample standard deviation; None for one seed
    values: list[float]  # in the order of the row's seeds
    examples: int
    source: str
    fingerprint: str
    metrics: dict[str, float]  # the mean of each of the task's metrics
    calibration_error: float | None
    labels: dict[str, LabelFigures]
    interval: Interval | None = None
    why_no_interval: str | None = None
    comparison: Comparison | None = None
    slices: dict[str, SliceScore] = field(default_factory=dict)
    against_best: Comparison | None = None  # the test against `best_row`, whichever row is the reference


@dataclass(frozen=True)
class LearningCurve:
    """One run's figures at each evaluation. A list is empty if the run did not record it."""

    loss: list[float]
    dev_loss: list[float]
    dev: list[float]
    best_epoch: float | None
    epochs: list[float]  # at which the figures were taken


@dataclass
class BoardRow:
    """One system's results on one task, over all of its seeds."""

    task: str
    data: str  # the task, and fingerprints where its name covers several sets of examples
    metric: str
    system: str
    name: str  # the system, and its encoder or terminology where another row of the board has that system
    encoder: str
    terminology: str | None
    seeds: list[int]
    scores: dict[str, Score]  # by split
    curves: list[LearningCurve]  # in the order of the seeds
    control: bool = False  # it has a shuffled graph or reads no premise, so it is a check on the other rows
    folders: list[str] = field(default_factory=list)  # of its runs, from the leaderboard's own
    auxiliary: bool = False  # its runs had another task as their target, which chose their epochs

    @property
    def interval_covers(self) -> str:
        """Name the sources of chance that this row's intervals count."""
        return f"examples, {len(self.seeds)} seeds" if len(self.seeds) > 1 else "examples only"


@dataclass(frozen=True)
class Board:
    """The rows that may be compared, since a split's name means the same examples in all of them."""

    data: str
    metric: str
    rows: list[BoardRow]

    @property
    def splits(self) -> list[str]:
        names = dict.fromkeys(split for row in self.rows for split in row.scores)
        return sorted(names, key=lambda name: (name != "dev", name != "test"))

    @property
    def reported_splits(self) -> list[str]:
        """List the splits to report. Dev chose the epochs, so it counts only if there is no other."""
        return [name for name in self.splits if name != "dev"] or self.splits

    @property
    def tabled_splits(self) -> list[str]:
        """List the reported splits, and then dev if it compares rows, since choices are made there."""
        return list(dict.fromkeys(self.reported_splits + ["dev"] * (len(self.scores("dev")) > 1)))

    def scores(self, split: str) -> list[tuple[BoardRow, Score]]:
        return [(row, row.scores[split]) for row in self.rows if split in row.scores]

    def reference_name(self, split: str) -> str | None:
        return next((score.comparison.against for _, score in self.scores(split) if score.comparison), None)


def best_row(rows: list[BoardRow], split: str) -> BoardRow | None:
    """Return the row with the highest mean on this split, leaving out the controls."""
    return max((row for row in rows if not row.control), key=lambda row: row.scores[split].mean, default=None)


def group_into_boards(rows: list[BoardRow]) -> list[Board]:
    return [Board(*key, list(group)) for key, group in itertools.groupby(rows, lambda r: (r.data, r.metric))]
