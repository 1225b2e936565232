"""This module adds intervals, slices and paired tests to the rows of a board."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biomtdnn.data.task_types.counting import divide_or_zero
from biomtdnn.reports.leaderboard.bootstrap import (
    CORRELATIONS,
    OUTCOMES_OF_METRIC,
    Bootstrap,
    Outcomes,
    sample_size,
)
from biomtdnn.reports.leaderboard.rows import BoardRow, Score, SliceScore
from biomtdnn.reports.leaderboard.uncertainty import Estimate, paired_tests

FEWEST_EXAMPLES = 20  # below this, a bootstrap's interval is far too narrow
_NO_FORMULA = "the metric has no bootstrap formula"
_NOT_RECORDED = "results.json does not hold each example's outcome"
_TOO_FEW = f"there are fewer than {FEWEST_EXAMPLES} examples"
_TOO_LOW = "the score is below -100%"
_CONSTANT = "the score is the same on any examples, as when every answer is right"

_Differences = list[tuple[Score | SliceScore, Estimate]]  # each score, and its difference from the reference


@dataclass(frozen=True)
class RowOutcomes:
    """A row of a board, with how each of its runs did on each example."""

    row: BoardRow
    outcomes: dict[str, list[Outcomes]]  # by split, then by seed

    def resamplable_splits(self) -> set[str]:
        metric = self.row.metric
        return {split for split, runs in self.outcomes.items() if all(sample_size(metric, o) for o in runs)}


def add_statistics(board: Sequence[RowOutcomes], against: str | None) -> None:
    """Add intervals, slices and tests against one reference row. `board` has the best dev score first."""
    named = [entry for entry in board if entry.row.name == against]
    # Dev chooses, so that the choice does not bias the tests on other splits.
    reference = max(named or board, key=lambda entry: len(entry.resamplable_splits())).row
    for entry in board:
        for split in entry.outcomes.keys() - entry.resamplable_splits():
            # Counts of hits are all that their tasks record, and only the micro metrics follow from them.
            has_formula = reference.metric in OUTCOMES_OF_METRIC and "hits" not in entry.outcomes[split][0]
            entry.row.scores[split].why_no_interval = _NOT_RECORDED if has_formula else _NO_FORMULA
    for split in {split for entry in board for split in entry.resamplable_splits()}:
        entries = [entry for entry in board if split in entry.resamplable_splits()]
        first = entries[0].outcomes[split][0]
        bootstrap = Bootstrap(range(sample_size(reference.metric, first)))
        _add_intervals(entries, split, bootstrap, reference)
        if first.keys() >= {"right", "negation", "numbers"}:
            _add_slices(entries, split, bootstrap, reference)


def _add_intervals(entries: list[RowOutcomes], split: str, bootstrap: Bootstrap, reference: BoardRow) -> None:
    estimates, lowest = {}, -1.0 if reference.metric in CORRELATIONS else 0.0
    for entry in entries:
        score = entry.row.scores[split]
        if bootstrap.groups < FEWEST_EXAMPLES:
            score.why_no_interval = _TOO_FEW
            continue
        resampled = np.stack([bootstrap.scores(reference.metric, run) for run in entry.outcomes[split]])
        estimate = estimates[entry.row.name] = Estimate.from_seeds(score.values, resampled, bootstrap.groups)
        score.interval = estimate.interval(lowest)
        score.why_no_interval = None if score.interval else _TOO_LOW if score.mean < lowest else _CONSTANT
    differences: _Differences = [
        (entry.row.scores[split], estimates[entry.row.name] - estimates[reference.name])
        for entry in entries
        if reference.name in estimates and entry.row is not reference
    ]
    _add_paired_tests(differences, reference, widest=1 - lowest)


def _add_slices(entries: list[RowOutcomes], split: str, bootstrap: Bootstrap, reference: BoardRow) -> None:
    reference_estimates: dict[str, Estimate] = {}
    differences: _Differences = []
    for name, mask, marked_by in _choose_slices(entries, split):
        size, resampled_sizes = int(mask.sum()), bootstrap.sums([mask])
        for entry in sorted(entries, key=lambda entry: entry.row is not reference):  # the reference first
            hits = [run["right"] & mask for run in entry.outcomes[split]]
            values = [np.count_nonzero(hit) / size for hit in hits if size]
            part = SliceScore(size, float(np.mean(values)) if size else None, marked_by=marked_by)
            entry.row.scores[split].slices[name] = part
            if size >= FEWEST_EXAMPLES:
                resampled = divide_or_zero(bootstrap.sums(hits), resampled_sizes).T
                estimate = Estimate.from_seeds(values, resampled, min(size, bootstrap.groups))
                part.interval = estimate.interval(lowest=0.0)
                if entry.row is reference:
                    reference_estimates[name] = estimate
                elif name in reference_estimates:
                    differences.append((part, estimate - reference_estimates[name]))
    _add_paired_tests(differences, reference, widest=1.0)


def _choose_slices(entries: list[RowOutcomes], split: str) -> list[tuple[str, np.ndarray, str | None]]:
    """List each slice and its complement as (name, mask of examples, the row whose links gave the mask)."""
    first = entries[0].outcomes[split][0]
    masks, marked_by = {cue: first[cue] for cue in ("negation", "numbers")}, {}
    for entry in entries:
        name, linked = f"{entry.row.terminology} concepts", entry.outcomes[split][0].get("concepts")
        # A system that reads less of the text links less, so the one that links most describes the examples.
        if linked is not None and (name not in masks or linked.sum() > masks[name].sum()):
            masks[name], marked_by[name] = linked, entry.row.name
    return [
        (prefix + name, mask, marked_by.get(name))
        for name, inside in masks.items()
        for prefix, mask in (("", inside), ("no ", ~inside))
    ]


def _add_paired_tests(differences: _Differences, reference: BoardRow, widest: float) -> None:
    comparisons = paired_tests([difference for _, difference in differences], reference.name, widest)
    for (score, _), comparison in zip(differences, comparisons, strict=True):
        score.comparison = comparison
