"""Writes predictions as JSON Lines, as CSV, or as the files that the MEDIQA and GLUE organisers score."""

import csv
import itertools
import json
import re
from collections.abc import Callable, Container, Iterable
from typing import Any, TextIO

from biomtdnn.data.examples import Example
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.data.task_types.prediction import Prediction
from biomtdnn.data.tasks import builtin_tasks, load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.specs import HeadSpec

Answers = Iterable[tuple[Example, Prediction]]
Writer = Callable[[Answers, TextIO], None]

_THREE_WAY = ("entailment", "neutral", "contradiction")
_TWO_WAY = ("not_entailment", "entailment")
_FORMULA = re.compile(r"\s*[=+\-@\x00\uff1d\uff0b\uff0d\uff20]")  # with their full-width forms


def choose_writer(format: str, head: HeadSpec, task: TaskSpec | None) -> Writer:
    """Give the format's writer. A head that cannot fill the format is refused before any row is read."""
    if format == "mediqa":
        return _mediqa(head)
    if format == "glue":
        return _glue(head, task or (load_task(head.name) if head.name in builtin_tasks() else None))
    return _csv(head) if format == "csv" else _json_lines(head)


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula, even in quotes."""
    return f"'{cell}" if _FORMULA.match(cell) and not re.fullmatch(r"-\d+(\.\d+)?", cell) else cell


def _carried(example: Example, taken: Container[str]) -> dict[str, Any]:
    """Name the input's own columns. One with an output's name, such as "label", becomes "input_label"."""
    others = dict(example.carried)
    if others.get("id") == example.id:
        del others["id"]
    renamed = {}
    for name, cell in others.items():
        free = name
        while free in taken or (free != name and free in others):
            free = f"input_{free}"
        renamed[free] = cell
    return renamed


def _as_cell(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, default=str)


def _json_lines(head: HeadSpec) -> Writer:
    def write(answers: Answers, out: TextIO) -> None:
        for example, prediction in answers:
            line = {"id": example.id, **head.task_type.writer.json_fields(prediction)}
            if others := head.other_targets:
                line["targets"] = {one.name: one.json_fields(prediction.targets[one.name]) for one in others}
            if prediction.truncated:
                line["truncated"] = True
            line |= _carried(example, {*line, "truncated", "abstained"})
            out.write(json.dumps(line, default=str) + "\n")

    return write


def _csv(head: HeadSpec) -> Writer:
    def write(answers: Answers, out: TextIO) -> None:
        # All text is quoted, or a spreadsheet that expects semicolons could start a formula after one.
        table = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        own = ["id", *head.task_type.writer.csv_cells(Prediction(None, {})), "truncated"]
        own += [f"target_{name}" for name in head.targets]
        answers = iter(answers)
        first = list(itertools.islice(answers, 1))
        others = list(_carried(first[0][0], own)) if first else []
        table.writerow(map(as_text, [*own, *others]))
        for example, prediction in itertools.chain(first, answers):
            if (carried := _carried(example, own)).keys() - others:
                raise BiomtdnnError(f"Row {example.id} has a field that the first lacks. Write JSON Lines.")
            answer = head.task_type.writer.csv_cells(prediction)
            cells = [example.id, *answer.values(), int(prediction.truncated)]
            for target in head.other_targets:
                fields = target.json_fields(prediction.targets[target.name])
                cells.append(_as_cell(fields["spans" if target.spec.marks else "label"]))
            cells += [_as_cell(carried.get(name)) for name in others]
            table.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in cells)

    return write


def _mediqa(head: HeadSpec) -> Writer:
    if not head.task_type.reads_pairs or set(head.task_type.outputs) not in (set(_THREE_WAY), set(_TWO_WAY)):
        raise BiomtdnnError(
            f"A MEDIQA submission needs a pair head with the labels {', '.join(_THREE_WAY)} (NLI) "
            f"or {', '.join(_TWO_WAY)} (RQE). The {head.name} head is not one."
        )
    spelling = dict(zip(_TWO_WAY, "01", strict=True)) if len(head.labels) == 2 else {}

    def write(answers: Answers, out: TextIO) -> None:
        table = csv.writer(out, lineterminator="\n")
        table.writerow(["pair_id", "label"])  # the organisers' scorer counts it as a row
        for example, prediction in answers:
            table.writerow([as_text(example.id), _likeliest(prediction, spelling)])

    return write


def _glue(head: HeadSpec, task: TaskSpec | None) -> Writer:
    if not head.task_type.has_glue_format:
        problem = f"A GLUE submission cannot hold a {head.type} head's answers."
        raise BiomtdnnError(problem, "For QNLI, train on qnli-binary.")
    # GLUE wants labels as its own files spell them: names for some tasks, 0 and 1 for the others.
    aliases = task.aliases if task and len(task.labels) == 2 else {}
    spelling = {name: alias for alias, name in aliases.items() if alias in ("0", "1")}

    def write(answers: Answers, out: TextIO) -> None:
        table = csv.writer(out, delimiter="\t", lineterminator="\n")
        table.writerow(["index", "prediction"])
        for index, (_, prediction) in enumerate(answers):
            if prediction.score is None:
                table.writerow([index, _likeliest(prediction, spelling)])
            else:  # the leaderboard refuses a similarity outside STS-B's scale
                table.writerow([index, f"{min(max(0.0, prediction.score), 5):.3f}"])

    return write


def _likeliest(prediction: Prediction, spelling: dict[str, str]) -> str:
    """Give the likeliest label even if the model abstains, since a submission needs one."""
    label = max(prediction.probabilities, key=prediction.probabilities.__getitem__)
    return as_text(spelling.get(label, label))
