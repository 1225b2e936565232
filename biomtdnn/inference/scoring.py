"""Scores many examples, in batches that suit the device."""

import contextlib
from collections.abc import Iterator

import numpy as np
import torch

from biomtdnn.data.task_spec import TypeAndLabels
from biomtdnn.data.task_types.tokens import as_objects
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.windows import WindowFeatures
from biomtdnn.features.protocols import Features
from biomtdnn.inference.progress import ProgressBar
from biomtdnn.models.base import Model
from biomtdnn.models.devices import attention_for_varying_shapes

# Tokens a batch. A CPU is quickest while a layer's activations fit its cache; a GPU wants to be filled.
_CPU_TOKENS = 1280
_DEVICE_TOKENS = 32_768


def reorder_scores(scores: np.ndarray, head: TypeAndLabels, wanted: TypeAndLabels) -> np.ndarray:
    """Put a head's columns in the order of a task, or of another head, with the same labels."""
    outputs = [name.lower() for name in head.task_type.outputs]
    return head.task_type.writer.take_outputs(
        scores, [outputs.index(name.lower()) for name in wanted.task_type.outputs]
    )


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


@torch.no_grad()
def score(
    model: Model, task: str, features: Features, rows: np.ndarray, progress: bool = False
) -> np.ndarray:
    """Give the head's scores as [rows, outputs], in the order of `rows`. A window gets [tokens, outputs]."""
    model.eval()
    device, batches = model.device, scoring_batches(features.lengths(rows), model.device)
    parts = [torch.empty(0, model.head(task).output.out_features, device=device)]
    with ProgressBar(task, len(rows), shown=progress, delay=2) as bar, attention_for_varying_shapes(device):
        for part in batches:
            parts.append(model.scores(task, features.batch(rows[part], device).to(device)))
            bar.advance(len(part))
    scores, order = torch.cat(parts).cpu().numpy(), np.concatenate([rows[:0], *batches])
    if isinstance(features, WindowFeatures):
        scores = as_objects(np.split(scores, np.cumsum(features.lengths(rows[order])))[:-1])
    return scores[np.argsort(order)]


def scoring_batches(lengths: np.ndarray, device: torch.device) -> list[np.ndarray]:
    """Group the indices of `lengths`, longest first, into batches of about equal tokens."""
    order = np.argsort(-lengths, kind="stable")
    batch_of = (np.cumsum(lengths[order]) - 1) // (_CPU_TOKENS if device.type == "cpu" else _DEVICE_TOKENS)
    return [part for part in np.split(order, np.flatnonzero(np.diff(batch_of)) + 1) if len(part)]
