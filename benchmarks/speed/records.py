"""Time one summary against 20 notes and against 200, in CPU seconds, and record the result.

python -m benchmarks.speed.records checker
"""

import argparse
import datetime
import json
import random
import re
import sys
import time
from pathlib import Path

from benchmarks.accuracy.stays import read_stays
from biomtdnn import Note
from biomtdnn.checking.checker import Checker
from biomtdnn.cli.main import guarded
from biomtdnn.files.storage import write_text
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options

SUMMARY = [
    "She was confused on admission.",
    "She was treated with intravenous antibiotics.",
    "Her chest X-ray showed consolidation.",
    "Creatinine peaked at 2.1.",
    "She takes metoprolol 50 mg twice daily.",
    "She has no abdominal pain.",
]
_PARTS = 4  # of the dev stays' short notes, in each of these


def invented_notes(count: int) -> list[Note]:
    """Join the dev stays' notes at random and change their numbers, so that few are copies."""
    rng, texts = random.Random(0), [note["text"] for stay in read_stays("dev") for note in stay["notes"]]
    joined = ("\n\n".join(rng.sample(texts, _PARTS)) for _ in range(count))
    varied = (re.sub(r"\d\b", lambda _: str(rng.randrange(1, 10)), text) for text in joined)
    start, step = datetime.datetime(2024, 3, 1), datetime.timedelta(hours=6)
    return [Note(text, date=start + number * step) for number, text in enumerate(varied)]


def measure(checker: Checker, count: int) -> dict[str, float]:
    notes, start = invented_notes(count), time.process_time()
    record = checker.read(notes)
    read = time.process_time()
    list(checker.verify(record, SUMMARY))
    return {
        "notes": count,
        "words": sum(len(note.text.split()) for note in notes),
        "reading_seconds": round(read - start, 1),
        "summary_seconds": round(time.process_time() - read, 1),
    }


def run(arguments: argparse.Namespace) -> None:
    checker = Checker(load_engine(arguments.model, Options()), omissions=False)
    list(checker.verify(invented_notes(2), SUMMARY[:2]))  # so that nothing is loaded while it is timed
    sizes = [measure(checker, count) for count in (20, 200)]
    ratio = round(sizes[1]["summary_seconds"] / sizes[0]["summary_seconds"], 2)
    text = json.dumps({"format": 1, "sentences": len(SUMMARY), "sizes": sizes, "ratio": ratio}, indent=1)
    write_text(arguments.output, text + "\n")
    print(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", help="a saved or stock model")
    parser.add_argument("--output", type=Path, default=Path("results/stays/speed.json"))
    return guarded(lambda: run(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
