"""One answer of a model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prediction:
    """A label with every label's probability or, from a similarity or ranking head, a score.

    `label` is None if the model abstains. `truncated` says that the input was longer than the model reads.
    """

    label: str | None
    probabilities: dict[str, float]
    score: float | None = None
    truncated: bool = False
