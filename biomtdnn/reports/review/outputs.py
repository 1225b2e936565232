"""Writes a finished review's files, reading its rows one at a time."""

import csv
import heapq
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TextIO

from biomtdnn.checking.batch.rows import CheckedRow, review_of
from biomtdnn.checking.findings import NLI_LABELS, Review
from biomtdnn.inference.writers import as_text
from biomtdnn.reports.review.page import review_page
from biomtdnn.reports.review.tally import Tally, risk

FORMAT = 1
PAGE_ROWS, PAGE_CHARACTERS = 5_000, 100_000_000  # past either, the page holds the rows with most risk
_COLUMNS: tuple[str, ...] = (
    "id",
    "row",
    "statement",
    "label",
    "flagged",
    *NLI_LABELS,
    "evidence",
    "error",
    "reason",
)
_COLUMNS += ("doubted", "kind", "severity")


def write_outputs(
    folder: Path, rows: Callable[[], Iterable[CheckedRow]], model: dict[str, Any], threshold: float
) -> dict[str, Any]:
    """Write the files, and return the report. `rows` gives the checked rows anew each time it is called."""
    tally, riskiest = Tally(threshold), list[tuple[float, int, int]]()
    with _writing(folder / "verdicts.jsonl") as lines, _writing(folder / "verdicts.csv") as sheet:
        sheet.write("\ufeff")  # without it, Excel misreads every letter outside ASCII
        table = csv.DictWriter(sheet, _COLUMNS, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        table.writeheader()
        for row in rows():
            tally.add(row, review := review_of(row, threshold))
            for line in _lines(row, review):
                lines.write(json.dumps(line) + "\n")
                table.writerow(_cells(line))
            keep = heapq.heappush if len(riskiest) < PAGE_ROWS else heapq.heappushpop
            keep(riskiest, (risk(review.verdicts), -row["row"], len(row["note"])))
    shown, room = set(), PAGE_CHARACTERS
    for _, negated_number, size in sorted(riskiest, reverse=True):
        if (room := room - size) < 0:
            break
        shown.add(-negated_number)
    report = {"format": FORMAT, "model": model, **tally.report()}
    with _writing(folder / "review.html") as page:
        on_page = (_flagged(row, threshold) for row in rows() if row["row"] in shown)
        page.writelines(review_page(on_page, report, len(shown)))
    with _writing(folder / "review.json") as stream:
        print(json.dumps(report, indent=1), file=stream)
    return report


def _writing(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", newline="")


def _flagged(row: CheckedRow, threshold: float) -> CheckedRow:
    review = review_of(row, threshold)
    verdicts = {} if "error" in row else {"verdicts": [one.to_dict() for one in review.verdicts]}
    return row | verdicts | {"passed": review.passed, "faithfulness": review.faithfulness}


def _lines(row: CheckedRow, review: Review) -> list[dict[str, Any]]:
    place = {"id": row["id"], "row": row["row"]}
    if "error" in row:
        return [place | {"label": None, "flagged": True, "error": row["error"]}]
    return [place | verdict.to_dict() for verdict in review.verdicts]


def _cells(line: dict[str, Any]) -> dict[str, Any]:
    cells = {name: line.get(name) or "" for name in ("id", "row", "statement", "label", "error", "reason")}
    cells |= {verdict: round(share, 4) for verdict, share in line.get("probabilities", {}).items()}
    if not line.get("checked", True):
        cells["label"] = "not checked"  # an empty cell is an abstention
    spans = line.get("spans", ())
    cells["doubted"] = " | ".join(" ".join(span["text"].split()) for span in spans)
    cells["kind"] = " | ".join(dict.fromkeys(span["label"] for span in spans))
    cells["severity"] = line.get("severity") or ""
    cells["flagged"] = int(line["flagged"])
    cells["evidence"] = " | ".join(" ".join(item["text"].split()) for item in line.get("evidence", ()))
    return {name: as_text(cell) if isinstance(cell, str) else cell for name, cell in cells.items()}
