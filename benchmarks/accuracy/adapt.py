"""Time `biomtdnn adapt` on 300 HealthVer pairs, and score what the demo's model gains and forgets."""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import biomtdnn
from biomtdnn.cli.main import guarded
from biomtdnn.data.tasks import load_task
from biomtdnn.splits import read_split

ROWS = 300
WAYS = {"adapted": [], "without its earlier data": ["--earlier", "none"]}


def write_rows(path: Path) -> None:
    examples = read_split(load_task("healthver-sample"), "train", None, None).examples
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as out:
        rows = ((one.first, one.second, one.label) for one in random.Random(0).sample(examples, ROWS))
        csv.writer(out).writerows([("premise", "hypothesis", "label"), *rows])


def test_scores(folder: Path) -> dict[str, float]:
    model = biomtdnn.load(folder)
    tasks = ("healthver-sample", "clinical-sample")
    return {task: model.evaluate(task, "test")["metrics"]["accuracy"] for task in tasks}


def measure(model: Path, runs: Path) -> None:
    write_rows(rows := runs / "healthver.csv")
    record: dict[str, Any] = {"format": 1, "cores": os.cpu_count(), "before": {"test": test_scores(model)}}
    for number, (name, options) in enumerate(WAYS.items(), 1):
        output, began = runs / str(number), time.monotonic()
        command = [sys.executable, "-m", "biomtdnn", "adapt", model, rows, "--output", output, *options]
        subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
        seconds, report = round(time.monotonic() - began), json.loads((output / "report.json").read_text())
        del report["errors"]
        record[name] = {"seconds": seconds, "test": test_scores(output / "model"), "report": report}
    print(json.dumps(record, indent=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=Path("runs/demo/model"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as runs:  # a resumed run would be timed short
        return guarded(lambda: measure(arguments.model, Path(runs)))


if __name__ == "__main__":
    sys.exit(main())
