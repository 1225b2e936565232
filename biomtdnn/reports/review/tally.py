"""Counts a review's flags and, where rows have labels, the errors caught and the false alarms."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from biomtdnn.checking.batch.rows import CheckedRow
from biomtdnn.checking.findings import Review, Verdict
from biomtdnn.data.summaries import IS_FAITHFUL

_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def risk(verdicts: Sequence[Verdict]) -> float:
    """Return how likely the weakest sentence is to be unsupported. A row that was not checked gets 2."""
    return 1 - min((one.support for one in verdicts if one.checked), default=-1)


class Tally:
    """The running counts of a review, which become its report."""

    def __init__(self, threshold: float) -> None:
        self._threshold, self._thresholds = threshold, sorted({*_THRESHOLDS, threshold})
        self._counts = Counter[str]()
        self._labelled, self._flagged = Counter[bool](), Counter[tuple[bool, float]]()

    def add(self, row: CheckedRow, review: Review) -> None:
        verdicts = review.verdicts
        flags = sum(verdict.flagged for verdict in verdicts)
        checked = sum(verdict.checked for verdict in verdicts)
        self._counts.update(rows=1, rows_not_checked=int(not (checked or review.problem)))
        self._counts.update(rows_flagged=int(flags > 0), rows_passed=int(review.passed))
        self._counts.update(sentences=checked, sentences_flagged=flags)
        if checked < len(verdicts):
            self._counts["sentences_not_checked"] += len(verdicts) - checked
        if verdicts and row["label"] in IS_FAITHFUL:
            is_faithful = IS_FAITHFUL[row["label"]]
            self._labelled[is_faithful] += 1
            for threshold in self._thresholds:
                is_flagged = any(one.with_flag(threshold).flagged for one in verdicts)
                self._flagged[is_faithful, threshold] += is_flagged
        elif verdicts and row["label"]:
            self._counts["rows_with_unknown_label"] += 1
            self._counts.setdefault("first_row_with_unknown_label", row["row"])

    def report(self) -> dict[str, Any]:
        report: dict[str, Any] = {"flag_below": self._threshold, **self._counts}
        if self._labelled:
            report["labelled"] = {
                "errors": self._labelled[False],
                "faithful": self._labelled[True],
                **self._at(self._threshold),
                "thresholds": [{"flag_below": one, **self._at(one)} for one in self._thresholds],
            }
        return report

    def _at(self, threshold: float) -> dict[str, int]:
        caught, alarms = self._flagged[False, threshold], self._flagged[True, threshold]
        return {"errors_caught": caught, "false_alarms": alarms}
