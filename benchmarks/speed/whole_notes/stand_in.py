"""Build a model that takes as long as the last release's `notes` model, without its training.

python -m benchmarks.speed.whole_notes.stand_in RELEASE_CHECKOUT FOLDER

The release's own recipe makes it, in two updates. Weights change its time only through the share of claims
that go to the second reader, so its temperature is set to give the real model's share on the timed notes.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from scipy.special import softmax

from benchmarks.speed.whole_notes.processes import Worker, run
from benchmarks.speed.whole_notes.workload import NOTES, STOCK, whole_notes
from biomtdnn.cli.main import guarded
from biomtdnn.models.encoders.base_model import fetch

_DOUBTFUL = (0.05, 0.85)  # the release's bounds on the first reader's support
_ROWS = 8


def build(arguments: argparse.Namespace) -> None:
    release, folder = arguments.release, arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    rows = (release / "tasks/clinical-sample/train.jsonl").read_bytes().splitlines(keepends=True)
    (folder / "claims.jsonl").write_bytes(b"".join(rows[:_ROWS]))
    base, large = (fetch(name, "encoder") for name in STOCK.values())  # the release reads no revision
    settings: dict[str, object] = {"encoder": base, "second_reader": large, "tasks": folder / "claims.jsonl"}
    settings |= {
        "init_from": "null",
        "inherit_head": "auto",
        "batch_size": _ROWS // 2,
        "output": folder / "run",
    }
    run(release, "train", "finetune-notes", *(f"{key}={value}" for key, value in settings.items()))

    with Worker(release, "release", model=folder / "run/model", second_reader="none") as worker:
        notes = whole_notes(arguments.notes)
        answers = [worker.ask("note", source=one.transcript, summary=one.text) for one in notes]
    claims = [claim for answer in answers for claim in answer["first_reader"]]
    scores = np.array(
        [[one[label] for label in ("entailment", "neutral", "contradiction")] for one in claims]
    )

    def share(factor: float) -> float:
        support = softmax(scores / factor, axis=1)[:, 0]
        return float(np.mean((_DOUBTFUL[0] < support) & (support < _DOUBTFUL[1])))

    factor = float(min(np.geomspace(0.1, 10, 400), key=lambda one: abs(share(one) - arguments.share)))
    manifest = json.loads((file := folder / "run/model/biomtdnn.json").read_bytes())
    [head] = [one["name"] for one in manifest["heads"]]
    manifest["temperatures"] = {head: manifest["temperatures"].get(head, 1) * factor}
    file.write_text(json.dumps(manifest, indent=1), encoding="utf-8")
    print(json.dumps({"model": str(file.parent), "claims": len(claims), "share": round(share(factor), 3)}))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("release", type=Path, help="a checkout of the release")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--notes", type=int, default=NOTES, help="as many as the benchmark will time")
    parser.add_argument("--share", type=float, default=0.25, help="of claims, for the second reader")
    return guarded(lambda: build(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
