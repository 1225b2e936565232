"""This module tells apart rows of the same name, by their own settings and those of their earlier stages."""

import functools
import json
from typing import Any

from biomtdnn.reports.leaderboard.finished_runs import RunResults
from biomtdnn.training.config_files import flatten
from biomtdnn.training.identity import experiment
from biomtdnn.training.rerun_file import stored_beside

_UNTELLING = ("seed", "evaluate_test", "members", "init_from")  # settings that would not help a reader
_EARLIER = "earlier "


def settings_note(run: RunResults, namesakes: list[RunResults], every_run: list[RunResults]) -> str:
    """Write a note of what tells `run` from its namesakes, of which it is one itself."""
    if len(namesakes) == 1:
        return ""
    describers = (functools.partial(_lineage, every_run=every_run), _stored_parent)
    notes = (_differing(describe(run), list(map(describe, namesakes))) for describe in describers)
    return f" ({next(filter(None, notes), 'in ' + run['folder'])})"


def _differing(own: dict[str, Any], others: list[dict[str, Any]]) -> str:
    keys = [key for key, value in own.items() if any(other.get(key, value) != value for other in others)]
    return ", ".join(f"{key}={setting_as_text(own[key])}" for key in keys)


def setting_as_text(value: Any) -> str:
    """Write a value as it is typed after KEY= on the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(setting_as_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def _lineage(run: RunResults, every_run: list[RunResults]) -> dict[str, Any]:
    """Gather a run's settings, and under names such as "earlier epochs" those of the runs behind it."""
    settings = {key: value for key, value in run["settings"].items() if key not in _UNTELLING}
    earlier: dict[str, Any] = {}
    if parent := _find_parent(run, every_run):
        earlier = _lineage(parent, every_run)
    # The run itself records these, so they are known even if its parent is in another folder.
    earlier["tasks"] = next(reversed(run.get("stages", [])[:-1]), [])
    return settings | {_EARLIER + key: value for key, value in earlier.items()}


def _find_parent(run: RunResults, every_run: list[RunResults]) -> RunResults | None:
    """A run's experiment is a hash of its settings and its parent's experiment, so only the parent fits."""
    if not run["settings"].get("init_from"):
        return None
    earlier = (other for other in every_run if other.get("stages") == run.get("stages", [])[:-1])
    fitting = (one for one in earlier if experiment(run["settings"], one["experiment"]) == run["experiment"])
    return next(fitting, None)


def _stored_parent(run: RunResults) -> dict[str, Any]:
    """Read the parent's config from the run's own rerun.yaml, for when the parent's results are elsewhere."""
    parent = (stored_beside(run["path"] / "model") or {}).get("rerun", {}).get("parent") or {}
    config = {key: one for key, one in parent.get("config", {}).items() if key not in ("output", "rerun")}
    return {_EARLIER + key: value for key, value in flatten(config).items() if key not in _UNTELLING}
