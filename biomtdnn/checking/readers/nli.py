"""Puts claims and their evidence to a model, and the doubtful ones to a second, larger model too."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from biomtdnn.checking.findings import CONTRADICTED, NOT_STATED, SUPPORTED
from biomtdnn.data.examples import Example
from biomtdnn.data.task_types.calibration import apply_temperature
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.engines import Engine
from biomtdnn.models.specs import HeadSpec
from biomtdnn.text.parts import Passage

VERDICTS = {"entailment": SUPPORTED, "contradiction": CONTRADICTED}

# Both were chosen on the dev statements, as docs/check/verify.md describes.
_STOCK_TEMPERATURE = 2.0  # stock models are far too sure of themselves on notes
_DOUBTFUL = (0.05, 0.85)  # the first reader's probability of support


class Question(NamedTuple):
    passages: Sequence[Passage]  # the evidence, best first
    claim: str
    write_premise: Callable[[Sequence[Passage], str], str]


class Answer(NamedTuple):
    probabilities: dict[str, float]
    truncated: bool


class ClaimReader:
    def __init__(self, engine: Engine, head: HeadSpec) -> None:
        if engine.manifest.hypothesis_only:
            raise BiomtdnnError("This model never reads the premise, so it cannot check against a note.")
        self._engine, self._head, self._second = engine, head, None
        if engine.second_reader:
            second = engine.second_reader()
            self._second = ClaimReader(second, verifying_head(second.manifest.heads, None))

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        answers = self._answer_alone(questions)
        if self._second:
            low, high = _DOUBTFUL
            rows = [row for row, one in enumerate(answers) if low < one.probabilities[SUPPORTED] < high]
            others = self._second.answer([questions[row] for row in rows])
            for row, other in zip(rows, others, strict=True):
                answers[row] = _agreed(answers[row], other)
        return answers

    def _answer_alone(self, questions: Sequence[Question]) -> list[Answer]:
        """Read each claim with its passages. If they do not fit the model, the worst are left out."""
        if not questions:
            return []
        examples = [Example("1", write(passages, claim), claim) for passages, claim, write in questions]
        scored = self._engine.score(self._head.name, examples)
        is_stock = not self._engine.manifest.stages
        scores = apply_temperature(scored.scores, _STOCK_TEMPERATURE if is_stock else None)
        answers = []
        for shares, cut in zip(np.exp(scores).tolist(), scored.stats.truncated.tolist(), strict=True):
            probabilities = dict.fromkeys((SUPPORTED, CONTRADICTED, NOT_STATED), 0.0)
            for label, share in zip(self._head.labels, shares, strict=True):
                probabilities[VERDICTS.get(label, NOT_STATED)] += share
            answers.append(Answer(probabilities, cut))
        again = {
            row: asked._replace(passages=asked.passages[: len(asked.passages) // 2])
            for row, asked in enumerate(questions)
            if answers[row].truncated and len(asked.passages) > 1
        }
        for row, answer in zip(again, self._answer_alone(list(again.values())), strict=True):
            answers[row] = answer
        return answers


def _agreed(first: Answer, second: Answer) -> Answer:
    """Take the geometric mean. If one model has no label for contradiction, the other divides the rest."""
    own, other = first.probabilities, second.probabilities
    if not (own[CONTRADICTED] and other[CONTRADICTED]):
        against = math.sqrt((1 - own[SUPPORTED]) * (1 - other[SUPPORTED]))
        rest = max(own, other, key=lambda one: one[CONTRADICTED])
        means = {
            verdict: against * share / max(1 - rest[SUPPORTED], 1e-12) for verdict, share in rest.items()
        }
        means[SUPPORTED] = math.sqrt(own[SUPPORTED] * other[SUPPORTED])
    else:
        means = {verdict: math.sqrt(own[verdict] * other[verdict]) for verdict in own}
    total = sum(means.values())
    return Answer({verdict: mean / total for verdict, mean in means.items()}, first.truncated)


def verifying_head(heads: Sequence[HeadSpec], task: str | None) -> HeadSpec:
    """Give the named head, or the only one for inference. Three verdicts are preferred to two."""
    able = {
        head.name: head
        for head in heads
        if head.task_type.reads_pairs and head.task_type.picks_one_label and "entailment" in head.labels
    }
    full = {name: head for name, head in able.items() if set(head.labels) > set(VERDICTS)}
    able = full | {name: head for name, head in able.items() if "not_entailment" in head.labels}
    if not able:
        raise BiomtdnnError(
            "verify needs a head with the labels entailment, contradiction and a third, such as neutral, "
            "or with entailment and not_entailment. This model has none."
        )
    if task is None and len(full or able) == 1:
        return next(iter((full or able).values()))
    if not isinstance(task, str) or task not in able:
        raise BiomtdnnError(f"Choose a task to verify with, from: {', '.join(able)}.")
    return able[task]
