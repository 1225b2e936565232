"""Score negation, hypothetical, historical and experiencer marks on the NegEx test kit, beside medspaCy.

    python -m benchmarks.accuracy.assertions --halves dev test --medspacy ENV/bin/python

The data folder holds negex/rsAnnotations-*.txt. ENV is an environment of its own with medspaCy in it.
"""

import argparse
import csv
import json
import random
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from biomtdnn.cli.main import guarded
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import data_folder
from biomtdnn.text.document import Document

MARKS = ("negated", "hypothetical", "historical", "family")
_SEED = 0


class Row(NamedTuple):
    sentence: str  # in lower case, since the kit's capitals give the finding away
    span: tuple[int, int] | None  # None if the kit cut the sentence inside its finding
    marks: dict[str, bool]


def read_halves(data: Path) -> dict[str, list[Row]]:
    """Split the distinct sentences in two by a fixed seed. A sentence's rows stay together."""
    path = next(data.glob("negex/rsAnnotations-*.txt"), None)
    if path is None:
        raise BiomtdnnError(f"{data / 'negex'} has no rsAnnotations file.")
    with path.open(encoding="utf-8", newline="") as stream:
        rows = [_row(*fields[2:7]) for fields in csv.reader(stream, delimiter="\t")]
    sentences = sorted({" ".join(row.sentence.split()) for row in rows})
    random.Random(_SEED).shuffle(sentences)
    dev = set(sentences[: len(sentences) // 2])
    halves: dict[str, list[Row]] = {"dev": [], "test": []}
    for row in rows:
        halves["dev" if " ".join(row.sentence.split()) in dev else "test"].append(row)
    return halves


def _row(finding: str, sentence: str, negation: str, time: str, experiencer: str) -> Row:
    pattern = r"\s+".join(map(re.escape, finding.upper().split()))
    found = re.search(pattern, sentence) or re.search(pattern, sentence, re.IGNORECASE)
    marks = negation == "Negated", time == "Not particular", time == "Historical", experiencer != "Patient"
    return Row(sentence.lower(), found.span() if found else None, dict(zip(MARKS, marks, strict=True)))


def mark_with_biomtdnn(rows: Sequence[Row]) -> list[dict[str, bool]]:
    assertions = [Document.parse(row.sentence).assertion(*row.span) if row.span else None for row in rows]
    return [{mark: getattr(assertion, mark, False) for mark in MARKS} for assertion in assertions]


def mark_with_medspacy(rows: Sequence[Row], python: Path) -> dict[str, list[dict[str, bool]]]:
    """Return the marks from each of medspaCy's set-ups, by a name that includes its version."""
    finished = subprocess.run(
        [python, "-I", Path(__file__).with_name("medspacy_marks.py")],
        input=json.dumps([[row.sentence, row.span] for row in rows]),
        capture_output=True,
        text=True,
        check=False,
    )
    if finished.returncode:
        raise BiomtdnnError(f"medspaCy failed: {finished.stderr[-500:]}")
    return json.loads(finished.stdout.splitlines()[-1])


def score(rows: Sequence[Row], found: Sequence[dict[str, bool]], mark: str) -> dict[str, float]:
    gold, given = sum(row.marks[mark] for row in rows), sum(one[mark] for one in found)
    right = sum(row.marks[mark] and one[mark] for row, one in zip(rows, found, strict=True))
    return {
        "precision": round(right / max(given, 1), 4),
        "recall": round(right / max(gold, 1), 4),
        "f1": round(2 * right / max(gold + given, 1), 4),
    }


def evaluate(data: Path, halves: Sequence[str], medspacy: Path | None) -> dict:
    results = {}
    for half, rows in read_halves(data).items():
        if half in halves:
            systems = {"biomtdnn": mark_with_biomtdnn(rows)}
            systems |= mark_with_medspacy(rows, medspacy) if medspacy else {}
            results[half] = {
                "rows": len(rows),
                "rows_without_a_span": sum(row.span is None for row in rows),
                "marked_rows": {mark: sum(row.marks[mark] for row in rows) for mark in MARKS},
                "systems": {
                    name: {mark: score(rows, found, mark) for mark in MARKS}
                    for name, found in systems.items()
                },
            }
    return {
        "corpus": "NegEx test kit, reference standard",
        "measure": "F1 over rows, for the kit's own spans; a row without a span gets no mark",
        "halves": results,
    }


def print_scores(arguments: argparse.Namespace) -> None:
    data = data_folder(arguments.data)
    if data is None:
        raise BiomtdnnError("Name the data folder with --data or $BIOMTDNN_DATA.")
    report = json.dumps(evaluate(data, arguments.halves, arguments.medspacy), indent=2)
    print(report)
    if arguments.output:
        arguments.output.write_text(report + "\n", encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", help="the data folder (default: $BIOMTDNN_DATA)")
    parser.add_argument("--halves", nargs="+", choices=("dev", "test"), default=["dev"])
    parser.add_argument("--medspacy", type=Path, metavar="PYTHON", help="a Python that has medspaCy")
    parser.add_argument("--output", type=Path, help="also write the results to this file")
    arguments = parser.parse_args()
    return guarded(lambda: print_scores(arguments))


if __name__ == "__main__":
    sys.exit(main())
