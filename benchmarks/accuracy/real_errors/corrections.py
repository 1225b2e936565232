"""Correct the checker with labelled sentences of one summariser, and score it on that one's other visits.

python -m benchmarks.accuracy.real_errors.corrections > results/adapt-corrections.json
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.accuracy.real_errors.agreement import overlap
from biomtdnn.checking.checker import Checker
from biomtdnn.checking.config import Correction
from biomtdnn.checking.findings import SUPPORTED
from biomtdnn.checking.training_data.corrections import CheckedRows, JudgedRow, verdict_labels
from biomtdnn.cli.main import guarded
from biomtdnn.data.labelled_rows import read_labelled_rows
from biomtdnn.data.real_errors import LabelledNote, read_labelled_notes
from biomtdnn.experiments.adaptation.fitting import group_folds
from biomtdnn.experiments.adaptation.ladder import NOTHING, choose_correction, flags
from biomtdnn.files.archives import SourceFile
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.reports.leaderboard.bootstrap import Bootstrap

FOLDS, DRAWS = 10, 10
# The number of rows, and how many times likelier a flagged sentence is to be judged.
SAMPLES = ((50, 1), (50, 10), (150, 10), (300, 1))


def as_downloaded(checker: Checker, note: LabelledNote) -> Iterator[dict[str, str]]:
    """Yield a note's labelled statements as the review page saves them, with no passage pointed at."""
    for statement in checker.statements(note.text):
        place = [(statement.start or 0, statement.end or 0)]
        labels = [one.label for one in note.sentences if one.label and overlap([(one.start, one.end)], place)]
        if labels and not statement.no_claim:
            texts = {"note": note.transcript, "statement": statement.text, "previous": statement.previous}
            yield texts | {"note_id": note.visit, "label": min(labels, key=lambda one: one == SUPPORTED)}


def held_out_flags(rows: Sequence[JudgedRow], size: int, bias: int, seed: int, fitted: Counter) -> np.ndarray:
    """Flag each visit's rows after a correction from a sample of other visits' rows."""
    random, corrections = np.random.default_rng(seed), [Correction()] * len(rows)
    for held in group_folds([row.group for row in rows], FOLDS, seed):
        others = np.setdiff1d(np.arange(len(rows)), held)
        chances = np.array([bias if rows[number].flagged else 1 for number in others])
        drawn = random.choice(others, min(size, len(others)), replace=False, p=chances / chances.sum())
        choice = choose_correction([rows[number] for number in drawn], seed)
        fitted[choice.rung if choice.correction else NOTHING] += 1
        for number in held:
            corrections[number] = choice.correction or Correction()
    return flags(rows, corrections)


def scores(rows: Sequence[JudgedRow], flagged: np.ndarray) -> np.ndarray:
    """Give errors caught, faithful ones flagged and balanced accuracy, on all visits and each resample."""
    is_false = np.array([row.is_false for row in rows])
    columns = [flagged * is_false, is_false, flagged * ~is_false, ~is_false]
    sums = np.vstack([np.sum(columns, 1), Bootstrap([row.group for row in rows]).sums(columns)]).T
    caught, alarms = sums[0] / sums[1], sums[2] / sums[3]
    return 100 * np.array([caught, alarms, (caught + 1 - alarms) / 2])


def measure(rows: Sequence[JudgedRow]) -> Iterator[dict[str, Any]]:
    def named(figures: np.ndarray) -> dict[str, float]:
        names = ("errors_caught", "faithful_flagged", "balanced_accuracy")
        return dict(zip(names, figures[:, 0].round(1).tolist(), strict=True))

    before = scores(rows, np.array([row.flagged for row in rows]))
    yield {"rows": 0, **named(before)}
    for size, bias in SAMPLES:
        fitted: Counter = Counter()
        draws = [held_out_flags(rows, size, bias, seed, fitted) for seed in range(DRAWS)]
        after = scores(rows, np.mean(draws, 0))
        gains = after[2] - before[2]
        yield {"rows": size, "bias_to_flagged": bias, **named(after)} | {
            "gain": round(gains[0], 1),
            "interval": np.percentile(gains[1:], [2.5, 97.5]).round(1).tolist(),
            "gain_by_draw": [round(scores(rows, one)[2, 0] - before[2, 0], 1) for one in draws],
            "fitted": fitted,
        }


def run(arguments: argparse.Namespace) -> None:
    engine = load_engine(arguments.model, Options())
    checker, head = Checker(engine, omissions=False), engine.manifest.head(None)
    notes = [note for note in read_labelled_notes(arguments.split) if note.system == arguments.system]
    with tempfile.TemporaryDirectory() as folder:
        lines = (json.dumps(line) for note in notes for line in as_downloaded(checker, note))
        (path := Path(folder) / "corrections.jsonl").write_text("\n".join(lines))
        labelled = read_labelled_rows(SourceFile(path), head, verdict_labels(head), can_check=True)
    rows = CheckedRows(checker, labelled).judged
    counts = {"visits": len(notes), "sentences": len(rows), "errors": sum(row.is_false for row in rows)}
    about = {"format": 1, "model": engine.manifest.fingerprint, "split": arguments.split}
    print(json.dumps(about | {"system": arguments.system, **counts, "samples": [*measure(rows)]}, indent=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="checker")
    parser.add_argument("--system", default="gpt4", help="the summariser")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    return guarded(lambda: run(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
