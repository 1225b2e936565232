"""Time a model against its exports, and measure their agreement and accuracy on a labelled split.

python -m benchmarks.speed.export MODEL:TASK [MODEL:TASK...] > results/export.json
"""

import argparse
import functools
import importlib.metadata
import json
import os
import platform
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

import biomtdnn
from benchmarks.measuring import Pairs, median_speed_up, pairs_per_second
from biomtdnn.cli.main import guarded
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.export.export import export_model
from biomtdnn.models.encoders.hub import quiet_transformers
from biomtdnn.models.encoders.tokenizers import load_tokenizer
from biomtdnn.models.manifest import read_manifest
from biomtdnn.splits import read_split

SOURCE = "source"
# By the name in the record: the export format, and whether its weights are int8.
_FORMS = {"hf": ("hf", False), "onnx fp32": ("onnx", False), "onnx int8": ("onnx", True)}
_TRANSFORMERS_BATCH = 16

Contender = Callable[[Pairs], np.ndarray]  # from pairs of texts to probabilities, [pairs, labels]


def biomtdnn_predictor(folder: Path, task: str) -> Contender:
    model = biomtdnn.load(folder, device="cpu")
    return lambda pairs: np.array([list(item.probabilities.values()) for item in model.predict(pairs, task)])


def transformers_predictor(folder: Path | str) -> Contender:
    """Run stock transformers as a careful user would: sorted by length, so that little is padded."""
    with quiet_transformers():
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder, dtype=torch.float32, trust_remote_code=False
        )
    tokenize = functools.partial(load_tokenizer(folder), truncation="only_first")

    @torch.inference_mode()
    def predict(pairs: Pairs) -> np.ndarray:
        order, parts = np.argsort([len(ids) for ids in tokenize(pairs)["input_ids"]]), []
        for start in range(0, len(pairs), _TRANSFORMERS_BATCH):
            batch = [pairs[row] for row in order[start : start + _TRANSFORMERS_BATCH]]
            parts.append(model(**tokenize(batch, padding=True, return_tensors="pt")).logits.softmax(-1))
        return torch.cat(parts).numpy()[np.argsort(order)]

    return predict


def measure_exports(model: Path, task: str, arguments: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    """Export one model in every form that fits it, and compare each form with the model itself."""
    manifest, folders = read_manifest(model), {SOURCE: model}
    head = next((head for head in manifest.heads if head.name == task and head.type == "pair"), None)
    if head is None:
        raise BiomtdnnError(f"{model} has no head '{task}' that classifies pairs.")
    has_hf_export = not (manifest.knowledge or manifest.hypothesis_only or head.design == "san")
    examples = read_split(load_task(task), arguments.split, None, None).examples[: arguments.limit]
    for name, (form, int8) in _FORMS.items():
        if form != "hf" or has_hf_export:
            folders[name] = scratch / name
            export_model(model, folders[name], form, task, int8)
    contenders = {
        name: transformers_predictor(path) if name == "hf" else biomtdnn_predictor(path, task)
        for name, path in folders.items()
    }
    pairs = [(example.first, example.second or "") for example in examples]
    gold = np.array([head.labels.index(str(example.label)) for example in examples])
    answers = {name: predict(pairs) for name, predict in contenders.items()}  # which warms them up too

    timed = pairs[:: max(len(pairs) // arguments.timed, 1)][: arguments.timed]
    rates = pairs_per_second(contenders, timed, arguments.repeats, digits=1)

    def summary(name: str) -> dict[str, Any]:
        gaps, chosen = np.abs(answers[name] - answers[SOURCE]).max(1), answers[name].argmax(1)
        return {
            "accuracy": round(float((chosen == gold).mean()), 4),
            "changed_labels": int((chosen != answers[SOURCE].argmax(1)).sum()),
            "largest_probability_gap": float(f"{gaps.max():.2g}"),
            "mean_probability_gap": float(f"{gaps.mean():.2g}"),
            "pairs_per_second": rates[name],
            "speed_up": median_speed_up(rates[name], rates[SOURCE]),
            "megabytes": round(sum(path.stat().st_size for path in folders[name].rglob("*")) / 1e6),
        }

    return {
        "task": task,
        "split": arguments.split,
        "pairs": len(pairs),
        "timed_pairs": len(timed),
        "encoder": manifest.encoder,
        "terminology": manifest.knowledge and manifest.knowledge.terminology,
        "forms": {name: summary(name) for name in contenders},
    }


def benchmark(arguments: argparse.Namespace) -> None:
    cases = []
    for case in arguments.cases:
        model, _, task = case.rpartition(":")
        if not model:
            raise BiomtdnnError(f"'{case}' names no task. Give MODEL:TASK.")
        with tempfile.TemporaryDirectory() as scratch:
            cases.append(measure_exports(Path(model), task, arguments, Path(scratch)))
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
