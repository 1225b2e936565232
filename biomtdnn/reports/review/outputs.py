"""Writes a finished review's files, reading its rows one at a time."""

import heapq
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

from biomtdnn.checking.batch.rows import CheckedRow, review_of
from biomtdnn.checking.findings import MAJOR, Review, Verdict
from biomtdnn.data.summaries import IS_FAITHFUL
from biomtdnn.reports.review import sheets
from biomtdnn.reports.review.folder import FORMAT
from biomtdnn.reports.review.page import review_page
from biomtdnn.reports.review.tally import Tally, risk

PAGE_ROWS, PAGE_CHARACTERS = 5_000, 100_000_000  # past either, the page holds the rows with most risk


def write_outputs(
    folder: Path,
    rows: Callable[[], Iterable[CheckedRow]],
    model: dict[str, Any],
    threshold: float,
    meanings: Mapping[str, bool] = IS_FAITHFUL,
    additions: Callable[[dict[str, Any]], dict[str, Any]] = lambda _: {},
) -> dict[str, Any]:
    """Write the files, and return the report, with the `additions` that are made from the rest of it.

    `rows` gives the checked rows anew each time it is called. `meanings` says which labels are faithful.
    """
    tally, page_rows = Tally(threshold, meanings), _PageRows()
    titles = sheets.titles_of(name for row in rows() for name in row["columns"])
    with (
        _writing(folder / "verdicts.jsonl") as verdicts,
        _writing(folder / "omissions.jsonl") as omissions,
        sheets.sheet(folder / "verdicts.csv", sheets.VERDICT_COLUMNS) as add_verdict,
        sheets.sheet(folder / "summaries.csv", [*sheets.SUMMARY_COLUMNS, *titles.values()]) as add_summary,
    ):
        for row in rows():
            review, place = review_of(row, threshold), {"id": row["id"], "row": row["row"]}
            tally.add(row, review)
            page_rows.offer(row, review)
            for line in _lines(row, review):
                print(json.dumps(place | line), file=verdicts)
                add_verdict(sheets.verdict_cells(place | line))
            for omission in row.get("omissions", ()):
                print(json.dumps(place | omission), file=omissions)
            others = {titles[name]: cell for name, cell in row["columns"].items()}
            add_summary(sheets.summary_cells(row, review, meanings) | others)
    report = {"format": FORMAT, "model": model, **tally.report()}
    report |= additions(report)
    with _writing(folder / "review.html") as page:
        shown = page_rows.numbers()
        on_page = _for_page((row for row in rows() if row["row"] in shown), threshold)
        page.writelines(review_page(on_page, report, len(shown)))
    with _writing(folder / "review.json") as stream:
        print(json.dumps(report, indent=1), file=stream)
    return report


class _PageRows:
    """Chooses the rows with most risk that the page has room for."""

    def __init__(self) -> None:
        self._riskiest: list[tuple[float, int, int, str, int]] = []

    def offer(self, row: CheckedRow, review: Review) -> None:
        lacks = (one.probability for one in review.omissions if one.severity == MAJOR)
        worst = max(risk(review.verdicts), bool(review.problem), *lacks)
        record = row.get("record", ""), sum(len(note["text"]) for note in row.get("notes", ()))
        keep = heapq.heappush if len(self._riskiest) < PAGE_ROWS else heapq.heappushpop
        keep(self._riskiest, (worst, -row["row"], len(row["note"]), *record))

    def numbers(self) -> set[int]:
        shown, records, room = set(), set[str](), PAGE_CHARACTERS
        for _, negated_number, size, record, record_size in sorted(self._riskiest, reverse=True):
            if (room := room - size - record_size * (record not in records)) < 0:
                break
            shown.add(-negated_number)
            records.add(record)
        return shown


def _for_page(rows: Iterable[CheckedRow], threshold: float) -> Iterator[CheckedRow]:
    records = set[str | None]()
    for row in rows:
        review = review_of(row, threshold)
        unneeded = ("columns", "source_hash", *["notes"] * (row.get("record") in records))
        records.add(row.get("record"))
        row = {key: value for key, value in row.items() if key not in unneeded}
        verdicts = {} if "error" in row else {"verdicts": [one.to_dict() for one in review.verdicts]}
        yield row | verdicts | {"passed": review.passed, "faithfulness": review.faithfulness}


def _writing(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", newline="")


def _lines(row: CheckedRow, review: Review) -> list[dict[str, Any]]:
    """Flag a line of each row that fails whole, or a program that reads only flags would call it sound."""
    if "error" in row:
        return [{"label": None, "flagged": True, "error": row["error"]}]
    verdicts = list(review.verdicts)
    if not verdicts or (review.problem and not any(verdict.flagged for verdict in verdicts)):
        verdicts.append(Verdict("", None, False, (), reason=review.problem or "", checked=False))
    return [verdict.to_dict() for verdict in verdicts]
