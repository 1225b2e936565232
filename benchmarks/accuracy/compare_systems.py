"""Trains the systems that docs/results.md compares, and copies each run's record into results/comparison.

A run with a record is left alone, so the script resumes. Delete results/comparison to measure afresh.
"""

import argparse
import itertools
import shutil
import sys
from pathlib import Path
from typing import Any

import biomtdnn
from biomtdnn.cli.main import guarded

RUNS, RECORDS = Path("runs/comparison"), Path("results/comparison")
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

# For every system, though chosen for the single-task baseline. Two cores allow few epochs.
LEARNING_RATE = 1e-4
TASKS: dict[str, dict[str, Any]] = {
    "check-covid": {"epochs": 2, "batch_size": 8},
    "mqp": {"epochs": 1, "batch_size": 8},
    "clinical-sample": {"epochs": 2, "batch_size": 16},
    "healthver-sample": {"epochs": 1, "batch_size": 8},
    "rqe": {"epochs": 1, "batch_size": 8, "mixing": {"cap": 1500}},
}
ONE_SEED = ("healthver-sample", "rqe")
SYSTEMS: dict[str, dict[str, Any]] = {
    "single-task": {"terminology": None, "init_from": None, "encoder": ENCODER},
    "mt-dnn": {"terminology": None},
    "paper": {"knowledge": {"method": "paper"}},
    "facts": {"knowledge": {"method": "facts"}},
    "shuffled": {"knowledge": {"method": "facts", "shuffled": True}},
    "hypothesis-only": {"terminology": None, "hypothesis_only": True},
}


def record(name: Path, config: str, **settings: Any) -> None:
    biomtdnn.train(config, output=RUNS / name, **settings)
    (RECORDS / name).mkdir(parents=True, exist_ok=True)
    shutil.copyfile(RUNS / name / "results.json", RECORDS / name / "results.json")


def compare(arguments: argparse.Namespace) -> None:
    for task, seed, system in itertools.product(arguments.tasks, arguments.seeds, arguments.systems):
        name = Path(task, system, f"seed-{seed}")
        if (RECORDS / name / "results.json").exists() or (task in ONE_SEED and seed > 1):
            continue
        settings: dict[str, Any] = {"init_from": RUNS / "pretrain" / "model"} | TASKS[task] | SYSTEMS[system]
        if settings["init_from"] is None:
            settings["epochs"] *= 2  # a stock encoder has the task itself to learn
        elif not settings["init_from"].exists():
            record(Path("pretrain"), "pretrain-open", epochs=1)
        record(name, "finetune-open", tasks=[task], seed=seed, learning_rate=LEARNING_RATE, **settings)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    arguments = parser.parse_args()
    return guarded(lambda: compare(arguments))


if __name__ == "__main__":
    sys.exit(main())
