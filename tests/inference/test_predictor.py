import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.torch import load_file, save_file
from sklearn.metrics import accuracy_score

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.data.examples import Example
from biomtdnn.features import chunks
from biomtdnn.inference import scoring
from biomtdnn.inference.predictions import stream_predictions
from tests.tiny import PAIRS, TEXT_PAIRS


@pytest.fixture(scope="module")
def trained(settings, tiny_tasks, snomed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    biomtdnn.train(
        "finetune-open",
        **settings | {"tasks": list(tiny_tasks.values()), "terminology": snomed},
        output=folder,
    )
    return folder


@pytest.fixture(scope="module")
def model(trained):
    return biomtdnn.load(trained / "model")


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained / "model", tmp_path / "model")


def test_evaluate_gives_the_runs_own_scores(model, trained, tiny_tasks):
    recorded = json.loads((trained / "results.json").read_text())["tasks"]
    for name, path in tiny_tasks.items():
        for split in ("dev", "test"):
            result = model.evaluate(path, split)
            assert result["metrics"] == pytest.approx(recorded[name]["splits"][split]["metrics"], abs=1e-5)
            assert result["fingerprint"] == recorded[name]["splits"][split]["fingerprint"]


def test_evaluate_agrees_with_scikit_learn_on_the_predictions(model, tiny_tasks):
    answers = [answer.label for answer in model.predict(TEXT_PAIRS[:33], "nli")]
    expected = accuracy_score([pair[2] for pair in PAIRS[:33]], answers)
    assert model.evaluate(tiny_tasks["nli"], "train")["metrics"]["accuracy"] == pytest.approx(expected)


def test_another_task_uses_the_head_with_its_labels(model):
    assert model.evaluate("clinical-sample")["head"] == "nli"
    with pytest.raises(BiomtdnnError, match="No head fits rte"):
        model.evaluate("rte")
    with pytest.raises(BiomtdnnError, match="has no labels"):
        model.evaluate("rte", "test")


def test_each_type_of_head_answers_in_its_own_form(model):
    assert set(model.predict(["A cough."], "topic")[0].probabilities) == {"lung", "other"}
    for task in ("likeness", "relevance"):
        [answer] = model.predict(TEXT_PAIRS[:1], task)
        assert answer.label is None and isinstance(answer.score, float)
    assert model.predict([], "nli") == []


def test_order_survives_chunks_and_batches(model, monkeypatch):
    expected = [model.predict([pair], "likeness")[0].score for pair in TEXT_PAIRS]
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 20)
    monkeypatch.setattr(scoring, "_CPU_TOKENS", 70)
    np.testing.assert_allclose(
        [a.score for a in model.predict(iter(TEXT_PAIRS), "likeness")], expected, atol=1e-5
    )


def test_long_rows_are_held_a_few_at_a_time(model, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_CHARACTERS", 1000)
    read = []
    rows = (read.append(n) or Example(str(n), "cough " * 50, "No.") for n in range(40))
    head = model._manifest.head("nli")
    ahead = [len(read) - int(example.id) for example, _ in stream_predictions(model._engine, head, rows)]
    assert len(ahead) == 40 and max(ahead) == 4


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.predict(TEXT_PAIRS, task=["nli"]),
        lambda model: model.predict(None, "nli"),
        lambda model: model.explain("a", "b", task={"nli": 1}),
        lambda model: model.verify("Fever.", ["Fever."], task=["nli"]),
        lambda model: model.evaluate(["mednli"]),
        lambda model: model.evaluate("clinical-sample", ["test"]),
        lambda model: model.evaluate("clinical-sample", head=["nli"]),
        lambda model: biomtdnn.load(None),
        lambda model: biomtdnn.load("anywhere", abstain_below="half"),
    ],
)
def test_an_argument_of_the_wrong_type_gets_a_message(model, call):
    with pytest.raises(BiomtdnnError):
        call(model)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_standard_output_on_a_full_disk_gets_one_message(trained, tiny_tasks):
    command = [
        sys.executable,
        "-m",
        "biomtdnn",
        "predict",
        trained / "model",
        tiny_tasks["nli"],
        "--task=nli",
    ]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "biomtdnn: Cannot go on: No space left on device.\n")


def test_a_cut_input_is_marked_and_counted(model, caplog):
    answers = model.predict([("fever " * 500, "cough"), ("fever", "cough")], "nli")
    assert [answer.truncated for answer in answers] == [True, False]
    assert "Cut 1 inputs to 96" in caplog.text and "fever" not in caplog.text


@pytest.mark.parametrize(
    ("inputs", "task", "message"),
    [
        (TEXT_PAIRS, None, "several heads.*nli, topic"),
        (TEXT_PAIRS, "mnli", "no head 'mnli'"),
        (("ab", "cd"), "nli", "Input 1 must be a .premise, hypothesis. pair"),
        ([("a", "b"), ("a", None)], "nli", "Input 2 must be"),
        ([{"premise": "a", "hypothesis": "b"}], "nli", "Input 1 must be"),
        ([{"a", "b"}], "nli", "Input 1 must be"),
        ([("a\ud83d", "b")], "nli", "not valid Unicode"),
        ([("a", " ")], "nli", "empty text"),
        ("a text", "topic", "not one string"),
    ],
)
def test_wrong_inputs_are_named(model, inputs, task, message):
    with pytest.raises(BiomtdnnError, match=message):
        model.predict(inputs, task)


@pytest.mark.parametrize("damage", ["delete", "cut"])
@pytest.mark.parametrize(
    "name",
    [
        "biomtdnn.json",
        "heads.safetensors",
        "word_vectors.safetensors",
        "words.json",
        "encoder/config.json",
        "encoder/model.safetensors",
        "encoder/tokenizer.json",
    ],
)
def test_a_damaged_model_is_refused(copy, name, damage):
    content = (copy / name).read_bytes()
    (copy / name).unlink()
    if damage == "cut":
        (copy / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(BiomtdnnError, match=str(copy)):
        biomtdnn.load(copy)


def test_a_missing_head_is_never_a_random_one(copy):
    kept = {
        name: value.clone()
        for name, value in load_file(copy / "heads.safetensors").items()
        if "topic" not in name
    }
    save_file(kept, copy / "heads.safetensors")
    edit_manifest(copy, lambda manifest: manifest.pop("checksums"))  # as in the first format
    with pytest.raises(BiomtdnnError, match="task-topic"):
        biomtdnn.load(copy)


def edit_manifest(folder, change):
    manifest = json.loads((folder / "biomtdnn.json").read_text())
    change(manifest)
    (folder / "biomtdnn.json").write_text(json.dumps(manifest))


def test_a_newer_format_asks_for_an_upgrade(copy):
    edit_manifest(copy, lambda manifest: manifest.update(format=manifest["format"] + 1, novelty=1))
    with pytest.raises(BiomtdnnError, match="Upgrade biomtdnn"):
        biomtdnn.load(copy)


def test_on_another_machine_the_terminology_is_asked_for(copy, model, snomed, tmp_path):
    edit_manifest(copy, lambda manifest: manifest["knowledge"].update(places=[str(tmp_path / "gone")]))
    with pytest.raises(BiomtdnnError, match="--terminology"):
        biomtdnn.load(copy)
    assert biomtdnn.load(copy, terminology=snomed).predict(TEXT_PAIRS, "nli") == model.predict(
        TEXT_PAIRS, "nli"
    )


def test_the_weights_are_as_readable_as_the_other_files(trained):
    assert len({path.stat().st_mode for path in (trained / "model").rglob("*.*")}) == 1
