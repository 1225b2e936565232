"""Load a saved model, predict with it and evaluate it."""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from pathlib import Path
from typing import Any

from biomtdnn.data.examples import Example
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.data.task_types.prediction import Prediction
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.engines import Engine, Options, open_engine
from biomtdnn.inference.evaluation.results import reorder_scores, split_summary
from biomtdnn.inference.evaluation.splits import read_split
from biomtdnn.inference.explain.explanation import Explanation, explain
from biomtdnn.inference.verify.verification import Verdict, Verifier, verifying_head
from biomtdnn.models.specs import HeadSpec, length_limit
from biomtdnn.text.sentences import split_statements

log = logging.getLogger(__name__)

_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")
_CHUNK = 4096  # examples in memory at a time


class Predictor:
    """Made by `biomtdnn.load`."""

    def __init__(self, engine: Engine, abstain_below: float) -> None:
        self._abstain_below = abstain_below
        self._engine = engine
        self._manifest = engine.manifest
        self._specs = {spec.name: spec for spec in engine.manifest.heads}

    @property
    def tasks(self) -> dict[str, tuple[str, ...]]:
        """Each head's labels, by its task's name."""
        return {name: spec.labels for name, spec in self._specs.items()}

    def predict(self, inputs: Iterable[Sequence[str] | str], task: str | None = None) -> list[Prediction]:
        """One prediction for each (premise, hypothesis), or each text of a single-sentence task."""
        head = self._head(task)
        if isinstance(inputs, str):
            raise BiomtdnnError("predict takes a list of inputs, not one string.")
        examples = (_example(head, number, item) for number, item in enumerate(inputs, 1))
        return [prediction for _, prediction in self._stream(head, examples)]

    def evaluate(
        self,
        task: str | Path,
        split: str | None = None,
        *,
        head: str | None = None,
        data: str | Path | None = None,
        location: str | Path | None = None,
    ) -> dict[str, Any]:
        """The task's metrics on `split` (default: dev, or else test), with what they were measured on."""
        heads = [self._head(head)] if head else list(self._specs.values())
        spec = load_task(task, split or "test", heads)
        split = split or ("dev" if "dev" in spec.splits else "test")
        if split in spec.splits and not spec.labelled(split):
            raise BiomtdnnError(f"The {split} split of {spec.name} has no labels. Use predict for it.")
        chosen = self._head_for(spec, head)
        rows = read_split(spec, split, data, location)
        scored, linking = self._engine.score(chosen.name, rows.examples, progress=True), self._engine.linking
        scores = reorder_scores(scored.scores, chosen, spec)
        return {
            "task": spec.name,
            "split": split,
            **spec.task_type.evaluate(spec.metrics, rows.examples, scores, self._abstain_below),
            **split_summary(rows, scored.stats),
            "head": chosen.name,
            "encoder": self._manifest.encoder,
            "terminology": linking.terminology.name if linking else None,
        }

    def explain(self, premise: str, hypothesis: str, task: str | None = None) -> Explanation:
        """The answer for one pair, with its concepts, their paths, and the answer without them."""
        head = self._head(task)
        if not head.task_type.reads_pairs:
            raise BiomtdnnError(f"explain is for pairs, and the {head.name} head reads one text.")
        example = Example("1", _text("The premise", premise), _text("The hypothesis", hypothesis))
        return explain(self._engine, head, example, self._abstain_below)

    def verify(self, note: str, statements: Iterable[str] | str, task: str | None = None) -> list[Verdict]:
        """A verdict for each statement. One text is split into its sentences."""
        return list(self._verdicts(note, statements, task))

    def _verdicts(self, note: str, statements: Iterable[str] | str, task: str | None) -> Iterator[Verdict]:
        head = verifying_head(self._manifest.heads, task)
        if isinstance(statements, str):
            statements = split_statements(_text("The text of statements", statements), wrapped=True)
        if not isinstance(statements, Iterable) or isinstance(statements, dict | Set):
            raise BiomtdnnError("The statements must be a list of texts, or one text.")
        checked = [_text(f"Statement {number}", text) for number, text in enumerate(statements, 1)]
        if not checked:
            raise BiomtdnnError("There are no statements to check.")
        return Verifier(self._engine, head, _text("The note", note)).verify(checked, self._abstain_below)

    def _stream(self, head: HeadSpec, examples: Iterator[Example]) -> Iterator[tuple[Example, Prediction]]:
        truncated = 0
        while chunk := list(itertools.islice(examples, _CHUNK)):
            scored = self._engine.score(head.name, chunk)
            cuts = scored.stats.truncated.tolist()
            truncated += sum(cuts)
            for example, scores, cut in zip(chunk, scored.scores, cuts, strict=True):
                yield example, head.task_type.decode(scores, cut, self._abstain_below)
        if truncated:
            log.warning(
                "Cut %d inputs to %s.",
                truncated,
                length_limit(self._manifest.model, self._manifest.max_length),
            )

    def _head(self, task: str | None) -> HeadSpec:
        specs = self._specs
        if task is None and len(specs) == 1:
            return next(iter(specs.values()))
        if task not in specs:
            problem = "has several heads" if task is None else f"has no head '{task}'"
            raise BiomtdnnError(f"This model {problem}. Choose a task from: {', '.join(specs)}.")
        return specs[task]

    def _head_for(self, task: TaskSpec, name: str | None, option: str = "--head") -> HeadSpec:
        """The named head, the task's own, or the only one that answers the same question."""
        specs = self._specs
        fitting = [
            s.name for s in specs.values() if s.type == task.type and set(s.labels) == set(task.labels)
        ]
        wanted = self._head(name).name if name else task.name
        if wanted in fitting:
            return specs[wanted]
        if not name and len(fitting) == 1:
            return specs[fitting[0]]
        if fitting:
            raise BiomtdnnError(f"Choose a head for {task.name} with {option}, from: {', '.join(fitting)}.")
        heads = "; ".join(f"{s.name} ({', '.join(s.labels) or s.type})" for s in specs.values())
        raise BiomtdnnError(
            f"No head fits {task.name} ({', '.join(task.labels) or task.type}). Heads: {heads}."
        )


def _example(head: HeadSpec, number: int, item: Any) -> Example:
    texts: list[Any] = (
        [item] if isinstance(item, str | dict | Set) or not isinstance(item, Iterable) else list(item)
    )
    wanted, shape = (
        (2, "a (premise, hypothesis) pair of texts") if head.task_type.reads_pairs else (1, "one text")
    )
    if len(texts) != wanted or not all(isinstance(text, str) for text in texts):
        raise BiomtdnnError(f"Input {number} must be {shape}, for the {head.name} head.")
    return Example(str(number), *(_text(f"Input {number}", text) for text in texts))


def _text(name: str, text: Any) -> str:
    if not isinstance(text, str):
        raise BiomtdnnError(f"{name} must be text, not {type(text).__name__}.")
    if not text.strip():
        raise BiomtdnnError(f"{name} has an empty text.")
    if _HALF_CHARACTER.search(text):
        raise BiomtdnnError(f"{name} is not valid Unicode: it holds half of a surrogate pair.")
    return text


def load(
    model: str | Path,
    *,
    device: str | None = None,
    precision: str = "fp32",
    terminology: Any = None,
    accept_terminology: bool = False,
    linker: Any = None,
    data: str | Path | None = None,
    abstain_below: float | None = None,
) -> Predictor:
    """Open a saved model. The other arguments are described in docs/using.md."""
    if precision not in ("fp32", "bf16"):
        raise BiomtdnnError(f"precision must be fp32 or bf16, not '{precision}'.")
    if abstain_below is not None and not 0 <= abstain_below <= 1:
        raise BiomtdnnError(
            f"The threshold for abstaining is a probability from 0 to 1, not {abstain_below}."
        )
    options = Options(device, precision, terminology, accept_terminology, linker, data)
    engine = open_engine(Path(model).expanduser(), options)
    if engine.linking is None and (terminology is not None or linker is not None):
        raise BiomtdnnError(f"{model} has no knowledge branch, so it takes no terminology or linker.")
    return Predictor(engine, engine.manifest.abstain_below if abstain_below is None else abstain_below)
