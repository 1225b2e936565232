"""Checks the rows of a table of notes and summaries, a few at a time."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from biomtdnn.checking.checker import Gathered, Verifier, checked_statements
from biomtdnn.checking.readers.nli import ClaimReader, verifying_head
from biomtdnn.data.summaries import SummaryRow
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.engines import Engine

GROUP = 8  # rows whose claims share batches. It is fixed, so that no answer depends on how work is divided.
MAX_SENTENCES = 1_000  # in one summary

# `row`, `id`, `note` and `label`, and either an `error` or `verdicts` with the `premises` that they rest on.
CheckedRow = dict[str, Any]


def fingerprint(group: Sequence[SummaryRow]) -> str:
    return hashlib.sha256(ascii(list(group)).encode()).hexdigest()[:16]


class RowChecker:
    def __init__(self, engine: Engine, task: str | None) -> None:
        self._engine, self._head = engine, verifying_head(engine.manifest.heads, task)
        self._model = ClaimReader(engine, self._head)

    def check(self, group: Sequence[SummaryRow]) -> list[CheckedRow]:
        checked: list[CheckedRow] = []
        waiting: list[tuple[CheckedRow, Verifier, list[Gathered]]] = []
        verifiers: dict[str, Verifier] = {}  # a table of statements repeats each note
        for row in group:
            checked.append({"row": row.number, "id": row.id, "note": row.note, "label": row.label})
            try:
                waiting.append((checked[-1], *self._gather(row, verifiers)))
            except BiomtdnnError as error:
                checked[-1] |= {"note": "", "error": str(error)}
        questions = [one for _, verifier, gathered in waiting for one in verifier.questions(gathered)]
        answers = iter(self._model.answer(questions))
        for record, verifier, gathered in waiting:
            verdicts = verifier.decide(gathered, answers, self._engine.manifest.abstain_below)
            record |= {
                "verdicts": list(map(asdict, verdicts)),
                "premises": list(map(verifier.premise, gathered)),
            }
        return checked

    def _gather(self, row: SummaryRow, verifiers: dict[str, Verifier]) -> tuple[Verifier, list[Gathered]]:
        if row.problem:
            raise BiomtdnnError(row.problem)
        statements = checked_statements(self._engine, row.summary)
        if len(statements) > MAX_SENTENCES:
            raise BiomtdnnError(f"The summary has over {MAX_SENTENCES:,} sentences. Split it.")
        if row.note not in verifiers:
            verifiers[row.note] = Verifier(self._engine, self._head, row.note)
        return verifiers[row.note], list(verifiers[row.note].gather(statements, is_prose=True))
