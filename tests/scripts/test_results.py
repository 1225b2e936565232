"""The results page and the scripts behind it."""

import collections
import json
import re
import sys

import networkx as nx
import pytest
from scipy.stats import ttest_rel

import biomtdnn
from benchmarks.accuracy import compare_systems, probe
from benchmarks.results_page import write as results_page
from biomtdnn.data.tasks import load_task
from biomtdnn.knowledge.generated import generate_split


def test_the_page_is_what_the_records_give():
    assert results_page.PAGE.read_text(encoding="utf-8") == results_page.page(), "run `make results`"


def test_the_pages_means_are_those_of_each_runs_own_answers():
    page = results_page.PAGE.read_text(encoding="utf-8")
    for task in ("check-covid", "mqp", "clinical-sample"):
        for system in compare_systems.SYSTEMS:
            paths = list((results_page.RESULTS / "comparison" / task / system).glob("*/results.json"))
            splits = [json.loads(path.read_text())["tasks"][task]["splits"]["test"] for path in paths]
            right = "".join(split["outcomes"]["right"] for split in splits)
            assert len(paths) == 5
            assert f"| {100 * right.count('1') / len(right):.1f} ± " in page


def test_a_paired_test_of_two_models_agrees_with_scipy():
    ours, theirs = "1110" * 50, "11001101" * 25
    expected = ttest_rel(*([int(mark) for mark in marks] for marks in (ours, theirs)))
    found = results_page.paired(ours, theirs)
    assert found.difference == pytest.approx(0.125)
    assert (found.interval.low, found.interval.high) == pytest.approx(
        expected.confidence_interval(), abs=0.005
    )


def test_the_comparison_trains_each_system_once(settings, tiny_tasks, snomed, tmp_path, monkeypatch):
    train, calls = biomtdnn.train, []

    def tiny(config, **given):
        calls.append(config)
        small = {"tasks": [tiny_tasks["nli"]], "terminology": given.get("terminology", snomed), "epochs": 1}
        if config == "pretrain-open":
            small |= {"tasks": list(tiny_tasks.values()), "terminology": None}
        return train(config, **given | small, encoder=None if given.get("init_from") else settings["encoder"])

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(biomtdnn, "train", lambda config, encoder=None, **given: tiny(config, **given))
    monkeypatch.setattr(sys, "argv", ["compare", "--tasks", "mqp", "--seeds", "1"])
    assert compare_systems.main() == compare_systems.main() == 0
    assert collections.Counter(calls) == {"pretrain-open": 1, "finetune-open": 6}
    assert list(results_page.board(tmp_path / "results/comparison/mqp")) == list(results_page.SYSTEMS)


def test_the_probes_labels_follow_from_the_graph_and_its_concepts_are_unseen():
    hpo = biomtdnn.open_terminology("embedded")
    ids = {term.lower(): c.id for c in hpo.concepts() for term in (c.name, *c.synonyms)}

    def parse(text, frames):
        found = ((re.fullmatch(f.format("(.+)"), text), sign) for sign in frames for f in frames[sign])
        return next((ids[match[1].lower()], sign) for match, sign in found if match)

    seen = probe.concepts_of_the_clinical_sample()
    trained = generate_split(load_task("terms-pair"), "train").examples
    pairs = probe.probe(seen, each=24)
    assert collections.Counter(pair.kind for pair in pairs) == dict.fromkeys(probe.KINDS, 24)
    assert not {pair.premise for pair in pairs} & {example.first for example in trained}
    for pair in pairs:
        (a, has), (b, claims) = parse(pair.premise, probe.PREMISES), parse(pair.hypothesis, probe.HYPOTHESES)
        settled = nx.has_path(hpo.graph, *((a, b) if has else (b, a)))
        assert pair.label == (("entailment" if has == claims else "contradiction") if settled else "neutral")
        assert not {a, b} & seen
