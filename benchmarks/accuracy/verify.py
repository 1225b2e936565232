"""Scores `verify` on Check-COVID's claims against whole abstracts, and prints JSON."""

import argparse
import itertools
import json
import os
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.data.examples import Example
from biomtdnn.features.input_stats import InputStats
from biomtdnn.inference.engines import Engine, Options, Scored, open_engine
from biomtdnn.inference.verify.verification import NOT_STATED, VERDICTS, Search, Verifier, verifying_head

LABELS = {"SUPPORT": "supported", "REFUTE": "contradicted", "NOTENOUGHINFO": NOT_STATED}
GRID = {
    "sentences": (1, 2, 4, 8),
    "neighbours": (False, True),
    "least_relevance": (0.0, 0.05, 0.1, 0.15),
}


@dataclass(frozen=True)
class Case:
    kind: str  # stated, other abstract, or published NOTENOUGHINFO
    claim: str
    note: str
    label: str
    evidence: list[tuple[int, int]]  # the offsets of the annotators' sentences


class Remembering:
    """An engine that scores each pair once, however many settings ask for it."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self.manifest, self.linking = engine, engine.manifest, engine.linking
        self._known: dict[tuple[str, str | None], tuple[np.ndarray, bool]] = {}

    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored:
        if new := [item for item in examples if (item.first, item.second) not in self._known]:
            scored = self._engine.score(task, new)
            for item, scores, cut in zip(new, scored.scores, scored.stats.truncated, strict=True):
                self._known[item.first, item.second] = scores, cut
        rows, cuts = zip(*(self._known[item.first, item.second] for item in examples), strict=True)
        return Scored(np.array(rows), InputStats(np.array(cuts)))


def read_cases(folder: Path, split: str) -> list[Case]:
    """A NOTENOUGHINFO row is a claim with sentences that do not decide it, from an abstract that often does.

    So each is also set against another abstract of the split, where "not stated" is the right answer.
    """

    def rows(path: Path) -> list[dict[str, Any]]:
        return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]

    abstracts = {row["cord_id"]: row["abstract"] for row in rows(folder / "corpus.json")}
    claims = [row for path in sorted((folder / split).glob("*.json")) for row in rows(path)]
    used, draw, cases = sorted({row["cord_id"] for row in claims}), random.Random(0), []
    for row in claims:
        sentences, label = abstracts[row["cord_id"]], LABELS[row["label"]]
        starts = [0, *itertools.accumulate(len(sentence) + 1 for sentence in sentences)]
        spans = [
            (starts[item["sent_index"]], starts[item["sent_index"] + 1] - 1) for item in row["evidence_set"]
        ]
        kind = "published" if label == NOT_STATED else "stated"
        cases.append(Case(kind, row["claim"], " ".join(sentences), label, spans))
        if label == NOT_STATED:
            other = draw.choice([name for name in used if name != row["cord_id"]])
            cases.append(Case("other", row["claim"], " ".join(abstracts[other]), label, []))
    return cases


def accuracies(cases: Sequence[Case], labels: Sequence[str | None]) -> dict[str, float]:
    def over(*kinds: str) -> float:
        right = [case.label == label for case, label in zip(cases, labels, strict=True) if case.kind in kinds]
        return round(float(np.mean(right)), 4)

    return {
        "accuracy": over("stated", "other"),
        "accuracy_on_stated": over("stated"),
        "accuracy_on_other_abstracts": over("other"),
        "accuracy_with_published_labels": over("stated", "published"),
    }


def is_gold(case: Case, start: int, end: int) -> bool:
    """Most of the passage lies in the annotators' sentences."""
    return sum(max(0, min(end, b) - max(start, a)) for a, b in set(case.evidence)) > (end - start) / 2


def score_verify(cases: Sequence[Case], verifiers: dict[str, Verifier], search: Search) -> dict[str, float]:
    verdicts = [next(verifiers[case.note].verify([case.claim], search=search)) for case in cases]
    cited = [
        [is_gold(case, item.start, item.end) for item in verdict.evidence]
        for case, verdict in zip(cases, verdicts, strict=True)
        if case.kind == "stated" and verdict.evidence
    ]
    return accuracies(cases, [verdict.label for verdict in verdicts]) | {
        "precision_of_deciding_evidence": round(float(np.mean([hits[0] for hits in cited])), 4),
        "precision_of_all_evidence": round(float(np.mean([hit for hits in cited for hit in hits])), 4),
        "conflicting": round(float(np.mean([verdict.conflicting for verdict in verdicts])), 4),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--data", type=Path, default=os.environ.get("BIOMTDNN_DATA"), help="has check_covid/")
    parser.add_argument("--tune", action="store_true", help="try the search's settings, on dev alone")
    arguments = parser.parse_args()
    if arguments.data is None or not (arguments.data / "check_covid/corpus.json").is_file():
        parser.error("--data or BIOMTDNN_DATA must name a folder that holds check_covid/corpus.json")
    engine: Any = Remembering(open_engine(arguments.model, Options()))
    head = verifying_head(engine.manifest.heads, None)
    report: dict[str, Any] = {"encoder": engine.manifest.encoder, "trained_on": engine.manifest.stages}
    for split in ("dev",) if arguments.tune else ("dev", "test"):
        cases = read_cases(arguments.data / "check_covid", split)
        verifiers = {note: Verifier(engine, head, note) for note in {case.note for case in cases}}
        if arguments.tune:
            for values in itertools.product(*GRID.values()):
                search = Search(**dict(zip(GRID, values, strict=True)))  # type: ignore[arg-type]
                print(json.dumps(asdict(search) | score_verify(cases, verifiers, search)))
            return
        whole = engine.score(head.name, [Example("", case.note, case.claim) for case in cases])
        labels = [VERDICTS.get(head.labels[best], NOT_STATED) for best in whole.scores.argmax(1)]
        stated = [case for case in cases if case.kind == "stated"]
        by_chance = [sum(b - a for a, b in set(case.evidence)) / len(case.note) for case in stated]
        report[split] = {
            "claims": sum(case.kind != "other" for case in cases),
            "verify": score_verify(cases, verifiers, Search()),
            "abstract_as_one_premise": accuracies(cases, labels)
            | {"cut": round(float(whole.stats.truncated.mean()), 4)},
            "share_of_text_that_is_evidence": round(float(np.mean(by_chance)), 4),
        }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
