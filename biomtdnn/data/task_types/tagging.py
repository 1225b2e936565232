"""Tasks that mark entities in a text. Each word's first piece gets a B-, I- or O tag."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import log_softmax, softmax

from biomtdnn.data.examples import Example, Examples
from biomtdnn.data.tables.annotated import UNNAMED_KIND
from biomtdnn.data.tables.rows import Row, normalise_name
from biomtdnn.data.task_types import counting, tokens
from biomtdnn.data.task_types.base import TaskType
from biomtdnn.data.task_types.prediction import Prediction, Span
from biomtdnn.errors import BiomtdnnError

Entity = tuple[int, int, str]
_FEWEST_FOR_A_THRESHOLD = 100  # entities in dev; fewer would fit noise


class TaggingReader(tokens.TokenReader):
    """Reads a row's entities, and turns them into a tag for each word."""

    column_names: ClassVar = {"label": ("spans", "entities")}

    def suits(self, rows: Sequence[Row]) -> bool:
        items = (item for row in rows for item in row.items("label") or ())
        is_named = any("spans" in row.cells for row in rows)
        return is_named or any(isinstance(item, dict | list | tuple) for item in items)

    def label_names(self, row: Row) -> list[str]:
        return [str(label) for _, _, label, _ in _written_spans(row)]

    def parse_label(self, row: Row) -> tuple[Entity, ...]:
        sole = {UNNAMED_KIND: self.labels[0]} if len(self.labels) == 1 else {}
        found = set()
        for start, end, label, quoted in _written_spans(row):
            start, end = tokens.checked_offsets(row, start, end, quoted)
            found.add((start, end, self.known_label(sole.get(str(label), str(label)), row.where)))
        return tuple(sorted(found, key=lambda entity: (entity[0], -entity[1], entity[2])))

    def label_counts(self, examples: Examples) -> collections.Counter[str]:
        return collections.Counter(label for example in examples for _, _, label in example.label)

    def suspect_rows(self, examples: Examples) -> dict[str, list[str]]:
        return {"overlapping": [one.id for one in examples if len(_outermost(one.label)) < len(one.label)]}

    def training_doubts(self, examples: Examples) -> list[str]:
        count = sum(len(one.label) - len(_outermost(one.label)) for one in examples)
        return [f"cannot learn {count:,} entities that overlap an earlier or longer one"] * bool(count)

    def token_targets(self, example: Example, windows: Sequence[tokens.TokenWindow]) -> Iterator[np.ndarray]:
        entities = [(-1, -1, self.labels[0]), *_outermost(example.label)]  # the first is before every word
        begins, finishes = np.array([entity[:2] for entity in entities]).T
        begin_tags = np.array([1 + 2 * self.labels.index(label) for _, _, label in entities])
        for window in windows:
            firsts, starts, ends = _words(window)
            latest = np.searchsorted(begins, ends) - 1  # the last entity that begins before each word ends
            targets = np.full(len(window.offsets), tokens.IGNORED)
            targets[firsts] = (begin_tags[latest] + (starts > begins[latest])) * (starts < finishes[latest])
            yield targets


class TaggingWriter(tokens.TokenWriter):
    """Joins tagged words into entities, and keeps those that reach the threshold."""

    def abstaining(self, below: float) -> Self:
        raised = {label: max(self.thresholds.get(label, 0), below) for label in self.labels}
        return replace(self, thresholds=raised)

    def decode(self, scores: Any, truncated: bool, abstain_below: float) -> Prediction:
        spans = tuple(self.abstaining(abstain_below).entities(scores))
        return Prediction(None, {}, None, truncated, spans=spans)

    def entities(self, scores: tokens.TextScores) -> list[Span]:
        """Join tagged words. As in CoNLL's scorer, an I that continues nothing begins an entity."""
        runs: list[tuple[int, list[tuple[int, int, float]]]] = []
        previous = None
        for start, end, tag, probability in _tagged_words(scores):
            kind = (tag - 1) // 2 if tag else None
            if kind is not None:
                if tag % 2 or kind != previous:
                    runs.append((kind, []))
                runs[-1][1].append((start, end, probability))
            previous = kind
        spans = [
            Span(start, end, scores.text[start:end], self.labels[kind], float(np.mean([w[2] for w in words])))
            for kind, words in runs
            for start, end in [(words[0][0], words[-1][1])]
        ]
        return [span for span, belief in _with_beliefs(spans) if belief >= self.thresholds.get(span.label, 0)]


class TaggingScorer(tokens.TokenScorer, counting.CountingScorer):
    """Counts the entities whose offsets and label are exact, and fits their threshold."""

    writer: TaggingWriter
    usual_metrics = default_metrics = ("micro_f1", "micro_precision", "micro_recall")

    def window_loss(self, logits: np.ndarray, targets: np.ndarray) -> float:
        rows = np.flatnonzero(targets != tokens.IGNORED)
        return float(-log_softmax(logits, axis=1)[rows, targets[rows]].sum() / max(len(rows), 1))

    def fit_thresholds(self, examples: Examples, scores: np.ndarray) -> dict[str, float]:
        """Choose the least probability of an entity, the same for every label, that gives the best F1."""
        wanted = sum(len(example.label) for example in examples)
        if wanted < _FEWEST_FOR_A_THRESHOLD:
            return {}
        found = [
            (belief, (span.start, span.end, span.label) in example.label)
            for example, own in zip(examples, scores, strict=True)
            for span, belief in _with_beliefs(replace(self.writer, thresholds={}).entities(own))
        ]
        shares, right = np.array(found).reshape(-1, 2).T
        choices = np.arange(20) / 20
        f1 = [right[shares >= one].sum() / (wanted + (shares >= one).sum()) for one in choices]
        return dict.fromkeys(self.reader.labels, float(choices[np.argmax(f1)]))

    def counts(self, examples: Examples, scores: np.ndarray) -> counting.Counts:
        counts = np.zeros((3, len(examples), len(self.reader.labels)), dtype=np.int64)
        for row, (example, own) in enumerate(zip(examples, scores, strict=True)):
            gold, found = set(example.label), {(s.start, s.end, s.label) for s in self.writer.entities(own)}
            for table, entities in zip(counts, (gold & found, gold, found), strict=True):
                for _, _, label in entities:
                    table[row, self.reader.labels.index(label)] += 1
        return counting.Counts(*counts)

    def doubts(self, train: Examples, dev: Examples, scores: np.ndarray, part: str = "dev") -> list[str]:
        counts = self.counts(dev, scores)
        is_silent = bool(counts.gold.any() and not counts.answered.any())
        return [f"has collapsed: it finds no entity in {part}"] * is_silent


class Tagging(TaskType):
    """A task that marks the entities in a text."""

    reader_class = TaggingReader
    scorer_class = TaggingScorer
    writer_class = TaggingWriter
    scores_tokens = True
    reads_pairs = False

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("O", *(f"{place}-{label}" for label in self.labels for place in "BI"))

    def check(self, metrics: Sequence[str]) -> None:
        if not self.labels or any(label == "O" or label[:2] in ("B-", "I-") for label in self.labels):
            raise ValueError("labels must list the kinds of entity, such as [Disease], with no B-, I- or O.")

    def output_weights(self, weights: dict[str, float]) -> list[float]:
        return [1, *(weights.get(label, 1) for label in self.labels for _ in "BI")]


def _with_beliefs(spans: list[Span]) -> list[tuple[Span, float]]:
    """Give each entity the probability of its surest mention in the text, as a name keeps its kind there."""
    surest: dict[tuple[str, str], float] = {}
    for span in sorted(spans, key=lambda span: span.probability):
        surest[span.text.lower(), span.label] = span.probability
    return [(span, surest[span.text.lower(), span.label]) for span in spans]


def _written_spans(row: Row) -> Iterator[tuple[Any, Any, Any, Any]]:
    """Yield each span's start, end, label and any quoted text, from objects or from lists of three."""
    items = row.items("label")
    for item in [None] if items is None and row.text("label", allow_empty=True) else items or ():
        if isinstance(item, list | tuple) and len(item) == 3:
            item = dict(zip(("start", "end", "label"), item, strict=True))
        written = item if isinstance(item, dict) else {}
        fields = {normalise_name(str(key)): value for key, value in written.items()}
        if (label := fields.get("label", fields.get("type"))) is None:
            raise BiomtdnnError(
                f'{row.where}: the spans must be a list like [{{"start": 0, "end": 5, "label": "Disease"}}].'
            )
        # doccano writes start_offset and end_offset.
        start, end = (fields.get(name, fields.get(f"{name}offset")) for name in ("start", "end"))
        yield start, end, label, fields.get("text")


def _outermost(entities: Sequence[Entity]) -> list[Entity]:
    """Drop each entity that overlaps an earlier one, since a word has one tag."""
    kept: list[Entity] = []
    for entity in entities:
        if not kept or entity[0] >= kept[-1][1]:
            kept.append(entity)
    return kept


def _words(window: tokens.TokenWindow) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each word's first token, and its start and end in the text."""
    firsts, own = np.flatnonzero(window.starts_word), np.flatnonzero(window.in_text)
    lasts = own[np.searchsorted(own, [*firsts[1:], len(window.offsets)]) - 1] if len(firsts) else firsts
    return firsts, window.offsets[firsts, 0], window.offsets[lasts, 1]


def _tagged_words(scores: tokens.TextScores) -> Iterator[tuple[int, int, int, float]]:
    """Yield each word's start, end, tag and probability. Two windows share their overlap at its middle."""
    filled = [pair for pair in zip(scores.windows, scores.logits, strict=True) if pair[0].in_text.any()]
    reaches = [window.offsets[window.in_text] for window, _ in filled]
    cuts = [0, *((one[-1, 1] + later[0, 0]) / 2 for one, later in itertools.pairwise(reaches)), np.inf]
    for (window, logits), (low, high) in zip(filled, itertools.pairwise(cuts), strict=False):
        firsts, starts, ends = _words(window)
        own = (starts >= low) & (starts < high)
        shares = softmax(logits[firsts], axis=1)[own] if own.any() else np.zeros((0, 1))
        columns = (starts[own], ends[own], shares.argmax(1), shares.max(1))
        yield from zip(*(column.tolist() for column in columns), strict=True)
