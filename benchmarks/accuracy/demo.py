"""Scores and times the demo's model against a far larger stock one.

make demo && python scripts/eval_demo.py > results/demo-checks.json
"""

import argparse
import json
import os
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

import biomtdnn
from benchmarks.speed.export import Pairs, stock
from biomtdnn.cli.main import guarded
from biomtdnn.data.tasks import load_task
from biomtdnn.inference.evaluation.splits import read_split
from biomtdnn.models.saved import load_model

Labeller = Callable[[Pairs], list[str]]


def ours(folder: Path) -> Labeller:
    model = biomtdnn.load(folder, device="cpu", abstain_below=0)
    return lambda pairs: [str(answer.label) for answer in model.predict(pairs)]


def theirs(name: str) -> Labeller:
    labels, predict = transformers.AutoConfig.from_pretrained(name).id2label, stock(name)
    return lambda pairs: [labels[index].lower() for index in predict(pairs).argmax(1).tolist()]


def outcomes(labeller: Labeller, pairs: Pairs, gold: list[str]) -> str:
    """As in results.json: a 1 for each right answer."""
    return "".join(str(int(answer == label)) for answer, label in zip(labeller(pairs), gold, strict=True))


def rates(labellers: dict[str, Labeller], pairs: Pairs, repeats: int) -> dict[str, list[float]]:
    """Pairs a second, from text to labels, in turns."""
    found = defaultdict(list)
    for repeat in range(repeats):
        for name in list(labellers)[:: -1 if repeat % 2 else 1]:
            start = time.perf_counter()
            labellers[name](pairs)
            found[name].append(round(len(pairs) / (time.perf_counter() - start), 2))
    return found


def evaluate(arguments: argparse.Namespace) -> None:
    folders = {"demo": arguments.demo / "model", "no-knowledge": arguments.demo / "no-knowledge/seed-1/model"}
    labellers = {name: ours(folder) for name, folder in folders.items()} | {"peer": theirs(arguments.peer)}
    split = read_split(load_task("clinical-fresh"), "test", None, None)
    pairs = [(example.first, example.second or "") for example in split.examples]
    gold = [str(example.label) for example in split.examples]
    right = {name: outcomes(labeller, pairs, gold) for name, labeller in labellers.items()}  # and warms up
    speeds = rates(labellers, pairs[: arguments.timed], arguments.repeats)
    record: dict[str, Any] = {
        "format": 1,
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "peer": arguments.peer,
        "parameters": sum(w.numel() for w in load_model(folders["demo"]).system.model.parameters()),
        "fresh": {"fingerprint": split.fingerprint, "right": right},
        "timed_pairs": len(pairs[: arguments.timed]),
        "pairs_per_second": speeds,
        "speed_up": round(statistics.median(np.divide(speeds["demo"], speeds["peer"]).tolist()), 2),
    }
    print(json.dumps(record, indent=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--demo", type=Path, default=Path("runs/demo"))
    parser.add_argument("--peer", default="facebook/bart-large-mnli")
    parser.add_argument("--timed", type=int, default=96, help="pairs in each timing")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    return guarded(lambda: evaluate(arguments))


if __name__ == "__main__":
    sys.exit(main())
