"""Stores an unfinished run, without pickle: `state.safetensors`, and the best epoch's weights."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.checksums import new_checksum
from biomtdnn.files.storage import check_version, replacing
from biomtdnn.training.identity import require_same
from biomtdnn.training.loop.used_embeddings import UsedEmbeddings

CHECKPOINT_FORMAT = 2  # format 1 has no checksums, and no ids for the embedding rows
_MODEL, _OPTIMIZER = "model/", "optimizer/"


@dataclass
class Progress:
    step: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)  # a record for each finished epoch
    best_epoch: int = 0
    losses: dict[str, float] = field(default_factory=dict)  # each task's sum over this epoch's updates
    seconds: float = 0.0
    scaler: dict[str, Any] | None = None


class Checkpoints:
    def __init__(self, folder: Path, identity: dict[str, Any]) -> None:
        self.folder = folder
        self.state_file = folder / "state.safetensors"
        self._identity = identity

    def exists(self) -> bool:
        return self.state_file.exists()

    def save(self, model: torch.nn.Module, optimizer: torch.optim.Optimizer, progress: Progress) -> None:
        tensors = _weights(model)
        for name, weight in model.named_parameters():
            tensors |= {f"{_OPTIMIZER}{name}/{key}": v for key, v in optimizer.state.get(weight, {}).items()}
        _write(self.state_file, tensors, {"identity": self._identity, "progress": asdict(progress)})
        # Only now does nothing on disk refer to an earlier best.
        for path in self.folder.glob("best-*.safetensors"):
            if path != self._best_file(progress.best_epoch):
                path.unlink()

    def save_best(self, model: torch.nn.Module, epoch: int) -> None:
        _write(self._best_file(epoch), _weights(model), {})

    def load(self, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> Progress:
        with self._open(self.state_file) as (tensors, record):
            check_version(record, self.state_file, CHECKPOINT_FORMAT)
            require_same(record["identity"], self._identity, f"{self.folder.parent} holds an unfinished run")
            weights = dict(model.named_parameters())
            for key, moment in _load_weights(model, tensors).items():
                name, _, part = key.rpartition("/")
                optimizer.state[weights[name]][part] = moment.to(weights[name].device, copy=True)
        progress = Progress(**record["progress"])
        if progress.best_epoch:
            with self._open(self._best_file(progress.best_epoch)):
                pass  # better to learn of damage now than after the last epoch
        return progress

    def load_best(self, model: torch.nn.Module, epoch: int) -> None:
        with self._open(self._best_file(epoch)) as (tensors, _):
            _load_weights(model, tensors)

    def _best_file(self, epoch: int) -> Path:
        return self.folder / f"best-{epoch}.safetensors"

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
            raise BiomtdnnError(
                f"The checkpoint {path} is cut off or damaged ({error}). "
                f"Restore it from a copy, or delete {self.folder} to start again."
            ) from None


def _weights(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {_MODEL + name: value.contiguous() for name, value in model.state_dict().items()}


def _write(path: Path, tensors: dict[str, torch.Tensor], record: dict[str, Any]) -> None:
    text = json.dumps({"format": CHECKPOINT_FORMAT} | record)
    tensors = {name: tensor.cpu() for name, tensor in tensors.items()}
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
    model.load_state_dict(weights)
    return moments
