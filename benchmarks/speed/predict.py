"""Measure the time and peak memory of `predict`, and of each file reader, at N and 10N rows, on Linux.

python -m benchmarks.speed.predict runs/demo/model > results/predict.json
"""

import argparse
import csv
import json
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.measuring import linux_megabytes
from biomtdnn.data.loading import load_split
from biomtdnn.data.pairs import read_pairs
from biomtdnn.data.tasks import load_task

COLUMNS = ("id", "premise", "hypothesis")


def write_pairs(path: Path, size: int) -> Path:
    """Write `size` pairs by repeating the bundled sample. Each text is numbered, so no cache can answer."""
    sample = load_split(load_task("clinical-sample"), "train").examples
    drawn = (sample[number % len(sample)] for number in range(size))
    rows = [(str(n), f"Bed {n:06}: {e.first}", f"Bed {n:06}: {e.second}") for n, e in enumerate(drawn)]
    records = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows([COLUMNS, *rows])
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    elif path.suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.Table.from_pylist(records), path)
    else:
        import openpyxl

        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in (COLUMNS, *rows):
            sheet.append(row)
        book.save(path)
    return path


def measure(path: Path, warm_up: Path, model: str | None) -> dict[str, float]:
    """Time predicting a file, or only reading it if there is no model. Call this in a new process.

    Loading and the warm-up count in the memory, and not in the time.
    """
    work: Callable[[Path], object] = count_rows
    if model:
        from biomtdnn.cli.prediction_files import predict_file
        from biomtdnn.inference.loading import load_engine
        from biomtdnn.inference.options import Options

        engine = load_engine(model, Options(device="cpu"))

        def work(source: Path) -> None:
            with source.with_suffix(".out").open("w", encoding="utf-8") as out:
                predict_file(engine, source, out, None)

    work(warm_up)
    start = time.perf_counter()
    work(path)
    seconds = time.perf_counter() - start
    return {"seconds": round(seconds, 3), "peak_megabytes": round(linux_megabytes("VmHWM"))}


def count_rows(path: Path) -> int:
    return sum(1 for _ in read_pairs(path))


def measure_two_sizes(folder: Path, suffix: str, rows: int, model: str | None = None) -> dict[str, Any]:
    warm_up, runs = write_pairs(folder / f"warm-up.{suffix}", 32), []
    for size in (rows, 10 * rows):
        path = write_pairs(folder / f"{size}.{suffix}", size)
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            runs.append({"rows": size, **fresh.apply(measure, (path, warm_up, model))})
    return {
        "runs": runs,
        "time_ratio": round(runs[1]["seconds"] / runs[0]["seconds"], 2),
        "memory_ratio": round(runs[1]["peak_megabytes"] / runs[0]["peak_megabytes"], 2),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a saved model with one pair head")
    parser.add_argument("--rows", type=int, default=4096, help="N (default: the rows held at a time)")
    parser.add_argument("--reader-rows", type=int, default=20_000, help="N for the readers alone")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results = {
            "format": 1,
            "model": arguments.model,
            "cores": os.cpu_count(),
            "omp_num_threads": os.environ.get("OMP_NUM_THREADS"),
            "predict": measure_two_sizes(Path(scratch), "csv", arguments.rows, arguments.model),
            "readers": {
                suffix: measure_two_sizes(Path(scratch), suffix, arguments.reader_rows)
                for suffix in ("csv", "jsonl", "parquet", "xlsx")
            },
        }
    print(json.dumps(results, indent=2))
    return 0


if __name__ == "__main__":
    sys.exit(main())
