"""Tasks that rank each question's candidates. The second of the two labels marks a right candidate."""

import logging
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.special import logsumexp

from biomtdnn.data.examples import Examples
from biomtdnn.data.task_types.base import TaskType
from biomtdnn.data.task_types.reading import LabelReader
from biomtdnn.data.task_types.scoring import Scorer
from biomtdnn.errors import BiomtdnnError

log = logging.getLogger(__name__)


class RankingReader(LabelReader):
    """Reads candidates' labels, and keeps each question's candidates together."""

    def suspect_rows(self, examples: Examples) -> dict[str, list[str]]:
        left_out = sorted(row for rows in _questions(examples, rankable=False) for row in rows)
        return {"unrankable": [examples[row].id for row in left_out]}

    def training_units(self, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        questions = _questions(examples)
        if left_out := len(_questions(examples, rankable=False)):
            log.info(
                "%d of %d training questions lack a positive or a negative candidate, so cannot be ranked.",
                *(left_out, left_out + len(questions)),
            )
        return np.concatenate(questions), np.array([len(rows) for rows in questions])


class RankingScorer(Scorer):
    """Scores the rank of each question's best right candidate."""

    formulas: ClassVar = {
        "accuracy": lambda ranks: np.mean(ranks == 1),
        "mrr": lambda ranks: np.mean(1 / ranks),
    }
    usual_metrics = ("accuracy", "mrr")

    def mean_loss(self, examples: Examples, scores: np.ndarray) -> float:
        column, right = scores[:, 0], self.reader.targets(examples)
        questions = _questions(examples)
        losses = [logsumexp(column[rows]) - logsumexp(column[rows], b=right[rows]) for rows in questions]
        return float(np.mean(losses))

    def metric_inputs(self, examples: Examples, scores: np.ndarray) -> dict[str, np.ndarray]:
        """Rank each question's best right candidate. A wrong one with the same score ranks above it."""
        right = self.reader.targets(examples).astype(bool)
        questions = ((scores[rows, 0], right[rows]) for rows in _questions(examples))
        return {"ranks": np.array([1 + np.sum(own[~marks] >= own[marks].max()) for own, marks in questions])}

    def metrics(self, names: Sequence[str], examples: Examples, scores: np.ndarray) -> dict[str, float]:
        left_out = float(len(_questions(examples, rankable=False)))
        return super().metrics(names, examples, scores) | {"groups_left_out": left_out}


class Ranking(TaskType):
    """A task that puts each question's candidates in order."""

    reader_class = RankingReader
    scorer_class = RankingScorer
    groups_rows = True

    def check(self, metrics: Sequence[str]) -> None:
        if len(self.labels) != 2:
            raise ValueError("a ranking task needs two labels: [negative, positive].")


def _questions(examples: Examples, rankable: bool = True) -> list[list[int]]:
    """List the rows of each question that has both a right and a wrong candidate, or of each other one."""
    groups: dict[str | None, list[int]] = {}
    for row, example in enumerate(examples):
        groups.setdefault(example.group, []).append(row)
    found = [rows for rows in groups.values() if (len({examples[row].label for row in rows}) > 1) == rankable]
    if rankable and not found:
        raise BiomtdnnError(
            "Cannot rank: no question has both a positive and a negative candidate. "
            "Check the task's `group` column."
        )
    return found
