"""Gathers finished runs into rows. Runs are averaged only if they differ by their seeds alone."""

import itertools
import json
import statistics
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.errors import BiomtdnnError
from biomtdnn.reports.leaderboard.bootstrap import label_scores
from biomtdnn.reports.leaderboard.comparisons import Entry, add_statistics
from biomtdnn.reports.leaderboard.finished_runs import Run, find_experiments
from biomtdnn.reports.leaderboard.rows import LabelScore, Row, Score

_SHOWN_DIGITS = 8  # of a fingerprint


def collect(folder: Path, against: str | None = None) -> list[Row]:
    """Rows by data, best dev score first. `against` names the row that others are tested against."""
    experiments = find_experiments(folder)
    tasks = {task for runs in experiments for task in runs[0]["tasks"]}
    entries = [
        entry
        for task in tasks
        for entry in _entries(task, [runs for runs in experiments if task in runs[0]["tasks"]])
    ]
    entries.sort(key=lambda entry: _place(entry.row))
    boards = [list(board) for _, board in itertools.groupby(entries, lambda entry: _place(entry.row)[:3])]
    for board in boards:
        _name_apart([entry.row for entry in board])
    names = dict.fromkeys(entry.row.name for entry in entries)
    if against is not None and against not in names:
        known = "; ".join(names)
        raise BiomtdnnError(f"No system under {folder} is called '{against}'. Give one of: {known}.")
    for board in boards:
        add_statistics(board, against)
    return [entry.row for entry in entries]


def _place(row: Row) -> tuple[str, str, str, float, str]:
    return row.task, row.data, row.metric, -row.scores["dev"].mean if "dev" in row.scores else 1, row.system


def _entries(task: str, experiments: list[list[Run]]) -> list[Entry]:
    firsts = [runs[0] for runs in experiments]
    data = _tell_apart([_scored_on(run["tasks"][task]) for run in firsts])
    training = _tell_apart([_trained_on(run["tasks"][task]) for run in firsts])
    looks = [(*_looks(run), *notes) for run, *notes in zip(firsts, data, training, strict=True)]
    entries = []
    for index, runs in enumerate(experiments):
        first, metric = runs[0], runs[0]["tasks"][task]["metric"]
        namesakes = [run for run, look in zip(firsts, looks, strict=True) if look == looks[index]]
        records = {
            split: [run["tasks"][task]["splits"][split] for run in runs]
            for split, record in first["tasks"][task]["splits"].items()
            if "metrics" in record
        }
        system = first["system"] + training[index] + _distinction(first, namesakes)
        row = Row(
            task=task,
            data=task + data[index],
            metric=metric,
            system=system,
            name=system,
            encoder=first["encoder"],
            terminology=_looks(first)[2],
            seeds=[run["seed"] for run in runs],
            scores={split: _score(metric, seeds) for split, seeds in records.items()},
            curves=[run["tasks"][task]["curve"] for run in runs],
        )
        entries.append(
            Entry(row, {split: [r["outcomes"] for r in seeds] for split, seeds in records.items()})
        )
    return entries


def _scored_on(record: dict[str, Any]) -> dict[str, str]:
    """What two rows must agree on, if both have it, to be compared."""
    scored = {name: split for name, split in record["splits"].items() if "metrics" in split}
    facts = {name: split["fingerprint"][:_SHOWN_DIGITS] for name, split in scored.items()}
    for split in scored.values():
        if record["metric"] == "f1" and "confusion" in split:
            facts["F1 of"] = list(split["confusion"])[1]
    return facts


def _trained_on(record: dict[str, Any]) -> dict[str, str]:
    train = record["splits"].get("train")
    return {"train": train["fingerprint"][:_SHOWN_DIGITS]} if train else {}


def _tell_apart(facts: list[dict[str, str]]) -> list[str]:
    """For each, a note of those facts on which they disagree."""
    versions = Counter(key for key, _ in {item for each in facts for item in each.items()})
    notes = [", ".join(f"{key} {each[key]}" for key in sorted(each) if versions[key] > 1) for each in facts]
    return [note and f" ({note})" for note in notes]


def _looks(run: Run) -> tuple[str, str, str | None]:
    return run["system"], run["encoder"], run["terminology"] and run["terminology"]["name"]


def _distinction(run: Run, namesakes: list[Run]) -> str:
    """The settings that tell apart rows which would otherwise look the same. `namesakes` includes `run`."""
    if len(namesakes) == 1:
        return ""
    differing = [
        f"{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in run["settings"].items()
        if key != "seed" and any(other["settings"].get(key, value) != value for other in namesakes)
    ]
    return f" ({', '.join(differing) or run['experiment']})"


def _name_apart(board: list[Row]) -> None:
    """Adds the encoder or terminology to the names of rows that have the same system."""
    for system in {row.system for row in board}:
        rows = [row for row in board if row.system == system]
        notes = _tell_apart(
            [{"on": row.encoder, "with": row.terminology or "no terminology"} for row in rows]
        )
        for row, note in zip(rows, notes, strict=True):
            row.name += note
    # Whatever people call their runs, a name must pick out one row.
    seen: Counter[str] = Counter()
    for row in board:
        seen[row.name] += 1
        if seen[row.name] > 1:
            row.name += f" #{seen[row.name]}"


def _score(metric: str, records: list[dict[str, Any]]) -> Score:
    first, values = records[0], [record["metrics"][metric] for record in records]
    names = [name for name in first["metrics"] if name != "groups_left_out"]
    errors, confusions = (_of_all(records, key) for key in ("calibration_error", "confusion"))
    return Score(
        mean=statistics.fmean(values),
        spread=statistics.stdev(values) if len(values) > 1 else None,
        values=values,
        examples=first["examples"],
        source=first["source"],
        fingerprint=first["fingerprint"],
        metrics={name: statistics.fmean(record["metrics"][name] for record in records) for name in names},
        calibration_error=statistics.fmean(errors) if errors else None,
        labels=_labels(confusions) if confusions else {},
    )


def _of_all(records: list[dict[str, Any]], key: str) -> list[Any]:
    """Empty unless every record has it: a mean over some seeds would pass for one over all."""
    return [record[key] for record in records] if all(key in record for record in records) else []


def _labels(confusions: list[dict[str, dict[str, int]]]) -> dict[str, LabelScore]:
    labels = list(confusions[0])
    counts = np.array([[[each[gold][answer] for answer in labels] for gold in labels] for each in confusions])
    by_seed = label_scores(counts.diagonal(axis1=1, axis2=2), counts.sum(2), counts.sum(1))
    return {
        label: LabelScore(
            examples=int(counts[0, index].sum()),
            answers=dict(zip(labels, counts[:, index].mean(0).tolist(), strict=True)),
            **{name: float(values[:, index].mean()) for name, values in by_seed.items()},
        )
        for index, label in enumerate(labels)
    }
