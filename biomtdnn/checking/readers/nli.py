"""Puts claims and their evidence to a model, and the doubtful ones to a second, larger model too."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from biomtdnn.checking.config import CheckerConfig
from biomtdnn.checking.evidence.windows import Window
from biomtdnn.checking.findings import CONTRADICTED, NLI_LABELS, NOT_STATED, SUPPORTED, VERDICTS
from biomtdnn.checking.readers.further_heads import error_log_odds, with_further_heads, with_log_odds
from biomtdnn.checking.readers.reader import ClaimAnswer, ClaimReader
from biomtdnn.data.task_types.calibration import apply_temperature
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.engines import Engine
from biomtdnn.models.specs import HeadSpec


def open_reader(engine: Engine, task: str | None, config: CheckerConfig) -> ClaimReader:
    reader = _model_reader(engine, task, config)
    return WaryOfSpeech(reader, config.caution_for_speech) if config.caution_for_speech else reader


def _model_reader(engine: Engine, task: str | None, config: CheckerConfig) -> ClaimReader:
    if engine.manifest.hypothesis_only:
        raise BiomtdnnError("This model never reads the premise, so it cannot check against a note.")
    temperature = None if engine.manifest.stages else config.stock_temperature
    first = NliReader(engine, verifying_head(engine.manifest.heads, task), temperature, config)
    if engine.second_reader:
        return TwoReaders(first, _model_reader(engine.second_reader(), None, config), config.doubtful)
    return first


@dataclass(frozen=True)
class NliReader:
    """Reads each claim as the hypothesis of an inference model, with its evidence as the premise."""

    engine: Engine
    head: HeadSpec
    temperature: float | None
    config: CheckerConfig = field(default_factory=CheckerConfig)

    def answer(self, windows: Sequence[Window]) -> list[ClaimAnswer]:
        return [answer for _, answer in self.read(windows)]

    def read(self, windows: Sequence[Window]) -> list[tuple[Window, ClaimAnswer]]:
        """Give each answer with its window as the model read it."""
        if not windows:
            return []
        scored = self.engine.score(self.head.name, [window.example for window in windows])
        scores, answers = apply_temperature(scored.scores, self.temperature), []
        for row, shares in enumerate(np.exp(scores).tolist()):
            probabilities = dict.fromkeys(NLI_LABELS, 0.0)
            for label, share in zip(self.head.labels, shares, strict=True):
                probabilities[VERDICTS.get(label, NOT_STATED)] += share
            answer = ClaimAnswer(probabilities, bool(scored.stats.truncated[row]))
            answer = answer if scored.vectors is None else answer._replace(vector=scored.vectors[row])
            others = {name: own[row] for name, own in scored.targets.items()}
            answers.append(with_further_heads(answer, others, self.head, windows[row], self.config))
        # If the passages do not fit the model, the worse half is left out.
        again = {
            row: window.narrowed(window.passages[: len(window.passages) // 2])
            for row, window in enumerate(windows)
            if answers[row].truncated and len(window.passages) > 1
        }
        narrowed = dict(zip(again, self.read(list(again.values())), strict=True))
        return [narrowed.get(row, whole) for row, whole in enumerate(zip(windows, answers, strict=True))]


@dataclass(frozen=True)
class TwoReaders:
    """Asks a second, larger reader too about the claims that leave the first in doubt."""

    first: ClaimReader
    second: ClaimReader
    doubtful: tuple[float, float]

    def answer(self, windows: Sequence[Window]) -> list[ClaimAnswer]:
        answers, (low, high) = self.first.answer(windows), self.doubtful
        rows = [row for row, one in enumerate(answers) if low < one.probabilities[SUPPORTED] < high]
        for row, other in zip(rows, self.second.answer([windows[row] for row in rows]), strict=True):
            answers[row] = answers[row] if other.truncated else _agreed(answers[row], other)
        return answers


@dataclass(frozen=True)
class WaryOfSpeech:
    """Leans a reader towards a flag on a transcript, where notes go wrong more often and less plainly."""

    reader: ClaimReader
    caution: float

    def answer(self, windows: Sequence[Window]) -> list[ClaimAnswer]:
        return [
            with_log_odds(one, error_log_odds(one.probabilities[SUPPORTED]) + self.caution)
            if window.is_spoken
            else one
            for window, one in zip(windows, self.reader.answer(windows), strict=True)
        ]


def _agreed(first: ClaimAnswer, second: ClaimAnswer) -> ClaimAnswer:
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
    return first._replace(probabilities={verdict: mean / total for verdict, mean in means.items()})


def verifying_head(heads: Sequence[HeadSpec], task: str | None) -> HeadSpec:
    """Give the named head, or the only one for inference. Three verdicts are preferred to two."""
    able = {
        head.name: head
        for head in heads
        if head.task_type.reads_pairs and head.task_type.picks_one_label and "entailment" in head.labels
    }
    full = {name: head for name, head in able.items() if set(head.labels) > {"entailment", "contradiction"}}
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
