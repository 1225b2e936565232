"""Gives the rows of a board their intervals, slices and paired tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biomtdnn.reports.leaderboard.bootstrap import Bootstrap, ratio, units
from biomtdnn.reports.leaderboard.finished_runs import Outcomes
from biomtdnn.reports.leaderboard.rows import Row, Score, Slice
from biomtdnn.reports.leaderboard.uncertainty import Estimate, compare

FEWEST_EXAMPLES = 20  # below this, a bootstrap's interval is far too narrow
_NOT_RECORDED = "results.json does not hold each example's outcome"
_TOO_FEW = f"there are fewer than {FEWEST_EXAMPLES} examples"
_CONSTANT = "the score is the same on any examples, as when every answer is right"
_CORRELATIONS = ("matthews", "pearson", "spearman")

_Differences = list[tuple[Score | Slice, Estimate]]


@dataclass(frozen=True)
class Entry:
    row: Row
    outcomes: dict[str, list[Outcomes]]  # by split, then by seed

    def recorded(self) -> list[str]:
        """The splits that can be resampled."""
        return [name for name, runs in self.outcomes.items() if all(units(self.row.metric, o) for o in runs)]


def add_statistics(board: Sequence[Entry], against: str | None) -> None:
    """`board` has the best dev score first. Each row is tested against one reference."""
    named = [entry for entry in board if entry.row.name == against]
    # Dev chooses, so that the choice does not bias the tests on other splits.
    reference = max(named or board, key=lambda entry: len(entry.recorded())).row
    for entry in board:
        for split in entry.outcomes.keys() - entry.recorded():
            entry.row.scores[split].why_no_interval = _NOT_RECORDED
    for split in {split for entry in board for split in entry.recorded()}:
        entries = [entry for entry in board if split in entry.recorded()]
        first = entries[0].outcomes[split][0]
        bootstrap = Bootstrap(units(reference.metric, first))
        _whole(entries, split, bootstrap, reference)
        if "right" in first.packed:
            _slices(entries, split, bootstrap, reference)


def _whole(entries: list[Entry], split: str, bootstrap: Bootstrap, reference: Row) -> None:
    estimates, lowest = {}, -1.0 if reference.metric in _CORRELATIONS else 0.0
    for entry in entries:
        score = entry.row.scores[split]
        if bootstrap.lots < FEWEST_EXAMPLES:
            score.why_no_interval = _TOO_FEW
            continue
        resampled = np.stack([bootstrap.scores(reference.metric, run) for run in entry.outcomes[split]])
        estimate = estimates[entry.row.name] = Estimate.of(score.values, resampled, bootstrap.lots)
        score.interval = estimate.interval(lowest)
        score.why_no_interval = None if score.interval else _CONSTANT
    differences: _Differences = [
        (entry.row.scores[split], estimates[entry.row.name] - estimates[reference.name])
        for entry in entries
        if reference.name in estimates and entry.row is not reference
    ]
    _set_comparisons(differences, reference, widest=1 - lowest)


def _slices(entries: list[Entry], split: str, bootstrap: Bootstrap, reference: Row) -> None:
    chosen = _choose_slices(entries, split)
    masks = [mask for mask, _ in chosen.values()]
    sizes, resampled_sizes = [int(mask.sum()) for mask in masks], bootstrap.sums(masks)
    estimates: dict[str, Estimate] = {}  # the reference's, by slice
    differences: _Differences = []
    for entry in sorted(entries, key=lambda entry: entry.row is not reference):
        counts, resampled = [], []
        for run in entry.outcomes[split]:
            right = run.marks("right")
            hits = [right & mask for mask in masks]
            counts.append([np.count_nonzero(hit) for hit in hits])
            resampled.append(ratio(bootstrap.sums(hits), resampled_sizes))
        for index, (name, (_, marked_by)) in enumerate(chosen.items()):
            size = sizes[index]
            values = [count[index] / size for count in counts if size]
            part = Slice(size, float(np.mean(values)) if size else None, marked_by=marked_by)
            entry.row.scores[split].slices[name] = part
            if size >= FEWEST_EXAMPLES:
                by_seed = np.stack([scores[:, index] for scores in resampled])
                estimate = Estimate.of(values, by_seed, min(size, bootstrap.lots))
                part.interval = estimate.interval(lowest=0.0)
                if entry.row is reference:
                    estimates[name] = estimate
                elif name in estimates:
                    differences.append((part, estimate - estimates[name]))
    _set_comparisons(differences, reference, widest=1.0)


def _choose_slices(entries: list[Entry], split: str) -> dict[str, tuple[np.ndarray, str | None]]:
    """By name: which examples, and the row whose linking says so."""
    chosen: dict[str, tuple[np.ndarray, str | None]] = {
        cue: (entries[0].outcomes[split][0].marks(cue), None) for cue in ("negation", "numbers")
    }
    for entry in entries:
        if "concepts" in (run := entry.outcomes[split][0]).packed:
            name, marks = f"{entry.row.terminology} concepts", run.marks("concepts")
            # Systems that read less of the text link less. The fullest reading is about the examples.
            if name not in chosen or marks.sum() > chosen[name][0].sum():
                chosen[name] = marks, entry.row.name
    return {
        prefix + name: (mask, marked_by)
        for name, (marks, marked_by) in chosen.items()
        for prefix, mask in (("", marks), ("no ", ~marks))
    }


def _set_comparisons(differences: _Differences, reference: Row, widest: float) -> None:
    comparisons = compare([difference for _, difference in differences], reference.name, widest)
    for (target, _), comparison in zip(differences, comparisons, strict=True):
        target.comparison = comparison
