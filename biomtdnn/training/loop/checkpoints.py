"""Stores an unfinished run, without pickle: `state.safetensors`, and the best weights so far.

Frozen weights are left out. Under FSDP each process writes its own rows of every sharded tensor to a file
beside the main one, which is written last and names them.
"""

import contextlib
import json
import time
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch.distributed.tensor import DTensor

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.checksums import new_checksum
from biomtdnn.files.storage import check_version, replacing
from biomtdnn.training.identity import require_same
from biomtdnn.training.loop.sharding import laid_out_like
from biomtdnn.training.loop.used_embeddings import UsedEmbeddings
from biomtdnn.training.processes import Processes

CHECKPOINT_FORMAT = 2  # format 1 has no checksums, and no ids for the embedding rows
_STATE = "state.safetensors"
_MODEL, _OPTIMIZER = "model/", "optimizer/"


@dataclass
class Progress:
    """A record of how far a run has come, which its checkpoint stores."""

    step: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)  # a record for each evaluation on dev
    best_epoch: int = 0  # the best record's place in the history, from 1
    losses: dict[str, float] = field(default_factory=dict)  # each task's sum since the last evaluation
    seconds: float = 0.0
    scaler: dict[str, Any] | None = None
    log_variances: dict[str, float] = field(default_factory=dict)  # of task_balance=uncertainty


class Checkpoints:
    """The files from which an unfinished run resumes, and those of its best weights."""

    def __init__(self, folder: Path, identity: dict[str, Any], processes: Processes) -> None:
        self.folder = folder
        self.state_file = folder / _STATE
        self._identity, self._processes = identity, processes

    def exists(self) -> bool:
        return self.state_file.exists()

    def save(self, model: torch.nn.Module, optimizer: torch.optim.Optimizer, progress: Progress) -> None:
        """Replace the checkpoint. Every process must call this."""
        tensors = _weights(model)
        for name, weight in model.named_parameters():
            tensors |= {f"{_OPTIMIZER}{name}/{key}": v for key, v in optimizer.state.get(weight, {}).items()}
        record = {"identity": self._identity, "progress": asdict(progress)}
        shards = self._store(self.state_file, tensors, record)
        self._processes.from_main(lambda: self._remove_stale(shards, self._best_file(progress.best_epoch)))

    def save_best(self, model: torch.nn.Module, number: int) -> None:
        self._store(self._best_file(number), _weights(model), {})

    def load(self, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> Progress:
        with self._open_whole(self.state_file) as (tensors, record):
            check_version(record, self.state_file, CHECKPOINT_FORMAT)
            require_same(record["identity"], self._identity, f"{self.folder.parent} holds an unfinished run")
            weights = dict(model.named_parameters())
            for key, moment in _load_weights(model, tensors).items():
                name, _, part = key.rpartition("/")
                moment = laid_out_like(weights[name], moment) if moment.ndim else moment
                optimizer.state[weights[name]][part] = moment.to(weights[name].device, copy=True)
        progress = Progress(**record["progress"])
        if progress.best_epoch:
            with self._open_whole(self._best_file(progress.best_epoch)):
                pass  # better to learn of damage now than after the last epoch
        return progress

    def load_best(self, model: torch.nn.Module, number: int) -> None:
        with self._open_whole(self._best_file(number)) as (tensors, _):
            _load_weights(model, tensors)

    def _best_file(self, number: int) -> Path:
        return self.folder / f"best-{number}.safetensors"

    def _store(self, path: Path, tensors: dict[str, torch.Tensor], record: dict[str, Any]) -> list[str]:
        """Write `path` and any shards, and return the shards' names."""
        processes, shards = self._processes, []
        if own := {name: value.to_local() for name, value in tensors.items() if isinstance(value, DTensor)}:
            # A new name each time, so that the last checkpoint's shards stay until this one is whole.
            shard = f"{path.stem}.shard-{processes.index}-{uuid.uuid4().hex[:8]}.safetensors"
            shards = processes.gather(shard)
            processes.from_each(lambda: _write(self.folder / shard, own, {}))
        rest = {name: value for name, value in tensors.items() if name not in own}
        processes.from_main(lambda: _write(path, rest, record | {"shards": shards}))
        return shards

    def _remove_stale(self, shards: list[str], best: Path) -> None:
        for path in self.folder.glob("*.safetensors"):
            if path.name not in (self.state_file.name, *shards) and path.name.split(".")[0] != best.stem:
                path.unlink()

    @contextlib.contextmanager
    def _open_whole(self, path: Path) -> Iterator[tuple[dict[str, torch.Tensor], Any]]:
        """Open a file and join its shards, so that any number of processes can go on from it."""
        with self._open(path) as (tensors, record):
            parts: dict[str, list[torch.Tensor]] = {}
            for shard in (record or {}).get("shards", ()):
                with self._open(self.folder / shard) as (own, _):
                    for name, rows in own.items():
                        parts.setdefault(name, []).append(rows)
            yield tensors | {name: torch.cat(rows) for name, rows in parts.items()}, record

    @contextlib.contextmanager
    def _open(self, path: Path) -> Iterator[tuple[dict[str, torch.Tensor], Any]]:
        """Yield a file's tensors and its record, once they agree with its checksum."""
        try:
            with safe_open(path, "pt") as file:
                metadata, names = file.metadata() or {}, file.keys()
                tensors, record = {name: file.get_tensor(name) for name in names}, metadata.get("biomtdnn")
                if "checksum" in metadata and metadata["checksum"] != _checksum(tensors, record or ""):
                    raise ValueError("its checksum does not match")
                yield tensors, json.loads(record or "null")
        except (OSError, SafetensorError, ValueError) as error:
            remedy = f"Restore it from a copy, or delete {self.folder} to start again."
            raise BiomtdnnError(f"The checkpoint {path} is cut off or damaged ({error}).", remedy) from None


class SparingCheckpoints(Checkpoints):
    """Checkpoints for one process, which keep the best weights in memory and reach the disk only rarely.

    A short run writes nothing, and starts again if it is stopped.
    """

    SECONDS_BETWEEN_SAVES = 180

    def __init__(self, folder: Path, identity: dict[str, Any], processes: Processes) -> None:
        super().__init__(folder, identity, processes)
        self._best: dict[int, dict[str, torch.Tensor]] = {}  # by its number, unless it is on disk
        self._saved_at = time.monotonic()

    def save(self, model: torch.nn.Module, optimizer: torch.optim.Optimizer, progress: Progress) -> None:
        if time.monotonic() - self._saved_at >= self.SECONDS_BETWEEN_SAVES:
            if self._best:
                number, weights = self._best.popitem()
                self._store(self._best_file(number), weights, {})
            super().save(model, optimizer, progress)
            self._saved_at = time.monotonic()

    def save_best(self, model: torch.nn.Module, number: int) -> None:
        self._best.clear()
        self._best[number] = {name: value.to("cpu", copy=True) for name, value in _weights(model).items()}

    def load_best(self, model: torch.nn.Module, number: int) -> None:
        if number in self._best:
            _load_weights(model, self._best[number])
        else:
            super().load_best(model, number)


def stored_identity(folder: Path) -> dict[str, Any] | None:
    """Read which run a checkpoint is of, and none of its weights. Loading it reports any damage."""
    try:
        with safe_open(folder / _STATE, "pt") as file:
            return dict(json.loads(file.metadata()["biomtdnn"])["identity"])
    except (OSError, SafetensorError, ValueError, KeyError, TypeError):
        return None


def _weights(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Give the buffers and the weights that train. A weight with two names, as in T5, counts once."""
    trained = {name for name, weight in model.named_parameters() if weight.requires_grad}
    left_out = dict(model.named_parameters(remove_duplicate=False)).keys() - trained
    return {_MODEL + name: value for name, value in model.state_dict().items() if name not in left_out}


def _write(path: Path, tensors: dict[str, torch.Tensor], record: dict[str, Any]) -> None:
    text = json.dumps({"format": CHECKPOINT_FORMAT} | record)
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as draft:
        save_file(tensors, draft, {"biomtdnn": text, "checksum": _checksum(tensors, text)})


def _checksum(tensors: dict[str, torch.Tensor], record: str) -> str:
    checksum = new_checksum()
    checksum.update((record + "".join(sorted(tensors))).encode())
    for name in sorted(tensors):
        checksum.update(tensors[name].reshape(-1).view(torch.uint8).numpy())
    return checksum.hexdigest()


def _load_weights(model: torch.nn.Module, tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Load the model's weights, and return the optimizer's moments by weight and name."""
    weights, moments = (
        {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
        for prefix in (_MODEL, _OPTIMIZER)
    )
    for name, module in model.named_modules():
        if isinstance(module, UsedEmbeddings):
            module.adopt(weights, moments, name)
    if missing := {name.removeprefix(_MODEL) for name in _weights(model)} - weights.keys():
        raise ValueError(f"it lacks {min(missing)}")
    own = model.state_dict()
    model.load_state_dict(own | {name: laid_out_like(own.get(name), rows) for name, rows in weights.items()})
    return moments
