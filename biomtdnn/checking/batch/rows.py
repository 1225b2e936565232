"""Checks the rows of a table of notes and summaries, a few at a time."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter

from biomtdnn.checking.checker import Checker, Gathered
from biomtdnn.checking.findings import Completeness, Review, Verdict
from biomtdnn.checking.record.record import Record
from biomtdnn.checking.statements import Statement
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.plain_notes import note_as_json, source_hash
from biomtdnn.data.summaries import SummaryRow
from biomtdnn.errors import BiomtdnnError

GROUP = 8  # rows whose claims share batches. It is fixed, so that no answer depends on how work is divided.
MAX_SENTENCES = 1_000  # in one summary

ReadSource = Callable[[str | tuple[Note, ...]], Record]
CheckedRow = dict[str, Any]
"""A row of the table with what was found in it, as JSON.

Every row has `row` (its number, from 1), `id`, `label`, `note` (the source's text), `summary` (its text)
and `columns` (the table's other cells).

A row that could not be checked has `error`. Any other has these:
- `verdicts`, the `premises` that they rest on, and `previous`, the sentence before the first.
  An empty summary has no verdicts.
- `omissions`, the most harmful first, and `coverage`, which is None if nothing looked for them.
- `problem`, which says why the summary fails as a whole, or is None.
- `source_hash`, by which two reviews are known to be of the same source.

If the source is a patient's notes, `note` is empty, and the row has these:
- `notes`, a list of {id, title, date, text} in order of time. A date is in ISO 8601, or None.
- `record`, a key that all rows with the same notes share.
- `missing_notes`, a sentence on each note of the record that could not be read, or only in part.

The page gets each row with `passed` and `faithfulness`, and each verdict with `support`, which is None for
text that is not checked. It gets no `columns` or `source_hash`. Only the first row with a given `record`, in
the order in which the page gets them, has its `notes`, so that a long record stands in the page once.
"""

_VERDICTS, _COMPLETENESS = TypeAdapter(list[Verdict]), TypeAdapter(Completeness)


def fingerprint(content: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(content)).encode()).hexdigest()[:16]


def sharing_sources(checker: Checker) -> ReadSource:
    """Read each source once for all the rows near each other that have it, within a group or across two."""
    return lru_cache(GROUP)(checker.read)


def check_group(checker: Checker, group: Sequence[SummaryRow], read: ReadSource) -> list[CheckedRow]:
    checked: list[CheckedRow] = []
    waiting: list[tuple[CheckedRow, list[Gathered]]] = []
    for row in group:
        found = {"row": row.number, "id": row.id, "label": row.label, "columns": row.columns}
        checked.append(found)
        try:
            statements, source = _statements(checker, row, not row.is_claim), read(row.source)
            source.forget_summaries()  # which rows came before depends on how the work is divided
            gathered = list(checker.gather(source, statements)) if statements else []
            found |= asdict(Completeness() if row.is_claim else checker.completeness(source, statements))
            found |= _texts(row, source)
            waiting.append((found, gathered))
        except BiomtdnnError as error:
            found |= {"note": "", "summary": "", "error": str(error)}
    verdicts = checker.decide(one for _, gathered in waiting for one in gathered)
    for found, gathered in waiting:
        found["verdicts"] = [asdict(next(verdicts)) for _ in gathered]
        found["previous"] = gathered[0].statement.previous if gathered else ""
        found["premises"] = list(map(_premise, gathered))
    return checked


def _texts(row: SummaryRow, source: Record) -> dict[str, Any]:
    texts: dict[str, Any] = {"note": row.note, "summary": row.summary, "source_hash": source_hash(row.source)}
    if row.notes:
        notes = [note_as_json(one.given) for one in source.notes]  # in order of time, and each with an id
        texts |= {"record": fingerprint(notes), "notes": notes}
    if (missing := (*row.missing_notes, *source.missing_notes)) or row.notes:
        texts["missing_notes"] = missing
    return texts


def gather_row(checker: Checker, read: ReadSource, row: SummaryRow) -> list[Gathered]:
    statements = _statements(checker, row, may_be_empty=False)
    return list(checker.gather(read(row.source), statements))


def _statements(checker: Checker, row: SummaryRow, may_be_empty: bool) -> list[Statement]:
    if row.problem:
        raise BiomtdnnError(row.problem)
    # A correction was split from its summary once already, and is read as it was then.
    summary = row.summary if row.previous is None else [Statement(row.summary, previous=row.previous)]
    if len(statements := checker.statements(summary, may_be_empty)) > MAX_SENTENCES:
        raise BiomtdnnError(f"The summary has over {MAX_SENTENCES:,} sentences. Split it.")
    return statements


def _premise(gathered: Gathered) -> str:
    """Join the evidence for all of a statement's claims, for a correction that is used as a plain pair."""
    if not gathered.windows:
        return ""
    passages = dict.fromkeys(passage for window in gathered.windows for passage in window.passages)
    return gathered.windows[0].note.example(list(passages), gathered.statement.text).first


def review_of(row: CheckedRow, flag_below: float) -> Review:
    """Read a checked row's findings back, and flag its sentences by the user's threshold."""
    verdicts = [one.with_flag(flag_below) for one in _VERDICTS.validate_python(row.get("verdicts", ()))]
    return Review.of(verdicts, {}, _COMPLETENESS.validate_python(row))
