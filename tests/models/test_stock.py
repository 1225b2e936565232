"""Stock classifiers as models, against stock transformers."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from tests.tiny import FAMILIES, STOCK_LABELS, TEXT_PAIRS

PAIRS = TEXT_PAIRS[:12]
WITH_FACT = ("She has a fever.", "She has pyrexia.")


def stock_probabilities(folder, pairs):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    with torch.no_grad():
        return np.vstack(
            [model(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1) for pair in pairs]
        )


def probabilities(model, pairs):
    return np.array(
        [[one.probabilities[label.lower()] for label in STOCK_LABELS] for one in model.predict(pairs)]
    )


@pytest.fixture(scope="module")
def stock(encoder, tmp_path_factory):
    """stock(family) gives a tiny classifier, also of two families that the encoder does not support."""
    sizes = {
        "bart": {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "init_std": 0.3}
        | {"encoder_ffn_dim": 16, "decoder_ffn_dim": 16},
        "gpt2": {"n_embd": 16, "n_layer": 1, "n_head": 2, "initializer_range": 0.3},
    }

    def folder(family="bert"):
        if family not in sizes:
            return encoder(family, nli_head=True)
        tokenizer = transformers.AutoTokenizer.from_pretrained(encoder("roberta"))
        labels, place = dict(enumerate(STOCK_LABELS)), tmp_path_factory.mktemp(family)
        ids = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
        config = transformers.AutoConfig.for_model(
            family, vocab_size=len(tokenizer), id2label=labels, **ids, **sizes[family]
        )
        transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(place)
        tokenizer.save_pretrained(place)
        return str(place)

    return folder


@pytest.fixture
def relabelled(stock, tmp_path):
    def folder(*labels):
        copy = shutil.copytree(stock(), tmp_path / "relabelled")
        config = json.loads((copy / "config.json").read_text())
        config |= {"id2label": dict(enumerate(labels)), "label2id": None}
        (copy / "config.json").write_text(json.dumps(config))
        return copy

    return folder


@pytest.mark.parametrize("family", [*FAMILIES, "bart", "gpt2"])
def test_it_gives_its_own_probabilities_and_reads_facts_when_given_a_terminology(stock, family):
    folder = stock(family)
    plain = probabilities(biomtdnn.load(folder), [*PAIRS, WITH_FACT])
    np.testing.assert_allclose(plain, stock_probabilities(folder, [*PAIRS, WITH_FACT]), atol=1e-5)
    model = biomtdnn.load(folder, terminology="embedded")
    [fact] = model.explain(*WITH_FACT).facts
    as_read = (f"She has a fever ({fact.meaning}).", WITH_FACT[1])
    np.testing.assert_allclose(
        probabilities(model, [WITH_FACT]), stock_probabilities(folder, [as_read]), atol=1e-5
    )


def test_results_name_a_terminology_only_if_it_was_read(stock, tiny_tasks):
    plain, with_facts = biomtdnn.load(stock()), biomtdnn.load(stock(), terminology="embedded")
    for model, name in ((plain, None), (with_facts, biomtdnn.open_terminology("embedded").name)):
        assert model.evaluate(tiny_tasks["nli"])["terminology"] == name
        assert model.explain(*WITH_FACT).terminology == name


def test_the_checker_writes_facts_unless_told_not_to(stock):
    default, with_facts, plain = (
        biomtdnn.load(stock(), terminology=one).verify(WITH_FACT[0], [WITH_FACT[1]])[0].probabilities
        for one in (None, "embedded", "none")
    )
    assert default == with_facts != plain


def test_labels_are_mapped_by_name(stock, relabelled):
    model = biomtdnn.load(relabelled("REFUTES", "Supports", "NOT ENOUGH INFO"), terminology="none")
    np.testing.assert_allclose(probabilities(model, PAIRS), stock_probabilities(stock(), PAIRS), atol=1e-5)


def test_unnamed_labels_are_asked_for(stock, relabelled):
    folder = relabelled("LABEL_0", "LABEL_1", "LABEL_2")
    with pytest.raises(BiomtdnnError, match=r"LABEL_0, LABEL_1, LABEL_2.*--labels entailment,"):
        biomtdnn.load(folder)
    for wrong in (["entailment", "not_entailment"], ["entailment", "neutral", "neutral"]):
        with pytest.raises(BiomtdnnError, match="that you gave do not fit"):
            biomtdnn.load(folder, labels=wrong)
    model = biomtdnn.load(folder, terminology="none", labels=STOCK_LABELS)
    np.testing.assert_allclose(probabilities(model, PAIRS), stock_probabilities(stock(), PAIRS), atol=1e-5)
    assert main(["explain", str(folder), *WITH_FACT, "--labels", ",".join(STOCK_LABELS)]) == 0


def test_an_encoder_without_a_classifier_is_refused(encoder):
    with pytest.raises(BiomtdnnError, match="no trained classifier"):
        biomtdnn.load(encoder())


@pytest.mark.parametrize("name", ["runs/demo/modle", "runs/dmeo", "./some/model", "model", "/no/model"])
def test_a_mistyped_folder_is_never_looked_up_on_the_hub(name, tmp_path, monkeypatch):
    (tmp_path / "runs/demo").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("biomtdnn.models.encoders.hub.require_reachable", pytest.fail)
    with pytest.raises(BiomtdnnError, match=r"There is no folder .*OWNER/NAME"):
        biomtdnn.load(name)


def test_every_command_takes_one(stock, tiny_tasks, tmp_path, capsys):
    folder, task, note = stock(), tiny_tasks["nli"], tmp_path / "note.txt"
    note.write_text("She has a fever.")
    for command in (
        ["predict", folder, task],
        ["evaluate", folder, task],
        ["explain", stock("bart"), *WITH_FACT, "--html", tmp_path / "page.html"],
        ["verify", folder, note, note],
        ["export", folder, tmp_path / "onnx", "--format=onnx"],
        ["export", folder, tmp_path / "hf", "--format=hf"],
        ["ensemble", folder, stock("roberta"), "--task", task, "--output", tmp_path / "both"],
    ):
        assert main(list(map(str, command))) == 0, capsys.readouterr().err
    first, second, exported, joined = (
        probabilities(biomtdnn.load(model), [WITH_FACT])
        for model in (folder, stock("roberta"), tmp_path / "onnx", tmp_path / "both/model")
    )
    np.testing.assert_allclose(exported, first, atol=1e-4)
    np.testing.assert_allclose(joined, (first + second) / 2, atol=1e-5)
    assert json.loads((tmp_path / "both/results.json").read_text())["terminology"] is None
    for terminology in ("embedded", "none"):  # an export takes the choice as its source does
        ours, theirs = (biomtdnn.load(one, terminology=terminology) for one in (tmp_path / "onnx", folder))
        np.testing.assert_allclose(*(probabilities(one, [WITH_FACT]) for one in (ours, theirs)), atol=1e-4)


def test_labels_that_contradict_the_models_own_are_refused(stock):
    with pytest.raises(BiomtdnnError, match="names its own outputs"):
        biomtdnn.load(stock(), labels=STOCK_LABELS[::-1])
    with pytest.raises(BiomtdnnError, match=r"Cannot use the second reader\. There is no folder"):
        biomtdnn.load(stock(), second_reader="./nowhere")


def test_a_second_reader_with_unnamed_outputs_is_not_told_to_take_the_first_models_labels(stock, relabelled):
    with pytest.raises(BiomtdnnError, match=r"second reader\. The outputs of .* are called a, b, c\.$"):
        biomtdnn.load(stock(), second_reader=relabelled("a", "b", "c"))
