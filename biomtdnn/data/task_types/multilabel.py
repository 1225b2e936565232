"""Tasks that give a text any number of labels. Scores are each label's log-odds."""

import collections
import itertools
import re
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, logit

from biomtdnn.data.examples import Examples
from biomtdnn.data.tables.rows import Row, normalise_label
from biomtdnn.data.task_types import counting
from biomtdnn.data.task_types.base import OneOrTwoTexts
from biomtdnn.data.task_types.prediction import Prediction
from biomtdnn.data.task_types.reading import LabelReader
from biomtdnn.data.task_types.writing import AnswerWriter
from biomtdnn.errors import BiomtdnnError

_FEWEST_FOR_A_THRESHOLD = 5  # dev rows with the label; fewer would fit noise
_YES, _NO = ("1", "true", "yes", "y", "x"), ("0", "false", "no", "n", "")
_MARKS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_COLUMN = "label "  # before a label's name, it is the role of that label's own column


class MultilabelReader(LabelReader):
    """Reads a row's labels from a list, from names between bars, or from a column for each."""

    column_names: ClassVar = {"label": ("labels",)}

    @property
    def label_columns(self) -> dict[str, tuple[str, ...]]:
        return {_COLUMN + label: (label,) for label in self.labels}

    def suits(self, rows: Sequence[Row]) -> bool:
        """Take real lists, or cells that share a part: a class may have a bar or a comma in its name."""
        cells = {tuple(self.label_names(row)) for row in rows}
        parts = collections.Counter(normalise_label(name) for cell in cells for name in cell)
        may_have_none = () in cells and all("labels" in row.cells for row in rows)
        shares_a_part = any(len(cell) > 1 for cell in cells) and max(parts.values()) > 1
        return may_have_none or shares_a_part or any(not row.is_text("label") for row in rows)

    def label_names(self, row: Row) -> list[str]:
        items = row.items("label")
        if items is None and not row.is_text("label"):
            items = [row.cells["label"]]
        elif items is None:
            text = row.text("label", allow_empty=True)
            separators = r"[|;,]" if self.labels or "labels" in row.cells else r"\|"
            items = [text] if text in self.labels else re.split(r"\|" if "|" in text else separators, text)
        if any(isinstance(item, dict | list | tuple) for item in items):
            return []  # spans, which `parse_label` refuses
        return [name for item in items if (name := str(item).strip())]

    def parse_label(self, row: Row) -> tuple[str, ...]:
        if "label" in row.cells and not self.label_columns.keys() <= row.cells.keys():
            found = self._listed(row)
            marks = (_MARKS.get(normalise_label(row.text(role, True))) for role in self.label_columns)
            if found or not any(marks):
                return tuple(label for label in self.labels if label in found)
        # If the row has only some of the labels' columns, this names one that is missing.
        return tuple(label for label in self.labels if _is_marked(row, label))

    def _listed(self, row: Row) -> set[str]:
        names = self.label_names(row)
        if not names and (row.items("label") or isinstance(row.cells["label"], dict)):
            raise BiomtdnnError(f"{row.where}: the labels must be names. For spans, set `type: tagging`.")
        is_marks = len(names) == len(self.labels) and {*map(normalise_label, names)} <= {"0", "1"}
        if is_marks and not {"0", "1"} & {*self.labels, *self.aliases}:
            marks = (_MARKS[normalise_label(name)] for name in names)
            return set(itertools.compress(self.labels, marks))
        if len(set(names)) < len(names) or (is_marks and names == ["1", "0"]):
            raise BiomtdnnError(
                f"{row.where}: the labels repeat, or are marks. For a list of 0s and 1s, name its labels "
                "in a YAML file. For a tag on each word, use CoNLL's format and `type: tagging`."
            )
        return {self.known_label(name, row.where) for name in names}

    def label_counts(self, examples: Examples) -> collections.Counter[str]:
        return collections.Counter(label for example in examples for label in example.label)

    def targets(self, examples: Examples) -> np.ndarray:
        return np.array([[label in one.label for label in self.labels] for one in examples], dtype=np.float64)

    def balanced_weights(self, examples: Examples) -> dict[str, float]:
        """Let the rows that have a label weigh as much as those that lack it."""
        counts = self.label_counts(examples)
        return {label: (len(examples) - count) / count or 1 for label, count in counts.items()}


class MultilabelWriter(AnswerWriter):
    """Answers with every label whose probability reaches its threshold."""

    def values(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores.astype(np.float64))

    def average(self, members: Sequence[np.ndarray]) -> np.ndarray:
        return logit(np.mean([self.values(scores) for scores in members], axis=0).clip(1e-15, 1 - 1e-15))

    def chosen(self, scores: np.ndarray) -> np.ndarray:
        return self.values(scores) >= np.array([self.thresholds.get(label, 0.5) for label in self.labels])

    def decode(self, scores: np.ndarray, truncated: bool, abstain_below: float) -> Prediction:
        chosen = tuple(itertools.compress(self.labels, self.chosen(scores)))
        probabilities = dict(zip(self.labels, self.values(scores).tolist(), strict=True))
        return Prediction(None, probabilities, None, truncated, labels=chosen)

    def json_fields(self, prediction: Prediction) -> dict[str, Any]:
        return {"labels": list(prediction.labels), "probabilities": prediction.probabilities}

    def csv_cells(self, prediction: Prediction) -> dict[str, Any]:
        shares = {f"probability_{label}": prediction.probabilities.get(label) for label in self.labels}
        return {"labels": "|".join(prediction.labels), **shares}


class MultilabelScorer(counting.CountingScorer):
    """Scores each label as a question of yes or no, and fits its threshold."""

    writer: MultilabelWriter
    formulas: ClassVar = {
        **counting.CountingScorer.formulas,
        "exact_match": lambda counts: (counts.gold == counts.answered).all(1).mean(),
        "auroc": None,  # of the scores, and not of the counts
    }
    usual_metrics = default_metrics = ("micro_f1", "macro_f1", "auroc")

    def mean_loss(self, examples: Examples, scores: np.ndarray) -> float:
        return float(np.logaddexp(0, scores * (1 - 2 * self.reader.targets(examples))).mean())

    def fit_thresholds(self, examples: Examples, scores: np.ndarray) -> dict[str, float]:
        """Give each label the threshold with the best F1. Of equals, the nearest to a half wins."""
        fitted = {}
        columns = zip(self.reader.targets(examples).T, self.writer.values(scores).T, strict=True)
        for label, (gold, shares) in zip(self.reader.labels, columns, strict=True):
            if gold.sum() >= _FEWEST_FOR_A_THRESHOLD:
                choices = sorted(np.arange(1, 100) / 100, key=lambda value: abs(value - 0.5))
                f1 = [gold[shares >= one].sum() / (gold.sum() + (shares >= one).sum()) for one in choices]
                fitted[label] = float(choices[np.argmax(f1)])
        return fitted

    def counts(self, examples: Examples, scores: np.ndarray) -> counting.Counts:
        gold, chosen = self.reader.targets(examples) > 0, self.writer.chosen(scores)
        return counting.Counts(gold & chosen, gold, chosen)

    def measure(self, name: str, examples: Examples, scores: np.ndarray) -> float:
        if name == "auroc":
            return counting.mean_auroc(self.reader.targets(examples) > 0, scores)
        return super().measure(name, examples, scores)

    def doubts(self, train: Examples, dev: Examples, scores: np.ndarray, part: str = "dev") -> list[str]:
        same = len(np.unique(self.writer.chosen(scores), axis=0)) == 1 < len({one.label for one in dev})
        return [f"has collapsed: it gives every {part} row the same labels"] * same


class Multilabel(OneOrTwoTexts):
    """A task that gives a text, or a pair, any number of labels."""

    reader_class = MultilabelReader
    scorer_class = MultilabelScorer
    writer_class = MultilabelWriter
    scores_labels = True


def _is_marked(row: Row, label: str) -> bool:
    if _COLUMN + label not in row.cells:
        raise BiomtdnnError(f"{row.where}: no column called 'labels', nor one for the label '{label}'.")
    mark = _MARKS.get(normalise_label(row.text(_COLUMN + label, allow_empty=True)))
    if mark is None:
        raise BiomtdnnError(
            f"{row.where}: the column '{label}' must hold 1 or 0, yes or no, or x or nothing."
        )
    return mark
