"""The part of a task type that scores a head against the labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from biomtdnn.data.examples import Examples
from biomtdnn.data.task_types.reading import LabelReader
from biomtdnn.data.task_types.writing import AnswerWriter
from biomtdnn.errors import BiomtdnnError


@dataclass(frozen=True)
class Scorer:
    """Measures a head's scores against the labels. A subclass must give `formulas` and `mean_loss`."""

    reader: LabelReader
    writer: AnswerWriter

    formulas: ClassVar[dict[str, Any]]  # by metric; see `measure`
    default_metrics: ClassVar[tuple[str, ...]] = ()  # for a YAML file that names none; else the first formula
    error_metrics: ClassVar[tuple[str, ...]] = ()  # in the labels' own unit, where lower is better
    usual_metrics: ClassVar[tuple[str, ...]] = ()  # for a file that has no YAML file to name them

    def mean_loss(self, examples: Examples, scores: np.ndarray) -> float:
        """Compute the head's training loss over a whole split, averaged over its units."""
        raise NotImplementedError

    def fit_temperature(self, examples: Examples, scores: np.ndarray) -> float | None:
        """Find the temperature that calibrates the scores, or None if they are not probabilities."""
        return None

    def fit_thresholds(self, examples: Examples, scores: np.ndarray) -> dict[str, float]:
        """Choose the `thresholds` that do best on these examples, if the type has any."""
        return {}

    def doubts(self, train: Examples, dev: Examples, scores: np.ndarray, part: str = "dev") -> list[str]:
        """Say how a head fails to learn, in clauses that follow "The X head" and call `dev` by `part`."""
        return []

    def abstaining(self, below: float) -> Self:
        """Give the scorer of the answers that remain under `abstain_below`."""
        return replace(self, writer=self.writer.abstaining(below))

    def metric_inputs(self, examples: Examples, scores: np.ndarray) -> dict[str, np.ndarray]:
        """Make the columns that each of `formulas` is called with, in order."""
        return {"gold": self.reader.targets(examples), "answers": scores[:, 0].astype(np.float64)}

    def metrics(self, names: Sequence[str], examples: Examples, scores: np.ndarray) -> dict[str, float]:
        """Compute the named metrics. All but the errors are fractions, and higher is better."""
        if not examples or any(example.label is None for example in examples):
            raise BiomtdnnError("Cannot score these examples: they have no labels.")
        if not self.writer.are_finite(scores):
            raise BiomtdnnError("Cannot score the model: its scores are not all finite numbers.")
        return {name: self.measure(name, examples, scores) for name in names}

    def measure(self, name: str, examples: Examples, scores: np.ndarray) -> float:
        """Compute one metric. Unless a type does otherwise, its formula is called with `metric_inputs`."""
        from biomtdnn.data.task_types import scorers  # `evaluate` takes seconds to import

        return scorers.compute(self.formulas[name], **self.metric_inputs(examples, scores))

    def evaluate(
        self, names: Sequence[str], examples: Examples, scores: np.ndarray, abstain_below: float = 0
    ) -> dict[str, Any]:
        """Make a split's record in the results: its metrics, and any further figures of this type."""
        return {"metrics": self.abstaining(abstain_below).metrics(names, examples, scores)}

    def outcomes(self, examples: Examples, scores: np.ndarray, linked: np.ndarray | None) -> dict[str, str]:
        """Record the numbers that the leaderboard resamples. `linked` marks the examples with a concept.

        Each column is one string, because results.json would give each item of a list a line.
        """
        columns = self.metric_inputs(examples, scores).items()
        return {name: " ".join(f"{value:.7g}" for value in column.tolist()) for name, column in columns}
