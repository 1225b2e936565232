"""What a result says about a split and a model's answers on it. It holds no text and no ids."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np

from biomtdnn.data.examples import Split
from biomtdnn.data.task_types.metrics import compute_metrics
from biomtdnn.data.tasks import TaskSpec
from biomtdnn.features.input_stats import Reading
from biomtdnn.inference.evaluation.calibration import calibration_error
from biomtdnn.models.specs import HeadSpec
from biomtdnn.text.cues import NEGATION, NUMBER


def describe(split: Split, reading: Reading) -> dict[str, Any]:
    return {
        "source": split.source,
        "fingerprint": split.fingerprint,
        "examples": len(split.examples),
        "skipped": split.skipped,
        "truncated": int(reading.truncated.sum()),
        "coverage": asdict(reading.coverage) if reading.coverage else None,
        **({"vocabulary": asdict(reading.vocabulary)} if reading.vocabulary else {}),
    }


def measure(task: TaskSpec, head: HeadSpec, split: Split, scores: np.ndarray) -> dict[str, float]:
    answers = [head.labels[index] for index in scores.argmax(1)] if head.classifies else scores[:, 0].tolist()
    return compute_metrics(task, split.examples, answers)


def gold_indexes(head: HeadSpec, split: Split) -> np.ndarray:
    number = {label: index for index, label in enumerate(head.labels)}
    return np.array([number[str(example.label)] for example in split.examples])


def assess(task: TaskSpec, head: HeadSpec, split: Split, scores: np.ndarray) -> dict[str, Any]:
    record: dict[str, Any] = {"metrics": measure(task, head, split, scores)}
    if head.classifies:
        gold, size = gold_indexes(head, split), len(head.labels)
        counts = np.bincount(gold * size + scores.argmax(1), minlength=size**2).reshape(size, size).tolist()
        record["calibration_error"] = calibration_error(scores, gold)
        # By the true label, then by the answer.
        record["confusion"] = {
            label: dict(zip(head.labels, row, strict=True))
            for label, row in zip(head.labels, counts, strict=True)
        }
    return record


def abstention(head: HeadSpec, split: Split, scores: np.ndarray, below: float) -> dict[str, Any]:
    """What a threshold costs and buys. The task's own metrics always count every example."""
    if not (head.classifies and below):
        return {}
    answered = np.exp(scores.max(1)).astype(np.float64) >= below
    right = (scores.argmax(1) == gold_indexes(head, split))[answered]
    accuracy = float(right.mean()) if len(right) else None
    return {"abstention": {"below": below, "answered": float(answered.mean()), "accuracy": accuracy}}


def outcomes(
    task: TaskSpec, head: HeadSpec, split: Split, reading: Reading, scores: np.ndarray
) -> dict[str, Any]:
    """A number for each example, in the split's order: what intervals, paired tests and slices need."""
    if head.type == "ranking":
        return {"outcomes": {"ranks": _listed(_ranks(task, split, scores[:, 0]))}}
    if head.type == "similarity":
        labels = np.array([example.label for example in split.examples])
        return {"outcomes": {"gold": _listed(labels), "answers": _listed(scores[:, 0])}}
    # In the task's order, which says which label is the positive one. A head may have them in another.
    numbers = np.array([task.labels.index(label) for label in head.labels])
    gold, answers = numbers[gold_indexes(head, split)], numbers[scores.argmax(1)]
    texts = [f"{example.first}\n{example.second or ''}" for example in split.examples]
    marks = {
        "right": answers == gold,
        "negation": [bool(NEGATION.search(text)) for text in texts],
        "numbers": [bool(NUMBER.search(text)) for text in texts],
        **({} if reading.linked is None else {"concepts": reading.linked}),
    }
    record = {name: "".join("01"[int(bit)] for bit in bits) for name, bits in marks.items()}
    return {"outcomes": record | {"gold": _listed(gold), "answers": _listed(answers)}}


def _ranks(task: TaskSpec, split: Split, scores: np.ndarray) -> np.ndarray:
    """Of each question's best positive candidate, as the task's metrics count it."""
    questions: dict[str | None, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for example, score in zip(split.examples, scores, strict=True):
        questions[example.group][example.label == task.labels[1]].append(score)
    return np.array(
        [
            1 + np.count_nonzero(np.array(negatives) >= max(positives))
            for negatives, positives in questions.values()
            if negatives and positives
        ]
    )


def _listed(values: np.ndarray) -> str:
    """One string, because results.json would give each item of a list a line."""
    return " ".join(f"{value:.7g}" for value in values.tolist())
