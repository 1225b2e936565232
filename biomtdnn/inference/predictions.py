"""Checks what a caller gives a model, and answers it a part at a time."""

import logging
import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from itertools import chain
from typing import Any

from biomtdnn.data.examples import Example
from biomtdnn.data.task_types.prediction import Prediction
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.chunks import batched, in_chunks
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.sharing import Workers
from biomtdnn.models.specs import HeadSpec

log = logging.getLogger(__name__)

_PART = 512  # rows that one process scores at a time
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")


def stream_predictions(
    engine: Engine, head: HeadSpec, examples: Iterable[Example], workers: Workers | None = None
) -> Iterator[tuple[Example, Prediction]]:
    """Yield each example with its answer, holding only a few in memory at a time."""
    manifest, truncated = engine.manifest, 0

    def score(part: list[Example]) -> list[tuple[Any, bool, dict[str, Prediction]]]:
        scored = engine.score(head.name, part)
        others = (
            {one.name: one.decode(example, scored.targets[one.name][row]) for one in head.other_targets}
            for row, example in enumerate(part)
        )
        return list(zip(scored.scores, scored.stats.truncated.tolist(), others, strict=True))

    for chunk in in_chunks(examples):
        # The parts are the same for any number of processes, and so the batches and the answers are too.
        parts = batched(chunk, _PART)
        answers = chain.from_iterable(workers.map(score, parts) if workers else map(score, parts))
        for example, (scores, cut, others) in zip(chunk, answers, strict=True):
            truncated += cut
            prediction = head.task_type.writer.decode(scores, cut, manifest.abstain_below)
            yield example, replace(prediction, targets=others) if others else prediction
    if truncated:
        log.warning("Cut %d inputs to %d %s.", truncated, manifest.max_length, manifest.kind.length_unit)


def checked_example(head: HeadSpec, number: int, item: Any) -> Example:
    is_one = isinstance(item, str | dict | Set) or not isinstance(item, Iterable)
    texts, is_pair = [item] if is_one else list(item), head.task_type.reads_pairs
    if len(texts) != 1 + is_pair or not all(isinstance(text, str) for text in texts):
        shape = "a (premise, hypothesis) pair of texts" if is_pair else "one text"
        raise BiomtdnnError(f"Input {number} must be {shape}, for the {head.name} head.")
    first, *rest = (checked_text(f"Input {number}", text) for text in texts)
    return Example(str(number), first, next(iter(rest), None))


def checked_text(name: str, text: Any) -> str:
    if not isinstance(text, str):
        raise BiomtdnnError(f"{name} must be text, not {type(text).__name__}.")
    if not text.strip():
        raise BiomtdnnError(f"{name} has an empty text.")
    if _HALF_CHARACTER.search(text):
        raise BiomtdnnError(f"{name} is not valid Unicode: it holds half of a surrogate pair.")
    return text
