"""The part of a task type that writes answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from biomtdnn.data.task_types.prediction import Prediction


@dataclass(frozen=True)
class AnswerWriter:
    """Turns a head's scores, [examples, outputs], into predictions. By default a prediction is one number."""

    labels: tuple[str, ...]
    thresholds: Mapping[str, float]
    options: Any = field(default=None, kw_only=True)  # of a researcher's own type

    def abstaining(self, below: float) -> Self:
        """Raise the thresholds to `abstain_below`, in a type whose metrics count only the answers given."""
        return self

    def are_finite(self, scores: np.ndarray) -> bool:
        return bool(np.isfinite(scores).all())

    def take_outputs(self, scores: np.ndarray, order: list[int]) -> np.ndarray:
        return scores[:, order]

    def values(self, scores: np.ndarray) -> np.ndarray:
        """Put scores on the scale on which users see them."""
        return scores

    def average(self, members: Sequence[np.ndarray]) -> np.ndarray:
        """Join the scores of an ensemble's members."""
        return np.mean(members, axis=0)

    def decode(self, scores: np.ndarray, truncated: bool, abstain_below: float) -> Prediction:
        """Turn one example's scores into its prediction."""
        return Prediction(None, {}, float(scores[0]), truncated)

    def json_fields(self, prediction: Prediction) -> dict[str, Any]:
        """Choose what a line of JSON output says of a prediction."""
        return {"score": prediction.score}

    def csv_cells(self, prediction: Prediction) -> dict[str, Any]:
        """Choose a prediction's cells in CSV output, by column. An empty prediction gives the header."""
        return self.json_fields(prediction)
