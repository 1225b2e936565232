"""A model with knowledge.method=facts, from training to explain and export."""

import json
import shutil

import numpy as np
import pytest

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.data.examples import Example
from biomtdnn.inference.export.export import export_model
from biomtdnn.inference.loading import open_engine
from biomtdnn.inference.options import Options

PAIR = ("She has qqx, Ca 13.9.", "She has a lung disease.")
AS_READ = ("She has qqx (lung disease), Ca 13.9 (high calcium).", PAIR[1])


@pytest.fixture(scope="module")
def train(settings, encoder, snomed, tmp_path_factory):
    shorthand = tmp_path_factory.mktemp("lists") / "ours.txt"
    shorthand.write_text("qqx\tpneumonia\n")

    def train(**knowledge):
        folder = tmp_path_factory.mktemp("facts")
        own = {"encoder": encoder("deberta-v3"), "terminology": snomed, "max_length": 64, "calibrate": False}
        knowledge |= {"method": "facts", "shorthand": shorthand}
        biomtdnn.train("finetune-facts", **settings | own, knowledge=knowledge, output=folder)
        return folder

    return train


@pytest.fixture(scope="module")
def folder(train):
    return train()


def shares(prediction):
    return np.array(list(prediction.probabilities.values()))


def test_the_encoder_reads_the_premise_with_its_facts(folder):
    model = biomtdnn.load(folder / "model")
    explained = model.explain(*PAIR)
    assert [(fact.text, fact.meaning, fact.source) for fact in explained.facts] == [
        ("qqx", "lung disease", "terminology"),
        ("Ca 13.9", "high calcium", "reference range"),
    ]
    by_hand = model.explain(*AS_READ).without_knowledge
    np.testing.assert_allclose(shares(model.predict([PAIR])[0]), shares(by_hand), atol=1e-6)
    assert np.abs(shares(explained.without_knowledge) - shares(by_hand)).max() > 1e-3


def test_a_file_of_rules_travels_with_the_model_and_serves_verify(train, folder, tmp_path):
    (rules := tmp_path / "ward.txt").write_text("[negated forward]\nnix\n")
    extended = train(rules=rules)
    rules.unlink()
    for run, is_denied in ((folder, False), (extended, True)):
        model = biomtdnn.load(run / "model")
        assert model.explain("Nix pneumonia.", PAIR[1]).premise_concepts[0].negated == is_denied
        [verdict] = model.verify("Nix pneumonia.", ["She has pneumonia."])
        assert (verdict.claims[0].mismatch == "assertion") == is_denied


def test_the_run_is_named_and_saves_no_branch(folder):
    results = json.loads((folder / "results.json").read_text())
    assert results["system"] == "Single-task + facts"
    assert results["tasks"]["nli"]["splits"]["train"]["coverage"]["pairs_with_fact"] > 0
    assert not list((folder / "model").glob("word*"))


def test_facts_never_push_out_the_users_words(folder):
    model = biomtdnn.load(folder / "model")
    seen = set()
    for padding in range(25, 55):
        explained = model.explain("the " * padding + PAIR[0], PAIR[1])
        assert explained.prediction.truncated == explained.without_knowledge.truncated
        seen.add((bool(explained.facts), explained.prediction.truncated))
    assert seen == {(True, False), (False, False), (False, True)}


def test_explain_shows_the_facts(folder, tmp_path, capsys):
    page = tmp_path / "page.html"
    assert main(["explain", str(folder / "model"), *PAIR, "--html", str(page)]) == 0
    assert "  Ca 13.9: high calcium [reference range]\n" in capsys.readouterr().out
    assert "<td>high calcium</td>" in page.read_text() and "Knowledge attention" not in page.read_text()


def test_an_onnx_export_writes_the_same_facts(folder, tmp_path):
    export_model(folder / "model", tmp_path / "out", "onnx")
    source, out = (biomtdnn.load(path).explain(*PAIR) for path in (folder / "model", tmp_path / "out"))
    assert out.facts == source.facts
    np.testing.assert_allclose(shares(out.prediction), shares(source.prediction), atol=1e-4)
    with pytest.raises(BiomtdnnError, match="would not write facts"):
        export_model(folder / "model", tmp_path / "hf", "hf")


def test_a_shuffled_model_stays_shuffled_when_loaded(train):
    folder = train(shuffled=True)
    results, model = json.loads((folder / "results.json").read_text()), biomtdnn.load(folder / "model")
    assert results["system"] == "Single-task + facts (shuffled graph)"
    meanings = {fact.meaning for fact in model.explain(*PAIR).facts}
    assert meanings and not meanings & {"lung disease", "high calcium"}
    assert model.explain(*PAIR).terminology.endswith(", shuffled")


def test_a_saved_model_keeps_its_own_lists(folder, tmp_path):
    own = shutil.copytree(folder / "model", tmp_path / "model")
    (own / "facts" / "glossary.txt").write_text("blorp = an older meaning\n")
    manifest = json.loads((own / "biomtdnn.json").read_bytes())
    del manifest["checksums"]["facts/glossary.txt"], manifest["checksums"]["facts/ranges.yaml"]
    (own / "biomtdnn.json").write_text(json.dumps(manifest))
    [fact] = biomtdnn.load(own).explain("A blorp, on warfarin.", "She is tall.").facts
    assert fact.meaning == "an older meaning"
    shutil.rmtree(own / "facts")
    with pytest.raises(BiomtdnnError, match=r"glossary\.txt"):
        biomtdnn.load(own)


def test_an_overlong_pair_still_counts_as_linked(folder):
    engine = open_engine(folder / "model", Options())
    reading = engine.score("nli", [Example("1", "fever " * 100, "She has a cough.")]).stats
    assert reading.truncated[0] and reading.linked[0] and reading.coverage.pairs_with_fact == 0


def test_a_baseline_cannot_read_facts(snomed, tmp_path):
    with pytest.raises(BiomtdnnError, match="facts needs model=mtdnn"):
        biomtdnn.train("esim", terminology=snomed, knowledge={"method": "facts"}, output=tmp_path)
