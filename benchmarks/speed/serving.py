"""Time `review` on tables of two sizes, and the server under many clients against the library. Needs Linux.

python -m benchmarks.speed.serving runs/demo/model > results/serving.json
"""

import argparse
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np

import biomtdnn
from benchmarks.measuring import Pairs
from biomtdnn.checking.training_data.pairs import claim_split
from biomtdnn.cli.main import guarded
from biomtdnn.data.note_statements import read_statements

_COMMAND = [sys.executable, "-m", "biomtdnn"]
_CLIENTS = 32


def time_review(model: str, count: int, scratch: Path) -> dict[str, float]:
    """Time the whole command, on rows that each have a note and one statement."""
    rows = read_statements("dev")[::9]  # about one for each note
    with (scratch / "rows.jsonl").open("w", encoding="utf-8") as table:
        for row in itertools.islice(itertools.cycle(rows), count):
            print(json.dumps({"note": row.note, "summary": row.statement}), file=table)
    began = time.perf_counter()
    arguments = ["review", model, str(scratch / "rows.jsonl"), "--output", str(scratch / str(count))]
    with subprocess.Popen([*_COMMAND, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise biomtdnn.BiomtdnnError("The review failed.")
    return {
        "rows": count,
        "seconds": round(time.perf_counter() - began, 1),
        "peak_megabytes": usage.ru_maxrss // 1000,
    }


def send_all(port: int, pairs: Pairs) -> list[tuple[int, float]]:
    """Send one pair a request, from clients that each wait for their answer. Return statuses and seconds."""
    waiting = iter(pairs)

    def client(_: int) -> list[tuple[int, float]]:
        answers = []
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for pair in waiting:
                began = time.perf_counter()
                connection.request(
                    "POST",
                    "/predict",
                    json.dumps({"inputs": pair, "truncate": True}),
                    {"Content-Type": "application/json"},
                )
                (reply := connection.getresponse()).read()
                answers.append((reply.status, time.perf_counter() - began))
        return answers

    with ThreadPoolExecutor(_CLIENTS) as pool:
        return [answer for own in pool.map(client, range(_CLIENTS)) for answer in own]


def time_server(model: str, pairs: Pairs, repeats: int) -> list[dict[str, float]]:
    library, turns = biomtdnn.load(model, device="cpu", precision="auto"), []
    command = [*_COMMAND, "serve", model, "--port=0", "--device=cpu"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(next(line for line in server.stderr or () if "Listening" in line).split(":")[-1][:-2])
            library.predict(pairs[:_CLIENTS])
            send_all(port, pairs[:_CLIENTS])
            for _ in range(repeats):
                began = time.perf_counter()
                library.predict(pairs)
                between = time.perf_counter()
                statuses, seconds = zip(*send_all(port, pairs), strict=True)
                memory = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
                turn = {
                    "library_pairs_per_second": len(pairs) / (between - began),
                    "server_pairs_per_second": len(pairs) / (time.perf_counter() - between),
                    "errors": sum(status != 200 for status in statuses),
                    "median_seconds": float(np.median(seconds)),
                    "p95_seconds": float(np.percentile(seconds, 95)),
                    "server_megabytes": int(memory[0]) // 1000,
                }
                turns.append({name: round(value, 2) for name, value in turn.items()})
        finally:
            server.terminate()
    return turns


def benchmark(arguments: argparse.Namespace) -> None:
    record: dict[str, Any] = {"format": 1, "cores": os.cpu_count(), "clients": _CLIENTS}
    # A child's peak memory starts at its parent's, so this comes before any model is loaded here.
    with tempfile.TemporaryDirectory() as scratch:
        counts = (1, arguments.rows, 10 * arguments.rows)
        record["review"] = [time_review(arguments.model, count, Path(scratch)) for count in counts]
    pairs = [(one.first, one.second or "") for one in claim_split("dev", None).examples][: arguments.pairs]
    record |= {"pairs": len(pairs), "server": time_server(arguments.model, pairs, arguments.repeats)}
    print(json.dumps(record, indent=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--rows", type=int, default=100, help="in the smaller table")
    parser.add_argument("--pairs", type=int, default=320, help="in each of the server's turns")
    parser.add_argument("--repeats", type=int, default=3)
    return guarded(lambda: benchmark(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
