"""Finished runs whose answers a test chooses. The records are written as training writes them."""

import json

import numpy as np

from biomtdnn.data.examples import Example, Split
from biomtdnn.data.loading import fingerprint
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.features.input_stats import InputStats
from biomtdnn.inference.scoring import reorder_scores
from biomtdnn.models.specs import HeadSpec

LABELS = ("entailment", "neutral", "contradiction")


def task(metric="accuracy", type="pair", labels=LABELS, name="nli"):
    return TaskSpec.model_construct(name=name, type=type, labels=tuple(labels), metrics=(metric,))


def examples(gold, labels=LABELS):
    """Every third is negated, and every fourth has a number."""
    return [
        Example(
            f"id-{row}",
            "She denies zebra pain." if row % 3 == 0 else "She has zebra pain.",
            "Her BP is 90." if row % 4 == 0 else "Her B12 is low.",
            labels[label] if labels else float(label),
        )
        for row, label in enumerate(gold)
    ]


def guesses(gold, accuracy, seed, labels=3):
    draw = np.random.default_rng(seed)
    wrong = (gold + draw.integers(1, labels, len(gold))) % labels
    return np.where(draw.random(len(gold)) < accuracy, gold, wrong)


def scored(spec, rows, answers, linked=None, head_labels=None):
    """A split's part of results.json."""
    task_type, size = spec.task_type, len(spec.task_type.outputs)
    scores = np.log((np.eye(size)[answers] + 0.1) / (1 + 0.1 * size)) if size > 1 else answers[:, None]
    scores = reorder_scores(
        scores, HeadSpec(name="", type=spec.type, labels=head_labels or spec.labels), spec
    )
    split, stats = Split(rows, "invented", fingerprint(rows)), InputStats(np.zeros(len(rows), bool), linked)
    record = stats.summary(split) | task_type.scorer.evaluate(spec.metrics, rows, scores)
    return record | {"outcomes": task_type.scorer.outcomes(rows, scores, linked)}


def write_run(folder, system, spec, splits, seed=1, terminology=None, **changes):
    results = {
        "format": 1,
        "system": system,
        "encoder": "tiny",
        "terminology": terminology and {"name": terminology, "fingerprint": "0"},
        "seed": seed,
        "experiment": system,
        "tasks": {spec.name: {"metric": spec.metrics[0], "splits": splits}},
        "settings": {},
    }
    path = folder / f"run-{len(list(folder.glob('run-*')))}" / "results.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(results | changes))
    return path
