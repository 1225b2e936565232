"""Score models on generated pairs that each test one relation, with concepts and frames new to them.

python -m benchmarks.accuracy.probe MODEL [MODEL...] > results/probe.json
"""

import argparse
import json
import random
import sys
from collections.abc import Collection
from typing import NamedTuple

import biomtdnn
from biomtdnn.cli.main import guarded
from biomtdnn.data.tasks import load_task
from biomtdnn.knowledge.generated import FindingTerms, inference_label
from biomtdnn.splits import read_split

# Sentence frames, by whether they affirm the finding. The generated tasks use none of them.
PREMISES = {
    True: ("Today's visit documented {}.", "Specialist letter describes {}.", "Admitted, and {} was found."),
    False: ("Testing excluded {}.", "We saw no sign of {}.", "Specialist found no evidence of {}."),
}
HYPOTHESES = {
    True: ("This person is affected by {}.", "Their problems include {}."),
    False: ("This person is not affected by {}.", "Their problems do not include {}."),
}
# For each kind of pair: how the premise's concept may relate to the hypothesis's, and whether it is affirmed.
KINDS = {
    "synonym": (("same",), True),
    "specific to general": (("narrower",), True),
    "general to specific": (("broader",), True),
    "sibling": (("sibling",), True),
    "negated": (("same", "narrower", "broader"), False),
}


class ProbePair(NamedTuple):
    kind: str
    premise: str
    hypothesis: str
    label: str


def generate_pairs(seen: Collection[str], each: int = 100) -> list[ProbePair]:
    """Make `each` pairs of every kind, from concepts not in `seen` or in the generated training sets."""
    findings, rng = FindingTerms(dev=True), random.Random("probe")
    terminology, ids = findings.terminology, [id for id in findings.ids if id not in seen]
    pairs: dict[tuple[str, str], ProbePair] = {}
    for number, (kind, (relations, affirms)) in enumerate(KINDS.items(), 1):
        while len(pairs) < number * each:
            relation, agrees = relations[len(pairs) % len(relations)], len(pairs) % 2 == 0
            child = rng.choice(ids)
            parent = rng.choice(sorted(terminology.parents(child)))
            sibling = rng.choice(sorted(terminology.children(parent)))
            a, b = {"narrower": (child, parent), "broader": (parent, child), "sibling": (child, sibling)}.get(
                relation, (child, child)
            )
            if a in seen or b in seen or (kind == "sibling" and terminology.relation(a, b) != "sibling"):
                continue
            if terms := findings.two_terms(a, b, rng):
                texts = (
                    rng.choice(PREMISES[affirms]).format(terms[0]),
                    rng.choice(HYPOTHESES[agrees]).format(terms[1]),
                )
                pairs[texts] = ProbePair(kind, *texts, inference_label(relation, affirms, agrees))
    return list(pairs.values())


def concepts_of_the_clinical_sample() -> set[str]:
    examples = read_split(load_task("clinical-sample"), "train", None, None).examples
    texts = list({text for example in examples for text in (example.first, example.second or "")})
    linked = biomtdnn.open_linker(biomtdnn.open_terminology("embedded")).link(texts)
    return {mention.id for mentions in linked for mention in mentions}


def print_outcomes(models: list[str]) -> None:
    """Print, by model and kind, a 1 for each right answer and a 0 for each wrong one."""
    pairs = generate_pairs(concepts_of_the_clinical_sample())
    right = {model: dict.fromkeys(KINDS, "") for model in models}
    for model in models:
        answers = biomtdnn.load(model, abstain_below=0).predict([(p.premise, p.hypothesis) for p in pairs])
        for pair, answer in zip(pairs, answers, strict=True):
            right[model][pair.kind] += str(int(answer.label == pair.label))
    print(json.dumps({"format": 1, "right": right}, indent=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    arguments = parser.parse_args()
    return guarded(lambda: print_outcomes(arguments.models))


if __name__ == "__main__":
    sys.exit(main())
