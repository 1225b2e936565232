"""This module reads every results.json under a folder, and groups the runs by experiment."""

import logging
import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import ForeignFile
from biomtdnn.inference.slices import SLICE_OUTCOME
from biomtdnn.knowledge.slices import CONCEPT_SLICES
from biomtdnn.reports.leaderboard.bootstrap import NUMBER_OUTCOMES, OUTCOMES_OF_METRIC, Outcomes
from biomtdnn.reports.leaderboard.rows import LearningCurve
from biomtdnn.training.run_folder import RESULTS, read_results

log = logging.getLogger(__name__)

RunResults = dict[str, Any]  # a results.json, with its outcomes as arrays and a "curve" for each task

_FLAGS = ("right", "negation", "numbers", "concepts")  # outcomes that are written as a string of 0s and 1s


def find_experiments(folder: Path) -> list[list[RunResults]]:
    """Return a list of runs for each experiment. Its runs differ by their seeds alone."""
    experiments: dict[Any, dict[Any, RunResults]] = defaultdict(dict)
    for path in sorted(folder.rglob(RESULTS)):
        try:
            run = read_results(path)
            data = tuple(parse_in_place(run))
            run |= {"path": path.parent, "folder": path.parent.relative_to(folder).as_posix()}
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


def parse_in_place(run: RunResults) -> list[tuple[str, str, str, bool]]:
    """Parse a run's outcomes and curves. List each split as (task, name, fingerprint, was it scored)."""
    data = []
    for task, record in run["tasks"].items():
        record["curve"] = _learning_curve(run, task, record["metric"])
        for name, split in record["splits"].items():
            data.append((task, name, split["fingerprint"], "metrics" in split))
            if "metrics" in split:
                if not math.isfinite(split["metrics"][record["metric"]]):
                    raise ValueError("a score is not a number")
                # Another metric's outcomes may have any form, and nothing here could use them.
                texts = split.get("outcomes") if record["metric"] in OUTCOMES_OF_METRIC else None
                split["outcomes"] = _parse_outcomes(texts or {}, split["examples"])
                split["masks"] = _slice_masks(split)
    return sorted(data)


def _slice_masks(split: dict[str, Any]) -> Outcomes:
    """Name each slice that a run recorded. Those by concept differ with the terminology, so they name it."""
    masks = {}
    for key, mask in split["outcomes"].items():
        if (name := key.removeprefix(SLICE_OUTCOME)) != key:
            masks[f"{name} in {split['slice_terminology']}" if name in CONCEPT_SLICES else name] = mask
    return masks


def _learning_curve(run: RunResults, task: str, metric: str) -> LearningCurve:
    # Between two close evaluations a task may have had no update.
    history = [record for record in run.get("history", []) if task in record.get("loss", [task])]
    loss, dev_loss, dev = (
        [record[key][task] for record in history if task in record.get(key, {})]
        for key in ("loss", "dev_loss", "dev")
    )
    scores = [metrics[metric] for metrics in dev]
    epochs = [record.get("epoch", number) for number, record in enumerate(history, 1)]
    return LearningCurve(loss, dev_loss, scores, run.get("best_epoch") or None, epochs)


def _parse_outcomes(texts: dict[str, str], examples: int) -> Outcomes:
    flagged = [name for name in texts if name in _FLAGS or name.startswith(SLICE_OUTCOME)]
    flags = {name: np.frombuffer(texts[name].encode(), "u1") - ord("0") for name in flagged}
    if any(values.max() > 1 for values in flags.values()):
        raise ValueError("a flag is neither 0 nor 1")
    names = [name for name in NUMBER_OUTCOMES if name in texts or (name == "gold" and "answers" in texts)]
    outcomes: Outcomes = {name: np.array(texts[name].split(), np.float32) for name in names}
    outcomes |= {name: values.view(bool) for name, values in flags.items()}
    if any(len(values) != examples for name, values in outcomes.items() if name != "ranks"):
        raise ValueError("not one outcome for each example")
    return outcomes
