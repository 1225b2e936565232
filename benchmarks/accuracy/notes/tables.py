"""Print the tables of docs/check/accuracy.md from the records that `run` left.

python -m benchmarks.accuracy.notes.tables
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.accuracy.notes.run import LETTERS, SUMMARIES, read_rows
from biomtdnn.cli.main import guarded
from biomtdnn.reports.leaderboard.bootstrap import Bootstrap


class Scores:
    """One split's rows, and every recorded system's answers to them."""

    def __init__(self, folder: Path) -> None:
        self.rows = read_rows(folder.name)
        self.records = {path.stem: json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))}
        self.gold = np.array([LETTERS[row.label] for row in self.rows])
        self.is_faithful = self.gold == "S"
        # Statements on one note are not independent, so whole notes are resampled.
        self._bootstrap = Bootstrap([row.note_id for row in self.rows])

    def verdicts(self, system: str) -> np.ndarray:
        return np.array(list(self.records[system]["verdicts"]))

    def is_wrong(self, system: str) -> np.ndarray:
        """Mark the faithful statements that were flagged, and the false ones that were called supported."""
        return (self.verdicts(system) == "S") != self.is_faithful

    def share(self, values: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
        """Give the percentage on the rows themselves, and then on each resample."""
        counted = np.broadcast_to(among, len(values))
        columns = [values * counted, counted]
        parts, wholes = np.vstack([np.sum(columns, axis=1), self._bootstrap.sums(columns)]).T
        return 100 * parts / np.maximum(wholes, 1)

    def calibration_error(self, system: str) -> float:
        said = np.array(self.records[system]["supported"])
        bins = np.minimum((said * 10).astype(int), 9)
        return float(100 * np.abs(np.bincount(bins, said - self.is_faithful)).sum() / len(said))


def with_interval(shares: np.ndarray) -> str:
    low, high = np.percentile(shares[1:], [2.5, 97.5])
    return f"{shares[0]:.1f} ({low:.1f} to {high:.1f})"


def table(scores: Scores, lines: dict[str, Callable[[str], str]]) -> Iterator[str]:
    yield "| | " + " | ".join(scores.records) + " |"
    yield "|---" * (len(scores.records) + 1) + "|"
    for title, cell in lines.items():
        yield f"| {title} | " + " | ".join(map(cell, scores.records)) + " |"
    yield ""


def report(folder: Path) -> Iterator[str]:
    scores = Scores(folder)

    def missed(system: str) -> np.ndarray:
        return scores.share(scores.is_wrong(system), ~scores.is_faithful)

    def flagged(system: str) -> np.ndarray:
        return scores.share(scores.is_wrong(system), scores.is_faithful)

    lines: dict[str, Callable[[str], str]] = {
        "Right verdict of three": lambda system: with_interval(
            scores.share(scores.verdicts(system) == scores.gold)
        ),
        "Balanced accuracy": lambda system: with_interval(100 - (missed(system) + flagged(system)) / 2),
        "False, but called supported": lambda system: with_interval(missed(system)),
        "Faithful, but flagged": lambda system: with_interval(flagged(system)),
        "Calibration error": lambda system: f"{scores.calibration_error(system):.1f}",
        "CPU seconds a row": lambda system: f"{scores.records[system]['cpu_seconds'] / len(scores.rows):.2f}",
    }
    if folder.name in SUMMARIES:  # its labels do not tell contradicted from not stated
        yield from table(scores, dict(list(lines.items())[1:]))
        return
    yield from table(scores, lines)
    for groups in ([row.kind for row in scores.rows], [row.note_id.partition("/")[0] for row in scores.rows]):
        masks = {name: np.array(groups) == name for name in sorted(set(groups))}
        yield from table(
            scores, {f"{name} ({mask.sum()})": _counter(scores, mask) for name, mask in masks.items()}
        )


def _counter(scores: Scores, mask: np.ndarray) -> Callable[[str], str]:
    return lambda system: str(scores.is_wrong(system)[mask].sum())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("records", nargs="?", type=Path, default=Path("results/notes"))
    folders = sorted(path for path in parser.parse_args().records.iterdir() if path.is_dir())
    return guarded(lambda: [print(f"{folder.name}\n", *report(folder), sep="\n") for folder in folders])


if __name__ == "__main__":
    sys.exit(main())
