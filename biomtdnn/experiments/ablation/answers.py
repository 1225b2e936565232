"""Writes what a study's run leaves in place of a model: its answers by id, and test answers held back."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.data.task_types.calibration import apply_temperature
from biomtdnn.experiments.ablation.record import STUDY_FORMAT, predictions_file
from biomtdnn.files.storage import read_versioned, write_text
from biomtdnn.training.rerun_file import note_test_scores
from biomtdnn.training.run_folder import RunFolder
from biomtdnn.training.setup.task_data import TaskData

HELD = "held-test.json"
_DIGITS = 4  # of a probability


def prediction_lines(task: TaskData, split: str, scores: np.ndarray, fitted: dict[str, Any]) -> str:
    """Write a line of JSON for each example, with no text. `fitted` is the task's record in the results."""
    return "".join(json.dumps(line) + "\n" for line in _predictions(task, split, scores, fitted))


def _predictions(task: TaskData, split: str, scores: np.ndarray, fitted: dict[str, Any]) -> Iterator[Any]:
    task_type = replace(task.spec.task_type, thresholds=fitted.get("thresholds", {}))
    writer, calibrated = task_type.writer, apply_temperature(scores, fitted["temperature"])
    for example, own in zip(task.splits[split].examples, calibrated, strict=True):
        found = writer.decode(own, False, 0)
        if task_type.scores_tokens:  # a span's label may quote the text
            yield {"id": example.id, "answer": [[span.start, span.end, span.label] for span in found.spans]}
            continue
        answer = next(one for one in (found.label, found.score, found.labels) if one is not None)
        line = {"id": example.id, "gold": example.label, "answer": answer}
        shares = {label: round(share, _DIGITS) for label, share in found.probabilities.items()}
        yield (
            line
            | ({"probabilities": shares} if shares else {})
            | ({"group": example.group} if example.group else {})
        )


def write_predictions(folder: Path, predictions: dict[str, str]) -> None:
    for split, lines in predictions.items():
        write_text(predictions_file(folder, split), lines)


def hold_test(folder: Path, results: dict[str, Any], predictions: dict[str, str]) -> dict[str, Any]:
    """Put the test splits' scores and answers aside, write the other answers, and give the other results."""
    held = {split: lines for split, lines in predictions.items() if "test" in split}
    write_text(folder / HELD, json.dumps({"format": STUDY_FORMAT, "results": results, "predictions": held}))
    write_predictions(folder, {split: lines for split, lines in predictions.items() if split not in held})
    tasks = {
        name: record | {"splits": {key: one for key, one in record["splits"].items() if key not in held}}
        for name, record in results["tasks"].items()
    }
    return results | {"tasks": tasks, "settings": without_test_data(results["settings"])}


def without_test_data(identity: dict[str, Any]) -> dict[str, Any]:
    """Give the identity that a run would have with evaluate_test=false."""
    kept = {
        k: v for k, v in identity.items() if not (k.startswith("data ") and "test" in k.rpartition("/")[2])
    }
    return kept | {"evaluate_test": False}


def held_results(folder: Path) -> dict[str, Any] | None:
    path = folder / HELD
    return read_versioned(path, STUDY_FORMAT)["results"] if path.exists() else None


def open_test(folder: Path) -> None:
    """Make the run what it would have been with evaluate_test=true, if it holds test answers back."""
    if (path := folder / HELD).exists():
        held = read_versioned(path, STUDY_FORMAT)
        write_predictions(folder, held["predictions"])
        note_test_scores(folder)
        RunFolder(folder).write_results(held["results"])
        path.unlink()
