"""Reads a finished review's folder as counts for each summary. It keeps none of the patients' text."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from biomtdnn.checking.findings import MAJOR
from biomtdnn.data.notes.plain_notes import source_hash
from biomtdnn.data.summaries import IS_FAITHFUL, read_summaries
from biomtdnn.data.tables.rows import WantedColumns
from biomtdnn.data.tables.tables import read_table
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile
from biomtdnn.files.storage import read_versioned
from biomtdnn.reports.review.folder import FORMAT

NO_SECTION = "no section"
_SCORES = ("row", "source_hash", "coverage", "problem", "labelled_faithful")
_Labels = dict[tuple[str, str], dict[str, set[bool]]]  # by id and statement, and then by the source's hash


@dataclass
class CountedSummary:
    """What a review found in one summary."""

    id: str
    source: str | None = None  # its hash, which a review in format 1 lacks
    sentences: Counter[str] = field(default_factory=Counter)  # those that were checked, by section
    flags: Counter[str] = field(default_factory=Counter)  # by section
    flag_kinds: Counter[str] = field(default_factory=Counter)
    major_flags: int = 0
    omissions: Counter[str] = field(default_factory=Counter)  # by kind
    major_omissions: int = 0
    coverage: float | None = None  # None if nothing looked for omissions
    has_problem: bool = False  # it fails as a whole
    is_faithful: bool | None = None  # by its row's label
    judged: Counter[tuple[bool, bool]] = field(
        default_factory=Counter
    )  # by being flagged, and being faithful

    @property
    def is_checked(self) -> bool:
        return bool(self.sentences or self.has_problem)


@dataclass(frozen=True)
class StoredReview:
    """A review's report, and its summaries by id."""

    folder: Path
    report: dict[str, Any]
    summaries: dict[str, CountedSummary]
    warnings: list[str] = field(default_factory=list)

    @property
    def is_old(self) -> bool:
        """Format 1 has the flags, but no sources, omissions, kinds, sections, severities or rows' labels."""
        return self.report["format"] < 2


def read_review(folder: Path) -> StoredReview:
    if not (folder / "review.json").is_file():
        is_unfinished = (folder / "unfinished.jsonl").exists()
        remedy = (
            "Run its review again, to finish it." if is_unfinished else "Name a review's --output folder."
        )
        raise BiomtdnnError(f"{folder} holds no finished review: there is no review.json in it.", remedy)
    review = StoredReview(folder, read_versioned(folder / "review.json", FORMAT), {})
    try:
        rows = _read_rows(review)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        raise _damaged(folder) from None
    for number, summary in rows.items():
        if review.summaries.setdefault(summary.id, summary) is not summary:
            problem = f"Row {number} of {folder} has the id of an earlier row, so the rows cannot be paired."
            raise BiomtdnnError(problem, "Give each summary its own id, and review one system at a time.")
    return review


def _damaged(folder: Path) -> BiomtdnnError:
    problem = f"The files in {folder} are damaged, were edited, or are not all of one review."
    return BiomtdnnError(problem, "Run the review again, with --overwrite.")


def _read_rows(review: StoredReview) -> dict[int, CountedSummary]:
    folder, labels = review.folder, _sentence_labels(review)
    scores = {} if review.is_old else dict(_scores(folder / "summaries.csv"))
    rows: dict[int, CountedSummary] = {}
    for line in _json_lines(folder / "verdicts.jsonl"):
        if (number := line["row"]) not in rows:
            rows[number] = CountedSummary(line["id"], **({} if review.is_old else scores[number]))
        if "error" not in line and line.get("checked", True):
            _count_sentence(rows[number], line, labels)
    for line in () if review.is_old else _json_lines(folder / "omissions.jsonl"):
        rows[line["row"]].omissions[line["kind"]] += 1
        rows[line["row"]].major_omissions += line["severity"] == MAJOR
    totals = [sum(getattr(row, name).total() for row in rows.values()) for name in ("sentences", "omissions")]
    if [len(rows), *totals] != [review.report.get(name) or 0 for name in ("rows", "sentences", "omissions")]:
        raise _damaged(folder)
    if (unused := len(labels) - sum(row.judged.total() for row in rows.values())) > 0:
        review.warnings.append(
            f"{unused:,} verdicts in {folder / 'corrections.jsonl'} are not used: "
            "they are on other text than this review's, or they disagree."
        )
    return rows


def _json_lines(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as stream:
        yield from map(json.loads, stream)


def _scores(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Read summaries.csv by row number, as a spreadsheet may have sorted it and saved it again."""
    for row in read_table(SourceFile.at(path), WantedColumns({name: (name,) for name in _SCORES})):
        number, source, coverage, problem, label = (row.text(name, allow_empty=True) for name in _SCORES)
        found: dict[str, Any] = {"source": source or None, "has_problem": bool(problem)}
        found |= {"coverage": float(coverage.replace(",", ".")) if coverage else None}
        yield int(number), found | {"is_faithful": bool(float(label)) if label else None}


def _sentence_labels(review: StoredReview) -> _Labels:
    """Read the verdicts that the review's page downloads, if they were saved in its folder."""
    labels: _Labels = defaultdict(lambda: defaultdict(set))
    if not (path := review.folder / "corrections.jsonl").exists():
        return {}
    try:
        for row in read_summaries(SourceFile.at(path), {}):
            if row.problem:
                raise BiomtdnnError(row.problem)
            if row.is_claim and row.label in IS_FAITHFUL:
                own = labels[row.columns.get("note_id", ""), row.summary]
                own[source_hash(row.source)].add(IS_FAITHFUL[row.label])
    except BiomtdnnError as error:
        review.warnings.append(f"The corrections are not used. {error}")
        return {}
    return labels


def _count_sentence(summary: CountedSummary, verdict: dict[str, Any], labels: _Labels) -> None:
    section = " ".join((verdict.get("section") or NO_SECTION).casefold().split())
    summary.sentences[section] += 1
    if verdict["flagged"]:
        doubted = max(verdict.get("spans", ()), key=lambda span: span["probability"], default=verdict)
        summary.flags[section] += 1
        summary.flag_kinds[doubted["label"] or "no verdict"] += 1
        summary.major_flags += verdict.get("severity") == MAJOR
    by_source = labels.get((summary.id, verdict["statement"]), {})
    given = {one for source, own in by_source.items() if summary.source in (None, source) for one in own}
    if len(given) == 1:
        summary.judged[verdict["flagged"], given.pop()] += 1
