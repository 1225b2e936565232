"""Train the systems that docs/train/results.md compares, and renew their records in results/comparison.

Runs go in runs/comparison. A finished one is kept and a stopped one resumes, so the work can be done in
parts. The records are replaced all at once, when every one of them has a finished run there: a new run
starts from another multi-task model than an old record did, and the two must not share a table.
Delete runs/comparison to measure afresh.
"""

import argparse
import itertools
import re
import sys
from pathlib import Path
from typing import Any

import filelock

import biomtdnn
from benchmarks import OPEN_MIX
from benchmarks.accuracy import comparison_records
from benchmarks.accuracy.comparison_records import finished_runs
from biomtdnn.cli.main import guarded
from biomtdnn.errors import BiomtdnnError

RUNS, RECORDS = Path("runs/comparison"), Path("results/comparison")
MULTI_TASK_RUN = Path("pretrain")
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

# Every system uses these settings, which were chosen for the single-task one. Two cores allow few epochs.
LEARNING_RATE = 1e-4
TASKS: dict[str, dict[str, Any]] = {
    "check-covid": {"epochs": 2, "batch_size": 8},
    "mqp": {"epochs": 1, "batch_size": 8},
    "clinical-sample": {"epochs": 2, "batch_size": 16},
    "healthver-sample": {"epochs": 1, "batch_size": 8},
    "rqe": {"epochs": 1, "batch_size": 8, "mixing": {"cap": 1500}},
}
ONE_SEED_TASKS = ("healthver-sample", "rqe")
SYSTEMS: dict[str, dict[str, Any]] = {
    "single-task": {"terminology": None, "init_from": None, "encoder": ENCODER},
    "mt-dnn": {"terminology": None},
    "paper": {"knowledge": {"method": "paper"}},
    "facts": {"knowledge": {"method": "facts"}},
    "shuffled": {"knowledge": {"method": "facts", "shuffled": True}},
    "hypothesis-only": {"terminology": None, "hypothesis_only": True},
}
_FINE_TUNING_RUN = re.compile(rf"({'|'.join(TASKS)})/({'|'.join(SYSTEMS)})/seed-(-?\d+)")


def fine_tuning_settings(run: Path) -> dict[str, Any]:
    """Return the overrides of `finetune-open` for a run named TASK/SYSTEM/seed-N."""
    task, system, seed = run.parts
    settings: dict[str, Any] = {"init_from": RUNS / MULTI_TASK_RUN / "model"} | TASKS[task] | SYSTEMS[system]
    if settings["init_from"] is None:
        settings["epochs"] *= 2  # a stock encoder has the task itself to learn
    return settings | {
        "tasks": [task],
        "seed": int(seed.removeprefix("seed-")),
        "learning_rate": LEARNING_RATE,
    }


def train(run: Path) -> None:
    """Train or resume a run. If it is finished, check that its settings, data and start are today's."""
    started_earlier = (RUNS / run).exists()
    try:
        if run == MULTI_TASK_RUN:
            biomtdnn.train(OPEN_MIX, output=RUNS / run, epochs=1)
        else:
            biomtdnn.train("finetune-open", output=RUNS / run, **fine_tuning_settings(run))
    except BiomtdnnError as error:
        if started_earlier:
            raise BiomtdnnError(f"{error} If the earlier run is out of date, delete {RUNS / run}.") from None
        raise


def finished_fine_tuning_runs() -> list[Path]:
    return sorted(run for run in finished_runs(RUNS) if _FINE_TUNING_RUN.fullmatch(run.as_posix()))


def with_multi_task_run(runs: list[Path]) -> list[Path]:
    """Put the multi-task run before `runs`, if any of them starts from it."""
    return [MULTI_TASK_RUN, *runs] if any(fine_tuning_settings(run)["init_from"] for run in runs) else runs


def renew_records() -> None:
    """Replace the records if every one of them has a finished run, and say what was done."""
    with filelock.FileLock(RUNS / ".records.lock"):  # parts of the comparison may run side by side
        comparison_records.restore(RECORDS)
        runs, recorded = with_multi_task_run(finished_fine_tuning_runs()), finished_runs(RECORDS)
        if missing := sorted(recorded - set(runs)):
            print(
                f"{RECORDS} is unchanged: {len(missing)} of its {len(recorded)} runs, such as {missing[0]}, "
                f"are not yet in {RUNS}. Train those too to renew it. "
                f"`biomtdnn leaderboard {RUNS}` shows the new runs so far."
            )
            return
        comparison_records.replace(RECORDS, RUNS, runs)
    print(f"Wrote {len(runs)} records in {RECORDS}. Run `make results`, and check the page's conclusions.")


def compare(tasks: list[str], systems: list[str], seeds: list[int]) -> None:
    wanted = [
        Path(task, system, f"seed-{seed}")
        for task, seed, system in itertools.product(tasks, seeds, systems)
        if task not in ONE_SEED_TASKS or seed <= 1
    ]
    if not wanted:
        raise BiomtdnnError(f"There is nothing to train: {' and '.join(ONE_SEED_TASKS)} have seed 1 only.")
    # Earlier runs will become records too, so they are checked, and before hours go into the new ones.
    for run in with_multi_task_run(list(dict.fromkeys([*finished_fine_tuning_runs(), *wanted]))):
        train(run)
    renew_records()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    arguments = parser.parse_args()
    return guarded(lambda: compare(arguments.tasks, arguments.systems, arguments.seeds))


if __name__ == "__main__":
    sys.exit(main())
