"""Times a model against its exports, and measures their agreement and accuracy on a labelled split.

python scripts/bench_export.py MODEL:TASK [MODEL:TASK...] > results/export.json
"""

import argparse
import functools
import importlib.metadata
import json
import os
import platform
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

import biomtdnn
from biomtdnn.cli.main import guarded
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.evaluation.splits import read_split
from biomtdnn.inference.export.export import export_model
from biomtdnn.models.encoders.pretrained import load_tokenizer, quiet_transformers
from biomtdnn.models.manifest import read_manifest

SOURCE = "source"
_FORMS = {"hf": ("hf", False), "onnx fp32": ("onnx", False), "onnx int8": ("onnx", True)}
_STOCK_BATCH = 16

Pairs = list[tuple[str, str]]
Contender = Callable[[Pairs], np.ndarray]  # from text to probabilities


def ours(folder: Path, task: str) -> Contender:
    model = biomtdnn.load(folder, device="cpu")
    return lambda pairs: np.array([list(item.probabilities.values()) for item in model.predict(pairs, task)])


def stock(folder: Path | str) -> Contender:
    """As a careful user would run it: sorted by length, so that little is padded."""
    with quiet_transformers():
        model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenize = functools.partial(load_tokenizer(folder, offline=False), truncation="only_first")

    @torch.inference_mode()
    def predict(pairs: Pairs) -> np.ndarray:
        order, parts = np.argsort([len(ids) for ids in tokenize(pairs)["input_ids"]]), []
        for start in range(0, len(pairs), _STOCK_BATCH):
            batch = [pairs[row] for row in order[start : start + _STOCK_BATCH]]
            parts.append(model(**tokenize(batch, padding=True, return_tensors="pt")).logits.softmax(-1))
        return torch.cat(parts).numpy()[np.argsort(order)]

    return predict


def measure(model: Path, task: str, arguments: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    manifest, folders = read_manifest(model), {SOURCE: model}
    head = next((head for head in manifest.heads if head.name == task and head.type == "pair"), None)
    if head is None:
        raise BiomtdnnError(f"{model} has no head '{task}' that classifies pairs.")
    fits_stock = not (manifest.knowledge or manifest.hypothesis_only or head.design == "san")
    examples = read_split(load_task(task), arguments.split, None, None).examples[: arguments.limit]
    for name, (form, int8) in _FORMS.items():
        if form != "hf" or fits_stock:
            folders[name] = scratch / name
            export_model(model, folders[name], form, task, int8)
    contenders = {name: stock(path) if name == "hf" else ours(path, task) for name, path in folders.items()}
    pairs = [(example.first, example.second or "") for example in examples]
    gold = np.array([head.labels.index(str(example.label)) for example in examples])
    answers = {name: predict(pairs) for name, predict in contenders.items()}  # which warms them up too

    timed = pairs[:: max(len(pairs) // arguments.timed, 1)][: arguments.timed]
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    for repeat in range(arguments.repeats):
        for name in list(contenders)[:: -1 if repeat % 2 else 1]:  # nobody always goes first
            start = time.perf_counter()
            contenders[name](timed)
            rates[name].append(round(len(timed) / (time.perf_counter() - start), 1))

    def row(name: str) -> dict[str, Any]:
        gaps, chosen = np.abs(answers[name] - answers[SOURCE]).max(1), answers[name].argmax(1)
        return {
            "accuracy": round(float((chosen == gold).mean()), 4),
            "changed_labels": int((chosen != answers[SOURCE].argmax(1)).sum()),
            "largest_probability_gap": float(f"{gaps.max():.2g}"),
            "mean_probability_gap": float(f"{gaps.mean():.2g}"),
            "pairs_per_second": rates[name],
            # Within each repeat, so that a slow spell of the machine falls on both sides.
            "speed_up": round(statistics.median(np.divide(rates[name], rates[SOURCE]).tolist()), 2),
            "megabytes": round(sum(path.stat().st_size for path in folders[name].rglob("*")) / 1e6),
        }

    return {
        "task": task,
        "split": arguments.split,
        "pairs": len(pairs),
        "timed_pairs": len(timed),
        "encoder": manifest.encoder,
        "terminology": manifest.knowledge and manifest.knowledge.terminology,
        "forms": {name: row(name) for name in contenders},
    }


def benchmark(arguments: argparse.Namespace) -> None:
    cases = []
    for case in arguments.cases:
        model, _, task = case.rpartition(":")
        if not model:
            raise BiomtdnnError(f"'{case}' names no task. Give MODEL:TASK.")
        with tempfile.TemporaryDirectory() as scratch:
            cases.append(measure(Path(model), task, arguments, Path(scratch)))
    record = {
        "format": 1,
        "machine": f"{platform.machine()}, {os.cpu_count()} cores",
        "cpu_capability": torch.backends.cpu.get_cpu_capability(),
        "threads": torch.get_num_threads(),
        "versions": {
            name: importlib.metadata.version(name) for name in ("torch", "transformers", "onnxruntime")
        },
        "cases": cases,
    }
    print(json.dumps(record, indent=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", metavar="MODEL:TASK", help="a model, and a pair task of its own")
    parser.add_argument("--split", default="test")
    parser.add_argument("--limit", type=int, help="score the split's first pairs only")
    parser.add_argument("--timed", type=int, default=64, help="pairs in each timing, from all over the split")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    return guarded(lambda: benchmark(arguments))


if __name__ == "__main__":
    sys.exit(main())
