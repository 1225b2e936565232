"""Turns a user's verdicts on whole statements into claims to train on, by way of the checker itself."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np

from biomtdnn.checking.batch.rows import gather_row
from biomtdnn.checking.checker import Checker, Gathered
from biomtdnn.checking.findings import (
    CONTRADICTED,
    NLI_LABELS,
    NOT_STATED,
    SUPPORTED,
    VERDICTS,
    Verdict,
    join_claims,
    label_of,
)
from biomtdnn.checking.readers.nli import NliReader, verifying_head
from biomtdnn.data.examples import Example
from biomtdnn.data.labelled_rows import FALSE, LabelledRows
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.engines import Engine
from biomtdnn.models.specs import HeadSpec


def can_check(engine: Engine, head: HeadSpec) -> bool:
    try:
        return verifying_head([head], None) is head and not engine.manifest.hypothesis_only
    except BiomtdnnError:
        return False


def verdict_labels(head: HeadSpec) -> dict[str, str]:
    """Give the head's label for each verdict, by both of its names. A head for other work has none."""
    other = [label for label in head.labels if VERDICTS.get(label, NOT_STATED) == NOT_STATED]
    return {
        name: label if label in head.labels else other[0]
        for verdict, label in NLI_LABELS.items()
        for name in (verdict, label)
        if "entailment" in head.labels and (label in head.labels or other)
    }


class Corrections:
    """Labelled statements with the evidence that a checker gathers for them, and what each can teach it."""

    def __init__(self, engine: Engine, head: HeadSpec, rows: LabelledRows) -> None:
        self._head, self._labels, self._gathered = head, verdict_labels(head), []
        checker = Checker(engine, head.name)
        read = cache(checker.read)
        for summary in rows.summaries:
            try:
                gathered = gather_row(checker, read, summary)
            except BiomtdnnError as error:
                raise BiomtdnnError(f"{rows.source}, row {summary.number}: {error}") from None
            # A user who gives a verdict on text that seemed to claim nothing has found a claim in it.
            self._gathered.append(
                [one for one in gathered if one.windows]
                or [Gathered(one, read(summary.note).windows(one.text, one.previous)) for one, _ in gathered]
            )
        self.before = self.verdicts(engine, range(len(rows.summaries)))
        # The reader leaves out evidence that does not fit the model, and so must training.
        windows = [window for row in self._gathered for one in row for window in one.windows]
        shown = (window.example for window, _ in NliReader(engine, head, None).read(windows))
        self.statements: list[Example] = []  # each beside the evidence for its weakest claim
        self.claims: list[list[Example]] = []  # by row
        for row, verdict in zip(rows.examples, self.before, strict=True):
            own = list(islice(shown, len(verdict.claims)))
            weakest = int(np.argmin([claim.probabilities[SUPPORTED] for claim in verdict.claims]))
            likelier = max((NOT_STATED, CONTRADICTED), key=verdict.claims[weakest].probabilities.__getitem__)
            label = self._labels[likelier] if row.label == FALSE else row.label
            # A false statement's other claims may be true or not, so they teach nothing.
            taught = own if label == self._labels[SUPPORTED] else [own[weakest]]
            self.claims.append([replace(one, id=row.id, label=label, group=row.group) for one in taught])
            self.statements.append(replace(row, first=own[weakest].first, label=label))

    def verdicts(self, engine: Engine, numbers: Iterable[int]) -> list[Verdict]:
        """Check those rows with a model that has the first one's lists. A row's sentences count as one."""
        rows, joined = [self._gathered[number] for number in numbers], []
        verdicts = Checker(engine, self._head.name).decide(one for row in rows for one in row)
        for row in rows:
            own = list(islice(verdicts, len(row)))
            whole = join_claims("", [claim for one in own for claim in one.claims], False, 0)
            joined.append(replace(whole, flagged=any(one.flagged for one in own)))
        return joined

    def scores(self, verdicts: Sequence[Verdict]) -> np.ndarray:
        """Give log-probabilities of the head's labels, with each verdict's own label always the highest."""
        columns = {verdict: self._head.labels.index(self._labels[verdict]) for verdict in NLI_LABELS}
        shares = np.full((len(verdicts), len(self._head.labels)), 1e-12)
        for row, verdict in zip(shares, verdicts, strict=True):
            for name, share in verdict.probabilities.items():
                row[columns[name]] += share
            # Support can be the largest share, and still less than the half that it needs.
            own = columns[label_of(verdict.probabilities)]
            row[(row >= row[own]) & (np.arange(len(row)) != own)] = 0.999 * row[own]
        return np.log(shares)
