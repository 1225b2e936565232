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
from biomtdnn.reports.leaderboard.rows import BoardRow, Comparison, SliceScore, best_row
from biomtdnn.reports.leaderboard.uncertainty import Estimate, paired_tests

FEWEST_EXAMPLES = 20  # below this, a bootstrap's interval is far too narrow
_NO_FORMULA = "the metric has no bootstrap formula"
_NOT_RECORDED = "results.json does not hold each example's outcome"
_TOO_FEW = f"there are fewer than {FEWEST_EXAMPLES} examples"
_TOO_LOW = "the score is below -100%"
_ALL_RIGHT = "every answer is right"
_ONE_ANSWER = "the system gives every example the same answer"
_CONSTANT = "no resample of the examples changes the score"
_AT_A_LIMIT = "the score is at an end of the metric's range"


@dataclass(frozen=True)
class RowOutcomes:
    """A row of a board, with how each of its runs did on each example."""

    row: BoardRow
    outcomes: dict[str, list[Outcomes]]  # by split, then by seed
    masks: dict[str, Outcomes]  # by split, the examples of each slice that its runs recorded

    def resamplable_splits(self) -> set[str]:
        metric = self.row.metric
        return {split for split, runs in self.outcomes.items() if all(sample_size(metric, o) for o in runs)}


def add_statistics(board: Sequence[RowOutcomes], against: str | None) -> None:
    """Add intervals, slices and tests against one reference row. `board` has the best dev score first."""
    named = [entry for entry in board if entry.row.name == against]
    candidates = named or [entry for entry in board if not entry.row.control]
    # Dev chooses, so that the choice does not bias the tests on other splits.
    chosen = max(candidates, key=lambda entry: len(entry.resamplable_splits()), default=None)
    reference, metric = chosen.row.name if chosen else None, board[0].row.metric
    for entry in board:
        for split in entry.outcomes.keys() - entry.resamplable_splits():
            # Counts of hits are all that their tasks record, and only the micro metrics follow from them.
            has_formula = metric in OUTCOMES_OF_METRIC and "hits" not in entry.outcomes[split][0]
            entry.row.scores[split].why_no_interval = _NOT_RECORDED if has_formula else _NO_FORMULA
    for split in {split for entry in board for split in entry.resamplable_splits()}:
        entries = [entry for entry in board if split in entry.resamplable_splits()]
        first = entries[0].outcomes[split][0]
        bootstrap = Bootstrap(range(sample_size(metric, first)))
        estimates = _add_intervals(entries, split, bootstrap)
        scores = {entry.row.name: entry.row.scores[split] for entry in entries}
        for name, test in _tests_against(reference, estimates, metric).items():
            scores[name].comparison = test
        best = best_row([entry.row for entry in board if split in entry.row.scores], split)
        for name, test in _tests_against(best.name if best else None, estimates, metric).items():
            scores[name].against_best = test
        if first.keys() >= {"right", "negation", "numbers"}:
            _add_slices(entries, split, bootstrap, reference)


def _lowest_score(metric: str) -> float:
    return -1.0 if metric in CORRELATIONS else 0.0


def _add_intervals(entries: list[RowOutcomes], split: str, bootstrap: Bootstrap) -> dict[str, Estimate]:
    """Give each score its interval, or the reason for none. Return the estimates, by the rows' names."""
    estimates, metric = {}, entries[0].row.metric
    for entry in entries:
        score, runs = entry.row.scores[split], entry.outcomes[split]
        if bootstrap.groups < FEWEST_EXAMPLES:
            score.why_no_interval = _TOO_FEW
            continue
        resampled = np.stack([bootstrap.scores(metric, run) for run in runs])
        estimate = estimates[entry.row.name] = Estimate.from_seeds(score.values, resampled, bootstrap.groups)
        score.interval = estimate.interval(_lowest_score(metric))
        score.why_no_interval = None if score.interval else _why_no_interval(estimate, runs, metric)
    return estimates


def _why_no_interval(estimate: Estimate, runs: list[Outcomes], metric: str) -> str:
    if all("right" in run and run["right"].all() for run in runs):
        return _ALL_RIGHT
    if all("answers" in run and np.ptp(run["answers"]) == 0 for run in runs):
        return _ONE_ANSWER
    if estimate.mean < _lowest_score(metric):
        return _TOO_LOW
    return _CONSTANT if np.allclose(estimate.resampled, estimate.mean) else _AT_A_LIMIT


def _tests_against(against: str | None, estimates: dict[str, Estimate], metric: str) -> dict[str, Comparison]:
    """Test every other row against the one of that name, if it has an estimate."""
    if against is None or against not in estimates:
        return {}
    differences = {name: one - estimates[against] for name, one in estimates.items() if name != against}
    tests = paired_tests(list(differences.values()), against, widest=1 - _lowest_score(metric))
    return dict(zip(differences, tests, strict=True))


def _add_slices(entries: list[RowOutcomes], split: str, bootstrap: Bootstrap, reference: str | None) -> None:
    reference_estimates: dict[str, Estimate] = {}
    differences: list[tuple[SliceScore, Estimate]] = []
    for name, mask, marked_by in _choose_slices(entries, split):
        size, resampled_sizes = int(mask.sum()), bootstrap.sums([mask])
        for entry in sorted(entries, key=lambda entry: entry.row.name != reference):  # the reference first
            hits = [run["right"] & mask for run in entry.outcomes[split]]
            values = [np.count_nonzero(hit) / size for hit in hits if size]
            part = SliceScore(size, float(np.mean(values)) if size else None, marked_by=marked_by)
            entry.row.scores[split].slices[name] = part
            if size >= FEWEST_EXAMPLES:
                resampled = divide_or_zero(bootstrap.sums(hits), resampled_sizes).T
                estimate = Estimate.from_seeds(values, resampled, min(size, bootstrap.groups))
                part.interval = estimate.interval(lowest=0.0)
                if entry.row.name == reference:
                    reference_estimates[name] = estimate
                elif name in reference_estimates:
                    differences.append((part, estimate - reference_estimates[name]))
    if reference is not None:
        tests = paired_tests([difference for _, difference in differences], reference, widest=1.0)
        for (part, _), test in zip(differences, tests, strict=True):
            part.comparison = test


def _choose_slices(entries: list[RowOutcomes], split: str) -> list[tuple[str, np.ndarray, str | None]]:
    """List each slice as (name, mask of examples, the row whose links gave the mask)."""
    first = entries[0].outcomes[split][0]
    masks, marked_by = {cue: first[cue] for cue in ("negation", "numbers")}, {}
    for entry in entries:
        name, linked = f"{entry.row.terminology} concepts", entry.outcomes[split][0].get("concepts")
        # A system that reads less of the text links less, so the one that links most describes the examples.
        if linked is not None and (name not in masks or linked.sum() > masks[name].sum()):
            masks[name], marked_by[name] = linked, entry.row.name
    recorded = {name: mask for entry in entries for name, mask in entry.masks[split].items()}
    return [
        (prefix + name, mask, marked_by.get(name))
        for name, inside in masks.items()
        for prefix, mask in (("", inside), ("no ", ~inside))
    ] + [(name, mask, None) for name, mask in recorded.items()]
