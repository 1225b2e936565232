"""Score and time the demo's model against a far larger stock one.

make demo && python -m benchmarks.accuracy.demo > results/demo-checks.json
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers

import biomtdnn
from benchmarks.measuring import Pairs, median_speed_up, pairs_per_second
from benchmarks.speed.export import transformers_predictor
from biomtdnn.cli.main import guarded
from biomtdnn.data.tasks import load_task
from biomtdnn.models.saved import load_model
from biomtdnn.splits import read_split

Labeller = Callable[[Pairs], list[str]]


def biomtdnn_labeller(folder: Path) -> Labeller:
    model = biomtdnn.load(folder, device="cpu", abstain_below=0)
    return lambda pairs: [str(answer.label) for answer in model.predict(pairs)]


def transformers_labeller(name: str) -> Labeller:
    labels, predict = (
        transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).id2label,
        transformers_predictor(name),
    )
    return lambda pairs: [labels[index].lower() for index in predict(pairs).argmax(1).tolist()]


def right_answers(labeller: Labeller, pairs: Pairs, gold: list[str]) -> str:
    """Return a 1 for each right answer and a 0 for each wrong one, as results.json does."""
    return "".join(str(int(answer == label)) for answer, label in zip(labeller(pairs), gold, strict=True))


def evaluate(arguments: argparse.Namespace) -> None:
    folders = {"demo": arguments.demo / "model", "no-knowledge": arguments.demo / "no-knowledge/seed-1/model"}
    labellers = {name: biomtdnn_labeller(folder) for name, folder in folders.items()}
    labellers["peer"] = transformers_labeller(arguments.peer)
    split = read_split(load_task("clinical-fresh"), "test", None, None)
    pairs = [(example.first, example.second or "") for example in split.examples]
    gold = [str(example.label) for example in split.examples]
    # Scoring comes first, so that it warms the models up for the timing.
    right = {name: right_answers(labeller, pairs, gold) for name, labeller in labellers.items()}
    speeds = pairs_per_second(labellers, pairs[: arguments.timed], arguments.repeats, digits=2)
    record: dict[str, Any] = {
        "format": 1,
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "peer": arguments.peer,
        "parameters": sum(w.numel() for w in load_model(folders["demo"]).model.parameters()),
        "fresh": {"fingerprint": split.fingerprint, "right": right},
        "timed_pairs": len(pairs[: arguments.timed]),
        "pairs_per_second": speeds,
        "speed_up": median_speed_up(speeds["demo"], speeds["peer"]),
    }
    print(json.dumps(record, indent=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--demo", type=Path, default=Path("runs/demo"))
    parser.add_argument("--peer", default="MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli")
    parser.add_argument("--timed", type=int, default=96, help="pairs in each timing")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    return guarded(lambda: evaluate(arguments))


if __name__ == "__main__":
    sys.exit(main())
