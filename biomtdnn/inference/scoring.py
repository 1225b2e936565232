"""Scores many examples, in batches that suit the device."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch

from biomtdnn.data.targets import PartScores, TargetSpec
from biomtdnn.data.task_spec import TypeAndLabels
from biomtdnn.data.task_types.tokens import as_objects
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.features.pieces.windows import WindowFeatures
from biomtdnn.features.protocols import Features
from biomtdnn.inference.progress import ProgressBar
from biomtdnn.models.base import ROW_VECTORS, Model
from biomtdnn.models.devices import attention_for_varying_shapes

# Tokens a batch. A CPU is quickest while a layer's activations fit its cache; a GPU wants to be filled.
_CPU_TOKENS = 1280
_DEVICE_TOKENS = 32_768
_tokens_that_fit: WeakKeyDictionary[Model, int] = WeakKeyDictionary()  # where those proved too many


def reorder_scores(scores: np.ndarray, head: TypeAndLabels, wanted: TypeAndLabels) -> np.ndarray:
    """Put a head's columns in the order of a task, or of another head, with the same labels."""
    outputs = [name.lower() for name in head.task_type.outputs]
    order = [outputs.index(name.lower()) for name in wanted.task_type.outputs]
    return head.task_type.writer.take_outputs(scores, order)


def all_rows(features: Features) -> np.ndarray:
    """Number the inputs to the model: one for each example, or for each window of one."""
    if isinstance(features, WindowFeatures):
        return np.arange(len(features.pieces.ids))
    return np.arange(len(features.stats.truncated))


def by_example(features: Features, scores: np.ndarray) -> np.ndarray:
    """Turn the scores of `all_rows` into those of the examples."""
    return features.by_example(scores) if isinstance(features, WindowFeatures) else scores


@contextlib.contextmanager
def naming_full_device(remedy: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise BiomtdnnError(f"The GPU is out of memory. {remedy}") from None


class Answers(NamedTuple):
    """A head's scores for some rows, and those of its task's further targets, one object a row."""

    scores: np.ndarray
    targets: dict[str, np.ndarray]
    vectors: np.ndarray | None = None  # [rows, width], if the model has an adapter


@torch.no_grad()
def score(
    model: Model,
    task: str,
    features: Features,
    rows: np.ndarray,
    progress: bool = False,
    fixed_tokens: int | None = None,
) -> Answers:
    """Give the head's scores as [rows, outputs], in the order of `rows`. A window gets [tokens, outputs].

    Batches are halved until they fit the device's memory, unless `fixed_tokens` gives their size.
    """
    model.eval()
    device, lengths = model.device, features.lengths(rows)
    tokens = first_tried = fixed_tokens or _tokens_that_fit.get(model, tokens_a_batch(device))
    waiting = scoring_batches(lengths, tokens)
    order = np.concatenate([rows[:0], *waiting])
    parts = [torch.empty(0, len(model.specs[task].task_type.outputs), device=device)]
    targets: dict[str, list[Any]] = {name: [] for name in model.specs[task].targets}
    vectors: list[np.ndarray] = []
    with ProgressBar(task, len(rows), shown=progress, delay=2) as bar, attention_for_varying_shapes(device):
        while waiting:
            try:
                some = rows[waiting[0]]
                own, others = model.answers_alone(task, features.batch(some, device).to(device))
                parts.append(own)
                if ROW_VECTORS in others:
                    vectors += list(others.pop(ROW_VECTORS).float().cpu().numpy())
                for name, logits in others.items():
                    targets[name] += _by_row(model.specs[task].targets[name], logits.cpu(), features, some)
                bar.advance(len(waiting.pop(0)))
            except torch.OutOfMemoryError:
                tokens = min(tokens, lengths[waiting[0]].sum()) // 2
                if fixed_tokens or not tokens or len(waiting[0]) == 1:
                    raise
                left = np.concatenate(waiting)
                waiting = [left[part] for part in scoring_batches(lengths[left], tokens)]
    if tokens < first_tried:
        _tokens_that_fit[model] = tokens
    scores = torch.cat(parts).cpu().numpy()
    if isinstance(features, WindowFeatures):
        scores = as_objects(np.split(scores, np.cumsum(lengths[order]))[:-1])
    back = np.argsort(order)
    by_name = {name: as_objects(own)[back] for name, own in targets.items()}
    return Answers(scores[back], by_name, np.stack(vectors)[back] if vectors else None)


def _by_row(spec: TargetSpec, logits: torch.Tensor, features: Features, rows: np.ndarray) -> list[Any]:
    if not spec.marks:
        return list(logits.softmax(1).numpy())
    assert isinstance(features, PieceFeatures) and features.parts
    parts, found = features.parts, []
    for row, shares in zip(rows, logits.sigmoid().split(parts.roles.lengths(rows).tolist()), strict=True):
        places = parts.read_in(row, spec.type)
        found.append(PartScores(parts.extents[places], shares.numpy()[places - parts.roles.bounds[row]]))
    return found


def tokens_a_batch(device: torch.device) -> int:
    return _CPU_TOKENS if device.type == "cpu" else _DEVICE_TOKENS


def scoring_batches(lengths: np.ndarray, tokens: int) -> list[np.ndarray]:
    """Group the indices of `lengths`, longest first, into batches of about so many tokens."""
    order = np.argsort(-lengths, kind="stable")
    batch_of = (np.cumsum(lengths[order]) - 1) // tokens
    return [part for part in np.split(order, np.flatnonzero(np.diff(batch_of)) + 1) if len(part)]
