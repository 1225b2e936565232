"""Each task's official metrics."""

import math
from collections.abc import Sequence

from biomtdnn.data.examples import Example
from biomtdnn.data.tasks import TaskSpec
from biomtdnn.errors import BiomtdnnError


def compute_metrics(
    spec: TaskSpec, examples: Sequence[Example], predictions: Sequence[str] | Sequence[float]
) -> dict[str, float]:
    """The task's metrics, as fractions, primary first.

    Predictions are label names for classification, and scores for similarity and ranking.
    Ranking adds a count, `groups_left_out`: the questions that lack a positive or a negative candidate.
    """
    from biomtdnn.data.task_types import scorers  # `evaluate` takes seconds to import

    if len(examples) != len(predictions):
        raise ValueError(f"{len(predictions)} predictions for {len(examples)} examples")
    labels = [example.label for example in examples]
    if not labels or None in labels:
        raise BiomtdnnError(f"Cannot score {spec.name}: these examples have no labels.")
    if spec.type in ("single", "pair"):
        numbers = {name: number for number, name in enumerate(spec.labels)}
        # A model may have labels that the task lacks. They count as wrong.
        guesses = [numbers.setdefault(str(name), len(numbers)) for name in predictions]
        references = [numbers[str(label)] for label in labels]
        return scorers.Classification.score(predictions=guesses, references=references, names=spec.metrics)

    scores = [float(score) for score in predictions]
    if not all(map(math.isfinite, scores)):
        raise BiomtdnnError(f"Cannot score {spec.name}: the model's scores are not all finite numbers.")
    if spec.type == "similarity":
        return scorers.Similarity.score(predictions=scores, references=labels, names=spec.metrics)
    groups: dict[str | None, int] = {}
    return scorers.Ranking.score(
        predictions=scores,
        references=[label == spec.labels[1] for label in labels],
        groups=[groups.setdefault(example.group, len(groups)) for example in examples],
        names=spec.metrics,
    )
