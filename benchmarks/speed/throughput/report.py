"""This module lays out the record of `make bench` as the Markdown tables of docs/reference/speed.md."""

import statistics
from collections import defaultdict
from typing import Any

from biomtdnn.reports.leaderboard.tables import markdown_table

BIOMTDNN = "biomtdnn"
WITHOUT_ONEDNN = "biomtdnn without oneDNN"
TRAINER = "Trainer"
GROUPED_TRAINER = "Trainer, length-grouped"
CROSS_ENCODER = "CrossEncoder"

Timings = list[dict[str, Any]]


def as_markdown(record: dict[str, Any]) -> str:
    jobs: dict[str, dict[tuple[str, str], dict[str, Timings]]] = defaultdict(lambda: defaultdict(dict))
    for timing in record["timings"]:
        case = jobs[timing["job"]][timing["encoder"], timing["data"]]
        case.setdefault(timing["contender"], []).append(timing)
    rates = record["matrix_gflops"]
    best = max(rates["torch"], rates["biomtdnn"])
    train, predict = (
        [
            [*case, name, *_system_cells(timings, contenders[BIOMTDNN], best)]
            for case, contenders in jobs[job].items()
            for name, timings in sorted(contenders.items(), key=lambda item: item[0].lower())
        ]
        for job in ("train", "predict")
    )
    scaling = [
        [
            *case,
            *(f"{timings[BIOMTDNN][0][key]:.1f}" for key in ("seconds", "updates")),
            f"{timings[BIOMTDNN][0]['peak_mb']:,.0f}",
        ]
        for case, timings in jobs["scale"].items()
    ]
    knowledge = [
        [encoder, "{median:.3f} ({low:.3f} to {high:.3f})".format(**timings[BIOMTDNN][0])]
        for (encoder, _), timings in jobs["knowledge"].items()
    ]
    who, outcome = ["Encoder", "Data", "System"], ["biomtdnn's speed-up", "Peak MB"]
    tables = [
        ([*who, "Real tokens/s", *outcome, "Share of matrix rate"], train),
        ([*who, "Pairs/s", *outcome], predict),
        (["Encoder", "Step time with knowledge / without (quartiles)"], knowledge),
        (["Encoder", "Examples", "Whole run, s", "Its updates, s", "Peak MB"], scaling),
    ]
    return "\n".join(
        [
            *(markdown_table(header, rows) for header, rows in tables if rows),
            f"Matrix rate: {rates['torch']:.0f} GFLOP/s by PyTorch's route, "
            f"{rates['biomtdnn']:.0f} by biomtdnn's. "
            f"`biomtdnn --help`: {statistics.median(record['help_seconds']):.2f} s.",
        ]
    )


def _system_cells(timings: Timings, biomtdnn_timings: Timings, matrix_rate: float) -> list[str]:
    """Format one system's rate, biomtdnn's speed-up over it, its memory and its share of the matrix rate."""
    rates = [timing["rate"] for timing in timings]
    # Within each repeat, so that a slow spell of the machine falls on both sides.
    ratios = [ours["rate"] / rate for ours, rate in zip(biomtdnn_timings, rates, strict=True)]
    cells = [
        _median_and_range(rates, ",.0f"),
        "" if timings is biomtdnn_timings else _median_and_range(ratios, ".2f"),
        f"{max(timing['peak_mb'] for timing in timings):,.0f}",
    ]
    if "gflops" in timings[0]:
        cells.append(f"{statistics.median(timing['gflops'] for timing in timings) / matrix_rate:.0%}")
    return cells


def _median_and_range(values: list[float], form: str) -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
