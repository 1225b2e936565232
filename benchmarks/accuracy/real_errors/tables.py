"""Print each recorded system's scores on real errors, with intervals from resampling the visits.

python -m benchmarks.accuracy.real_errors.tables
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.accuracy.notes.tables import with_interval
from biomtdnn.checking.findings import SUPPORTED
from biomtdnn.data.real_errors import read_records
from biomtdnn.reports.leaderboard.bootstrap import Bootstrap

_LANGUAGE_MODELS = ("gpt4", "chatgpt", "davinci003", "davinci002")


def report(path: Path) -> Iterator[str]:
    rows = [(note, one) for note in read_records(path.parent.name) for one in note["sentences"]]
    record, bootstrap = json.loads(path.read_bytes()), Bootstrap([note["visit"] for note, _ in rows])

    def share(parts: np.ndarray, wholes: np.ndarray) -> str:
        part, whole = np.vstack([[parts.sum(), wholes.sum()], bootstrap.sums([parts, wholes])]).T
        return f"{with_interval(100 * part / np.maximum(whole, 1))} of {wholes.sum():,}"

    flagged, systems = np.array(record["flagged"]), np.array([note["system"] for note, _ in rows])
    errors = np.array(["wrong" in one for _, one in rows])
    major = np.array([one.get("severity") == "major" for _, one in rows])
    faithful = np.array([one["label"] == SUPPORTED for _, one in rows])
    is_large = np.isin(systems, _LANGUAGE_MODELS)
    writers = {"All": systems != "", "GPT-4": systems == "gpt4", "The four language models": is_large}
    yield "| Notes by | Errors caught | Major errors caught | Faithful sentences flagged |\n|---|---|---|---|"
    for name, own in (writers | {"The fine-tuned models": ~is_large}).items():
        cells = (share(flagged & own & among, own & among) for among in (errors, major, faithful))
        yield f"| {name} | {' | '.join(cells)} |"
    if any(record.get("doubted_words", ())):
        caught, is_called = flagged & errors, np.array(record["called_major"])
        yield f"\nCaught with a wrong word marked: {share(caught & record['marks_wrong_words'], caught)}"
        yield f"Words marked in each, on average: {np.array(record['doubted_words'])[caught].mean():.1f}"
        yield f"Major errors caught and called so: {share(caught & major & is_called, caught & major)}"
        yield f"Minor errors caught and called major: {share(caught & ~major & is_called, caught & ~major)}"
    turns = np.array([len(one["evidence"]) for _, one in rows])
    yield f"\nEvidence turns that reached the reader: {share(np.array(record['evidence_read']), turns)}\n"


if __name__ == "__main__":
    for found in sorted(Path("results/real-errors").glob("*/*.json")):
        print(f"{found.parent.name}: {found.stem}\n", *report(found), sep="\n")
