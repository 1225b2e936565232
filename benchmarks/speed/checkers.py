"""Time a note checker against a stock model that reads the note in windows, note by note in turns.

python -m benchmarks.speed.checkers checker > results/notes/speed.json
"""

import argparse
import itertools
import json
import sys
import time

import torch

from benchmarks.accuracy.notes.checkers import verify_checker, window_checker
from benchmarks.measuring import turn_order
from biomtdnn.cli.main import guarded
from biomtdnn.data.note_statements import read_statements


def benchmark(arguments: argparse.Namespace) -> None:
    checkers = {
        "checker": verify_checker(arguments.model, arguments.precision),
        "first-reader": verify_checker(arguments.model, arguments.precision, second_reader="none"),
        "stock-large": window_checker(arguments.peer, arguments.precision),
    }
    checkers["stock-large"]("Fever.", ["Fever."])
    notes = [list(rows) for _, rows in itertools.groupby(read_statements("test"), lambda row: row.note_id)]
    chosen, seconds = notes[arguments.every // 2 :: arguments.every], dict.fromkeys(checkers, 0.0)
    for turn, rows in enumerate(chosen):
        for name in turn_order(checkers, turn):
            began = time.perf_counter()
            checkers[name](rows[0].note, [row.statement for row in rows])
            seconds[name] += time.perf_counter() - began
    count = sum(map(len, chosen))
    record = {
        "format": 1,
        "threads": torch.get_num_threads(),
        "precision": arguments.precision,
        "notes": len(chosen),
    }
    each = {name: round(total / count, 3) for name, total in seconds.items()}
    print(json.dumps(record | {"statements": count, "seconds_a_statement": each}, indent=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--peer", default="MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli")
    parser.add_argument("--precision", choices=("fp32", "bf16"), default="fp32")
    parser.add_argument("--every", type=int, default=8, help="time one test note in so many")
    return guarded(lambda: benchmark(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
