"""Adapts one head of a model to a user's rows, and measures the change on rows that it did not learn from."""

import logging
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.checking.training_data.corrections import can_check, verdict_labels
from biomtdnn.data.examples import Example
from biomtdnn.data.labelled_rows import LabelledRows, read_labelled_rows, why_too_few
from biomtdnn.data.task_types.calibration import apply_temperature, calibration_doubts
from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.adaptation.correcting import correct_checker
from biomtdnn.experiments.adaptation.earlier import read_earlier_task
from biomtdnn.experiments.adaptation.fitting import FOLDS, group_folds
from biomtdnn.experiments.adaptation.outcome import Adaptation, Change
from biomtdnn.experiments.adaptation.trainer import HeadTrainer
from biomtdnn.files.archives import SourceFile
from biomtdnn.inference.options import Options

log = logging.getLogger(__name__)

MOST_ROWS_TO_CROSS_VALIDATE = 1500
_HELD_OUT_SHARE = 0.2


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
    """Leave the adapted model in WORK/final/model."""
    trainer = HeadTrainer(model, task, options, overrides, work)
    head = trainer.head
    rows = read_labelled_rows(file, head, verdict_labels(head), can_check(trainer.parent, head), **columns)
    if not (rows.summaries or rows.omissions):
        return _train_head(trainer, rows, earlier, options)
    idle = ", ".join([*sorted(overrides.keys() - {"seed"}), *["--earlier"] * bool(earlier)])
    warnings = [f"Corrections leave the model's own weights as they are, so {idle} had no effect."] * bool(
        idle
    )
    return correct_checker(trainer, rows, rows.warnings + warnings)


def _train_head(
    trainer: HeadTrainer, rows: LabelledRows, earlier: str | None, options: Options
) -> Adaptation:
    """Train on plain pairs or texts. An interrupted call goes on from its finished runs."""
    parent, head, seed = trainer.parent, trainer.head, trainer.config.seed
    folds, everything = _folds(rows, seed), np.arange(len(rows.examples))

    def taught(numbers: np.ndarray) -> list[Example]:
        return [rows.examples[number] for number in numbers]

    def train(examples: list[Example], name: str) -> Path:
        return trainer.train([*examples, *past.replayed(len(examples), seed)], name)

    learnt, parts = rows.examples, {}
    past = read_earlier_task(head, earlier, options, learnt, trainer.config.checker_settings)
    for number, inside in enumerate(folds, 1):
        log.info("Measuring, part %d of %d.", number, len(folds))
        parts[train(taught(np.setdiff1d(everything, inside)), f"part-{number}")] = inside
    log.info("Training on all %d rows.", len(everything))
    final, held_out = train(learnt, "final"), taught(np.concatenate(folds))
    # Every one of these scores is of a row that its model never saw, so they can calibrate the last.
    raw = np.concatenate([trainer.scores(part, taught(inside)) for part, inside in parts.items()])
    trainer.finish(final, temperature := head.task_type.scorer.fit_temperature(held_out, raw))
    before = parent.score(head.name, held_out).scores
    own, lost = Change(rows.source, held_out, before, apply_temperature(raw, temperature)), None
    if past.dev:
        scores = parent.score(head.name, past.dev).scores, trainer.scores(final, past.dev)
        lost = Change(past.name, past.dev, *scores)
    doubts = head.task_type.scorer.doubts(learnt, held_out, raw, "held-out")
    doubts += calibration_doubts(temperature, len(raw), "held-out")
    if parent.manifest.checker.get("corrections"):
        doubts.append("has new weights, so it does not keep the checker's earlier corrections")
    warnings = rows.warnings + [f"The adapted head {doubt}." for doubt in doubts]
    return Adaptation(head, rows, warnings, own, len(folds), lost, len(past.replayed(len(learnt), seed)))


def _folds(rows: LabelledRows, seed: int) -> list[np.ndarray]:
    if problem := why_too_few(rows, rows.examples):
        raise BiomtdnnError(problem)
    if len({example.label for example in rows.examples}) < 2:
        raise BiomtdnnError(
            f"Every row of {rows.source} has the same label, so the model would learn only that."
        )
    is_small = len(rows.examples) <= MOST_ROWS_TO_CROSS_VALIDATE
    parts = FOLDS if is_small else math.ceil(1 / _HELD_OUT_SHARE)
    folds = group_folds([example.group for example in rows.examples], parts, seed)
    return folds if is_small else folds[-1:]
