"""Tells the user of the review command, in the log, what a report holds and what it could not do."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from biomtdnn.data.summaries import IS_FAITHFUL, OPPOSITE_LABELS
from biomtdnn.errors import BiomtdnnError
from biomtdnn.reports.review.gate import GateFailed

log = logging.getLogger(__name__)

_CAUSES = "Each has its cause under 'error' or 'reason' in the verdicts."


def ask_about_labels(unknown: Iterable[str]) -> None:
    """Ask which way labels such as 0 and 1 run, if there are any among those whose meaning is not known."""
    if label := min(set(unknown) & set(OPPOSITE_LABELS), default=None):
        log.warning(
            "Which label marks a faithful row, %s or %s? Say so with --faithful-label. "
            "Without it, those rows are checked but not scored.",
            *(label, OPPOSITE_LABELS[label]),
        )


def announce(report: dict[str, Any], folder: Path) -> None:
    """Log the findings. Raise an error if the review fails its gate, or could check nothing."""
    checked, failures = report["rows"] - report["rows_not_checked"], report.get("gate", {}).get("failures")
    if checked:
        _warn(report)
        _log_thresholds(report)
        log.info("%s Open %s.", _finding(report, checked), folder / "review.html")
    if failures:
        raise GateFailed(f"The gate is not passed. {' '.join(failures)} See {folder / 'summaries.csv'}.")
    if not checked:
        raise BiomtdnnError(f"No row could be checked. {_CAUSES}")


def _warn(report: dict[str, Any]) -> None:
    if count := report["rows_not_checked"]:
        log.warning("%d rows could not be checked. %s", count, _CAUSES)
    if count := report.get("rows_with_missing_notes"):
        log.warning("%d rows were checked against a record that lacks something: see summaries.csv.", count)
    if unknown := report.get("rows_with_unknown_label", 0):
        log.warning(
            "%d rows are not scored, starting with row %d, since their label is none of: %s. "
            "Labels such as 0 and 1 need --faithful-label. "
            "In a CSV file, see whether a comma outside quotation marks has cut the summary short.",
            *(unknown, report["first_row_with_unknown_label"], ", ".join(IS_FAITHFUL)),
        )
    if count := report.get("labelled_rows_not_scored", 0) - unknown:
        log.warning("%d labelled rows are not scored, since no sentence of theirs could be checked.", count)


def _log_thresholds(report: dict[str, Any]) -> None:
    if scores := report.get("labelled"):
        counts = scores["errors"], scores["faithful"]
        log.info("Flag below  Errors caught (of %d)  False alarms (of %d)", *counts)
        for row in scores["thresholds"]:
            log.info("%10s  %13d  %20d", *row.values())


def _finding(report: dict[str, Any], checked: int) -> str:
    sentences = [f"Flagged {report['rows_flagged']} of the {checked} rows checked."]
    if report["omissions"] is None:
        sentences.append("Omissions were not looked for.")
    else:
        counts = "{omissions} omissions in {rows_with_omissions} rows, {major_omissions} of them major"
        sentences.append(f"Found {counts.format_map(report)}.")
    if report["rows_with_problem"]:
        sentences.append(f"{report['rows_with_problem']} fail as a whole, as an empty summary does.")
    return " ".join([*sentences, f"{report['rows_passed']} passed."])
