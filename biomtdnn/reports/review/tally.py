"""Counts a review's flags and omissions and, where rows have labels, the errors caught and false alarms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from biomtdnn.checking.batch.rows import CheckedRow
from biomtdnn.checking.findings import MAJOR, Review, Verdict

_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def risk(verdicts: Sequence[Verdict]) -> float:
    """Return how likely the weakest sentence is to be unsupported. A row that was not checked gets 2."""
    return 1 - min((one.support for one in verdicts if one.checked), default=-1)


class Tally:
    """The running counts of a review, which become its report. `meanings` says which labels are faithful."""

    def __init__(self, threshold: float, meanings: Mapping[str, bool]) -> None:
        self._threshold, self._thresholds = threshold, sorted({*_THRESHOLDS, threshold})
        self._meanings, self._counts, self._omissions = meanings, Counter[str](), Counter[str]()
        self._faithfulness, self._coverage = list[float](), list[float]()
        self._labelled, self._flagged = Counter[bool](), Counter[tuple[bool, float]]()

    def add(self, row: CheckedRow, review: Review) -> None:
        flags = sum(verdict.flagged for verdict in review.verdicts)
        checked = sum(verdict.checked for verdict in review.verdicts)
        is_checked = bool(checked or review.problem)
        self._counts.update(rows=1, rows_not_checked=int(not is_checked), rows_flagged=int(flags > 0))
        self._counts.update(rows_with_problem=int(bool(review.problem)), rows_passed=int(review.passed))
        self._counts.update(sentences=checked, sentences_flagged=flags)
        if checked < len(review.verdicts):
            self._counts["sentences_not_checked"] += len(review.verdicts) - checked
        if row.get("missing_notes"):
            self._counts["rows_with_missing_notes"] += 1
        if is_checked:
            self._faithfulness.append(review.faithfulness)
        if review.coverage is not None:
            self._coverage.append(review.coverage)
            major = sum(omission.severity == MAJOR for omission in review.omissions)
            self._omissions.update(omissions=len(review.omissions), major_omissions=major)
            self._omissions.update(rows_with_omissions=int(bool(review.omissions)))
        if row["label"]:
            self._score(row, review.verdicts)

    def _score(self, row: CheckedRow, verdicts: Sequence[Verdict]) -> None:
        is_faithful = self._meanings.get(row["label"])
        self._counts["labelled_rows_not_scored"] += is_faithful is None or not verdicts
        if verdicts and is_faithful is None:
            self._counts["rows_with_unknown_label"] += 1
            self._counts.setdefault("first_row_with_unknown_label", row["row"])
        elif verdicts and is_faithful is not None:
            self._labelled[is_faithful] += 1
            for threshold in self._thresholds:
                is_flagged = any(one.with_flag(threshold).flagged for one in verdicts)
                self._flagged[is_faithful, threshold] += is_flagged

    def report(self) -> dict[str, Any]:
        """The scores are means over summaries. What nothing looked for is None, and never 0."""
        report: dict[str, Any] = {"flag_below": self._threshold, **self._counts}
        report["faithfulness"] = fmean(self._faithfulness) if self._faithfulness else None
        report["coverage"] = fmean(self._coverage) if self._coverage else None
        report["rows_with_coverage"] = len(self._coverage)
        report |= {name: self._omissions.get(name) for name in ("omissions", "major_omissions")}
        report["rows_with_omissions"] = self._omissions.get("rows_with_omissions")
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
