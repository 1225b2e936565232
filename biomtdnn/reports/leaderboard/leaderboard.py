"""This module gathers finished runs into rows. It averages runs only if they differ by their seeds alone."""

import itertools
import statistics
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.data.task_types.counting import label_scores
from biomtdnn.errors import BiomtdnnError
from biomtdnn.reports.leaderboard.comparisons import RowOutcomes, add_statistics
from biomtdnn.reports.leaderboard.finished_runs import RunResults, find_experiments
from biomtdnn.reports.leaderboard.naming import settings_note
from biomtdnn.reports.leaderboard.rows import BoardRow, LabelFigures, Score

_SHOWN_DIGITS = 8  # of a fingerprint
_OF_A_CONTROL = ("knowledge.shuffled", "hypothesis_only")


def collect(folder: Path, against: str | None = None) -> list[BoardRow]:
    """Return a folder's rows by data, best dev score first. They are tested against the row `against`."""
    experiments = find_experiments(folder)
    tasks = {task for runs in experiments for task in runs[0]["tasks"]}
    entries = sorted((entry for task in tasks for entry in _task_rows(task, experiments)), key=_sort_key)
    boards = [list(board) for _, board in itertools.groupby(entries, lambda entry: _sort_key(entry)[:3])]
    for board in boards:
        _make_names_unique([entry.row for entry in board])
    names = dict.fromkeys(entry.row.name for entry in entries)
    if against is not None and against not in names:
        known = "; ".join(names)
        raise BiomtdnnError(f"No system under {folder} is called '{against}'. Give one of: {known}.")
    for board in boards:
        add_statistics(board, against)
    return [entry.row for entry in entries]


def _sort_key(entry: RowOutcomes) -> tuple[str, str, str, float, str]:
    row = entry.row
    return row.task, row.data, row.metric, -row.scores["dev"].mean if "dev" in row.scores else 1, row.system


def _task_rows(task: str, experiments: list[list[RunResults]]) -> list[RowOutcomes]:
    """Make a row for each experiment on a task, named so that different data or settings show."""
    every_run = [runs[0] for runs in experiments]
    experiments = [runs for runs in experiments if task in runs[0]["tasks"]]
    firsts = [runs[0] for runs in experiments]
    data_notes = _difference_notes([_scored_on(run["tasks"][task]) for run in firsts])
    train_notes = _difference_notes([_trained_on(run["tasks"][task]) for run in firsts])
    titles = [(_shown_names(run), notes) for run, *notes in zip(firsts, data_notes, train_notes, strict=True)]
    entries = []
    for index, runs in enumerate(experiments):
        first, metric = runs[0], runs[0]["tasks"][task]["metric"]
        namesakes = [run for run, title in zip(firsts, titles, strict=True) if title == titles[index]]
        records = {
            split: [run["tasks"][task]["splits"][split] for run in runs]
            for split, record in first["tasks"][task]["splits"].items()
            if "metrics" in record
        }
        system = first["system"] + train_notes[index] + settings_note(first, namesakes, every_run)
        if is_auxiliary := first.get("target") not in (None, task):
            system += f" (for {first['target']})"
        row = BoardRow(
            task=task,
            data=task + data_notes[index],
            metric=metric,
            system=system,
            name=system,
            encoder=first["encoder"],
            terminology=_shown_names(first)[2],
            seeds=[run["seed"] for run in runs],
            scores={split: _score_over_seeds(metric, seeds) for split, seeds in records.items()},
            curves=[run["tasks"][task]["curve"] for run in runs],
            control=any(first["settings"].get(key) for key in _OF_A_CONTROL),
            folders=[run["folder"] for run in runs],
            auxiliary=is_auxiliary,
        )
        outcomes = {split: [record["outcomes"] for record in seeds] for split, seeds in records.items()}
        masks = {split: seeds[0]["masks"] for split, seeds in records.items()}
        entries.append(RowOutcomes(row, outcomes, masks))
    return entries


def _scored_on(record: dict[str, Any]) -> dict[str, str]:
    """Return what two rows must agree on to be compared: the scored examples, and F1's positive label."""
    scored = {name: split for name, split in record["splits"].items() if "metrics" in split}
    facts = {name: split["fingerprint"][:_SHOWN_DIGITS] for name, split in scored.items()}
    for split in scored.values():
        if record["metric"] == "f1" and split.get("confusion"):
            facts["F1 of"] = list(split["confusion"])[1]
    return facts


def _trained_on(record: dict[str, Any]) -> dict[str, str]:
    train = record["splits"].get("train")
    return {"train": train["fingerprint"][:_SHOWN_DIGITS]} if train else {}


def _difference_notes(facts: list[dict[str, str]]) -> list[str]:
    """Write a note for each dict, such as " (test 1380a361)", of the keys on which the dicts disagree."""
    versions = Counter(key for key, _ in {item for each in facts for item in each.items()})
    notes = [", ".join(f"{key} {each[key]}" for key in sorted(each) if versions[key] > 1) for each in facts]
    return [note and f" ({note})" for note in notes]


def _shown_names(run: RunResults) -> tuple[str, str, str | None]:
    return run["system"], run["encoder"], run["terminology"] and run["terminology"]["name"]


def _make_names_unique(board: list[BoardRow]) -> None:
    """Add the encoder or terminology to the names of rows that have the same system."""
    for system in {row.system for row in board}:
        rows = [row for row in board if row.system == system]
        facts = [{"on": row.encoder, "with": row.terminology or "no terminology"} for row in rows]
        for row, note in zip(rows, _difference_notes(facts), strict=True):
            row.name += note
    # Whatever people call their runs, a name must pick out one row.
    seen: Counter[str] = Counter()
    for row in board:
        seen[row.name] += 1
        if seen[row.name] > 1:
            row.name += f" #{seen[row.name]}"


def _score_over_seeds(metric: str, records: list[dict[str, Any]]) -> Score:
    first, values = records[0], [record["metrics"][metric] for record in records]
    # A figure counts only if every seed has it: a mean over some seeds would pass for one over all.
    shared = [name for name in first["metrics"] if name != "groups_left_out"]
    names = [name for name in shared if all(isinstance(r["metrics"].get(name), int | float) for r in records)]
    errors: list[Any] = [record.get("calibration_error") for record in records]
    confusions: list[Any] = [record.get("confusion") for record in records]
    return Score(
        mean=statistics.fmean(values),
        spread=statistics.stdev(values) if len(values) > 1 else None,
        values=values,
        examples=first["examples"],
        source=first["source"],
        fingerprint=first["fingerprint"],
        metrics={name: statistics.fmean(record["metrics"][name] for record in records) for name in names},
        calibration_error=None if None in errors else statistics.fmean(errors),
        labels=_label_scores_over_seeds(confusions) if all(confusions) else _recorded_label_scores(records),
    )


def _recorded_label_scores(records: list[dict[str, Any]]) -> dict[str, LabelFigures]:
    """Average the scores by label of a task that has no confusion matrix, if every seed has them."""
    seeds, names = [record.get("by_label") or {} for record in records], ("precision", "recall", "f1")
    by_label = {}
    for label, own in seeds[0].items():
        if all(label in seed for seed in seeds):
            means = {name: statistics.fmean(seed[label][name] for seed in seeds) for name in names}
            by_label[label] = LabelFigures(own["examples"], answers={}, **means)
    return by_label


def _label_scores_over_seeds(confusions: list[dict[str, dict[str, int]]]) -> dict[str, LabelFigures]:
    labels = list(confusions[0])
    counts = np.array([[[each[gold][answer] for answer in labels] for gold in labels] for each in confusions])
    by_seed = label_scores(counts.diagonal(axis1=1, axis2=2), counts.sum(2), counts.sum(1))
    by_label = {}
    for index, label in enumerate(labels):
        answers = dict(zip(labels, counts[:, index].mean(0).tolist(), strict=True))
        means = {name: float(values[:, index].mean()) for name, values in by_seed.items()}
        by_label[label] = LabelFigures(int(counts[0, index].sum()), answers=answers, **means)
    return by_label
