"""Time the reading of texts of up to a million characters, ordinary and hostile, by CPU time.

python -m benchmarks.speed.documents --output results/documents.json
"""

import argparse
import json
import re
import time
from pathlib import Path

from biomtdnn.text.document import MAX_TEXT, Document

NOTE = """HPI: She denies fever, chills or chest pain, but has had a cough
for three days. Her mother had asthma.

Review of systems:
[ ] Rash  [x] Headache
Nausea: No  Vomiting: Yes

Potassium 3.5 - 5.0 mmol/L 6.8 (H)

Plan: Return if you develop wheezing.

"""
# Each text is one of these, repeated.
UNITS = {
    "notes": NOTE,
    "one denial": "no fever, cough, ",
    "one form": "fever: no ",
    "tick boxes": "[ ] fever ",
    "signs": "-fever, +cough ",
    "headings": "FH: gout ",
    "labels": "fever:",
    "leads": "denies:\n",
    "wrapped": "no fever or\n",
    "relatives": "(mother ",
    "back triggers": "fever and cough resolved, ",
    "turns": "Doctor: Any fever? Patient: No. ",
    "lab rows": "Na 118 (135-145) ",
    "page marks": "Page 1 of 2\nMRN 1\n",
    "numbers": "1. 2. ",
    "capitals": "NO ",
    "one word": "a",
    "digits": "1",
    "dots": ".",
    "dashes": "a-",
    "spaces": " " * 999 + "no",
    "underscores": "_" * 999 + "no",
    "blank lines": "\n" * 99 + "no",
}
_WORD = re.compile(r"\w+")


def seconds_to_read(text: str) -> float:
    """Parse a text, ask what it asserts about every third word, and rewrite it for a model."""
    spans = [word.span() for word in _WORD.finditer(text)][::3]
    start = time.process_time()
    document = Document.parse(text)
    document.assertions(spans)
    document.passages()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--characters", type=int, default=MAX_TEXT, help="the longest text")
    parser.add_argument("--output", type=Path, help="also write the results to this file")
    arguments = parser.parse_args()
    sizes = [arguments.characters // 10, arguments.characters]
    seconds_to_read(NOTE)  # builds the patterns
    seconds = {}
    for name, unit in UNITS.items():
        seconds[name] = [round(seconds_to_read((unit * (size // len(unit) + 1))[:size]), 3) for size in sizes]
        print(name, *seconds[name], sep="\t", flush=True)
    if arguments.output:
        report = json.dumps({"characters": sizes, "cpu_seconds": seconds}, indent=2)
        arguments.output.write_text(report + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
