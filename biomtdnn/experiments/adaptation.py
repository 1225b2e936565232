"""Adapts one head of a model to a user's rows, and measures the change on rows that it did not learn from."""

import logging
import math
import random
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.data.audit import folded
from biomtdnn.data.examples import Example, Split
from biomtdnn.data.labelled_rows import LabelledRows, read_labelled_rows
from biomtdnn.data.loading import MissingData, fingerprint
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.data.task_types.calibration import apply_temperature, calibration_doubts
from biomtdnn.data.tasks import builtin_tasks, load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile
from biomtdnn.files.storage import write_text
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.head_choice import choose_head
from biomtdnn.inference.loading import open_engine
from biomtdnn.inference.options import Options
from biomtdnn.inference.scoring import reorder_scores
from biomtdnn.inference.stock_models import convert_stock
from biomtdnn.models import second_reader
from biomtdnn.models.manifest import Manifest, read_manifest
from biomtdnn.models.methods import load_method
from biomtdnn.models.saved import save_model
from biomtdnn.models.specs import HeadSpec
from biomtdnn.models.stock import is_stock
from biomtdnn.splits import read_split
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, read_config
from biomtdnn.training.run import Run
from biomtdnn.training.run_folder import RunFolder
from biomtdnn.training.setup.task_data import prepare_task

log = logging.getLogger(__name__)

FEWEST_ROWS = 30
MOST_ROWS_TO_CROSS_VALIDATE = 1500
_FOLDS, _HELD_OUT_SHARE = 3, 0.2
_MOST_EARLIER_ROWS = 1000  # that are scored, before and after
_WORK = "unfinished"
_MARK = ".biomtdnn"
_TRAINING_KEYS = TrainConfig.model_fields.keys() - {
    *("output", "tasks", "model", "encoder", "init_from", "inherit_head", "keep_heads", "pair_head"),
    *("terminology", "knowledge", "hypothesis_only", "second_reader", "patience", "calibrate"),
}


@dataclass(frozen=True)
class Change:
    """The same rows' log-probabilities from the model as it was, and from one that never saw those rows."""

    name: str
    examples: list[Example]
    before: np.ndarray
    after: np.ndarray


@dataclass(frozen=True)
class Adaptation:
    head: HeadSpec
    rows: LabelledRows
    folds: int  # 1 if one part was held out
    own: Change
    earlier: Change | None
    replayed: int  # earlier rows that the final model trained on
    warnings: list[str]


@dataclass(frozen=True)
class _Earlier:
    name: str
    train: list[Example]
    dev: list[Example]


def adapt(
    model: str | Path,
    file: SourceFile,
    output: Path,
    options: Options,
    task: str | None,
    earlier: str | None,
    columns: Mapping[str, str | None],
    overrides: Mapping[str, Any],
) -> Adaptation:
    """Leave the adapted model in OUTPUT/model. An interrupted call goes on from its finished folds."""
    for key in sorted(overrides.keys() & TrainConfig.model_fields.keys() - _TRAINING_KEYS):
        raise BiomtdnnError(f"adapt sets {key} itself. For full control, use `biomtdnn train`.")
    with _workspace(output) as work:
        source = _saved_form(model, options, work)
        engine = open_engine(source, replace(options, labels=None))
        head = _adaptable_head(engine.manifest, task)
        rows = read_labelled_rows(file, head, **columns)
        past = _earlier_data(head, earlier, options, rows.examples)
        trainer = _Trainer(source, engine, head, past, options, overrides)
        folds, held_out, after = _folds(rows, trainer.config.seed), [], []
        for number, inside in enumerate(folds, 1):
            log.info("Measuring, part %d of %d.", number, len(folds))
            rest = [rows.examples[row] for row in np.setdiff1d(np.arange(len(rows.examples)), inside)]
            held_out += [rows.examples[row] for row in inside]
            after.append(
                trainer.scores(trainer.train(rest, work / f"part-{number}"), held_out[-len(inside) :])
            )
        log.info("Training on all %d rows.", len(rows.examples))
        final, raw = trainer.train(rows.examples, work / "final"), np.concatenate(after)
        # Every one of these scores is of a row that its model never saw, so they can calibrate the last.
        temperature = head.task_type.scorer.fit_temperature(held_out, raw)
        own = Change(
            rows.source,
            held_out,
            engine.score(head.name, held_out).scores,
            apply_temperature(raw, temperature),
        )
        _finish(final, source, engine.manifest, head, temperature)
        lost = None
        if past and past.dev:
            scores = engine.score(head.name, past.dev).scores, trainer.scores(final, past.dev)
            lost = Change(past.name, past.dev, *scores)
        final.rename(output / "model")
    doubts = head.task_type.scorer.doubts(rows.examples, held_out, raw, "held-out")
    doubts += calibration_doubts(temperature, len(raw), "held-out")
    warnings = rows.warnings + [f"The adapted head {doubt}." for doubt in doubts]
    return Adaptation(head, rows, len(folds), own, lost, len(trainer.replayed(rows.examples)), warnings)


@contextmanager
def _workspace(output: Path) -> Iterator[Path]:
    work = output / _WORK
    for name in ("model", "report.html", "report.json", *([] if (work / _MARK).exists() else [_WORK])):
        if (output / name).exists():
            raise BiomtdnnError(f"{output / name} exists already. Give a new --output.")
    write_text(work / _MARK, "")
    try:
        yield work
    finally:
        if (output / "model").exists() or not any(work.glob("part-*")):
            shutil.rmtree(work, ignore_errors=True)


def _saved_form(model: str | Path, options: Options, work: Path) -> Path:
    if not is_stock(model):
        if options.labels is not None:
            raise BiomtdnnError(
                f"labels is for a stock model, and {model} is a saved one, which has its own."
            )
        return Path(model).expanduser()
    shutil.rmtree(work / "stock", ignore_errors=True)
    save_model(*convert_stock(model, options), work / "stock")
    return work / "stock"


def _adaptable_head(manifest: Manifest, task: str | None) -> HeadSpec:
    if manifest.members or manifest.onnx or not manifest.kind.exports:
        raise BiomtdnnError(
            "adapt takes one transformer model: not an ensemble, an ONNX export or a baseline."
        )
    if manifest.knowledge and manifest.knowledge.external_linker:
        raise BiomtdnnError("This model needs another linker's output. Use `biomtdnn train` with init_from.")
    head = choose_head(manifest, task)
    if not head.task_type.picks_one_label:
        raise BiomtdnnError(
            f"adapt is for a head that picks one label, and {head.name} is a {head.type} head. "
            "Use `biomtdnn train` with init_from."
        )
    return head


def _earlier_data(head: HeadSpec, given: str | None, options: Options, new: list[Example]) -> _Earlier | None:
    """Read the task that the head learnt: the one given, or the built-in one of its name if it is at hand."""
    if (given or "").lower() == "none" or not (given or head.name in builtin_tasks()):
        return None
    spec = load_task(given or head.name, heads=[head])
    spelling, taken = {label.lower(): label for label in head.labels}, {folded(one.first) for one in new}

    def examples(split: str) -> list[Example]:
        found = read_split(spec, split, options.data, None).examples if spec.labelled(split) else []
        # A row that shares a text with a new one would leak into what is held out, on one side or the other.
        apart = [one for one in found if folded(one.first) not in taken]
        if shared := len(found) - len(apart):
            log.info(
                "%s %s: left out %d rows whose first text is in your file too.", spec.name, split, shared
            )
        return [replace(one, label=spelling[one.label.lower()], group=None) for one in apart]

    try:
        if not spec.fits(head):
            raise MissingData(f"{spec.name} does not have the labels of the {head.name} head.")
        dev = examples("dev")
        return _Earlier(
            spec.name, examples("train"), random.Random(0).sample(dev, min(len(dev), _MOST_EARLIER_ROWS))
        )
    except MissingData as error:
        if given:
            raise
        log.warning("The model's earlier data is not mixed in, so it may forget more. %s", error)
        return None


def _folds(rows: LabelledRows, seed: int) -> list[np.ndarray]:
    """List the rows to hold out in each turn. A group is never on both sides."""
    from sklearn.model_selection import GroupKFold

    count, groups = len(rows.examples), [example.group for example in rows.examples]
    if count < FEWEST_ROWS or len(set(groups)) < 2 * _FOLDS:
        raise BiomtdnnError(
            f"adapt needs {FEWEST_ROWS} rows in {2 * _FOLDS} groups, and {rows.source} has "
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


class _Trainer:
    def __init__(
        self,
        source: Path,
        engine: Engine,
        head: HeadSpec,
        past: _Earlier | None,
        options: Options,
        overrides: Mapping[str, Any],
    ) -> None:
        self._source, self._manifest, self._head, self._past = source, engine.manifest, head, past
        terminology = engine.linking and str(engine.linking.terminology.folder)
        self._options = replace(options, labels=None, terminology=terminology)
        values = merge(read_config("adapt"), {"max_length": engine.manifest.max_length, **overrides})
        values |= {
            "tasks": [head.name],
            "init_from": str(source),
            "inherit_head": head.name,
            "keep_heads": True,
        }
        values |= {"terminology": terminology, "accept_terminology": options.accept_terminology}
        values |= engine.manifest.model_dump(include={"hypothesis_only", "abstain_below"} - overrides.keys())
        if record := engine.manifest.knowledge:
            values["knowledge"] = record.model_dump(include={"method", "shuffled", "temperature", "width"})
        self.config = TrainConfig.parse(values, "adapt")

    def replayed(self, examples: Sequence[Example]) -> list[Example]:
        """Draw as many of the earlier task's rows as there are new ones."""
        pool = self._past.train if self._past else []
        return random.Random(self.config.seed).sample(pool, min(len(pool), len(examples)))

    def train(self, examples: list[Example], folder: Path) -> Path:
        mixed = [*examples, *self.replayed(examples)]
        about = self._head.model_dump(include={"name", "type", "labels", "dropout"})
        spec = TaskSpec.parse(about | {"splits": {"train": "rows"}}, "adapt")
        task = prepare_task(spec, {"train": Split(mixed, "the rows given to adapt", fingerprint(mixed))})
        method = load_method(self._manifest, self._source)  # with the model's own glossary and rules
        Run(self.config.model_copy(update={"output": str(folder)}), [task], method=method).complete()
        return RunFolder(folder).model

    def scores(self, model: Path, examples: Sequence[Example]) -> np.ndarray:
        engine, name = open_engine(model, self._options), self._head.name
        return reorder_scores(
            engine.score(name, examples, True).scores, engine.manifest.head(name), self._head
        )


def _finish(model: Path, source: Path, parent: Manifest, head: HeadSpec, temperature: float | None) -> None:
    """Give the model its calibration, and what it keeps of its parent: the second reader, and places."""
    manifest = read_manifest(model)
    if parent.second_reader:
        shutil.copytree(source / second_reader.FOLDER, model / second_reader.FOLDER, dirs_exist_ok=True)
    changes: dict[str, Any] = {
        "temperatures": manifest.temperatures | {head.name: temperature},
        "second_reader": parent.second_reader,
    }
    if manifest.knowledge and parent.knowledge:
        places = tuple(dict.fromkeys([*manifest.knowledge.places, *parent.knowledge.places]))
        changes["knowledge"] = manifest.knowledge.model_copy(update={"places": places})
    manifest.model_copy(update=changes).write(model)
