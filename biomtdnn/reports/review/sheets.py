"""Lays out a review's two spreadsheets: one line a sentence, and one line a summary."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from biomtdnn.checking.batch.rows import CheckedRow
from biomtdnn.checking.findings import MAJOR, NLI_LABELS, Review
from biomtdnn.data.tables.rows import normalise_name
from biomtdnn.inference.writers import as_text

VERDICT_COLUMNS = (
    *("id", "row", "statement", "label", "flagged", *NLI_LABELS, "evidence", "error"),
    *("reason", "doubted", "kind", "severity", "support"),
)
SUMMARY_COLUMNS = (
    *("id", "row", "passed", "faithfulness", "coverage", "support", "sentences", "sentences_flagged"),
    *("major_flags", "omissions", "major_omissions", "problem", "error", "missing_notes", "label"),
    *("labelled_faithful", "source_hash"),
)
_DIGITS = 4


@contextmanager
def sheet(path: Path, columns: Iterable[str]) -> Iterator[Callable[[Mapping[str, Any]], object]]:
    """Yield a function that writes a line from its cells by column. No text in it can run as a formula."""
    columns = list(columns)
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as stream:
        # Without the byte-order mark, Excel misreads every letter outside ASCII.
        table = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        table.writerow(map(as_text, columns))
        yield lambda cells: table.writerow(_cell(cells.get(name)) for name in columns)


def _cell(value: Any) -> str | float:
    if value is None or isinstance(value, str):
        return as_text((value or "").replace("\0", "\ufffd"))
    return int(value) if isinstance(value, bool) else round(value, _DIGITS)


def verdict_cells(line: dict[str, Any]) -> dict[str, Any]:
    """Turn a line of verdicts.jsonl into cells."""
    spans, evidence = line.get("spans", ()), line.get("evidence", ())
    cells = line | line.get("probabilities", {})
    if not line.get("checked", True):
        cells["label"] = "not checked"  # an empty cell is an abstention
    return cells | {
        "doubted": " | ".join(" ".join(span["text"].split()) for span in spans),
        "kind": " | ".join(dict.fromkeys(span["label"] for span in spans)),
        "evidence": " | ".join(" ".join(item["text"].split()) for item in evidence),
    }


def summary_cells(row: CheckedRow, review: Review, meanings: Mapping[str, bool]) -> dict[str, Any]:
    """Give a summary's scores. What nothing looked for is left empty, and never written as 0."""
    cells = {name: row.get(name) for name in ("id", "row", "problem", "error", "label", "source_hash")}
    cells |= {"passed": review.passed, "labelled_faithful": meanings.get(row["label"])}
    if "error" in row:
        return cells
    checked = [verdict for verdict in review.verdicts if verdict.checked]
    if review.coverage is not None:
        major = sum(omission.severity == MAJOR for omission in review.omissions)
        cells |= {"coverage": review.coverage, "omissions": len(review.omissions), "major_omissions": major}
    return cells | {
        "faithfulness": review.faithfulness,
        "support": min((verdict.support for verdict in checked), default=None),
        "sentences": len(checked),
        "sentences_flagged": sum(verdict.flagged for verdict in checked),
        "major_flags": sum(verdict.severity == MAJOR for verdict in checked),
        "missing_notes": " | ".join(row.get("missing_notes", ())),
    }


def titles_of(others: Iterable[str]) -> dict[str, str]:
    """Title the table's own columns. One with a score's name, such as "passed", becomes "input_passed"."""
    titles = {name: name for name in others}
    scores = set(map(normalise_name, SUMMARY_COLUMNS))  # as `compare` finds them, so "Row #" is "row"
    for name in titles:
        while normalise_name(titles[name]) in scores or (titles[name] != name and titles[name] in titles):
            titles[name] = f"input_{titles[name]}"
    return titles
