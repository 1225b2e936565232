"""This module tells apart rows of the same name, by their own settings and those of their earlier stages."""

import json
from typing import Any

from biomtdnn.reports.leaderboard.finished_runs import RunResults
from biomtdnn.training.identity import experiment

_UNTELLING = ("seed", "evaluate_test", "members", "init_from")  # settings that would not help a reader
_EARLIER = "earlier "


def settings_note(run: RunResults, namesakes: list[RunResults], every_run: list[RunResults]) -> str:
    """Write a note of what tells `run` from its namesakes, of which it is one itself."""
    if len(namesakes) == 1:
        return ""
    others = [_lineage(other, every_run) for other in namesakes]
    differing = [
        f"{key}={setting_as_text(value)}"
        for key, value in _lineage(run, every_run).items()
        if any(other.get(key, value) != value for other in others)
    ]
    return f" ({', '.join(differing) or 'in ' + run['folder']})"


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
