"""A task's further targets: other questions about the same row, each answered by a head of its own."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from biomtdnn.data.examples import Example
from biomtdnn.data.tables.rows import Row, normalise_label
from biomtdnn.data.task_types.prediction import Prediction, Span
from biomtdnn.errors import BiomtdnnError
from biomtdnn.settings import Settings

MARKED_ABOVE = 0.5


class TargetSpec(Settings):
    """One more question about a row: a label, or which words or sentences to mark."""

    type: Literal["label", "words", "sentences"]
    labels: tuple[str, ...] = ()
    column: str | None = None  # by default, the target's name
    weight: PositiveFloat = 1.0  # of its loss, where the task's own has 1

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if self.marks and self.labels:
            raise ValueError(f"a target of type {self.type} marks text, and takes no labels.")
        if not self.marks and len({*map(normalise_label, self.labels)}) < max(len(self.labels), 2):
            raise ValueError("labels must list at least two names, each once.")
        return self

    @property
    def marks(self) -> bool:
        return self.type != "label"

    def asks_the_same(self, other: "TargetSpec | None") -> bool:
        return other is not None and (other.type, other.labels) == (self.type, self.labels)


class PartScores(NamedTuple):
    """For each word or sentence of a text that the model read, the probability that it is to be marked."""

    extents: np.ndarray  # [parts, 2]
    probabilities: np.ndarray


@dataclass(frozen=True)
class Target:
    """Reads one target's labels, scores its head and writes its answers.

    A row's scores are `PartScores`, or else each label's probability.
    """

    name: str
    spec: TargetSpec

    @property
    def role(self) -> str:
        """The key of its cell in a row, and its name in messages."""
        return f"target '{self.name}'"

    def text(self, example: Example) -> str:
        """Give the text that is marked: sentences are of the first, and words of the last."""
        return example.first if self.spec.type == "sentences" else example.second or example.first

    def parse(self, row: Row, example: Example) -> Any:
        """Read a label's name or a list of (start, end). An empty cell gives None: the row lacks it."""
        if row.is_text(self.role) and not row.text(self.role, allow_empty=True):
            return None
        if not self.spec.marks:
            spellings = {normalise_label(label): label for label in self.spec.labels}
            if (label := spellings.get(normalise_label(row.text(self.role)))) is None:
                raise BiomtdnnError(f"{row.where}: the {self.role} takes {', '.join(self.spec.labels)}.")
            return label
        items, size = row.items(self.role), len(self.text(example))
        spans: list[Any] = [
            (one.get("start"), one.get("end")) if isinstance(one, dict) else one for one in items or ()
        ]
        if items is None or not all(_is_extent(span, size) for span in spans):
            raise BiomtdnnError(
                f"{row.where}: the {self.role} must be a list of spans within its text, like [[0, 5]].",
                "Write [] if nothing is to be marked, and leave the cell empty if that is not known.",
            )
        return sorted((int(start), int(end)) for start, end in spans)

    def label_of(self, example: Example) -> Any:
        return (example.targets or {}).get(self.name)

    def figures(self, examples: Sequence[Example], scores: np.ndarray) -> dict[str, float]:
        """Measure the head on the rows that have this target."""
        labels = (self.label_of(example) for example in examples)
        known = [(label, own) for label, own in zip(labels, scores, strict=True) if label is not None]
        if not known:
            return {"rows": 0}
        if not self.spec.marks:
            right = [self.spec.labels[own.argmax()] == label for label, own in known]
            return {"rows": len(known), "accuracy": float(np.mean(right))}
        gold = np.concatenate([are_marked(own.extents, spans) for spans, own in known])
        found = np.concatenate([own.probabilities > MARKED_ABOVE for _, own in known])
        hits, answered, wanted = (int(one.sum()) for one in (gold & found, found, gold))
        shares = {"precision": hits / max(answered, 1), "recall": hits / max(wanted, 1)}
        return {"rows": len(known), "f1": 2 * hits / max(answered + wanted, 1), **shares}

    def average(self, members: Sequence[Any]) -> Any:
        """Join one row's scores from the members of an ensemble, over the parts that all of them read."""
        if not self.spec.marks:
            return np.mean(members, axis=0)
        each = [dict(zip(map(tuple, extents.tolist()), shares, strict=True)) for extents, shares in members]
        shared = [extent for extent in each[0] if all(extent in own for own in each)]
        means = [np.mean([own[extent] for own in each]) for extent in shared]
        return PartScores(np.array(shared, int).reshape(-1, 2), np.array(means))

    def decode(self, example: Example, scores: Any) -> Prediction:
        if self.spec.marks:
            return Prediction(None, {}, spans=tuple(joined_spans(self.text(example), scores, self.name)))
        probabilities = dict(zip(self.spec.labels, scores.tolist(), strict=True))
        return Prediction(self.spec.labels[scores.argmax()], probabilities)

    def json_fields(self, prediction: Prediction) -> dict[str, Any]:
        if self.spec.marks:
            return {"spans": [asdict(span) for span in prediction.spans]}
        return {"label": prediction.label, "probabilities": prediction.probabilities}


def are_marked(extents: np.ndarray, spans: Sequence[tuple[int, int]]) -> np.ndarray:
    """Say which parts overlap any of the spans."""
    starts, ends = np.array(spans, int).reshape(-1, 2).T
    return ((extents[:, :1] < ends) & (starts < extents[:, 1:])).any(1)


def joined_spans(text: str, scores: PartScores, label: str, above: float = MARKED_ABOVE) -> list[Span]:
    """Join neighbouring parts that are marked. A span has the probability of its likeliest part."""
    parts, spans = zip(scores.extents.tolist(), scores.probabilities.tolist(), strict=True), []
    for is_marked, group in groupby(parts, lambda part: part[1] > above):
        extents, shares = zip(*group, strict=True)
        if is_marked:
            start, end = extents[0][0], extents[-1][1]
            spans.append(Span(start, end, text[start:end], label, max(shares)))
    return spans


def _is_extent(span: Any, size: int) -> bool:
    is_pair = isinstance(span, list | tuple) and [str(one).isdecimal() for one in span] == [True, True]
    return is_pair and int(span[0]) < int(span[1]) <= size
