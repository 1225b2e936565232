"""Checks the rows of a table of notes and summaries, a few at a time."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from biomtdnn.checking.checker import Checker, Gathered
from biomtdnn.checking.evidence.windows import NoteEvidence
from biomtdnn.checking.findings import Verdict
from biomtdnn.checking.statements import Statement
from biomtdnn.data.summaries import SummaryRow
from biomtdnn.errors import BiomtdnnError

GROUP = 8  # rows whose claims share batches. It is fixed, so that no answer depends on how work is divided.
MAX_SENTENCES = 1_000  # in one summary

# `row`, `id`, `note` and `label`, and either an `error` or `verdicts` with the `premises` that they rest on.
CheckedRow = dict[str, Any]
_VERDICTS = TypeAdapter(list[Verdict])


def fingerprint(group: Sequence[SummaryRow]) -> str:
    return hashlib.sha256(ascii(list(group)).encode()).hexdigest()[:16]


def check_group(checker: Checker, group: Sequence[SummaryRow]) -> list[CheckedRow]:
    checked: list[CheckedRow] = []
    waiting: list[tuple[CheckedRow, list[Gathered]]] = []
    read = cache(checker.read)  # a table of statements repeats each note
    for row in group:
        checked.append({"row": row.number, "id": row.id, "note": row.note, "label": row.label})
        try:
            waiting.append((checked[-1], gather_row(checker, read, row)))
        except BiomtdnnError as error:
            checked[-1] |= {"note": "", "error": str(error)}
    verdicts = checker.decide(one for _, gathered in waiting for one in gathered)
    for record, gathered in waiting:
        record["verdicts"] = [asdict(next(verdicts)) for _ in gathered]
        record["previous"] = gathered[0].statement.previous
        record["premises"] = list(map(_premise, gathered))
    return checked


def gather_row(checker: Checker, read: Callable[[str], NoteEvidence], row: SummaryRow) -> list[Gathered]:
    if row.problem:
        raise BiomtdnnError(row.problem)
    # A correction was split from its summary once already, and is read as it was then.
    summary = row.summary if row.previous is None else [Statement(row.summary, previous=row.previous)]
    if len(statements := checker.statements(summary)) > MAX_SENTENCES:
        raise BiomtdnnError(f"The summary has over {MAX_SENTENCES:,} sentences. Split it.")
    return list(checker.gather(read(row.note), statements))


def _premise(gathered: Gathered) -> str:
    """Join the evidence for all of a statement's claims, for a correction that is used as a plain pair."""
    if not gathered.windows:
        return ""
    passages = dict.fromkeys(passage for window in gathered.windows for passage in window.passages)
    return gathered.windows[0].note.example(list(passages), gathered.statement.text).first


def verdicts_of(row: CheckedRow, flag_below: float) -> list[Verdict]:
    """Read a checked row's verdicts back, and flag them by the user's threshold."""
    return [one.with_flag(flag_below) for one in _VERDICTS.validate_python(row.get("verdicts", ()))]
