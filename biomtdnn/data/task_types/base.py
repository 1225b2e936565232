"""The base class of task types, which hold all that differs between one type of task and another."""

import collections
import difflib
import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from biomtdnn.data.examples import Example
from biomtdnn.data.tables.rows import Row, normalise_label
from biomtdnn.data.task_types.prediction import Prediction
from biomtdnn.errors import BiomtdnnError

Examples = Sequence[Example]


@dataclass(frozen=True)
class TaskType:
    """How a task's labels are read, learnt and scored, and how a head's scores become predictions.

    Scores are arrays [examples, outputs]. The defaults here suit named labels and one score an example.
    A subclass must give `formulas` and `mean_loss`, and overrides whatever else differs.
    """

    labels: tuple[str, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)  # each label's name, by its spelling in files
    texts: int | None = None  # how many a row has, in a type that takes either one or two
    thresholds: Mapping[str, float] = field(default_factory=dict)  # fitted on dev, by label

    formulas: ClassVar[dict[str, Any]]  # by metric; see `measure`
    default_metrics: ClassVar[tuple[str, ...]] = ()  # for a YAML file that names none; else the first formula
    error_metrics: ClassVar[tuple[str, ...]] = ()  # in the labels' own unit, where lower is better
    usual_metrics: ClassVar[tuple[str, ...]] = ()  # for a file that has no YAML file to name them
    column_names: ClassVar[dict[str, tuple[str, ...]]] = {}  # by role, before the usual ones
    optional_columns: ClassVar[dict[str, tuple[str, ...]]] = {}  # by role; `parse_label` may use them
    reads_pairs: ClassVar[bool] = True
    scores_tokens: ClassVar[bool] = False  # see `TokenTask`
    picks_one_label: ClassVar[bool] = False
    names_labels: ClassVar[bool] = True  # whether a task lists its labels
    groups_rows: ClassVar[bool] = False  # whether rows that share a group belong together
    has_glue_format: ClassVar[bool] = False

    @property
    def outputs(self) -> tuple[str, ...]:
        """The name of each column of the scores."""
        return ("score",)

    @property
    def takes_knowledge(self) -> bool:
        """Paths and facts join two texts, and facts would move the offsets that token scores point to."""
        return self.reads_pairs and not self.scores_tokens

    @property
    def label_columns(self) -> dict[str, tuple[str, ...]]:
        """Name, by role, any columns that may together stand in for the label's."""
        return {}

    def suits(self, rows: Sequence[Row]) -> bool:
        """Say whether a file with these labelled rows, and no YAML file, can be taken for this type."""
        return False

    def check(self, metrics: Sequence[str]) -> None:
        """Raise ValueError if the task's labels or metrics do not go with this type."""

    def label_names(self, row: Row) -> list[str]:
        """List the labels that a row names, as it spells them."""
        return [row.text("label")]

    def parse_label(self, row: Row) -> Any:
        """Read a row's label, or raise BiomtdnnError with the row's place."""
        text = row.text("label") if row.is_text("label") else ""
        if text not in self.labels and normalise_label(text) not in self._spellings:
            require_one_label(row)
        return self.known_label(text, row.where)

    def known_label(self, text: str, where: str) -> str:
        """Give the task's own name for a label as a file spells it."""
        is_exact = text in self.labels and not self.aliases
        name = text if is_exact else self._spellings.get(normalise_label(text))
        if name is None:
            # A shifted column can put anything here, so only a number or a near miss is shown.
            near_miss = difflib.get_close_matches(text.casefold(), self._spellings, 1, 0.8)
            shown = f" '{text}'" if near_miss or re.fullmatch(r"-?\d?", text) else ""
            known = ", ".join([*self.labels, *self.aliases])
            raise BiomtdnnError(
                f"{where}: unknown label{shown}. The task takes {known}. "
                "Correct it, or add it to `aliases` or `skip_labels` in a YAML file for the task."
                + " For numbers on a scale, set `type: regression`."
                * bool(re.fullmatch(r"-?\d*\.\d+", text))
            )
        return name

    @functools.cached_property
    def _spellings(self) -> dict[str, str]:
        named = [*zip(self.labels, self.labels, strict=True), *self.aliases.items()]
        return {normalise_label(spelling): name for spelling, name in named}

    def summarise_labels(self, examples: Examples) -> dict[str, Any]:
        """Describe a split's labels for `check`."""
        counts = self.label_counts(examples)
        return {"labels": {label: counts[label] for label in self.labels}}

    def label_counts(self, examples: Examples) -> collections.Counter[str]:
        return collections.Counter(example.label for example in examples)

    def balanced_weights(self, examples: Examples) -> dict[str, float]:
        """Weigh the labels so that each counts as much in all, and an example counts 1 on average."""
        counts = self.label_counts(examples)
        return {label: counts.total() / (len(counts) * count) for label, count in counts.items()}

    def output_weights(self, weights: dict[str, float]) -> list[float] | None:
        """Turn weights by label into one for each output, or give None if the loss takes none."""
        return [weights.get(label, 1) for label in self.labels] if self.outputs == self.labels else None

    def training_doubts(self, examples: Examples) -> list[str]:
        """Say what will keep a head from learning these examples. Each clause follows "The X head"."""
        return []

    def doubts(self, train: Examples, dev: Examples, scores: np.ndarray) -> list[str]:
        """Say how the dev scores show that a head has learnt nothing. Each clause follows "The X head"."""
        return []

    def suspect_rows(self, examples: Examples) -> dict[str, list[str]]:
        """List the ids of labelled rows that this type cannot learn from, by the reason."""
        return {}

    def targets(self, examples: Examples) -> np.ndarray:
        """Turn each example's label into what the head's loss takes: here, the label's number."""
        numbers = {label: number for number, label in enumerate(self.labels)}
        return np.array([numbers[str(example.label)] for example in examples], dtype=np.int64)

    def training_units(self, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        """Say which rows must share a batch, as the rows of all such units in order and each unit's size."""
        return np.arange(len(examples)), np.ones(len(examples), dtype=np.int64)

    def mean_loss(self, examples: Examples, scores: np.ndarray) -> float:
        """Compute the head's training loss over a whole split, averaged over its units."""
        raise NotImplementedError

    def fit_temperature(self, examples: Examples, scores: np.ndarray) -> float | None:
        """Find the temperature that calibrates the scores, or None if they are not probabilities."""
        return None

    def fit_thresholds(self, examples: Examples, scores: np.ndarray) -> dict[str, float]:
        """Choose the `thresholds` that do best on these examples, if the type has any."""
        return {}

    def abstaining(self, below: float) -> Self:
        """Give the type as it answers under `abstain_below`, if that changes what its metrics count."""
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

    def metric_inputs(self, examples: Examples, scores: np.ndarray) -> dict[str, np.ndarray]:
        """Make the columns that each of `formulas` is called with, in order."""
        return {"gold": self.targets(examples), "answers": scores[:, 0].astype(np.float64)}

    def metrics(self, names: Sequence[str], examples: Examples, scores: np.ndarray) -> dict[str, float]:
        """Compute the named metrics. All but the errors are fractions, and higher is better."""
        if not examples or any(example.label is None for example in examples):
            raise BiomtdnnError("Cannot score these examples: they have no labels.")
        if not self.are_finite(scores):
            raise BiomtdnnError("Cannot score the model: its scores are not all finite numbers.")
        return {name: self.measure(name, examples, scores) for name in names}

    def measure(self, name: str, examples: Examples, scores: np.ndarray) -> float:
        """Compute one metric. Unless a type does otherwise, its formula is called with `metric_inputs`."""
        from biomtdnn.data.task_types import scorers  # `evaluate` takes seconds to import

        return scorers.compute({name: self.formulas[name]}, **self.metric_inputs(examples, scores))[name]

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


class OneOrTwoTexts(TaskType):
    """A type whose rows have one text, or two if the task's `texts` says so."""

    @property
    def reads_pairs(self) -> bool:  # type: ignore[override]
        return self.texts == 2


def require_one_label(row: Row) -> None:
    """Refuse a label cell that is of another type of task, and name that type."""
    items = row.items("label") or ()
    if any(isinstance(item, dict | list) for item in items) or isinstance(row.cells.get("label"), dict):
        raise BiomtdnnError(f"{row.where}: the label must be text. For spans, set `type: tagging` or `span`.")
    if row.holds_several("label"):
        raise BiomtdnnError(f"{row.where}: the row has several labels. For that, set `type: multilabel`.")
