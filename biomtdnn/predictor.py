"""The public interface to a saved model: predicting, evaluating, explaining and verifying."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from biomtdnn.checking.checker import Checker
from biomtdnn.checking.config import checker_settings
from biomtdnn.checking.findings import Review, Verdict
from biomtdnn.checking.recent import RecentSources
from biomtdnn.checking.record.sources import Source
from biomtdnn.data.examples import Example
from biomtdnn.data.slice_columns import require_columns
from biomtdnn.data.task_types.prediction import Prediction
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.engines import Engine, scoring_linking
from biomtdnn.inference.explain.explanation import Explanation, explain
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options, portable
from biomtdnn.inference.predictions import checked_example, checked_text, stream_predictions
from biomtdnn.inference.scoring import reorder_scores
from biomtdnn.inference.slices import slice_split, slicing_terminology
from biomtdnn.models.sentence_encoder import open_sentence_encoder
from biomtdnn.splits import read_split

_REMEMBERED = 4  # sources


class Predictor:
    """A model that is ready to answer. `biomtdnn.load` makes one."""

    def __init__(
        self, engine: Engine, source: tuple[str | Path, Options] | None = None, remember: int = _REMEMBERED
    ) -> None:
        self._engine, self._manifest, self._source = engine, engine.manifest, source
        self._remember, self._recent = remember, RecentSources.holding(remember)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle where the model is and how it was loaded, so that a worker opens it for itself."""
        if self._source is None:
            raise BiomtdnnError("Only a model that biomtdnn.load made can be pickled.")
        return _load_again, (*self._source, self._manifest.fingerprint, self._remember)

    @property
    def tasks(self) -> dict[str, tuple[str, ...]]:
        """Each head's labels, by its task's name."""
        return {head.name: head.labels for head in self._manifest.heads}

    def predict(self, inputs: Iterable[Sequence[str] | str], task: str | None = None) -> list[Prediction]:
        """Answer each (premise, hypothesis) pair, or each text of a single-sentence task."""
        head = self._manifest.head(task)
        if isinstance(inputs, str) or not isinstance(inputs, Iterable):
            given = "one string" if isinstance(inputs, str) else type(inputs).__name__
            raise BiomtdnnError(f"predict takes a list of inputs, not {given}.")
        examples = (checked_example(head, number, item) for number, item in enumerate(inputs, 1))
        return [prediction for _, prediction in stream_predictions(self._engine, head, examples)]

    def evaluate(
        self,
        task: str | Path,
        split: str | None = None,
        *,
        head: str | None = None,
        data: str | Path | None = None,
        location: str | Path | None = None,
        slice_by: Sequence[str] | str = (),
        slice_terminology: Any = None,
    ) -> dict[str, Any]:
        """Measure the task's metrics on `split` (default: dev, or else test), and describe that data.

        They are also given by slice: for each value of the columns `slice_by`, and by how a pair's concepts
        are related in `slice_terminology`, which is the model's own unless it is given.
        """
        if not isinstance(task, str | os.PathLike) or not isinstance(split, str | None):
            raise BiomtdnnError("evaluate takes one task, by its name or its file, and one split's name.")
        heads = [self._manifest.head(head)] if head else self._manifest.heads
        spec = load_task(task, split or "test", heads, [slice_by] if isinstance(slice_by, str) else slice_by)
        if spec.columns.slices and spec.task_type.groups_rows:
            raise BiomtdnnError(f"{spec.name} scores a question's rows together, so it cannot be sliced.")
        split = split or ("dev" if "dev" in spec.splits else "test")
        if split in spec.splits and not spec.labelled(split):
            raise BiomtdnnError(f"The {split} split of {spec.name} has no labels. Use predict for it.")
        chosen = self._manifest.head_for(spec, head)
        rows = read_split(spec, split, data, location, checker_settings(self._manifest))
        require_columns(spec.columns.slices, [rows.examples], f"the {split} split of {spec.name}")
        used = scoring_linking(self._engine)
        source = used.terminology if used and slice_terminology is None else slice_terminology
        sliced = slice_split(spec, rows, slicing_terminology(source, data))
        scored = self._engine.score(chosen.name, rows.examples, progress=True)
        scores = reorder_scores(scored.scores, chosen, spec)
        spelling = {name.lower(): name for name in spec.labels}
        thresholds = {spelling.get(name.lower(), name): value for name, value in chosen.thresholds.items()}
        scorer = spec.model_copy(update={"thresholds": thresholds}).task_type.scorer
        others = [one for one in chosen.other_targets if one.spec.asks_the_same(spec.targets.get(one.name))]
        figures = {one.name: one.figures(rows.examples, scored.targets[one.name]) for one in others}
        return {
            "task": spec.name,
            "split": split,
            **scorer.evaluate(spec.metrics, rows.examples, scores, self._manifest.abstain_below),
            **({"targets": figures} if figures else {}),
            **sliced.figures(scorer.abstaining(self._manifest.abstain_below), spec.metrics, scores),
            **scored.stats.summary(rows),
            "head": chosen.name,
            "encoder": self._manifest.encoder,
            "terminology": used.terminology.name if used else None,
        }

    def explain(self, premise: str, hypothesis: str, task: str | None = None) -> Explanation:
        """Answer one pair, and give its concepts, their paths, its facts and the answer without them."""
        head = self._manifest.head(task)
        if not head.task_type.reads_pairs:
            raise BiomtdnnError(f"explain is for pairs, and the {head.name} head reads one text.")
        if len(head.task_type.outputs) > 1 and not head.task_type.picks_one_label:
            raise BiomtdnnError(f"explain is for one label or score, and {head.name} is a {head.type} head.")
        texts = checked_text("The premise", premise), checked_text("The hypothesis", hypothesis)
        return explain(self._engine, head, Example("1", *texts), self._manifest.abstain_below)

    def verify(self, note: Source, statements: Iterable[str] | str, task: str | None = None) -> list[Verdict]:
        """Check each statement against a text, a Note or several Notes. A summary is split into sentences."""
        return list(
            Checker(self._engine, task, omissions=False, recent=self._recent).verify(note, statements)
        )

    def review(
        self, source: Source, summary: Iterable[str] | str, task: str | None = None, *, omissions: bool = True
    ) -> Review:
        """Find what a whole summary gets wrong or leaves out, and say whether it passes."""
        return Checker(self._engine, task, omissions, self._recent).review(source, summary)

    def forget(self) -> None:
        """Drop the sources and summaries that `review` and `verify` keep in memory for later edits."""
        self._recent.forget()


def load(
    model: str | Path,
    *,
    device: str | None = None,
    precision: str | None = None,
    terminology: Any = None,
    accept_terminology: bool = False,
    linker: Any = None,
    data: str | Path | None = None,
    abstain_below: float | None = None,
    packing: str | bool = "auto",
    labels: Sequence[str] | None = None,
    second_reader: str | Path | None = None,
    remember: int = _REMEMBERED,
) -> Predictor:
    """Open a saved model, or a stock one by its hub name or folder. See docs/reference/using.md."""
    knowledge = (terminology, accept_terminology, linker, data)
    options = Options(device, precision, *knowledge, abstain_below, packing, labels, second_reader)
    engine = load_engine(model, options)
    if name := checker_settings(engine.manifest).sentence_encoder:  # so that no later call downloads anything
        open_sentence_encoder(name)
    return Predictor(engine, (portable(model), options.portable()), remember)


def _load_again(
    model: str | Path, options: Options, fingerprint: str, remember: int = _REMEMBERED
) -> Predictor:
    engine = load_engine(model, options)
    if engine.manifest.fingerprint != fingerprint:
        raise BiomtdnnError(f"{model} is no longer the model that was pickled.")
    return Predictor(engine, (model, options), remember)
