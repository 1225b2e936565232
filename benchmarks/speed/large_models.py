"""Measure a large encoder's training speed and peak memory with each way of saving them."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.speed.throughput import contenders, workloads
from benchmarks.speed.throughput.__main__ import in_new_process
from biomtdnn.models.kernels import cpu_has_bf16
from biomtdnn.reports.leaderboard.tables import markdown_table
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, parse_overrides, read_config

OPTIONS = (
    "",
    "gradient_checkpointing=true",
    "freeze=16",
    "lora.rank=16",
    "lora.rank=16 gradient_checkpointing=true",
    "lora.rank=16 weights=bf16",
)


def time_largest_batch(values: dict[str, Any]) -> contenders.Timing:
    """Time an epoch's largest batch, after the smallest has made the optimiser's state."""
    config, tasks = TrainConfig.parse(values, "options"), workloads.load_workload("MedNLI-like")[1]
    updater = contenders.build_updater(config, tasks, config.stock_encoder, None)
    batches = [units for _, units in updater.schedule.epoch(0)]
    tokens = [int(updater.tokens(tasks[0], units).sum()) for units in batches]
    updater.update(0, tasks[0], batches[np.argmin(tokens)])
    start = contenders.now()
    updater.update(1, tasks[0], batches[np.argmax(tokens)])
    trained = sum(weight.numel() for weight in updater.model.parameters() if weight.requires_grad)
    return {"tokens": max(tokens), "rate": max(tokens) / (contenders.now() - start), "trained": trained}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="changes to finetune-best")
    parser.add_argument("--output", type=Path, default=Path("runs/large-models.json"))
    arguments = parser.parse_args()
    base = merge(read_config("finetune-best"), parse_overrides(arguments.overrides))
    timings: dict[str, contenders.Timing] = {}
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    has_bf16 = torch.cuda.is_available() or cpu_has_bf16()  # an imitation takes many minutes a batch
    for options in (one for one in OPTIONS if has_bf16 or "bf16" not in one):
        timing = in_new_process(time_largest_batch, merge(base, parse_overrides(options.split())))
        print(options, timing, file=sys.stderr)
        timings[options or "none"] = timing
        record = {
            "format": 1,
            "encoder": base["encoder"],
            "batch_size": base["batch_size"],
            "timings": timings,
        }
        arguments.output.write_text(json.dumps(record, indent=1) + "\n")
    rows = [
        [options, f"{one['trained'] / 1e6:.0f}", f"{one['peak_mb'] / 1000:.1f}", f"{one['rate']:.0f}"]
        for options, one in timings.items()
    ]
    print(markdown_table(["Options", "Trained weights, millions", "Peak GB", "Tokens/s"], rows))


if __name__ == "__main__":
    main()
