"""One answer of a model."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Span:
    """A part of a text, by its character offsets: an entity, an answer to a question, or doubted words."""

    start: int
    end: int
    text: str
    label: str
    probability: float


@dataclass(frozen=True)
class Prediction:
    """A label with every label's probability; or a score, several labels or spans, by the head's type.

    `label` is None if the model abstains. `truncated` says that the input was longer than the model reads.
    """

    label: str | None
    probabilities: dict[str, float]
    score: float | None = None
    truncated: bool = False
    labels: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()
    targets: dict[str, "Prediction"] = field(default_factory=dict)  # for the task's further targets, by name
