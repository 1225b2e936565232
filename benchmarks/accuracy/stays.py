"""Check the invented hospital stays, as Notes and as one pasted text, and record the verdicts.

python -m benchmarks.accuracy.stays checker
python -m benchmarks.accuracy.stays          # only print the recorded figures
"""

import argparse
import datetime
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from benchmarks.accuracy.notes.tables import with_interval
from biomtdnn import Note, load
from biomtdnn.cli.main import guarded
from biomtdnn.files.storage import write_text
from biomtdnn.reports.leaderboard.bootstrap import Bootstrap

STAYS = Path(__file__).parents[2] / "tasks" / "stays"
LETTERS = {"supported": "S", "contradicted": "C", "not stated": "N", None: "-"}
Stay = dict[str, Any]


def read_stays(split: str) -> list[Stay]:
    return list(map(json.loads, (STAYS / f"{split}.jsonl").read_text("utf-8").splitlines()))


def as_notes(stay: Stay) -> list[Note]:
    def date(written: str) -> datetime.date:
        return (datetime.datetime if "T" in written else datetime.date).fromisoformat(written)

    return [Note(one["text"], one["id"], date(one["date"]), one["title"]) for one in stay["notes"]]


def as_pasted(stay: Stay) -> str:
    in_order = sorted(stay["notes"], key=lambda one: one["date"])
    return "\n\n".join(
        f"## {one['date'].replace('T', ' ')} {one['title']}\n{one['text']}" for one in in_order
    )


SOURCES: dict[str, Callable[[Stay], str | list[Note]]] = {"Notes": as_notes, "Pasted": as_pasted}


def check(model: str, stays: list[Stay], target: Path) -> None:
    """Record the verdicts, as a string of letters for each stay. A killed run resumes."""
    checker, unfinished = load(model), target.with_suffix(".unfinished")
    record = {"format": 1, "model": checker.review("Gout.", "", omissions=False).model}
    earlier = json.loads(unfinished.read_bytes()) if unfinished.exists() else {}
    same = earlier.get("model") == json.loads(json.dumps(record["model"]))
    done = earlier["verdicts"] if same else {name: [] for name in SOURCES}
    for name, source in SOURCES.items():
        for stay in tqdm(stays[len(done[name]) :], name, unit=" stays", disable=None):
            verdicts = checker.verify(source(stay), [one["text"] for one in stay["statements"]])
            done[name].append("".join(LETTERS[one.label] for one in verdicts))
            write_text(unfinished, json.dumps(record | {"verdicts": done}, indent=1) + "\n")
    unfinished.replace(target)


def table(stays: list[Stay], verdicts: dict[str, list[str]]) -> Iterator[str]:
    """Give each share in per cent, with a 95% interval from resampling whole stays."""
    rows = [one for stay in stays for one in stay["statements"]]
    bootstrap = Bootstrap([stay["id"] for stay in stays for _ in stay["statements"]])
    gold = np.array([LETTERS[one["label"]] for one in rows])
    is_timed, every = np.array([one["about_time"] for one in rows]), np.ones(len(rows), bool)
    names = [name for name in SOURCES if name in verdicts]
    given = [np.array(list("".join(verdicts[name]))) for name in names]

    def share(values: np.ndarray, among: np.ndarray) -> np.ndarray:
        columns = [values * among, among]
        parts, wholes = np.vstack([np.sum(columns, axis=1), bootstrap.sums(columns)]).T
        return 100 * parts / wholes

    measures = {
        "Right, of three verdicts": ([one == gold for one in given], every),
        "Right, supported or not": ([(one == "S") == (gold == "S") for one in given], every),
        "False statements passed": ([one == "S" for one in given], gold != "S"),
        "True statements failed": ([one != "S" for one in given], gold == "S"),
    }
    titles = ["Statements", *names, *["Difference"] * (len(names) - 1)]
    yield f"| | {' | '.join(titles)} |"
    yield "|---" * (len(titles) + 1) + "|"
    for part, kept in (("", every), (", about time", is_timed), (", others", ~is_timed)):
        for title, (values, among) in measures.items():
            notes, *others = (share(one, among & kept) for one in values)
            cells = map(with_interval, (notes, *others, *(notes - one for one in others)))
            yield f"| {title}{part} | {(among & kept).sum()} | {' | '.join(cells)} |"


def run(arguments: argparse.Namespace) -> None:
    stays, target = read_stays(arguments.split), arguments.output / f"{arguments.split}.json"
    if arguments.model:
        check(arguments.model, stays, target)
    print("\n".join(table(stays, json.loads(target.read_bytes())["verdicts"])))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", help="a saved or stock model")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--output", type=Path, default=Path("results/stays"))
    return guarded(lambda: run(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
