"""List the omissions of the labelled notes with one system, and record them.

python -m benchmarks.accuracy.real_omissions.run checker
python -m benchmarks.accuracy.real_omissions.run concepts
python -m benchmarks.accuracy.real_omissions.run swapped --every 13
python -m benchmarks.accuracy.real_omissions.tables
"""

import argparse
import json
import sys
from pathlib import Path

from tqdm import tqdm

from benchmarks.accuracy.real_omissions.finders import FINDERS
from biomtdnn.checking.checker import Checker
from biomtdnn.cli.main import guarded
from biomtdnn.data.real_omissions import read_visits
from biomtdnn.files.storage import write_text
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import NONE, Options


def run(arguments: argparse.Namespace) -> None:
    checker = Checker(load_engine(arguments.model, Options(second_reader=NONE)))
    find, listed = FINDERS[arguments.system](checker), {}
    notes = [(visit, note) for visit in read_visits(arguments.split) for note in visit.notes]
    for visit, note in tqdm(notes[:: arguments.every], unit=" notes", disable=None):
        listed[f"{visit.visit}/{note.system}"] = [
            [one.start, one.end, round(one.probability, 3), one.kind, one.severity]
            for one in find(visit.transcript, note.text)
        ]
    record = {"format": 1, "model": checker.model, "listed": listed}
    write_text(arguments.output / arguments.split / f"{arguments.system}.json", json.dumps(record) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("system", choices=FINDERS)
    parser.add_argument("--model", default="checker")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--every", type=int, default=1, help="read only every so many notes")
    parser.add_argument("--output", type=Path, default=Path("results/real-omissions"))
    return guarded(lambda: run(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
