"""What every knowledge method must do. `Names` is made here, to show that a class and two lines add one."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import biomtdnn
from biomtdnn.cli.main import main
from biomtdnn.features.input_stats import Coverage
from biomtdnn.models.manifest import read_manifest
from biomtdnn.models.methods import METHODS
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.specs import KIND_SPECS, METHOD_SPECS, MethodSpec
from biomtdnn.text.rules.rule_set import RULES_VERSION
from tests.sources import comparisons_with

PAIRS = [("She has pneumonia and PNA.", "She has a lung disease."), ("Pneumonia.", "No lung disease.")]


class Names(KnowledgeMethod):
    description = "put the names of the premise's concepts before it"

    def featurizer(self, plain, linking):
        def featurize(examples):
            found = linking.linker.link([example.first for example in examples])
            names = ["".join(f"{mention.name} " for mention in mentions) for mentions in found]
            features = plain([replace(e, first=n + e.first) for e, n in zip(examples, names, strict=True)])
            coverage = Coverage(len(examples), sum(map(bool, found)), None, sum(map(len, found)))
            return replace(features, stats=replace(features.stats, coverage=coverage))

        return featurize

    def describe_coverage(self, counts):
        return f"{counts.linked_words} names"


ROWS = METHOD_SPECS | {"names": MethodSpec(" + names", "names", ("mtdnn",))}
CASES = [(name, kind) for name, row in ROWS.items() for kind in row.kinds]
each_case = pytest.mark.parametrize("case", CASES, ids="-".join)


@pytest.fixture(scope="module")
def runs(settings, defining_terminology, tmp_path_factory):
    """A run of each method on each kind of model that it fits."""
    root = tmp_path_factory.mktemp("methods")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(METHOD_SPECS, "names", ROWS["names"])
        patch.setitem(METHODS, "names", Names)
        for name, kind in CASES:
            row = ROWS[name]
            changes = {
                "model": kind,
                "terminology": defining_terminology,
                "hidden_size": 8,
                "calibrate": False,
            }
            changes |= {"knowledge": {"method": row.setting}, "learning_rate": 0.01}
            changes |= {"definitions": {"per_concept": 1} if row.reads_definitions else None}
            biomtdnn.train("finetune-open", **settings | changes, output=root / name / kind)
        yield {(name, kind): root / name / kind for name, kind in CASES}


def shares(predictions):
    return np.array([list(one.probabilities.values()) for one in predictions])


def test_every_method_has_a_row_and_a_class():
    assert METHODS.keys() == METHOD_SPECS.keys()


def test_no_other_code_compares_anything_with_a_methods_name():
    names = {"branch", "facts", "word-paths", "paper"}
    assert not comparisons_with(names)


@each_case
def test_the_saved_model_knows_its_method_and_gives_the_runs_scores(runs, tiny_tasks, case):
    results = json.loads((runs[case] / "results.json").read_text())
    assert read_manifest(runs[case] / "model").method_name == case[0]
    assert results["system"].endswith(ROWS[case[0]].title)
    measured = biomtdnn.load(runs[case] / "model").evaluate(tiny_tasks["nli"], "test")
    recorded = results["tasks"]["nli"]["splits"]["test"]
    assert measured["metrics"] == pytest.approx(recorded["metrics"], abs=1e-4)
    assert measured["coverage"] == recorded["coverage"]


@each_case
def test_knowledge_changes_the_answer_only_where_there_is_some(runs, case, tmp_path):
    model = biomtdnn.load(runs[case] / "model")
    for pair, has_knowledge in ((PAIRS[0], True), (("The room is here.", "It is."), False)):
        explained = model.explain(*pair)
        gap = np.abs(shares([explained.prediction]) - shares([explained.without_knowledge])).max()
        assert (gap > 1e-6) == has_knowledge
    assert main(["explain", str(runs[case] / "model"), *PAIRS[0], "--html", str(tmp_path / "page.html")]) == 0


@pytest.mark.parametrize("case", [case for case in CASES if KIND_SPECS[case[1]].exports], ids="-".join)
def test_onnx_holds_it_and_the_stock_format_says_why_it_cannot(runs, case, tmp_path, capsys):
    source = runs[case] / "model"
    assert main(["export", str(source), str(tmp_path / "onnx"), "--format=onnx"]) == 0
    ours, exported = (shares(biomtdnn.load(one).predict(PAIRS)) for one in (source, tmp_path / "onnx"))
    np.testing.assert_allclose(exported, ours, atol=1e-4)
    assert main(["export", str(source), str(tmp_path / "hf"), "--format=hf"]) == 1
    assert f"would not {METHODS[case[0]].description}" in capsys.readouterr().err


@each_case
def test_a_model_links_by_its_own_lists_which_can_be_changed_on_purpose(runs, case, tmp_path):
    folder = shutil.copytree(runs[case] / "model", tmp_path / "model")

    def linked():
        return [mention.text for mention in biomtdnn.load(folder).explain(*PAIRS[0]).premise_concepts]

    assert linked() == ["pneumonia", "PNA"]
    (folder / "rules/shorthand.txt").write_text("qqx\tpneumonia\n")
    with pytest.raises(biomtdnn.BiomtdnnError, match='delete its line under "checksums"'):
        linked()
    manifest = json.loads((folder / "biomtdnn.json").read_text())
    del manifest["checksums"]["rules/shorthand.txt"]
    (folder / "biomtdnn.json").write_text(json.dumps(manifest))
    assert linked() == ["pneumonia"]


def test_loading_says_when_the_rules_for_reading_text_differ(runs, tmp_path, caplog):
    folder = shutil.copytree(runs[CASES[0]] / "model", tmp_path / "model")
    biomtdnn.load(folder)
    assert "rules for reading text" not in caplog.text
    manifest = json.loads((folder / "biomtdnn.json").read_text())
    manifest["knowledge"]["rules_version"] = RULES_VERSION - 1
    (folder / "biomtdnn.json").write_text(json.dumps(manifest))
    biomtdnn.load(folder)
    assert caplog.text.count("rules for reading text") == 1
