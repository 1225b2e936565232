"""Writes `rerun.yaml`: a config that repeats a run, with those of the runs that it started from."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import yaml

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import CHECKER, SHIPPED_CHECKER
from biomtdnn.files.storage import write_text
from biomtdnn.settings import read_yaml
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.provenance import revision_of

RERUN, RERUN_FORMAT = "rerun.yaml", 1
_HEADING = "# To repeat this run in a new folder: biomtdnn train THIS-FILE\n"
_LOCAL_KEYS = {"output", "keep_states", "trackers"}  # a colleague's run must not write to these
_AS_TYPED = {
    "checker",
    "options",
    "loss_options",
    "sampler_options",
}  # whatever reads these may not know what ~ means


def write_rerun(folder: Path, config: TrainConfig, results: dict[str, Any], linker: str | None) -> None:
    """Write every key, so that a new default changes nothing. `linker` names one that came from Python."""
    values = config.model_dump(mode="json", exclude=_LOCAL_KEYS)
    # A study may hold its test scores back, and the rerun must not show them.
    values["evaluate_test"] = results["settings"].get("evaluate_test", config.evaluate_test)
    # The checker's other settings are inherited from init_from.
    values["checker"] = config.checker and config.checker.model_dump(mode="json", exclude_unset=True)
    about = {"format": RERUN_FORMAT, "encoder_revision": results["encoder_revision"], "linker": linker}
    about["versions"] = results["versions"]
    values = _with_short_paths(values)
    if parent := stored_beside(config.init_from):
        weights = results["settings"]["init_from"]
        about["parent"] = {"model": values.pop("init_from"), "weights": weights, "config": parent}
    name = hashlib.sha256(json.dumps(results["settings"], sort_keys=True).encode()).hexdigest()[:8]
    _write(folder / RERUN, {"output": f"reruns/{name}", **values, "rerun": about})


def write_members(folder: Path, models: list[Path]) -> None:
    """Give an ensemble's folder the config of each member that has one, by the member's number."""
    for number, model in enumerate(models, 1):
        if values := stored_beside(model):
            _write(folder / f"rerun-{number}.yaml", values)


def _write(file: Path, values: dict[str, Any]) -> None:
    write_text(file, _HEADING + yaml.safe_dump(values, sort_keys=False, allow_unicode=True))


def note_test_scores(folder: Path) -> None:
    """Have the rerun score the test splits after it has trained, as its run now has."""
    if values := stored_beside(folder / "model"):
        values["evaluate_test"] = values["rerun"]["tested_later"] = True
        _write(folder / RERUN, values)


def stored_beside(model: str | Path | None) -> dict[str, Any] | None:
    """Read the config of the run that made a model. If it was moved out, a file beside it is another's."""
    folder = Path(model or "").expanduser().absolute()
    if not (model and folder.name == "model"):
        return None
    try:
        values = read_yaml(folder.parent / RERUN)
    except BiomtdnnError:  # the run is of an earlier release, or only its model was shared
        return None
    return values if isinstance(values.get("rerun"), dict) else None


def encoder_revision(config: TrainConfig) -> str | None:
    """Give the commit of the stock encoder that this run, or the first before it, started from."""
    parent = stored_beside(config.init_from)
    return parent["rerun"].get("encoder_revision") if parent else revision_of(config.encoder)


def _with_short_paths(value: Any) -> Any:
    """Write paths from the working folder or from ~. Runs get shared, and a whole path says too much."""
    if isinstance(value, dict):
        return {key: one if key in _AS_TYPED else _with_short_paths(one) for key, one in value.items()}
    if isinstance(value, list):
        return [_with_short_paths(one) for one in value]
    if not (isinstance(value, str) and os.path.isabs(value)):
        return value
    if Path(value) == SHIPPED_CHECKER:
        return CHECKER
    starts = [(Path.cwd(), "."), (Path(os.path.expanduser("~")), "~")]
    for start, mark in sorted(starts, key=lambda one: -len(one[0].parts)):
        if Path(value).is_relative_to(start) and start != start.parent:
            return f"{mark}/{Path(value).relative_to(start).as_posix()}"
    return value
