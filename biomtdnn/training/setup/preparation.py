"""Turns a run's tasks into features, and reports how much of them the model can read."""

import logging
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from biomtdnn.data.targets import are_marked
from biomtdnn.data.task_types.tokens import IGNORED, TokenReader
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.input_stats import Coverage, InputStats
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.features.pieces.windows import WindowFeatures
from biomtdnn.features.protocols import Features
from biomtdnn.features.ragged import Ragged
from biomtdnn.models.kinds import ModelKind
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking
from biomtdnn.training.setup.task_data import TaskData

log = logging.getLogger(__name__)

RunFeatures = dict[str, dict[str, Features]]  # by task and split


def featurize(tasks: list[TaskData], system: ModelKind, linking: Linking | None, unit: str) -> RunFeatures:
    """Give the features of each split of each task. `unit` is what the model's `max_length` counts."""
    features = {task.spec.name: featurize_task(task, task.splits, system, linking, unit) for task in tasks}
    train = {name: splits["train"].stats for name, splits in features.items()}
    counts = [stats.vocabulary for stats in train.values() if stats.vocabulary]
    if counts and all(count.unknown_words == count.words for count in counts):
        raise BiomtdnnError("word_vectors shares no word with the training text.")
    if linking:
        coverage = {name: stats.coverage for name, stats in train.items() if stats.coverage}
        _check_coverage(system.method, linking.terminology.name, coverage)
    return features


def featurize_task(
    task: TaskData, splits: Iterable[str], system: ModelKind, linking: Linking | None, unit: str
) -> dict[str, Features]:
    read = system.reader(linking if task.spec.task_type.takes_knowledge else None)
    features = {name: read(task.splits[name].examples, task.spec.task_type) for name in splits}
    for name, split in features.items():
        _report(f"{task.spec.name} {name}", split.stats, f"{system.max_length} {unit}")
    return features


def with_window_units(task: TaskData, train: Features) -> TaskData:
    """If the training texts were cut into windows, make each window a unit with targets of its own."""
    reader = task.spec.task_type.reader
    if not (isinstance(train, WindowFeatures) and isinstance(reader, TokenReader)):
        return task
    pairs = zip(task.splits["train"].examples, train.windows, strict=True)
    targets = [one for example, windows in pairs for one in reader.token_targets(example, windows)]
    units = Ragged.of(np.arange(len(targets)), np.ones(len(targets), dtype=np.int64))
    return replace(task, units=units, token_targets=Ragged.of(np.concatenate(targets), [*map(len, targets)]))


def with_other_targets(task: TaskData, train: Features) -> TaskData:
    """Work out what each further target's loss takes: a label's number, or a 0 or 1 for each part."""
    examples, others = task.splits["train"].examples, {}
    for target in task.spec.other_targets:
        labels = [target.label_of(example) for example in examples]
        if not target.spec.marks:
            numbers = [[IGNORED if label is None else target.spec.labels.index(label)] for label in labels]
            others[target.name] = Ragged.of_lists(numbers)
            continue
        assert isinstance(train, PieceFeatures) and train.parts
        marks = np.full(len(train.parts.extents), IGNORED)
        for row, spans in enumerate(labels):
            if spans is not None:
                places = train.parts.read_in(row, target.spec.type)
                marks[places] = are_marked(train.parts.extents[places], spans)
        others[target.name] = Ragged(marks, train.parts.roles.bounds)
    return replace(task, others=others)


def _report(split: str, stats: InputStats, limit: str) -> None:
    if cut := int(stats.truncated.sum()):
        log.warning("%s: cut %d examples to %s.", split, cut, limit)
    if counts := stats.vocabulary:
        share = 100 * counts.unknown_words / max(counts.words, 1)
        distinct = 100 * counts.unknown_distinct_words / max(counts.distinct_words, 1)
        log.info("%s: no vector for %.1f%% of words (%.1f%% of distinct words).", split, share, distinct)


def _check_coverage(method: KnowledgeMethod, terminology: str, coverage: dict[str, Coverage]) -> None:
    if not coverage:
        raise BiomtdnnError(
            "A terminology helps only a task that gives a pair of texts a label or a score, and this run has "
            "none. Set terminology=null."
        )
    if not any(counts.linked_words for counts in coverage.values()):
        problem = f"The terminology {terminology} links nothing in the training pairs."
        raise BiomtdnnError(problem, "Choose one that covers this text, or set terminology=null.")
    for name, counts in coverage.items():
        message = "Link coverage of %s with %s: a concept in %.1f%% of training pairs, %s."
        share = 100 * counts.pairs_with_concept / counts.pairs
        log.info(message, name, terminology, share, method.describe_coverage(counts))
    method.check_coverage(terminology, list(coverage.values()))
