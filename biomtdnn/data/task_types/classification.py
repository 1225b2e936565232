"""Tasks that give one text, or a pair, one of several labels. Scores are the labels' log-probabilities."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.special import logsumexp

from biomtdnn.data.examples import Examples
from biomtdnn.data.tables.rows import Row
from biomtdnn.data.task_types import calibration, counting
from biomtdnn.data.task_types.base import TaskType
from biomtdnn.data.task_types.prediction import Prediction
from biomtdnn.data.task_types.reading import LabelReader
from biomtdnn.data.task_types.scoring import Scorer
from biomtdnn.data.task_types.writing import AnswerWriter
from biomtdnn.text.assertion.cues import NEGATION, NUMBER


def _from_scikit_learn(name: str, gold: np.ndarray, answers: np.ndarray, **options: Any) -> float:
    from sklearn import metrics  # slow to import, and prediction does not need it

    return getattr(metrics, name)(gold, answers, **options)


def _matthews(gold: np.ndarray, answers: np.ndarray) -> float:
    return _from_scikit_learn("matthews_corrcoef", gold, answers) if np.ptp(answers) else 0


class ClassReader(LabelReader):
    """Reads one named label a row, and takes any file that suits no other type."""

    def suits(self, rows: Sequence[Row]) -> bool:
        return True


class ClassWriter(AnswerWriter):
    """Answers with the likeliest label, and every label's probability."""

    def values(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores)

    def average(self, members: Sequence[np.ndarray]) -> np.ndarray:
        return logsumexp(members, axis=0) - np.log(len(members))

    def decode(self, scores: np.ndarray, truncated: bool, abstain_below: float) -> Prediction:
        probabilities = dict(zip(self.labels, np.exp(scores).tolist(), strict=True))
        best = self.labels[scores.argmax()]
        label = best if probabilities[best] >= abstain_below else None
        return Prediction(label, probabilities, None, truncated)

    def json_fields(self, prediction: Prediction) -> dict[str, Any]:
        fields = {"label": prediction.label, "probabilities": prediction.probabilities}
        return fields if prediction.label is not None else {**fields, "abstained": True}

    def csv_cells(self, prediction: Prediction) -> dict[str, Any]:
        shares = {f"probability_{label}": prediction.probabilities.get(label) for label in self.labels}
        return {"label": prediction.label or "", **shares}


class ClassScorer(Scorer):
    """Scores the likeliest label, and calibrates the probabilities."""

    formulas: ClassVar = {
        "accuracy": partial(_from_scikit_learn, "accuracy_score"),
        "f1": partial(_from_scikit_learn, "f1_score", labels=[1], average="macro", zero_division=0),
        "macro_f1": partial(_from_scikit_learn, "f1_score", average="macro", zero_division=0),
        "macro_precision": partial(_from_scikit_learn, "precision_score", average="macro", zero_division=0),
        "macro_recall": partial(_from_scikit_learn, "recall_score", average="macro", zero_division=0),
        "matthews": _matthews,
        "auroc": None,  # of the scores, and not of the answers
    }
    usual_metrics = ("accuracy", "macro_f1")

    def mean_loss(self, examples: Examples, scores: np.ndarray) -> float:
        return float(-scores[np.arange(len(examples)), self.reader.targets(examples)].mean())

    def fit_temperature(self, examples: Examples, scores: np.ndarray) -> float:
        return calibration.fit_temperature(scores, self.reader.targets(examples))

    def metric_inputs(self, examples: Examples, scores: np.ndarray) -> dict[str, np.ndarray]:
        return {"gold": self.reader.targets(examples), "answers": scores.argmax(1)}

    def measure(self, name: str, examples: Examples, scores: np.ndarray) -> float:
        if name == "auroc":
            return counting.mean_auroc(np.eye(len(self.reader.labels))[self.reader.targets(examples)], scores)
        return super().measure(name, examples, scores)

    def doubts(self, train: Examples, dev: Examples, scores: np.ndarray, part: str = "dev") -> list[str]:
        gold, answers = self.reader.targets(dev), scores.argmax(1)
        if not np.ptp(gold):
            return []
        if not np.ptp(answers):
            return [f"has collapsed: it gives every {part} row the label '{self.reader.labels[answers[0]]}'"]
        majority = np.bincount(self.reader.targets(train)).argmax()
        accuracy, floor = np.mean(answers == gold), np.mean(gold == majority)
        clause = f"does not beat the majority label, '{self.reader.labels[majority]}', on {part} rows"
        return [f"{clause}: its accuracy is {accuracy:.1%}, against {floor:.1%}"] * bool(accuracy <= floor)

    def evaluate(
        self, names: Sequence[str], examples: Examples, scores: np.ndarray, abstain_below: float = 0
    ) -> dict[str, Any]:
        record = super().evaluate(names, examples, scores)
        gold, answers, size = self.reader.targets(examples), scores.argmax(1), len(self.reader.labels)
        counts = np.bincount(gold * size + answers, minlength=size**2).reshape(size, size).tolist()
        record["calibration_error"] = calibration.calibration_error(scores, gold)
        labels = self.reader.labels
        rows = [dict(zip(labels, row, strict=True)) for row in counts]
        record["confusion"] = dict(zip(labels, rows, strict=True))  # by the true label, then by the answer
        if abstain_below:  # the task's own metrics still count every example
            answered = np.exp(scores.max(1)).astype(np.float64) >= abstain_below
            accuracy = float((answers == gold)[answered].mean()) if answered.any() else None
            share = float(answered.mean())
            record["abstention"] = {"below": abstain_below, "answered": share, "accuracy": accuracy}
        return record

    def outcomes(self, examples: Examples, scores: np.ndarray, linked: np.ndarray | None) -> dict[str, str]:
        """Add a 1 or 0 for each example: whether it was right, and whether it is in each slice."""
        texts = [f"{example.first}\n{example.second or ''}" for example in examples]
        marks = {
            "right": scores.argmax(1) == self.reader.targets(examples),
            "negation": [bool(NEGATION.search(text)) for text in texts],
            "numbers": [bool(NUMBER.search(text)) for text in texts],
            **({} if linked is None else {"concepts": linked}),
        }
        digits = {name: "".join("01"[int(bit)] for bit in bits) for name, bits in marks.items()}
        return digits | super().outcomes(examples, scores, linked)


class PairClassification(TaskType):
    """A task that gives a pair of texts one of several labels."""

    reader_class = ClassReader
    scorer_class = ClassScorer
    writer_class = ClassWriter
    has_glue_format = scores_labels = picks_one_label = True

    def check(self, metrics: Sequence[str]) -> None:
        super().check(metrics)
        if "f1" in metrics and len(self.labels) != 2:
            raise ValueError("f1 needs two labels, the positive one second. Use macro_f1 for more.")


class SingleClassification(PairClassification):
    """A task that gives one text one of several labels."""

    reads_pairs = False
