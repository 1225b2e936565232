"""ONNX exports against the models they came from. Tracing is slow, so there are three."""

import json
import os
import shutil
import sys

import numpy as np
import pytest
import torch
import transformers

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.data.examples import Example
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.inference.export.onnx_model import batches_of_similar_length, padded_inputs
from biomtdnn.inference.export.padded import PaddedModel
from biomtdnn.inference.loading import open_engine
from biomtdnn.inference.options import Options
from biomtdnn.models.manifest import MODEL_FORMAT
from biomtdnn.models.saved import load_model
from tests.inference.export.exportable import HEADS, MAX_LENGTH, PAIRS, answers, export, write_model
from tests.tiny import EXAMPLES, FAMILIES

ONNX = ("--format", "onnx")


def exported(source, *options):
    assert export(source, source.with_name("out"), *ONNX, *options) == 0
    return source, source.with_name("out")


@pytest.fixture(scope="module")
def whole(encoder, snomed, tmp_path_factory):
    """Every kind of head, the knowledge branch and a list of shorthand."""
    folder = tmp_path_factory.mktemp("whole")
    (folder / "ours.txt").write_text("qqx\tpneumonia\n")
    return exported(
        write_model(folder / "model", encoder(), terminology=snomed, shorthand=folder / "ours.txt")
    )


@pytest.fixture(scope="module")
def int8(encoder, tmp_path_factory):
    return exported(
        write_model(tmp_path_factory.mktemp("int8") / "model", encoder("roberta")), "--int8", "--task", "nli"
    )


class NoLinks:
    def link(self, texts):
        return [[] for _ in texts]


@pytest.mark.parametrize("task", HEADS)
def test_every_head_agrees_in_a_batch_and_alone(whole, task):
    source, out = map(biomtdnn.load, whole)
    np.testing.assert_allclose(answers(out, task), answers(source, task), atol=1e-4)
    one = ["qqx"] if task == "topic" else [("She has qqx.", "She has a lung disease.")]
    np.testing.assert_allclose(answers(out, task, one), answers(source, task, one), atol=1e-4)


def test_the_knowledge_counts_and_can_be_taken_away(whole):
    source, out = (open_engine(folder, Options()) for folder in whole)
    examples = [Example("1", "She has qqx.", "She has a lung disease.")]
    without = out.without_knowledge().score("nli", examples).scores
    np.testing.assert_allclose(without, source.without_knowledge().score("nli", examples).scores, atol=1e-4)
    assert np.abs(out.score("nli", examples).scores - without).max() > 0.01


def test_the_commands_run_an_export(whole, tiny_tasks, tmp_path, capsys):
    rows = tmp_path / "pairs.jsonl"
    rows.write_text("".join(json.dumps({"premise": a, "hypothesis": b}) + "\n" for a, b in PAIRS))
    seen = []
    for folder in map(str, whole):
        assert main(["predict", folder, str(rows), "--task", "nli"]) == 0
        assert main(["evaluate", folder, tiny_tasks["nli"]]) == 0
        *lines, record = map(json.loads, capsys.readouterr().out.splitlines())
        seen.append(([(line["label"], line.get("truncated")) for line in lines], record["metrics"]))
    assert seen[0] == seen[1]
    assert len(seen[1][0]) == len(PAIRS) and seen[1][0][-2][1] is True


def test_the_graph_runs_as_documented_and_names_no_path(whole):
    import onnx
    import onnxruntime

    source, out = whole
    onnx.checker.check_model(out / "model.onnx", full_check=True)
    assert b".py" not in (out / "model.onnx").read_bytes()
    tokenizer = transformers.AutoTokenizer.from_pretrained(out / "tokenizer")
    inputs = dict(tokenizer(PAIRS, padding=True, truncation="only_first", return_tensors="np"))
    inputs["premise_length"] = (inputs["input_ids"] == tokenizer.sep_token_id).argmax(1) + 1
    inputs["knowledge"] = np.zeros((len(PAIRS), 2, 32), np.float32)
    [scores] = onnxruntime.InferenceSession(out / "model.onnx").run(["scores.sts.san"], inputs)
    expected = answers(biomtdnn.load(source, linker=NoLinks()), "sts.san")
    np.testing.assert_allclose(np.exp(scores), expected, atol=1e-4)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_stock_forward_pass_traces_and_the_premise_stays_hidden(encoder, tmp_path):
    source = write_model(tmp_path / "model", encoder("modernbert"), ("nli",), hypothesis_only=True)
    source, out = map(biomtdnn.load, exported(source))
    pairs = [*PAIRS, *(pair[::-1] for pair in PAIRS)]  # some far longer than the sliding window
    np.testing.assert_allclose(answers(out, "nli", pairs), answers(source, "nli", pairs), atol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_padded_form_of_each_family_agrees(encoder, family, tmp_path):
    folder = write_model(tmp_path, encoder(family))
    saved, engine = load_model(folder), open_engine(folder, Options())
    inputs = padded_inputs(WordPieces(saved.tokenizer, MAX_LENGTH).encode(EXAMPLES), np.arange(9))
    if family not in ("bert", "electra", "deberta-v2"):
        del inputs["token_type_ids"]
    for task in ("nli", "sts.san"):
        padded = PaddedModel(saved.model, [task], engine.manifest.temperatures)
        [scores] = padded(**{name: torch.tensor(value) for name, value in inputs.items()})
        np.testing.assert_allclose(scores.detach(), engine.score(task, EXAMPLES[:9]).scores, atol=1e-4)


def test_int8_is_close_and_no_answer_depends_on_its_neighbours(int8):
    import onnx

    source, out = map(biomtdnn.load, int8)
    assert list(out.tasks) == ["nli"]
    together, expected = answers(out, "nli"), answers(source, "nli")
    assert 1e-4 < np.abs(together - expected).max() < 0.05 < np.ptp(expected, axis=0).max() / 2
    alone = np.concatenate([answers(out, "nli", [pair]) for pair in PAIRS])
    assert np.median(np.abs(alone - together).max(1)) < 1e-6
    operators = [node.op_type for node in onnx.load(int8[1] / "model.onnx").graph.node]
    assert operators.count("MatMulInteger") == 2 * 6


@pytest.mark.parametrize("count", [0, 1, 40, 3000])
def test_batches_hold_each_row_once_with_little_padding(count):
    lengths = np.random.default_rng(count).lognormal(3.5, 1, count).astype(int) + 3
    batches = list(batches_of_similar_length(lengths))
    assert sorted(row for rows in batches for row in rows) == list(range(count))
    assert sum(len(rows) * lengths[rows].max() for rows in batches) <= 1.2 * lengths.sum()
    assert len(batches) <= 1 + count / 2


@pytest.mark.parametrize("options", [{"precision": "bf16"}, {"device": "cuda"}])
def test_options_that_would_be_ignored_are_refused(int8, options):
    with pytest.raises(BiomtdnnError, match="runs on the CPU, in int8"):
        biomtdnn.load(int8[1], **options)


def test_an_export_cannot_be_trained_from(int8, run):
    with pytest.raises(BiomtdnnError, match="ONNX export, which only predicts"):
        run(init_from=str(int8[1]), encoder=None)


def test_an_export_states_its_format_and_a_newer_one_is_refused(int8, tmp_path):
    manifest = json.loads((int8[1] / "biomtdnn.json").read_bytes())
    assert (manifest["format"], manifest["onnx"]) == (MODEL_FORMAT, "int8")
    (tmp_path / "biomtdnn.json").write_text(json.dumps(manifest | {"format": MODEL_FORMAT + 1}))
    with pytest.raises(BiomtdnnError, match="Upgrade biomtdnn"):
        biomtdnn.load(tmp_path)


@pytest.mark.parametrize("damage", ["cut", "swapped", "no graph", "no tokenizer"])
def test_a_damaged_export_gets_one_message(whole, int8, damage, tmp_path):
    folder = shutil.copytree(int8[1], tmp_path / "copy")
    graph = folder / "model.onnx"
    {
        "cut": lambda: graph.write_bytes(graph.read_bytes()[:9000]),
        "swapped": lambda: shutil.copy(whole[1] / "model.onnx", graph),
        "no graph": graph.unlink,
        "no tokenizer": lambda: shutil.rmtree(folder / "tokenizer"),
    }[damage]()
    with pytest.raises(BiomtdnnError, match=r"model\.onnx|tokenizer\.json"):
        biomtdnn.load(folder)
    manifest = json.loads((folder / "biomtdnn.json").read_bytes())
    (folder / "biomtdnn.json").write_text(json.dumps(manifest | {"format": 1, "checksums": {}}))
    with pytest.raises(BiomtdnnError, match=r"Cannot load|belongs to another model"):
        biomtdnn.load(folder)


def test_without_the_extra_the_message_says_what_to_install(int8, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert export(int8[0], tmp_path / "out", *ONNX) == 1
    assert "pip install '.[onnx]'" in capsys.readouterr().err
    with pytest.raises(BiomtdnnError, match="need onnxruntime"):
        biomtdnn.load(int8[1])
