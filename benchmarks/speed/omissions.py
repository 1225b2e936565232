"""Time what omissions add to a review, and how their time grows with the source, in CPU seconds.

python -m benchmarks.speed.omissions > results/real-omissions/speed.json
"""

import argparse
import json
import sys
import time

from biomtdnn.checking.checker import Checker
from biomtdnn.cli.main import guarded
from biomtdnn.data.real_omissions import read_visits
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options


def seconds(checker: Checker, source: str, summary: str, verifies: bool) -> tuple[float, float]:
    """Time a review's two halves. The first reads the source, and gives the verdicts."""
    began = time.process_time()
    record, statements = checker.read(source), checker.statements(summary)
    if verifies:
        list(checker.verify(record, statements))
    middle = time.process_time()
    checker.completeness(record, statements)
    return middle - began, time.process_time() - middle


def measure(model: str, notes: int) -> None:
    checker, visits = Checker(load_engine(model, Options())), read_visits("test")
    pairs = [(one.transcript, note.text) for one in visits for note in one.notes if note.system == "gpt4"]
    assert checker.model  # opens the second reader, so that loading is not timed
    checker.review("She has a fever.", "Fever.")
    verdicts, omissions = map(sum, zip(*(seconds(checker, *one, True) for one in pairs[:notes]), strict=True))
    (first, summary), joined = pairs[0], "\n".join(source for source, _ in pairs)
    growth = {
        size: seconds(checker, joined[:size], summary, False)[1] for size in (len(first), 10 * len(first))
    }
    each = {"verdicts": round(verdicts / notes, 1), "omissions": round(omissions / notes, 1)}
    by_size = {size: round(one, 1) for size, one in growth.items()}
    print(json.dumps({"format": 1, "notes": notes, "seconds_a_note": each, "by_characters": by_size}))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="checker")
    parser.add_argument("--notes", type=int, default=4, help="of GPT-4's, from the test visits")
    arguments = parser.parse_args()
    return guarded(lambda: measure(arguments.model, arguments.notes))


if __name__ == "__main__":
    sys.exit(main())
