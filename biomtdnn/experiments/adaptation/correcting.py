"""Adapts a checker to a user's verdicts. Its weights stay as they are, so it needs no earlier data."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from biomtdnn.checking.checker import Checker
from biomtdnn.checking.config import checker_settings
from biomtdnn.checking.findings import CONTRADICTED, NLI_LABELS, NOT_STATED, Verdict, label_of
from biomtdnn.checking.training_data.corrections import CheckedRows, verdict_labels
from biomtdnn.data.examples import Example
from biomtdnn.data.labelled_rows import FALSE, LabelledRows, why_too_few
from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.adaptation.fitting import FOLDS, group_folds
from biomtdnn.experiments.adaptation.ladder import choose_correction
from biomtdnn.experiments.adaptation.omissions import fit_omissions
from biomtdnn.experiments.adaptation.outcome import Adaptation, Change, FittedFlags
from biomtdnn.experiments.adaptation.trainer import HeadTrainer
from biomtdnn.models.specs import HeadSpec

log = logging.getLogger(__name__)


def correct_checker(trainer: HeadTrainer, rows: LabelledRows, warnings: list[str]) -> Adaptation:
    """Fit the flags and the omissions, each if it has verdicts enough, and save a copy of the model."""
    parent, head, seed = trainer.parent, trainer.head, trainer.config.seed
    kinds: dict[str, Sequence[Any]] = {"statements": rows.examples, "omissions": rows.omissions}
    lacking = {name: why_too_few(rows, own, name) for name, own in kinds.items() if own}
    if all(lacking.values()):
        raise BiomtdnnError(" ".join(filter(None, lacking.values())))
    warnings = warnings + [
        f"Nothing was learnt from the {name}. {why}" for name, why in lacking.items() if why
    ]
    found, settings = Adaptation(head, rows, warnings), checker_settings(parent.manifest)
    changes: dict[str, Any] = {}
    if rows.examples and not lacking["statements"]:
        log.info("Checking %d rows.", len(rows.examples))
        checked = CheckedRows(Checker(parent, head.name, omissions=False), rows)
        choice = choose_correction(checked.judged, seed)
        if choice.correction:
            changes["corrections"] = [one.model_dump() for one in (*settings.corrections, choice.correction)]
        after = _held_out(checked, seed) if choice.correction else checked.before
        left_out = [one.id for one, row in zip(rows.examples, checked.judged, strict=True) if not row.lesson]
        flags = FittedFlags(choice, sum(row.is_read_again for row in checked.judged), left_out)
        found = replace(found, own=_change(head, rows, checked, after), folds=FOLDS, flags=flags)
    if rows.omissions and not lacking["omissions"]:
        found = replace(found, omissions=(omissions := fit_omissions(rows.omissions, seed)))
        if omissions.shift:
            changes["caution_for_omissions"] = round(settings.caution_for_omissions + omissions.shift, 4)
    trainer.copy(changes, "final")
    return found


def _held_out(checked: CheckedRows, seed: int) -> list[Verdict]:
    """Give each row its verdict after a correction that was both chosen and fitted without its group."""
    rows, after = checked.judged, list(checked.before)
    for inside in group_folds([row.group for row in rows], FOLDS, seed):
        others = [rows[number] for number in np.setdiff1d(np.arange(len(rows)), inside)]
        correction = choose_correction(others, seed).correction
        for number in inside:
            after[number] = checked.after(number, correction)
    return after


def _change(head: HeadSpec, rows: LabelledRows, checked: CheckedRows, after: list[Verdict]) -> Change:
    def shown(number: int, row: Example) -> Example:
        """Put the statement beside the evidence for its weakest claim, and give it a label of the head's."""
        likelier = max((NOT_STATED, CONTRADICTED), key=checked.before[number].probabilities.__getitem__)
        label = verdict_labels(head)[likelier] if row.label == FALSE else row.label
        return replace(row, first=checked.weakest(number).example.first, label=label)

    statements = [shown(number, row) for number, row in enumerate(rows.examples)]
    flagged = np.array([[one.flagged for one in verdicts] for verdicts in (checked.before, after)])
    return Change(rows.source, statements, _scores(head, checked.before), _scores(head, after), flagged)


def _scores(head: HeadSpec, verdicts: Sequence[Verdict]) -> np.ndarray:
    """Give log-probabilities of the head's labels, with each verdict's own label always the highest."""
    columns = {verdict: head.labels.index(verdict_labels(head)[verdict]) for verdict in NLI_LABELS}
    shares = np.full((len(verdicts), len(head.labels)), 1e-12)
    for row, verdict in zip(shares, verdicts, strict=True):
        for name, share in verdict.probabilities.items():
            row[columns[name]] += share
        # Support can be the largest share, and still less than the half that it needs.
        own = columns[label_of(verdict.probabilities)]
        row[(row >= row[own]) & (np.arange(len(row)) != own)] = 0.999 * row[own]
    return np.log(shares)
