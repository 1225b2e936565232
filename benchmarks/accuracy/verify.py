"""Score `verify` on Check-COVID's claims against whole abstracts, and print JSON."""

import argparse
import itertools
import json
import os
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.checking.checker import Verifier
from biomtdnn.checking.findings import NOT_STATED
from biomtdnn.checking.readers.nli import VERDICTS, verifying_head
from biomtdnn.cli.main import guarded
from biomtdnn.data.examples import Example
from biomtdnn.features.input_stats import InputStats
from biomtdnn.inference.engines import Engine, Scored
from biomtdnn.inference.loading import open_engine
from biomtdnn.inference.options import Options

VERDICT_OF_LABEL = {"SUPPORT": "supported", "REFUTE": "contradicted", "NOTENOUGHINFO": NOT_STATED}
BUDGETS = (130, 260, 520)  # characters of evidence for a claim, before the allowance for its length


@dataclass(frozen=True)
class Case:
    """A case is a claim, the abstract that it is checked against, and the right verdict."""

    # "stated": the abstract supports or refutes the claim. "published": Check-COVID's label is
    # NOTENOUGHINFO. "other": such a claim again, against an unrelated abstract.
    kind: str
    claim: str
    note: str
    label: str
    evidence: list[tuple[int, int]]  # the offsets of the annotators' sentences


class CachingEngine:
    """This engine scores each pair once, however many search settings ask for it."""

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
    """Read a split of Check-COVID as claims against whole abstracts.

    A NOTENOUGHINFO row is a claim with sentences that do not decide it, from an abstract that often does.
    So each is also set against another abstract of the split, where "not stated" is the right answer.
    """

    def rows(path: Path) -> list[dict[str, Any]]:
        return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]

    abstracts = {row["cord_id"]: row["abstract"] for row in rows(folder / "corpus.json")}
    claims = [row for path in sorted((folder / split).glob("*.json")) for row in rows(path)]
    used, draw, cases = sorted({row["cord_id"] for row in claims}), random.Random(0), []
    for row in claims:
        sentences, label = abstracts[row["cord_id"]], VERDICT_OF_LABEL[row["label"]]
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
    def accuracy_on(*kinds: str) -> float:
        right = [case.label == label for case, label in zip(cases, labels, strict=True) if case.kind in kinds]
        return round(float(np.mean(right)), 4)

    return {
        "accuracy": accuracy_on("stated", "other"),
        "accuracy_on_stated": accuracy_on("stated"),
        "accuracy_on_other_abstracts": accuracy_on("other"),
        "accuracy_with_published_labels": accuracy_on("stated", "published"),
    }


def is_gold_evidence(case: Case, start: int, end: int) -> bool:
    """Say whether most of a passage lies in the sentences that Check-COVID's annotators chose."""
    return sum(max(0, min(end, b) - max(start, a)) for a, b in set(case.evidence)) > (end - start) / 2


def score_verify(cases: Sequence[Case], verifiers: dict[str, Verifier]) -> dict[str, float]:
    verdicts = [next(verifiers[case.note].verify([case.claim])) for case in cases]
    cited = [
        [is_gold_evidence(case, item.start, item.end) for item in verdict.evidence]
        for case, verdict in zip(cases, verdicts, strict=True)
        if case.kind == "stated" and verdict.evidence
    ]
    return accuracies(cases, [verdict.label for verdict in verdicts]) | {
        "precision_of_deciding_evidence": round(float(np.mean([hits[0] for hits in cited])), 4),
        "precision_of_all_evidence": round(float(np.mean([hit for hits in cited for hit in hits])), 4),
        "conflicting": round(float(np.mean([verdict.conflicting for verdict in verdicts])), 4),
    }


def evaluate(arguments: argparse.Namespace) -> None:
    engine: Any = CachingEngine(open_engine(arguments.model, Options()))
    head = verifying_head(engine.manifest.heads, None)
    report: dict[str, Any] = {"encoder": engine.manifest.encoder, "trained_on": engine.manifest.stages}
    for split in ("dev",) if arguments.tune else ("dev", "test"):
        cases = read_cases(arguments.data / "check_covid", split)
        notes = {case.note for case in cases}
        if arguments.tune:
            for budget in BUDGETS:
                verifiers = {note: Verifier(engine, head, note, budget=budget) for note in notes}
                print(json.dumps({"budget": budget} | score_verify(cases, verifiers)))
            return
        whole = engine.score(head.name, [Example("", case.note, case.claim) for case in cases])
        labels = [VERDICTS.get(head.labels[best], NOT_STATED) for best in whole.scores.argmax(1)]
        stated = [case for case in cases if case.kind == "stated"]
        by_chance = [sum(b - a for a, b in set(case.evidence)) / len(case.note) for case in stated]
        report[split] = {
            "claims": sum(case.kind != "other" for case in cases),
            "verify": score_verify(cases, {note: Verifier(engine, head, note) for note in notes}),
            "abstract_as_one_premise": accuracies(cases, labels)
            | {"cut": round(float(whole.stats.truncated.mean()), 4)},
            "share_of_text_that_is_evidence": round(float(np.mean(by_chance)), 4),
        }
    print(json.dumps(report, indent=2))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--data", type=Path, default=os.environ.get("BIOMTDNN_DATA"), help="has check_covid/")
    parser.add_argument("--tune", action="store_true", help="try several amounts of evidence, on dev alone")
    arguments = parser.parse_args()
    if arguments.data is None or not (arguments.data / "check_covid/corpus.json").is_file():
        parser.error("--data or BIOMTDNN_DATA must name a folder that holds check_covid/corpus.json")
    return guarded(lambda: evaluate(arguments))


if __name__ == "__main__":
    sys.exit(main())
