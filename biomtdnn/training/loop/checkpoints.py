"""An unfinished run on disk: `state.safetensors`, and the best epoch's weights that it names. No pickle."""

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
from biomtdnn.files.storage import check_version, replacing
from biomtdnn.training.identity import require_same

CHECKPOINT_FORMAT = 1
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
        record = {"format": CHECKPOINT_FORMAT, "identity": self._identity, "progress": asdict(progress)}
        with replacing(self.state_file) as draft:
            save_file(tensors, draft, {"biomtdnn": json.dumps(record)})
        # Only now does nothing on disk refer to an earlier best.
        for path in self.folder.glob("best-*.safetensors"):
            if path != self._best_file(progress.best_epoch):
                path.unlink()

    def save_best(self, model: torch.nn.Module, epoch: int) -> None:
        with replacing(self._best_file(epoch)) as draft:
            save_file(_weights(model), draft)

    def load(self, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> Progress:
        with self._open(self.state_file) as file:
            record = json.loads((file.metadata() or {}).get("biomtdnn", "null"))
            check_version(record, self.state_file, CHECKPOINT_FORMAT)
            require_same(record["identity"], self._identity, f"{self.folder.parent} holds an unfinished run")
            _fill(model, file)
            weights = dict(model.named_parameters())
            for key in _keys(file, _OPTIMIZER):
                name, _, part = key.removeprefix(_OPTIMIZER).rpartition("/")
                optimizer.state[weights[name]][part] = file.get_tensor(key).to(
                    weights[name].device, copy=True
                )
        progress = Progress(**record["progress"])
        if progress.best_epoch:
            with self._open(self._best_file(progress.best_epoch)):
                pass  # better to learn of damage now than after the last epoch
        return progress

    def load_best(self, model: torch.nn.Module, epoch: int) -> None:
        with self._open(self._best_file(epoch)) as file:
            _fill(model, file)

    def _best_file(self, epoch: int) -> Path:
        return self.folder / f"best-{epoch}.safetensors"

    @contextlib.contextmanager
    def _open(self, path: Path) -> Iterator[Any]:
        try:
            with safe_open(path, "pt") as file:
                yield file
        except (OSError, SafetensorError, json.JSONDecodeError) as error:
            raise BiomtdnnError(
                f"The checkpoint {path} is cut off or damaged ({error}). "
                f"Restore it from a copy, or delete {self.folder} to start again."
            ) from None


def _weights(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {_MODEL + name: value.contiguous() for name, value in model.state_dict().items()}


def _keys(file: Any, prefix: str) -> list[str]:
    names = file.keys()
    return [name for name in names if name.startswith(prefix)]


def _fill(model: torch.nn.Module, file: Any) -> None:
    model.load_state_dict({key.removeprefix(_MODEL): file.get_tensor(key) for key in _keys(file, _MODEL)})
