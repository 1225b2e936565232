"""Count the pairs of the public medical sets by concept slice, and the training labels by relation.

python -m benchmarks.accuracy.concept_slices > results/knowledge/slices.json
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from typing import Any

from biomtdnn import open_linker, open_terminology
from biomtdnn.cli.main import guarded
from biomtdnn.data.loading import load_split
from biomtdnn.data.tasks import load_task
from biomtdnn.knowledge.relations import Relations, linked_pairs
from biomtdnn.knowledge.slices import CONCEPT_SLICES, concept_slices
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.text.rules.rule_set import TextRules

TASKS = ("check-covid", "healthver-sample", "mqp", "rqe")


def count(name: str, terminology: Terminology, data: str | None) -> dict[str, Any]:
    task, linker = load_task(name), open_linker(terminology)
    splits = {split: load_split(task, split, data).examples for split in task.splits}
    pairs = {split: [(one.first, one.second or "") for one in own] for split, own in splits.items()}
    slices = Counter(found for own in pairs.values() for found in concept_slices(own, terminology, linker))
    relations = Relations(terminology, TextRules.built_in())
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for example, mentions in zip(splits["train"], linked_pairs(pairs["train"], linker), strict=True):
        for kind in ["any", *sorted({join.kind for join in relations.joins(*mentions) if join.kind})]:
            labels[kind][example.label] += 1
    return {"slices": {name: slices[name] for name in CONCEPT_SLICES}, "training labels": labels}


def report(source: str, data: str | None) -> None:
    terminology = open_terminology(source, data)
    tasks = {name: count(name, terminology, data) for name in TASKS}
    print(json.dumps({"terminology": terminology.name, "tasks": tasks}, indent=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--terminology", default="open")
    parser.add_argument("--data", help="the data folder (default: $BIOMTDNN_DATA)")
    arguments = parser.parse_args()
    return guarded(lambda: report(arguments.terminology, arguments.data))


if __name__ == "__main__":
    sys.exit(main())
