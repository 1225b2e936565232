"""Guards a run's output folder against other writers, and writes and reads what a run leaves there."""

import json
import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import filelock

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import read_versioned, replacing, write_text
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.training.identity import require_same
from biomtdnn.training.provenance import package_versions

log = logging.getLogger(__name__)

RESULTS_FORMAT = 1
RESULTS = "results.json"
_CHECKPOINT_MARK, _MODEL_MARK = ".biomtdnn", ".saving-model"


class RunFolder:
    """A run's output folder, which holds its checkpoint and in the end its model and results."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.model = self.path / "model"
        self.results = self.path / RESULTS
        self.checkpoint = self.path / "checkpoint"
        # The system releases this lock when its process dies, so a killed run never blocks its own resume.
        self._lock = filelock.FileLock(self.path / ".lock", blocking=False)

    @property
    def is_complete(self) -> bool:
        return self.results.exists() and self.model.exists()

    def claim(self) -> None:
        """Lock the folder until `release`. Refuse it if it holds another program's model or checkpoint."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            remedy = "Wait for it, or set another output."
            raise BiomtdnnError(f"Another run is using {self.path}.", remedy) from None
        except OSError as error:
            raise BiomtdnnError(f"Cannot write to {self.path}: {error.strerror}.") from None
        try:
            self.require_usable()
        except BiomtdnnError:
            self.release()
            raise
        if not self.is_complete:
            write_text(self.checkpoint / _CHECKPOINT_MARK, "")

    def require_usable(self) -> None:
        """Refuse a folder that cannot be written or that holds another program's files. Write nothing."""
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise BiomtdnnError(
                f"Cannot write to {self.path}: {nearest} is not a folder that can be written."
            )
        # A run replaces both folders, so it must be sure that it made them.
        for folder, mark in ((self.model, _MODEL_MARK), (self.checkpoint, _CHECKPOINT_MARK)):
            if folder.exists() and not self.is_complete and not self._is_ours(folder, mark):
                raise BiomtdnnError(f"{folder} exists already.", "Set output= to a new folder.")

    def _is_ours(self, folder: Path, mark: str) -> bool:
        only_drafts = folder.is_dir() and all(path.suffix == ".partial" for path in folder.iterdir())
        return only_drafts or (self.checkpoint / mark).exists()

    def finish(self, write_model: Callable[[Path], None] | None, results: dict[str, Any]) -> None:
        """Write the model, if one is kept, and then the results."""
        if write_model:
            write_text(self.checkpoint / _MODEL_MARK, "")
            with replacing(self.model) as draft:
                write_model(draft)
                shutil.rmtree(self.model, ignore_errors=True)  # this run's, if killed before its results
        self.write_results(results)
        shutil.rmtree(self.checkpoint, ignore_errors=True)

    def write_results(self, results: dict[str, Any]) -> None:
        write_text(self.results, json.dumps(results, indent=2) + "\n")

    def release(self) -> None:
        self._lock.release()

    def stored_results(self) -> dict[str, Any] | None:
        return read_results(self.results) if self.results.exists() else None

    def finished(self, identity: dict[str, Any]) -> dict[str, Any] | None:
        """Give the results of this same run, or None if there is work to do. Refuse a different run."""
        if results := self.stored_results():
            require_same(results["settings"], identity, f"{self.path} holds a finished run")
            if self.is_complete:
                log.info("%s is finished already.", self.path)
                return results
            log.warning("%s is missing, so it is made again.", self.model)
        return None


def results_heading(system: str, encoder: str, terminology: Terminology | None) -> dict[str, Any]:
    """Give the first keys of results.json, which say what made it."""
    used = None if terminology is None else {"name": terminology.name, "fingerprint": terminology.fingerprint}
    versions = package_versions()
    writer = {"format": RESULTS_FORMAT, "biomtdnn": versions["biomtdnn"], "versions": versions}
    return writer | {"system": system, "encoder": encoder, "terminology": used}


def read_results(path: Path) -> dict[str, Any]:
    results = read_versioned(path, RESULTS_FORMAT)
    for key in ("system", "encoder", "terminology", "seed", "experiment", "tasks", "settings"):
        if key not in results:
            raise BiomtdnnError(f"{path} is not a run's results: it has no '{key}'.")
    return results
