"""Tasks that answer a question, the second text, with a part of the first or with nothing."""

import collections
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, log_softmax

from biomtdnn.data.examples import Example, Examples
from biomtdnn.data.tables.rows import UNPARSED, Row, normalise_label, parse_written
from biomtdnn.data.task_types import tokens
from biomtdnn.data.task_types.base import TaskType
from biomtdnn.data.task_types.prediction import Prediction, Span
from biomtdnn.errors import BiomtdnnError

ANSWER = "answer"  # the label of a span, and the name of the threshold for giving one
MAX_ANSWER_PIECES = 30
_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _plain_words(text: str) -> list[str]:
    """Split an answer as SQuAD's scorer does: in lower case, without punctuation and articles."""
    return re.sub(r"\b(an?|the)\b", " ", text.lower().translate(_PUNCTUATION)).split()


def _overlap(answer: list[str], gold: list[str]) -> float:
    shared = (collections.Counter(answer) & collections.Counter(gold)).total()
    return 2 * shared / (len(answer) + len(gold)) if answer or gold else 1.0


class SpanReader(tokens.TokenReader):
    """Reads each question's answers as offsets in its context."""

    column_names: ClassVar = {"first": ("context",), "second": ("question",), "label": ("answers", "answer")}
    optional_columns: ClassVar = {"answer start": ("answer_start",)}

    def suits(self, rows: Sequence[Row]) -> bool:
        return any("answers" in row.cells for row in rows)

    def parse_label(self, row: Row) -> tuple[tuple[int, int], ...]:
        """Read SQuAD's answers, the hub's form of them, or the answer's own text. None means unanswerable."""
        answers: Any = row.items("label") if row.holds_list("label") else row.cells.get("label")
        try:
            if isinstance(answers, str) and answers.lstrip().startswith("{") and "answer_start" in answers:
                answers = parse_written(answers)
            if isinstance(answers, dict):
                pairs = list(zip(answers["text"], answers["answer_start"], strict=True))
            elif isinstance(answers, list):
                pairs = [(one["text"], one["answer_start"]) for one in answers]
            else:
                pairs = [_found_in_text(row, text) for text in [row.text("label", allow_empty=True)] if text]
            return tuple(tokens.checked_offsets(row, at, int(at) + len(text), text) for text, at in pairs)
        except (LookupError, *UNPARSED):
            raise BiomtdnnError(
                f'{row.where}: the answers must be a list like [{{"text": "gout", "answer_start": 8}}].'
            ) from None

    def summarise_labels(self, examples: Examples) -> dict[str, Any]:
        answerable = sum(bool(example.label) for example in examples)
        return {"labels": {"answerable": answerable, "unanswerable": len(examples) - answerable}}

    def token_targets(self, example: Example, windows: Sequence[tokens.TokenWindow]) -> Iterator[np.ndarray]:
        """Mark the first answer's first and last tokens with 1, or the anchor if the window lacks it."""
        for window in windows:
            targets, offsets = np.full((len(window.offsets), 2), tokens.IGNORED), window.offsets
            targets[_allowed(window)] = 0
            own, ends = np.flatnonzero(window.in_text), [window.anchor] * 2
            for start, end in example.label[:1]:
                inside = own[(offsets[own, 0] < end) & (offsets[own, 1] > start)]
                if len(inside) and offsets[own[0], 0] <= start and end <= offsets[own[-1], 1]:
                    ends = [inside[0], inside[-1]]
            targets[ends, [0, 1]] = 1
            yield targets


class SpanWriter(tokens.TokenWriter):
    """Answers with the likeliest span, or with none if it is under the threshold."""

    def abstaining(self, below: float) -> Self:
        return replace(self, thresholds={ANSWER: max(self.thresholds.get(ANSWER, 0.5), below)})

    def decode(self, scores: Any, truncated: bool, abstain_below: float) -> Prediction:
        span, belief = _best_answer(scores)
        answers = belief >= self.abstaining(abstain_below).thresholds[ANSWER]
        return Prediction(None, {}, belief, truncated, spans=(span,) if span and answers else ())

    def json_fields(self, prediction: Prediction) -> dict[str, Any]:
        return super().json_fields(prediction) | {"score": prediction.score}

    def csv_cells(self, prediction: Prediction) -> dict[str, Any]:
        span = next(iter(prediction.spans), None)
        cells = {name: getattr(span, name, "") for name in ("start", "end", "probability")}
        return {"answer": getattr(span, "text", ""), **cells, "score": prediction.score}


class SpanScorer(tokens.TokenScorer):
    """Scores answers as SQuAD does, and fits the threshold for giving one."""

    formulas: ClassVar = {"word_f1": _overlap, "exact_match": lambda answer, gold: float(answer == gold)}
    usual_metrics = default_metrics = ("word_f1", "exact_match")

    def window_loss(self, logits: np.ndarray, targets: np.ndarray) -> float:
        allowed = targets[:, 0] != tokens.IGNORED
        return float(-(log_softmax(logits[allowed], axis=0) * targets[allowed]).sum() / 2)

    def fit_thresholds(self, examples: Examples, scores: np.ndarray) -> dict[str, float]:
        if all(example.label for example in examples):
            return {ANSWER: 0}
        best = [_best_answer(own) for own in scores]
        pairs = zip(examples, (span for span, _ in best), strict=True)
        gains = np.array([_score(_overlap, one, span) - _score(_overlap, one, None) for one, span in pairs])
        beliefs = np.array([belief for _, belief in best])
        choices = sorted(np.arange(100) / 100, key=lambda value: abs(value - 0.5))
        return {ANSWER: float(max(choices, key=lambda value: gains[beliefs >= value].sum()))}

    def _each(self, name: str, examples: Examples, scores: np.ndarray) -> list[float]:
        spans = (next(iter(self.writer.decode(own, False, 0).spans), None) for own in scores)
        return [_score(self.formulas[name], *pair) for pair in zip(examples, spans, strict=True)]

    def measure(self, name: str, examples: Examples, scores: np.ndarray) -> float:
        return float(np.mean(self._each(name, examples, scores)))

    def outcomes(self, examples: Examples, scores: np.ndarray, linked: np.ndarray | None) -> dict[str, str]:
        columns = {name: self._each(name, examples, scores) for name in self.formulas}
        return {name: " ".join(f"{value:.7g}" for value in column) for name, column in columns.items()}

    def doubts(self, train: Examples, dev: Examples, scores: np.ndarray, part: str = "dev") -> list[str]:
        answers = (self.writer.decode(own, False, 0).spans for own in scores)
        silent = any(one.label for one in dev) and not any(answers)
        return [f"has collapsed: it answers no question in {part}"] * silent


class SpanAnswering(TaskType):
    """A task that answers a question with a part of its context."""

    reader_class = SpanReader
    scorer_class = SpanScorer
    writer_class = SpanWriter
    scores_tokens = True
    names_labels = False
    outputs = ("start", "end")

    def check(self, metrics: Sequence[str]) -> None:
        if self.labels:
            raise ValueError("a span task has answers, so it takes no labels.")


def _found_in_text(row: Row, answer: str) -> tuple[str, int]:
    """Place an answer where the row says, or else at its first occurrence, as whole words if there is one."""
    if given := row.text("answer start", allow_empty=True):
        return answer, int(normalise_label(given))  # pandas writes 8.0 in a column that has gaps
    text = row.text("first", keep_space=True)
    whole = re.search(rf"(?<!\w){re.escape(answer)}(?!\w)", text)
    start = whole.start() if whole else text.find(answer)
    if start < 0:
        raise BiomtdnnError(f"{row.where}: the answer is not a part of the context. Copy it exactly.")
    return answer, start


def _score(formula: Any, example: Example, span: Span | None) -> float:
    """Score an answer against the nearest of the right ones."""
    golds = [words for start, end in example.label if (words := _plain_words(example.first[start:end]))]
    return max(formula(_plain_words(span.text if span else ""), gold) for gold in golds or [[]])


def _allowed(window: tokens.TokenWindow) -> np.ndarray:
    return window.in_text | (np.arange(len(window.in_text)) == window.anchor)


def _best_answer(scores: tokens.TextScores) -> tuple[Span | None, float]:
    """Find the likeliest span of any window, and its share of the probability against giving no answer."""
    best, no_answer, found = -np.inf, 0.0, None
    for window, logits in zip(scores.windows, scores.logits, strict=True):
        shares = log_softmax(np.where(_allowed(window)[:, None], logits.astype(np.float64), -np.inf), axis=0)
        no_answer, own = min(no_answer, shares[window.anchor].sum()), np.flatnonzero(window.in_text)
        for extra in range(min(MAX_ANSWER_PIECES, len(own))):
            sums = shares[own[: len(own) - extra], 0] + shares[own[extra:], 1]
            if sums.max() > best:
                best, first = sums.max(), sums.argmax()
                found = int(window.offsets[own[first], 0]), int(window.offsets[own[first + extra], 1])
    if found is None:
        return None, 0.0
    span = Span(*found, scores.text[slice(*found)], ANSWER, float(np.exp(best)))
    return span, float(expit(best - no_answer))
