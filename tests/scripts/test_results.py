"""These tests hold the results page to its records, and the probe to its ontology."""

import collections
import json
import re
import shutil
import sys
from pathlib import Path

import networkx as nx
import pytest
from scipy.stats import ttest_rel

import biomtdnn
from benchmarks.accuracy import compare_systems, probe
from benchmarks.results_page import write as results_page
from biomtdnn.data.tasks import load_task
from biomtdnn.knowledge.generated import generate_split


def test_the_page_is_what_the_records_give():
    assert results_page.PAGE.read_text(encoding="utf-8") == results_page.render_page(), "run `make results`"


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
    found = results_page.accuracy_difference(ours, theirs)
    assert found.difference == pytest.approx(0.125)
    assert (found.interval.low, found.interval.high) == pytest.approx(
        expected.confidence_interval(), abs=0.005
    )


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """The comparison's records in a copy of results/, from which the page goes to a file beside it."""
    monkeypatch.setattr(results_page, "RESULTS", shutil.copytree(results_page.RESULTS, tmp_path / "results"))
    monkeypatch.setattr(results_page, "PAGE", Path(shutil.copy(results_page.PAGE, tmp_path)))
    monkeypatch.setattr(sys, "argv", ["write"])
    return tmp_path / "results/comparison"


def assert_refused(message, capsys):
    before = results_page.PAGE.read_bytes()
    assert results_page.main() == 1
    assert message in capsys.readouterr().err
    assert results_page.PAGE.read_bytes() == before


@pytest.mark.parametrize(
    ("key", "message"), [("init_from", "different multi-task models"), ("experiment", "one row a system")]
)
def test_the_page_refuses_a_record_from_another_series(copy, capsys, key, message):
    path = copy / "mqp/paper/seed-2/results.json"
    path.write_text(re.sub(rf'"{key}": "\w+"', f'"{key}": "other"', path.read_text()))
    assert_refused(message, capsys)


@pytest.mark.parametrize(
    ("removed", "message"),
    [("rqe/paper", "one row a system"), ("mqp/facts/seed-3", "data or seeds"), ("pretrain", "Cannot read")],
)
def test_the_page_refuses_incomplete_records(copy, capsys, removed, message):
    shutil.rmtree(copy / removed)
    assert_refused(message, capsys)


def test_the_page_is_written_after_a_kill_between_the_two_renames(copy):
    expected = results_page.PAGE.read_bytes()
    results_page.PAGE.unlink()
    copy.rename(copy.with_name(".comparison.old"))
    assert results_page.main() == 0
    assert results_page.PAGE.read_bytes() == expected


def test_the_probes_labels_follow_from_the_graph_and_its_concepts_are_unseen():
    hpo = biomtdnn.open_terminology("embedded")
    ids = {term.lower(): c.id for c in hpo.concepts() for term in (c.name, *c.synonyms)}

    def parse(text, frames):
        found = ((re.fullmatch(f.format("(.+)"), text), sign) for sign in frames for f in frames[sign])
        return next((ids[match[1].lower()], sign) for match, sign in found if match)

    seen = probe.concepts_of_the_clinical_sample()
    trained = generate_split(load_task("terms-pair"), "train").examples
    pairs = probe.generate_pairs(seen, each=24)
    assert collections.Counter(pair.kind for pair in pairs) == dict.fromkeys(probe.KINDS, 24)
    assert not {pair.premise for pair in pairs} & {example.first for example in trained}
    for pair in pairs:
        (a, has), (b, claims) = parse(pair.premise, probe.PREMISES), parse(pair.hypothesis, probe.HYPOTHESES)
        settled = nx.has_path(hpo.graph, *((a, b) if has else (b, a)))
        assert pair.label == (("entailment" if has == claims else "contradiction") if settled else "neutral")
        assert not {a, b} & seen
