"""Tasks that give one text, or a pair, a number on any scale."""

import collections
import re
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from biomtdnn.data.examples import Examples
from biomtdnn.data.tables.rows import Row
from biomtdnn.data.task_types.base import OneOrTwoTexts
from biomtdnn.data.task_types.similarity import SCALE, Similarity, SimilarityReader, SimilarityScorer

NUMBER = re.compile(r"-?\d*[.,]?\d+([eE][-+]?\d+)?")
_MOST_CLASSES = 50
_SHARE_OF_NUMBERS = 0.9  # the few other cells are then mistakes, which `parse_label` names


def _explained(gold: np.ndarray, answers: np.ndarray) -> float:
    return 1 - np.square(gold - answers).mean() / gold.var() if np.ptp(gold) else 0


class RegressionReader(SimilarityReader):
    """Reads a number of any size as each row's label."""

    def suits(self, rows: Sequence[Row]) -> bool:
        """Take numbers with fractions, unless they could be a pair's similarity or codes of classes."""
        texts = [row.text("label", allow_empty=True) for row in rows if row.is_text("label")]
        listed = any("labels" in row.cells and "," in text for row, text in zip(rows, texts, strict=False))
        numbers = [float(text.replace(",", ".")) for text in texts if NUMBER.fullmatch(text)]
        if not self.reads_pairs:
            repeats = collections.Counter(texts).values()
            is_measured = len(repeats) > _MOST_CLASSES or 2 * list(repeats).count(1) > len(repeats)
            is_numeric = len(numbers) >= _SHARE_OF_NUMBERS * len(rows) and not listed
            return is_measured and is_numeric and any(number % 1 for number in numbers)
        return super().suits(rows) and any(abs(number) > SCALE for number in numbers)

    def training_doubts(self, examples: Examples) -> list[str]:
        return []


class RegressionScorer(SimilarityScorer):
    """Scores numbers by their errors as well as their correlation."""

    # R² comes first, as a correlation is blind to answers that are on the wrong scale.
    formulas: ClassVar = {
        "r2": _explained,
        "mae": lambda gold, answers: np.abs(gold - answers).mean(),
        "rmse": lambda gold, answers: np.sqrt(np.square(gold - answers).mean()),
        **SimilarityScorer.formulas,
    }
    usual_metrics = default_metrics = ("r2", "mae", "rmse", "pearson")
    error_metrics = ("mae", "rmse")

    def mean_loss(self, examples: Examples, scores: np.ndarray) -> float:
        return super().mean_loss(examples, scores) / (float(self.reader.targets(examples).var()) or 1)


class Regression(OneOrTwoTexts, Similarity):
    """A task that gives a text, or a pair, a number on any scale."""

    reader_class = RegressionReader
    scorer_class = RegressionScorer
    has_glue_format = False
