"""Check a note checker on notes' own sentences, on clinical-fresh, and on files of small cases.

python -m benchmarks.accuracy.notes.checks checker > results/notes/checks.json

A case is a JSON line with `accept`, the right answers, and with `note` and `statement`, with `premise` and
`hypothesis`, or with a `summary` to split. Other lines are passed over.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import biomtdnn
from biomtdnn.checking.statements import read_summary
from biomtdnn.cli.main import guarded
from biomtdnn.data.note_statements import read_statements
from biomtdnn.inference.precisions import PRECISIONS
from biomtdnn.text.rules.rule_set import TextRules

_WRITTEN = ("aci-note", "medec", "mts-note", "primock")
_NOTES_OF_EACH = 3


def own_sentences(model: biomtdnn.Predictor) -> dict[str, int]:
    notes = {row.note_id: row.note for row in read_statements("test")}
    chosen = [
        [note for id, note in notes.items() if id.startswith(source)][:_NOTES_OF_EACH] for source in _WRITTEN
    ]
    verdicts = [verdict for own in chosen for note in own for verdict in model.verify(note, note)]
    verdicts = [verdict for verdict in verdicts if verdict.checked]
    return {
        "notes": sum(map(len, chosen)),
        "sentences": len(verdicts),
        "supported": sum(verdict.label == "supported" for verdict in verdicts),
        "conflicting": sum(verdict.conflicting for verdict in verdicts),
    }


def small_cases(model: biomtdnn.Predictor, path: Path) -> dict[str, int]:
    answers: list[tuple[object, list[object]]] = []
    for case in map(json.loads, path.read_bytes().splitlines()):
        if "statement" in case:
            answers.append((model.verify(case["note"], [case["statement"]])[0].label, case["accept"]))
        elif "hypothesis" in case:
            answers.append((model.predict([(case["premise"], case["hypothesis"])])[0].label, case["accept"]))
        elif "summary" in case:
            statements = read_summary(case["summary"], TextRules.built_in())
            answers.append(([one.text for one in statements], case["accept"]))
    wrong = [answer for answer, accepted in answers if answer not in accepted]
    return {
        "cases": len(answers),
        "passed": len(answers) - len(wrong),
        "wrongly_supported": wrong.count("supported"),
    }


def check(arguments: argparse.Namespace) -> None:
    model = biomtdnn.load(arguments.model, precision=arguments.precision)
    record: dict[str, Any] = {
        "format": 1,
        "precision": arguments.precision,
        "own_sentences": own_sentences(model),
    }
    record["clinical-fresh"] = model.evaluate("clinical-fresh", "test")["metrics"]
    if arguments.cases:
        record["small_cases"] = {path.name: small_cases(model, path) for path in arguments.cases}
    print(json.dumps(record, indent=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--cases", type=Path, nargs="+")
    parser.add_argument("--precision", choices=PRECISIONS)
    return guarded(lambda: check(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
