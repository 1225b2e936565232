"""Turns a run's tasks into features, and says what is about to be trained on."""

import logging

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.input_stats import Coverage, InputStats
from biomtdnn.features.protocols import Features
from biomtdnn.knowledge.concepts import Linker
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.models.kinds.base import System
from biomtdnn.models.methods.linking import Linking
from biomtdnn.models.specs import length_limit
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.loop.schedule import Schedule
from biomtdnn.training.setup.task_data import TaskData

log = logging.getLogger(__name__)


class NothingDefined(BiomtdnnError):
    """The terminology has no definition for any linked concept."""


def featurize(
    config: TrainConfig,
    tasks: list[TaskData],
    system: System,
    terminology: Terminology | None,
    linker: Linker | str | None = None,
) -> dict[str, dict[str, Features]]:
    linking = None
    if terminology is not None:
        chosen = open_linker(terminology, linker, config.knowledge.shorthand)
        linking = Linking.of(terminology, chosen, config.knowledge)
    features = {}
    for task in tasks:
        featurizer = system.featurizer(linking if task.spec.task_type.reads_pairs else None)
        features[task.spec.name] = {name: featurizer(split.examples) for name, split in task.splits.items()}
        for name, split in features[task.spec.name].items():
            _report(f"{task.spec.name} {name}", split.stats, length_limit(config.model, system.max_length))
    train = {name: splits["train"].stats for name, splits in features.items()}
    counts = [reading.vocabulary for reading in train.values() if reading.vocabulary]
    if counts and all(count.unknown_words == count.words for count in counts):
        raise BiomtdnnError("word_vectors shares no word with the training text.")
    if terminology is not None:
        coverage = {name: reading.coverage for name, reading in train.items() if reading.coverage}
        _check_coverage(terminology, coverage, needs_vectors=not config.reads_words)
    return features


def _report(split: str, reading: InputStats, limit: str) -> None:
    if cut := int(reading.truncated.sum()):
        log.warning("%s: cut %d examples to %s.", split, cut, limit)
    if counts := reading.vocabulary:
        log.info(
            "%s: no vector for %.1f%% of words (%.1f%% of distinct words).",
            split,
            100 * counts.unknown_words / max(counts.words, 1),
            100 * counts.unknown_distinct_words / max(counts.distinct_words, 1),
        )


def _check_coverage(terminology: Terminology, coverage: dict[str, Coverage], needs_vectors: bool) -> None:
    linked = sum(counts.linked_words for counts in coverage.values())
    if not linked:
        raise BiomtdnnError(
            f"The terminology {terminology.name} links nothing in the training pairs. "
            "Choose one that covers this text, or set terminology=null."
        )
    if needs_vectors and linked == sum(counts.words_without_vector for counts in coverage.values()):
        raise BiomtdnnError("word_vectors shares no word with the linked text.")
    for name, counts in coverage.items():
        unread = (
            f"; no vector for {counts.words_without_vector / max(counts.linked_words, 1):.1%} of linked words"
        )
        if counts.pairs_with_fact is not None:
            use, unread = f"a fact in {counts.pairs_with_fact / counts.pairs:.1%}", ""
        elif counts.pairs_with_path is None:
            share = (counts.words_with_definition or 0) / max(counts.linked_words, 1)
            use = f"a definition for {share:.1%} of linked words"
        else:
            use = f"a path in {counts.pairs_with_path / counts.pairs:.1%}"
        log.info(
            "Link coverage of %s with %s: a concept in %.1f%% of training pairs, %s%s.",
            *(name, terminology.name, 100 * counts.pairs_with_concept / counts.pairs, use, unread),
        )
    if all(counts.words_with_definition == 0 for counts in coverage.values()):
        raise NothingDefined(
            f"The terminology {terminology.name} defines none of the linked concepts. "
            "Choose one with definitions, such as the UMLS or 'open'."
        )
    if all(counts.pairs_with_fact == 0 for counts in coverage.values()):
        log.warning("No training pair gets a fact, so knowledge cannot help.")
    if all(counts.pairs_with_path == 0 for counts in coverage.values()):
        log.warning("No training pair has a path between its two sides, so the knowledge branch cannot help.")


def log_shares(tasks: list[TaskData], schedule: Schedule) -> None:
    width = max(4, *(len(task.spec.name) for task in tasks))
    lines = [f"{'Task':<{width}}  {'Type':<10} {'Size':>9} {'An epoch':>9} {'Share':>6}"]
    for task, size, draws, batches in zip(
        tasks, schedule.sizes, schedule.draws, schedule.batches, strict=True
    ):
        share = batches / schedule.steps_per_epoch
        lines.append(f"{task.spec.name:<{width}}  {task.spec.type:<10} {size:>9,} {draws:>9,} {share:>6.1%}")
    log.info("%s", "\n".join(lines))
