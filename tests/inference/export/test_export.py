"""The hf format under stock transformers, and what either format refuses."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import transformers
from huggingface_hub import ModelCard
from sentence_transformers import CrossEncoder

import biomtdnn
from biomtdnn.inference.export import export_formats
from tests.inference.export.exportable import (
    HEADS,
    MAX_LENGTH,
    PAIRS,
    answers,
    export,
    inputs_of,
    write_model,
)
from tests.tiny import FAMILIES

HF = ("--format", "hf")


@pytest.fixture(scope="module")
def model(encoder, tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model"), encoder())


def stock_answers(folder, task):
    items = [
        text if isinstance(text, str) else {"text": text[0], "text_pair": text[1]} for text in inputs_of(task)
    ]
    pipeline = transformers.pipeline("text-classification", model=str(folder))
    rows = pipeline(items, top_k=None, truncation="only_first", batch_size=8)
    labels = HEADS[task].labels if HEADS[task].type in ("pair", "single") else ["score"]
    return [[{item["label"]: item["score"] for item in row}[label] for label in labels] for row in rows]


@pytest.mark.parametrize(
    ("family", "task"),
    [
        *((family, "nli") for family in FAMILIES),
        ("bert", "topic"),
        ("modernbert", "likeness"),
        ("roberta", "relevance"),
    ],
)
def test_a_stock_pipeline_gives_the_models_answers(encoder, family, task, tmp_path):
    source, out = write_model(tmp_path / "model", encoder(family, nli_head=True)), tmp_path / "out"
    assert export(source, out, *HF, "--task", task) == 0
    _, report = transformers.AutoModelForSequenceClassification.from_pretrained(out, output_loading_info=True)
    assert not any(report.values())
    np.testing.assert_allclose(stock_answers(out, task), answers(biomtdnn.load(source), task), atol=1e-4)


def test_a_cross_encoder_gives_raw_scores(model, tmp_path):
    assert export(model, tmp_path, *HF, "--task", "likeness") == 0
    expected = answers(biomtdnn.load(model), "likeness")[:5, 0]
    np.testing.assert_allclose(CrossEncoder(str(tmp_path)).predict(PAIRS[:5]), expected, atol=1e-4)


def test_the_first_checkpoints_padding_and_truncation_are_left_behind(encoder, tmp_path):
    shutil.copytree(encoder(), tmp_path / "encoder")
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        encoder(), truncation_side="left", model_max_length=16
    )
    tokenizer("text", padding="max_length", truncation=True)  # which stays in tokenizer.json
    tokenizer.save_pretrained(tmp_path / "encoder")
    source, out = write_model(tmp_path / "model", str(tmp_path / "encoder"), ("nli",)), tmp_path / "out"
    assert export(source, out, *HF) == 0
    stored = json.loads((out / "tokenizer.json").read_bytes())
    assert stored["padding"] is stored["truncation"] is None
    assert transformers.AutoTokenizer.from_pretrained(out).model_max_length == MAX_LENGTH
    np.testing.assert_allclose(stock_answers(out, "nli"), answers(biomtdnn.load(source), "nli"), atol=1e-4)


def test_a_trained_models_export_can_be_shared(run, tmp_path, tmp_path_factory):
    out = tmp_path / "out"
    assert export(run(epochs=1) / "model", out, *HF) == 0
    for path in out.iterdir():
        assert str(tmp_path_factory.getbasetemp()).encode() not in path.read_bytes(), path.name
        assert PAIRS[0][0].encode() not in path.read_bytes()
        assert path.stat().st_mode == (out / "README.md").stat().st_mode
    card = ModelCard.load(out / "README.md")
    assert card.data.pipeline_tag == "text-classification" and card.data.base_model is None
    assert all(word in card.text for word in ("entailment", "temperature", "not a medical device"))


def test_of_a_knowledge_model_only_a_head_that_ignores_the_branch_exports(encoder, snomed, tmp_path, capsys):
    source = write_model(tmp_path / "model", encoder(), terminology=snomed)
    assert export(source, tmp_path / "out", *HF, "--task", "nli") == 1
    assert "knowledge branch. Use --format onnx" in capsys.readouterr().err
    assert export(source, tmp_path / "out", *HF, "--task", "topic") == 0
    expected = answers(biomtdnn.load(source), "topic")
    np.testing.assert_allclose(stock_answers(tmp_path / "out", "topic"), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({}, HF, "one head. Choose --task from: nli, topic"),
        ({}, (*HF, "--task", "nil"), "no head 'nil'"),
        ({}, (*HF, "--task", "sts.san"), "answer network"),
        ({}, (*HF, "--task", "nli", "--int8"), "--int8 goes with --format onnx"),
        ({"hypothesis_only": True}, (*HF, "--task", "nli"), "would read the premise"),
        ({"members": 2}, ("--format", "onnx"), "Export its members"),
        ({"model": "esim"}, ("--format", "onnx"), "the esim baseline"),
        ({"onnx": "int8"}, HF, "ONNX export already"),
    ],
)
def test_refusals_give_the_reason(model, changes, arguments, message, tmp_path, capsys):
    manifest = json.loads((model / "biomtdnn.json").read_bytes())
    (tmp_path / "biomtdnn.json").write_text(json.dumps(manifest | changes))
    assert export(tmp_path, tmp_path / "out", *arguments) == 1
    assert message in capsys.readouterr().err
    assert os.listdir(tmp_path) == ["biomtdnn.json"]


def test_nothing_is_overwritten(model, tmp_path, monkeypatch, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    for out in (tmp_path, tmp_path / "notes.txt", tmp_path / "notes.txt/out", model, "."):
        assert export(model, out, *HF, "--task", "nli") == 1
        assert capsys.readouterr().err.count("\n") == 1
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["empty", "notes.txt"]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_files_that_arrive_during_an_export_are_kept(model, tmp_path, monkeypatch):
    out, save = tmp_path / "out", export_formats.save_tokenizer

    def and_someone_else_writes(*arguments):
        save(*arguments)
        out.mkdir()
        (out / "config.json").write_text("mine")

    monkeypatch.setattr(export_formats, "save_tokenizer", and_someone_else_writes)
    assert export(model, out, *HF, "--task", "nli") == 1
    assert [path.relative_to(tmp_path) for path in tmp_path.rglob("*")] == [
        Path("out"),
        Path("out/config.json"),
    ]
    assert (out / "config.json").read_text() == "mine"


def test_an_export_that_disagrees_leaves_nothing(model, tmp_path, monkeypatch, capsys):
    build = export_formats.stock_classifier
    monkeypatch.setattr(export_formats, "stock_classifier", lambda encoder, head, _: build(encoder, head, 1))
    assert export(model, tmp_path / "out", *HF, "--task", "nli") == 1
    assert "differed from the model's" in capsys.readouterr().err
    assert not os.listdir(tmp_path)
