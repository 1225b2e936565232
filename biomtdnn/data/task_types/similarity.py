"""Tasks that give a pair of texts a number, and are scored by correlation."""

import functools
import math
import re
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from biomtdnn.data.examples import Examples
from biomtdnn.data.tables.rows import Row, normalise_label
from biomtdnn.data.task_types.base import TaskType
from biomtdnn.data.task_types.reading import LabelReader
from biomtdnn.data.task_types.scoring import Scorer
from biomtdnn.errors import BiomtdnnError

SCALE = 10  # the largest score that a similarity head is meant for
_COLLAPSED = 0.05  # the answers' spread, as a share of the labels'
# Not "3,500", in which the comma may separate thousands.
_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d{1,2}|\d{4,}))")


def _correlation(name: str, gold: np.ndarray, answers: np.ndarray) -> float:
    """Compute one of SciPy's correlations, taken as 0 where either side is constant."""
    from scipy import stats  # slow to import, and prediction does not need it

    with warnings.catch_warnings(action="ignore", category=stats.NearConstantInputWarning):
        return getattr(stats, name)(gold, answers).statistic if np.ptp(gold) and np.ptp(answers) else 0


class SimilarityReader(LabelReader):
    """Reads a number as each row's label."""

    def suits(self, rows: Sequence[Row]) -> bool:
        """Take a file whose labels include a fraction, or stand in a column called "score"."""
        rows = [row for row in rows if row.is_text("label") and row.text("label", allow_empty=True)]
        fractions = any(re.fullmatch(r"-?\d*[.,]\d+", normalise_label(row.text("label"))) for row in rows)
        return fractions or (bool(rows) and all("class" not in row.cells for row in rows))

    def parse_label(self, row: Row) -> float:
        text = row.text("label")
        try:
            score = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
        except ValueError:
            score = math.nan
        if not math.isfinite(score):
            raise BiomtdnnError(f"{row.where}: the score must be a number with a decimal point, like 3.5.")
        return score

    def training_doubts(self, examples: Examples) -> list[str]:
        is_large = bool(np.abs(self.targets(examples)).max() > SCALE)
        return [f"is meant for scores up to {SCALE}. For larger ones, set `type: regression`"] * is_large

    def summarise_labels(self, examples: Examples) -> dict[str, Any]:
        quantiles = np.quantile(self.targets(examples), [0, 0.5, 1]).tolist()
        return {"scores": dict(zip(("min", "median", "max"), quantiles, strict=True))}

    def targets(self, examples: Examples) -> np.ndarray:
        return np.array([example.label for example in examples], dtype=np.float64)


class SimilarityScorer(Scorer):
    """Scores numbers by their correlation with the labels."""

    formulas: ClassVar = {
        name: functools.partial(_correlation, f"{name}r") for name in ("pearson", "spearman")
    }
    usual_metrics: ClassVar[tuple[str, ...]] = ("pearson", "spearman")

    def doubts(self, train: Examples, dev: Examples, scores: np.ndarray, part: str = "dev") -> list[str]:
        gold, answers = self.reader.targets(dev), scores[:, 0]
        if answers.std() < _COLLAPSED * gold.std():
            return [f"has collapsed: it gives every {part} row about {answers.mean():.3g}"]
        floor = np.square(gold - self.reader.targets(train).mean()).mean()
        errs_more = bool(np.square(gold - answers).mean() > floor)
        return [f"errs more on {part} than the training mean does"] * errs_more

    def mean_loss(self, examples: Examples, scores: np.ndarray) -> float:
        return float(np.square(scores[:, 0] - self.reader.targets(examples)).mean())


class Similarity(TaskType):
    """A task that gives a pair of texts a small number, such as 0 to 5."""

    reader_class = SimilarityReader
    scorer_class = SimilarityScorer
    has_glue_format = True
    names_labels = False

    def check(self, metrics: Sequence[str]) -> None:
        if self.labels:
            raise ValueError("this type of task has scores, so it takes no labels.")
