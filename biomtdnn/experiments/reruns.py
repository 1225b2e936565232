"""Reads a config that may be a run's `rerun.yaml`, with any earlier runs that must be repeated first."""

import logging
from pathlib import Path
from typing import Any

from pydantic import Field

from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.manifest import MANIFEST, read_manifest
from biomtdnn.settings import Settings
from biomtdnn.settings.entry_points import allow
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.provenance import package_versions
from biomtdnn.training.rerun_file import RERUN_FORMAT

log = logging.getLogger(__name__)


class ParentRun(Settings):
    """The run whose model another run started from."""

    model: str  # where that model was
    weights: str  # its fingerprint
    config: dict[str, Any]

    @property
    def is_here(self) -> bool:
        folder = Path(self.model).expanduser()
        return (folder / MANIFEST).is_file() and read_manifest(folder).fingerprint == self.weights


class RerunRecord(Settings):
    """What `rerun.yaml` holds under `rerun`, beside the run's own keys."""

    format: int = RERUN_FORMAT
    encoder_revision: str | None = None
    linker: str | None = None  # the class of one that was given in Python
    versions: dict[str, str] = Field(default_factory=dict)
    tested_later: bool = False
    parent: ParentRun | None = None


def with_parents(values: dict[str, Any], origin: str | Path, has_linker: bool = False) -> list[TrainConfig]:
    """List the runs to make, the config's own last. An `init_from` that the user gives always stands."""
    values = dict(values)
    if (stored := values.pop("rerun", None)) is None:
        return [TrainConfig.parse(values, origin)]
    if isinstance(stored, dict) and stored.get("format", RERUN_FORMAT) != RERUN_FORMAT:
        raise BiomtdnnError(f"{origin} is from a later release of biomtdnn.", "Upgrade to repeat its run.")
    record, earlier = RerunRecord.parse(stored, f"{origin}: rerun"), []
    if record.linker and not has_linker:
        problem = f"{origin}: that run was given the linker {record.linker} in Python."
        raise BiomtdnnError(problem, "Repeat it with biomtdnn.train(FILE, linker=...).")
    allow(*record.versions)  # the user has chosen this config, so its parent may use the same parts
    if (parent := record.parent) and "init_from" not in values:
        values["init_from"] = parent.model
        if not parent.is_here:
            log.info("The model that was at %s is not there, so its run is repeated first.", parent.model)
            # A colleague's data= must serve the earlier runs too.
            local = {"data": values["data"]} if values.get("data") else {}
            earlier = with_parents(parent.config | local, f"{origin}: rerun.parent.config", has_linker)
            values["init_from"] = str(Path(earlier[-1].output) / "model")
    config, now = TrainConfig.parse(values, origin), package_versions()
    changes = [
        f"{name} {old} (now {now[name]})"
        for name, old in record.versions.items()
        if now.get(name, old) != old
    ]
    if changes:
        log.warning("%s was made with %s, so the weights may differ.", origin, ", ".join(changes))
    if record.tested_later:  # the test splits' word pieces would change how the embeddings' decay rounds
        earlier.append(config.model_copy(update={"evaluate_test": False}))
    return [*earlier, config]
