"""Adapts one head of a model to a user's rows, and measures the change on rows that it did not learn from."""

import logging
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.checking.training_data.corrections import Corrections, can_check, verdict_labels
from biomtdnn.data.examples import Example, Examples
from biomtdnn.data.labelled_rows import FEWEST_GROUPS, FEWEST_ROWS, LabelledRows, read_labelled_rows
from biomtdnn.data.task_types.calibration import apply_temperature, calibration_doubts
from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.adaptation.earlier import read_earlier_task
from biomtdnn.experiments.adaptation.trainer import HeadTrainer
from biomtdnn.files.archives import SourceFile
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.options import Options
from biomtdnn.models.specs import HeadSpec

log = logging.getLogger(__name__)

MOST_ROWS_TO_CROSS_VALIDATE = 1500
_FOLDS, _HELD_OUT_SHARE = 3, 0.2


@dataclass(frozen=True)
class Change:
    """Log-probabilities for some rows: from the model as it was, and from one that never saw those rows."""

    name: str
    examples: Examples
    before: np.ndarray
    after: np.ndarray
    flagged: np.ndarray | None = None  # [2, rows]: before and after, if the whole checker answered


@dataclass(frozen=True)
class Adaptation:
    """All that one call of adapt has measured, for its report."""

    head: HeadSpec
    rows: LabelledRows
    folds: int  # 1 if one part was held out
    own: Change
    earlier: Change | None
    replayed: int  # earlier rows that the final model trained on
    warnings: list[str]


def adapt(
    model: str | Path,
    file: SourceFile,
    work: Path,
    options: Options,
    task: str | None,
    earlier: str | None,
    columns: Mapping[str, str | None],
    overrides: Mapping[str, Any],
) -> Adaptation:
    """Leave the adapted model in WORK/final/model. An interrupted call goes on from its finished runs."""
    trainer = HeadTrainer(model, task, options, overrides, work)
    parent, head, seed = trainer.parent, trainer.head, trainer.config.seed
    rows = read_labelled_rows(file, head, verdict_labels(head), can_check(parent, head), **columns)
    folds, everything = _folds(rows, seed), np.arange(len(rows.examples))
    corrections = Corrections(parent, head, rows) if rows.summaries else None
    by_row = corrections.claims if corrections else [[one] for one in rows.examples]

    def taught(numbers: np.ndarray) -> list[Example]:
        return [one for number in numbers for one in by_row[number]]

    def train(examples: list[Example], name: str) -> Path:
        return trainer.train([*examples, *past.replayed(len(examples), seed)], name)

    learnt, parts = taught(everything), {}
    past = read_earlier_task(head, earlier, options, learnt, trainer.config.checker_settings)
    for number, inside in enumerate(folds, 1):
        log.info("Measuring, part %d of %d.", number, len(folds))
        parts[train(taught(np.setdiff1d(everything, inside)), f"part-{number}")] = inside
    log.info("Training on all %d rows.", len(everything))
    final, held_out = train(learnt, "final"), taught(np.concatenate(folds))
    # Every one of these scores is of a row that its model never saw, so they can calibrate the last.
    raw = np.concatenate([trainer.scores(part, taught(inside)) for part, inside in parts.items()])
    trainer.finish(final, temperature := head.task_type.scorer.fit_temperature(held_out, raw))
    if corrections:
        engines = ((trainer.open(part, temperature), inside) for part, inside in parts.items())
        own = _checked(corrections, rows.source, engines)
    else:
        before = parent.score(head.name, held_out).scores
        own = Change(rows.source, held_out, before, apply_temperature(raw, temperature))
    lost = None
    if past.dev:
        scores = parent.score(head.name, past.dev).scores, trainer.scores(final, past.dev)
        lost = Change(past.name, past.dev, *scores)
    doubts = head.task_type.scorer.doubts(learnt, held_out, raw, "held-out")
    doubts += calibration_doubts(temperature, len(raw), "held-out")
    warnings = rows.warnings + [f"The adapted head {doubt}." for doubt in doubts]
    return Adaptation(head, rows, len(folds), own, lost, len(past.replayed(len(learnt), seed)), warnings)


def _checked(corrections: Corrections, name: str, parts: Iterable[tuple[Engine, np.ndarray]]) -> Change:
    """Compare the whole checker's verdicts: the first model's, and those of each part's on its own rows."""
    statements, before, after = [], [], []
    for engine, inside in parts:
        statements += [corrections.statements[number] for number in inside]
        before += [corrections.before[number] for number in inside]
        after += corrections.verdicts(engine, inside)
    flagged = np.array([[one.flagged for one in verdicts] for verdicts in (before, after)])
    return Change(name, statements, corrections.scores(before), corrections.scores(after), flagged)


def _folds(rows: LabelledRows, seed: int) -> list[np.ndarray]:
    """List the rows to hold out in each turn. A group is never on both sides."""
    from sklearn.model_selection import GroupKFold

    count, groups = len(rows.examples), [example.group for example in rows.examples]
    if count < FEWEST_ROWS or len(set(groups)) < FEWEST_GROUPS:
        raise BiomtdnnError(
            f"adapt needs {FEWEST_ROWS} rows in {FEWEST_GROUPS} groups, and {rows.source} has "
            f"{count} in {len(set(groups))}, by {rows.grouped_by}. Add rows, or give another --group-column."
        )
    if len({example.label for example in rows.examples}) < 2:
        raise BiomtdnnError(
            f"Every row of {rows.source} has the same label, so the model would learn only that."
        )
    is_small = count <= MOST_ROWS_TO_CROSS_VALIDATE
    parts = _FOLDS if is_small else math.ceil(1 / _HELD_OUT_SHARE)
    numbers = np.unique(np.array(groups), return_inverse=True)[1]
    shuffled = np.random.default_rng(seed).permutation(numbers.max() + 1)[numbers]
    folds = [inside for _, inside in GroupKFold(parts).split(numbers, groups=shuffled)]
    return folds if is_small else folds[-1:]
