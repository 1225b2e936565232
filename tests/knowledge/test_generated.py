import collections
import itertools
import os
import re
import subprocess
import sys

import networkx as nx
import pytest

from biomtdnn.data.task_spec import SplitSpec
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge import generated
from biomtdnn.knowledge.generated import generate_split
from biomtdnn.knowledge.terminology.sources import open_terminology

TASKS = ("terms-status", "terms-pair", "terms-similarity", "terms-ranking")
FRAMES = [
    *((frame, affirms) for affirms in (True, False) for frame in generated._PREMISES[affirms]),
    *((frame, affirms) for affirms in (True, False) for frame in generated._HYPOTHESES[affirms]),
    *((frame, True) for frame in (*generated._STATUSES["possible"], *generated._QUESTIONS, "{}")),
]
PATTERNS = [(re.compile(re.escape(frame).replace(r"\{\}", "(.+)")), affirms) for frame, affirms in FRAMES]


@pytest.fixture(scope="module")
def hpo():
    return open_terminology("embedded")


@pytest.fixture(scope="module")
def parse(hpo):
    """A generated sentence's concept, and whether it is affirmed."""
    ids = {term.lower(): c.id for c in hpo.concepts() for term in (c.name, *c.synonyms)}

    def parse(text):
        matches = ((pattern.fullmatch(text), affirms) for pattern, affirms in PATTERNS)
        return next((ids[m[1].lower()], affirms) for m, affirms in matches if m and m[1].lower() in ids)

    return parse


def examples(task, split):
    return generate_split(load_task(task), split).examples


def test_sizes_balance_and_disjoint_concepts(parse):
    named = {"train": set(), "dev": set()}
    for task, split in itertools.product(TASKS, named):
        rows = examples(task, split)
        assert len({e.id for e in rows}) == len(rows) == load_task(task).splits[split].size
        assert len({(e.first, e.second) for e in rows}) == len(rows)
        if task != "terms-ranking":
            counts = collections.Counter(e.label for e in rows).values()
            assert max(counts) - min(counts) <= 1
            named[split] |= {parse(e.second)[0] for e in rows if e.second}
        named[split] |= {parse(e.first)[0] for e in rows}
    assert not named["train"] & named["dev"]


def test_inference_labels_follow_from_possible_patients(hpo, parse):
    by_negation = collections.Counter()
    for example in examples("terms-pair", "train"):
        (a, a_affirmed), (b, b_affirmed) = parse(example.first), parse(example.second)
        patients = [
            (has_a, has_b)
            for has_a, has_b in itertools.product((True, False), repeat=2)
            if not (has_a and not has_b and nx.has_path(hpo.graph, a, b))
            and not (has_b and not has_a and nx.has_path(hpo.graph, b, a))
        ]
        truths = {has_b == b_affirmed for has_a, has_b in patients if has_a == a_affirmed}
        assert (
            truths
            == {"entailment": {True}, "neutral": {True, False}, "contradiction": {False}}[example.label]
        )
        by_negation[example.label, b_affirmed] += 1
    assert len(by_negation) == 6 and max(by_negation.values()) - min(by_negation.values()) <= 1


def test_the_other_labels_agree_with_the_graph(hpo, parse):
    undirected = hpo.graph.to_undirected(as_view=True)
    for example in examples("terms-similarity", "dev"):
        length = nx.shortest_path_length(undirected, parse(example.first)[0], parse(example.second)[0])
        assert example.label == max(0, 5 - length)
    ranking = examples("terms-ranking", "dev")
    for example in ranking:
        own = example.second in hpo.concept(parse(example.first)[0]).definitions
        assert example.label == ("right" if own else "wrong")
    assert sorted(e.group for e in ranking if e.label == "right") == sorted({e.group for e in ranking})


def test_a_findings_status_follows_from_its_wording():
    cues = {
        "possible": "Concern|pending|Cannot|may have",
        "absent": "Negative|rules out|^No |Pt without|is no ",
    }
    rows = examples("terms-status", "dev")
    for example in rows:
        cued = (status for status, cue in cues.items() if re.search(cue, example.first))
        assert example.label == next(cued, "present")
    assert set(collections.Counter(example.label for example in rows).values()) == {40}


def test_another_process_generates_the_same_examples():
    here = [generate_split(load_task(task), "dev").fingerprint for task in TASKS]
    code = (
        "from biomtdnn.data.tasks import load_task; from biomtdnn.knowledge.generated import generate_split\n"
        f"print(*(generate_split(load_task(task), 'dev').fingerprint for task in {TASKS}))"
    )
    there = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert there.decode().split() == here


def test_an_impossible_request_is_refused():
    spec = load_task("terms-status")
    with pytest.raises(BiomtdnnError, match="no 'test' split"):
        generate_split(spec, "test")
    with pytest.raises(BiomtdnnError, match="gives only"):
        generate_split(spec.model_copy(update={"splits": {"dev": SplitSpec(size=10**6)}}), "dev")
