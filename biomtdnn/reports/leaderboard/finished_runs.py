"""Finds finished runs, and keeps each example's outcomes in little memory."""

import logging
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import ForeignFile
from biomtdnn.reports.leaderboard.rows import Curve
from biomtdnn.training.run_folder import RESULTS, read_results

log = logging.getLogger(__name__)

Run = dict[str, Any]  # a results.json, with an Outcomes for each scored split and a Curve for each task

_MARKS = ("right", "negation", "numbers", "concepts")


@dataclass(frozen=True)
class Outcomes:
    """What `inference.records.outcomes` wrote."""

    examples: int
    packed: dict[str, np.ndarray]
    numbers: dict[str, np.ndarray]

    def marks(self, name: str) -> np.ndarray:
        return np.unpackbits(self.packed[name], count=self.examples).view(bool)


def find_experiments(folder: Path) -> list[list[Run]]:
    """Each list holds runs that differ by their seeds alone."""
    experiments: dict[Any, dict[Any, Run]] = defaultdict(dict)
    for path in sorted(folder.rglob(RESULTS)):
        try:
            run = read_results(path)
            data = tuple(_unpack(run))
            experiment, repeat = (run["experiment"], data), (run["seed"], run["settings"].get("init_from"))
        except ForeignFile as error:
            log.warning("%s It is left out.", error)
            continue
        except (AttributeError, KeyError, TypeError, ValueError):
            raise BiomtdnnError(f"{path} is damaged. Move it away, or train that run again.") from None
        if experiments[experiment].setdefault(repeat, run) is not run:
            log.warning("%s repeats another run and its seed, so it counts once.", path)
    if not experiments:
        raise BiomtdnnError(f"There is no finished run under {folder}. `make demo` makes some.")
    return [sorted(runs.values(), key=lambda run: run["seed"]) for runs in experiments.values()]


def _unpack(run: Run) -> list[tuple[str, str, str, bool]]:
    """Replaces each split's outcomes, adds each task's curve, and says which data the run saw and scored."""
    data = []
    for task, record in run["tasks"].items():
        record["curve"] = _curve(run, task, record["metric"])
        for name, split in record["splits"].items():
            data.append((task, name, split["fingerprint"], "metrics" in split))
            if "metrics" in split:
                if not math.isfinite(split["metrics"][record["metric"]]):
                    raise ValueError("a score is not a number")
                split["outcomes"] = _outcomes(split.get("outcomes", {}), split["examples"])
    return sorted(data)


def _curve(run: Run, task: str, metric: str) -> Curve:
    loss, dev_loss, dev = (
        [epoch[key][task] for epoch in run.get("history", []) if task in epoch.get(key, {})]
        for key in ("loss", "dev_loss", "dev")
    )
    return Curve(loss, dev_loss, [metrics[metric] for metrics in dev], run.get("best_epoch") or None)


def _outcomes(texts: dict[str, str], examples: int) -> Outcomes:
    marks = {name: np.frombuffer(texts[name].encode(), np.uint8) - 48 for name in _MARKS if name in texts}
    numbers = {name: _numbers(texts[name]) for name in ("gold", "answers") if "answers" in texts}
    if any(len(values) != examples for values in (marks | numbers).values()):
        raise ValueError("not one outcome for each example")
    if any(values.max() > 1 for values in marks.values()):
        raise ValueError("a mark is neither 0 nor 1")
    if "ranks" in texts:
        numbers["ranks"] = _numbers(texts["ranks"])
    return Outcomes(examples, {name: np.packbits(values) for name, values in marks.items()}, numbers)


def _numbers(text: str) -> np.ndarray:
    return np.array(text.split(), np.float32)
