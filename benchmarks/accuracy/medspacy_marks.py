"""Mark spans with medspaCy's default rules. `assertions.py` runs this in medspaCy's own environment.

It reads a JSON list of [sentence, [start, end] or null], and prints each set-up's marks as one JSON line.
"""

import json
import sys
from typing import Any

import medspacy

MARKS = ("negated", "hypothetical", "historical", "family")


def marks_of(pipeline: Any, sentence: str, span: list[int] | None, later: list[str]) -> dict[str, bool]:
    with pipeline.select_pipes(disable=later):
        document = pipeline(sentence)
    finding = document.char_span(*span, label="FINDING", alignment_mode="expand") if span else None
    if finding is None:
        return dict.fromkeys(MARKS, False)
    document.ents = [finding]
    for name in later:
        document = pipeline.get_pipe(name)(document)
    return {mark: bool(getattr(document.ents[0]._, f"is_{mark}")) for mark in MARKS}


def main() -> None:
    rows = json.load(sys.stdin)
    pipeline = medspacy.load()
    pipeline.add_pipe("medspacy_sectionizer")
    name = f"medspacy {medspacy.__version__}"
    results = {
        f"{name} with sections": [
            marks_of(pipeline, sentence, span, ["medspacy_context", "medspacy_sectionizer"])
            for sentence, span in rows
        ]
    }
    pipeline.remove_pipe("medspacy_sectionizer")
    results[name] = [marks_of(pipeline, sentence, span, ["medspacy_context"]) for sentence, span in rows]
    print(json.dumps(results))


if __name__ == "__main__":
    main()
