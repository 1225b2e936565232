"""Writes what `adapt` measured: report.json, which holds no text, and report.html, which lists the errors."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.checking.findings import NLI_LABELS, SUPPORTED
from biomtdnn.data.task_types import TaskType
from biomtdnn.experiments.adaptation.outcome import Adaptation, Change
from biomtdnn.files.storage import write_text
from biomtdnn.reports.corrections import what_was_fitted
from biomtdnn.reports.leaderboard.bootstrap import Bootstrap
from biomtdnn.reports.leaderboard.uncertainty import Estimate
from biomtdnn.reports.pages import render

REPORT_FORMAT = 1
MOST_ERRORS_SHOWN = 500
_THRESHOLDS = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def write_report(adaptation: Adaptation, folder: Path) -> dict[str, Any]:
    task_type, own = adaptation.head.task_type, adaptation.own
    report = {
        "format": REPORT_FORMAT,
        "data": adaptation.rows.source,
        "head": adaptation.head.name,
        "rows": len(adaptation.rows.examples),
        "grouped_by": adaptation.rows.grouped_by,
        "folds": adaptation.folds,
        "replayed": adaptation.replayed,
        "fitted": what_was_fitted(adaptation),
        "own": own and compare(own, task_type),
        "earlier": adaptation.earlier and compare(adaptation.earlier, task_type),
        "thresholds": [_at_threshold(own, task_type, threshold) for threshold in _THRESHOLDS] if own else [],
        "warnings": adaptation.warnings,
    }
    errors = _errors(own, task_type) if own else []
    shown = errors[:MOST_ERRORS_SHOWN]
    page = render("adaptation.html", report=report, in_words=in_words, errors=shown, error_count=len(errors))
    ids = [error["example"].id for error in errors]
    write_text(folder / "report.json", json.dumps(report | {"errors": ids}, indent=2) + "\n")
    write_text(folder / "report.html", page)
    return report


def compare(change: Change, task_type: TaskType) -> dict[str, Any]:
    """Measure both models, and the 95% interval of the change. Whole groups are resampled.

    The change is in accuracy or, for a checker, in its flags' balanced accuracy.
    """
    gold = task_type.reader.targets(change.examples)
    before, after = (scores.argmax(1) == gold for scores in (change.before, change.after))
    measure, weights, flags = "accuracy", np.ones(len(gold)), {}
    if change.flagged is not None:
        is_false = np.array([one.label != NLI_LABELS[SUPPORTED] for one in change.examples])
        flags = {"flags": _mistakes(change.flagged, is_false)}
        if 0 < (share := is_false.mean()) < 1:
            measure, weights = "balanced accuracy", 0.5 / np.where(is_false, share, 1 - share)
            before, after = change.flagged == is_false
    groups = [one.group or one.first for one in change.examples]
    bootstrap, gains = Bootstrap(groups), weights * (after.astype(int) - before)
    difference = float(gains.mean())
    estimate = Estimate.from_seeds([difference], bootstrap.means([gains]), bootstrap.groups)
    margin = estimate.margin_of_error() if bootstrap.groups > 1 else 1
    low, high = max(difference - margin, -1), min(difference + margin, 1)
    finding = "A gain" if low > 0 else "A loss" if high < 0 else "No change"
    names = ("accuracy", "macro_f1")
    return {
        "data": change.name,
        "examples": len(gold),
        "groups": len(set(groups)),
        "before": task_type.scorer.evaluate(names, change.examples, change.before),
        "after": task_type.scorer.evaluate(names, change.examples, change.after),
        "mended": int((after & ~before).sum()),
        "broken": int((before & ~after).sum()),
        "measure": {"name": measure, "before": (weights * before).mean(), "after": (weights * after).mean()},
        "difference": difference,
        "interval": [low, high],
        "finding": f"{finding} is established",
        **flags,
    }


def _mistakes(before_and_after: np.ndarray, is_false: np.ndarray) -> dict[str, Any]:
    """Count the checker's two kinds of mistake, as review does."""
    counts: dict[str, Any] = {"false": int(is_false.sum()), "faithful": int((~is_false).sum())}
    for when, flagged in zip(("before", "after"), before_and_after, strict=True):
        passed, alarms = ~flagged[is_false], flagged[~is_false]
        counts[when] = {"false_passed": int(passed.sum()), "faithful_flagged": int(alarms.sum())}
    return counts


def in_words(measured: dict[str, Any]) -> str:
    before, after = (100 * measured["measure"][when] for when in ("before", "after"))
    low, high = (100 * end for end in measured["interval"])
    words = (
        f"{measured['finding']} on {measured['data']}: {measured['measure']['name']} went from {before:.1f} "
        f"to {after:.1f} ({after - before:+.1f} points; 95% interval {low:+.1f} to {high:+.1f})."
    )
    if flags := measured.get("flags"):
        words += (
            " False statements that pass: {before[false_passed]} of {false} before,"
            " {after[false_passed]} after. Faithful ones that are flagged:"
            " {before[faithful_flagged]} of {faithful} before, {after[faithful_flagged]} after."
        ).format_map(flags)
    return words


def _at_threshold(change: Change, task_type: TaskType, threshold: float) -> dict[str, Any]:
    gold, answers = task_type.reader.targets(change.examples), change.after.argmax(1)
    answered = np.exp(change.after.max(1)) >= threshold

    def share_right(rows: np.ndarray) -> float | None:
        return float((answers == gold)[rows].mean()) if rows.any() else None

    precision = {label: share_right(answered & (answers == n)) for n, label in enumerate(task_type.labels)}
    figures = {"answered": float(answered.mean()), "accuracy": share_right(answered), "precision": precision}
    return {"abstain_below": threshold, **figures}


def _errors(change: Change, task_type: TaskType) -> list[dict[str, Any]]:
    """List the adapted model's errors, the most confident first: those are often wrong labels."""
    labels = task_type.labels
    errors = [
        {"example": one, "answer": labels[after.argmax()], "before": labels[before.argmax()]}
        | {"probability": float(np.exp(after.max()))}
        for one, before, after in zip(change.examples, change.before, change.after, strict=True)
        if labels[after.argmax()] != one.label
    ]
    return sorted(errors, key=lambda error: -error["probability"])
