"""Extends one set of word vectors with another's words, through a map fitted on the words they share."""

import copy
import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from biomtdnn.errors import BiomtdnnError
from biomtdnn.vectors.files import read_vectors
from biomtdnn.vectors.writing import check_destination, merged_order, write_vectors

log = logging.getLogger(__name__)

REPORT_FORMAT = 1
MIN_SHARED = 100
_MAX_SET_ASIDE = 2000  # words in each of the two parts that are not fitted on
_PENALTIES = (1e-6, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)
_HIDDEN, _DROPOUT, _LEARNING_RATE, _BATCH = 1024, 0.1, 2e-3, 256
_STEPS_A_ROUND, _MAX_ROUNDS, _PATIENCE = 200, 200, 10
_BLOCK = 4096

VectorMap = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class SharedWords:
    """The words that two sets of vectors both have. The float16 tables are shared, and not copied."""

    source: Tensor  # [all its words, its dimension]
    target: Tensor  # likewise
    rows: Tensor  # [shared words, 2]: each word's row in the source and in the target

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, which: slice | Tensor) -> "SharedWords":
        return SharedWords(self.source, self.target, self.rows[which])

    def vectors(self) -> tuple[Tensor, Tensor]:
        return self.source[self.rows[:, 0]].float(), self.target[self.rows[:, 1]].float()

    def blocks(self) -> Iterator[tuple[Tensor, Tensor]]:
        return (self.select(slice(start, start + _BLOCK)).vectors() for start in range(0, len(self), _BLOCK))


class Projection(nn.Module):
    """A map from one set's vectors to another's: a linear part, plus a network that starts at zero."""

    def __init__(self, fit: SharedWords) -> None:
        super().__init__()
        inputs, outputs = fit.select(slice(16 * _BLOCK)).vectors()
        self.input_mean, self.output_mean = inputs.mean(0), outputs.mean(0)
        self.input_scale = (inputs - self.input_mean).std().clamp(min=1e-8)
        self.output_scale = (outputs - self.output_mean).std().clamp(min=1e-8)
        self.linear = nn.Linear(inputs.shape[1], outputs.shape[1])
        last = nn.Linear(_HIDDEN, outputs.shape[1], bias=False)
        nn.init.zeros_(last.weight)
        first = nn.Linear(inputs.shape[1], _HIDDEN)
        self.network = nn.Sequential(first, nn.ReLU(), nn.Dropout(_DROPOUT), last)

    def standardised(self, inputs: Tensor) -> Tensor:
        return (inputs - self.input_mean) / self.input_scale

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = self.standardised(inputs)
        return (self.linear(inputs) + self.network(inputs)) * self.output_scale + self.output_mean


def project_vectors(source: Path, target: Path, out: Path, *, seed: int = 0) -> dict[str, Any]:
    """Write `target`'s vectors, and mapped ones for the words it lacks, to `out`. Return a report."""
    check_destination(out, [source, target])
    source_words, source_table = read_vectors(source, None)
    words, table = read_vectors(target, None)
    row_of = {word: row for row, word in enumerate(words)}
    shared = [(row, row_of[word]) for row, word in enumerate(source_words) if word in row_of]
    if len(shared) < MIN_SHARED:
        raise BiomtdnnError(
            f"{source} and {target} share {len(shared) or 'no'} words, and a map needs at least "
            f"{MIN_SHARED}. Check that they are of one language and spell words alike (case, prefixes)."
        )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        pairs = SharedWords(torch.from_numpy(source_table), torch.from_numpy(table), torch.tensor(shared))
        held_out, stopping, fit = split_shared_words(pairs)
        log.info("Fitting the map on %s of %s shared words.", f"{len(fit):,}", f"{len(pairs):,}")
        linear = _fit_linear(fit, stopping)
        projection = _fit_network(linear, fit, stopping)
    maps: dict[str, VectorMap] = {
        "non_linear": projection,
        "linear": linear,
        "mean_vector": lambda inputs: linear.output_mean.expand(len(inputs), -1),
    }
    scores = {name: score_projection(one, held_out) for name, one in maps.items()}

    # Models find "Fever" under "fever", and a mapped vector must not hide a true one.
    rows: list[int] = []
    added: list[int] = []
    for row, word in enumerate(source_words):
        found = row_of.get(word, row_of.get(word.lower()))
        rows.append(len(words) + len(added) if found is None else found)
        if found is None:
            added.append(row)
    mapped = np.empty((len(added), table.shape[1]), dtype=np.float16)
    largest = torch.finfo(torch.float16).max
    for start in tqdm(range(0, len(added), _BLOCK), "Mapping", disable=None, leave=False):
        inputs = pairs.source[added[start : start + _BLOCK]].float()
        mapped[start : start + _BLOCK] = projection(inputs).clamp(-largest, largest).numpy()
    merged = words + [source_words[row] for row in added]
    return {
        "format": REPORT_FORMAT,
        "source": {"file": source.name, "words": len(source_words), "dimension": source_table.shape[1]},
        "target": {"file": target.name, "words": len(words), "dimension": table.shape[1]},
        "seed": seed,
        "shared_words": {"fit": len(fit), "early_stopping": len(stopping), "held_out": len(held_out)},
        "held_out": scores,
        "added_words": len(added),
        "merged_words": write_vectors(out, merged, table, mapped, merged_order(len(words), rows)),
    }


def split_shared_words(pairs: SharedWords) -> tuple[SharedWords, SharedWords, SharedWords]:
    """Split the words at random into those to report on, those to stop early on, and those to fit on."""
    order, aside = torch.randperm(len(pairs)), min(len(pairs) // 10, _MAX_SET_ASIDE)
    held_out, stopping, fit = map(pairs.select, order.tensor_split([aside, 2 * aside]))
    return held_out, stopping, fit


@torch.no_grad()
def _squared_error(projection: VectorMap, pairs: SharedWords) -> float:
    inputs, outputs = pairs.vectors()
    return functional.mse_loss(projection(inputs), outputs).item()


def _fit_linear(fit: SharedWords, stopping: SharedWords) -> Projection:
    """Solve a ridge regression exactly, with the penalty that does best on the stopping words."""
    projection = Projection(fit).eval().requires_grad_(False)
    size = fit.source.shape[1] + 1
    gram = torch.zeros(size, size, dtype=torch.float64)
    moments = torch.zeros(size, fit.target.shape[1], dtype=torch.float64)
    for inputs, outputs in fit.blocks():
        inputs = functional.pad(projection.standardised(inputs), (0, 1), value=1.0).double()
        gram += inputs.T @ inputs
        moments += inputs.T @ ((outputs - projection.output_mean) / projection.output_scale).double()
    candidates = []
    for penalty in _PENALTIES:
        weights = torch.linalg.solve(gram + penalty * len(fit) * torch.eye(size), moments)
        projection.linear.load_state_dict({"weight": weights[:-1].T, "bias": weights[-1]})
        candidates.append(copy.deepcopy(projection))
    return min(candidates, key=lambda candidate: _squared_error(candidate, stopping))


def _fit_network(linear: Projection, fit: SharedWords, stopping: SharedWords) -> Projection:
    """Train the network, starting from the linear map. A round's steps are capped, to bound the time."""
    best, least, waited = linear, _squared_error(linear, stopping), 0
    projection = copy.deepcopy(linear).requires_grad_(True)
    optimizer = torch.optim.AdamW(projection.parameters(), lr=_LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=2)
    steps = min(math.ceil(len(fit) / _BATCH), _STEPS_A_ROUND)
    for _ in tqdm(range(_MAX_ROUNDS), "Fitting", disable=None, leave=False):
        projection.train()
        for batch in torch.randperm(len(fit))[: steps * _BATCH].tensor_split(steps):
            inputs, outputs = fit.select(batch).vectors()
            optimizer.zero_grad()
            (functional.mse_loss(projection(inputs), outputs) / projection.output_scale**2).backward()
            optimizer.step()
        error = _squared_error(projection.eval(), stopping)
        schedule.step(error)
        if error < least:
            best, least, waited = copy.deepcopy(projection).requires_grad_(False), error, 0
        elif (waited := waited + 1) == _PATIENCE:
            break
    if best is linear:
        log.warning("The network did not improve on the linear map, so the two are the same.")
    return best


@torch.no_grad()
def score_projection(projection: VectorMap, pairs: SharedWords) -> dict[str, float]:
    """Measure the error, and each true vector's rank among all the target's by cosine to the mapped one."""
    inputs, outputs = pairs.vectors()
    queries = functional.normalize(projection(inputs))
    own = (queries * functional.normalize(outputs)).sum(1, keepdim=True)
    ranks = torch.ones(len(pairs), dtype=torch.int64)
    for start in tqdm(range(0, len(pairs.target), _BLOCK), "Scoring", disable=None, leave=False):
        cosines = queries @ functional.normalize(pairs.target[start : start + _BLOCK].float()).T
        columns = pairs.rows[:, 1] - start
        inside = (columns >= 0) & (columns < cosines.shape[1])
        cosines[inside, columns[inside]] = -math.inf
        ranks += cosines.ge_(own).sum(1).long()  # a tie counts against the map
    return {
        "mean_squared_error": float(f"{_squared_error(projection, pairs):.4g}"),
        "cosine": round(own.mean().item(), 4),
        "precision_at_1": round((ranks <= 1).double().mean().item(), 4),
        "precision_at_10": round((ranks <= 10).double().mean().item(), 4),
        "median_rank": int(ranks.median()),
    }
