"""Training the word models: vectors, transfer, processes and mistakes."""

import json
import re
import signal
import zipfile

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import biomtdnn
from biomtdnn import BiomtdnnError
from tests.tiny import TEXT_PAIRS, write_vectors
from tests.training.launching import Fault, launch


@pytest.fixture
def train(tiny_tasks, word_vectors, tmp_path):
    small = {"tasks": [tiny_tasks["nli"]], "word_vectors": word_vectors, "hidden_size": 8, "epochs": 2}

    def run(config, folder="run", **changes):
        return biomtdnn.train(config, **small | {"batch_size": 8} | changes, output=tmp_path / folder)

    return run


def answers(folder, pairs=TEXT_PAIRS):
    return np.array([list(a.probabilities.values()) for a in biomtdnn.load(folder / "model").predict(pairs)])


def test_unknown_words_are_counted(train, word_vectors):
    with open(word_vectors) as file:
        known = {line.split()[0] for line in file}
    with pytest.MonkeyPatch.context() as patch:  # so that the count below needs no tokeniser of ours
        patch.setattr("biomtdnn.features.words.lexicon.find_words", re.compile(r"\w+").finditer)
        counts = train("infersent", epochs=0)["tasks"]["nli"]["splits"]["train"]["vocabulary"]
    words = re.findall(r"\w+", " ".join(text for pair in TEXT_PAIRS[:33] for text in pair))
    assert counts["words"] == len(words)
    assert counts["unknown_words"] == sum(word.lower() not in known for word in words) > 0


def test_a_saved_model_reads_words_that_training_never_had(train, word_vectors, tmp_path):
    vectors = tmp_path / "more.txt"
    with open(word_vectors) as file:
        lines = file.readlines()
    seen, values = next(line for line in lines if line.startswith("fever ")).split(" ", 1)
    vectors.write_text("".join([*lines, f"pneumonitis {values}"]))
    train("esim", word_vectors=vectors)
    vectors.unlink()
    found = answers(tmp_path / "run", [(word, "cough") for word in (seen, "pneumonitis", "qqq", "zzz")])
    np.testing.assert_allclose(found[0], found[1], atol=1e-6)
    assert not np.allclose(found[0], found[2], atol=1e-6) and not np.allclose(found[2], found[3], atol=1e-6)


@pytest.mark.parametrize("config", ["esim", "esim-knowledge"])
def test_transfer_starts_from_the_earlier_models_answers(train, snomed, tmp_path, config):
    train("esim", "first")
    changes = {"terminology": snomed, "word_vectors": None} if "knowledge" in config else {}
    results = train(config, init_from=tmp_path / "first/model", epochs=0, **changes)
    np.testing.assert_allclose(answers(tmp_path / "run"), answers(tmp_path / "first"), atol=1e-4)
    assert "from nli" in results["system"] and results["encoder"] == "tiny.txt"


def test_vectors_may_be_one_file_of_a_zip(train, word_vectors, tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.write(word_vectors, "12d.txt")
        archive.writestr("2d.txt", "the 1 2\n")
    train("infersent", word_vectors=tmp_path / "glove.zip/12d.txt", epochs=0)
    train("infersent", "plain", epochs=0)
    np.testing.assert_array_equal(answers(tmp_path / "run"), answers(tmp_path / "plain"))


def test_bicnn_mi_learns_paraphrases_first(train, tiny_tasks, tmp_path):
    results = train("bicnn-mi", pretrain={"tasks": [tiny_tasks["relevance"]]})
    assert results["stages"] == [["relevance"], ["nli"]]


def test_mistakes_are_named(train, tiny_tasks, tmp_path):
    train("esim", "first", epochs=0)
    first, foreign = tmp_path / "first/model", tmp_path / "foreign.txt"
    foreign.write_text("aaaa 1 2\nbbbb 3 4\n")
    (tmp_path / "wide").mkdir()
    wide = write_vectors(tmp_path / "wide/tiny.txt", dimension=20)
    namesake = write_vectors(tmp_path / "tiny.txt", seed=1)
    for number, (config, changes, message) in enumerate(
        [
            ("esim", {"word_vectors": foreign}, "shares no word"),
            ("esim", {"word_vectors": tmp_path / "absent"}, "no file"),
            ("esim", {"init_from": first, "word_vectors": wide}, "12 dimensions"),
            ("esim", {"init_from": first, "word_vectors": namesake}, "but other vectors"),
            ("esim", {"init_from": first, "hidden_size": 9}, "hidden_size is 9"),
            ("infersent", {"init_from": first}, "of the kind esim"),
            ("esim", {"tasks": [tiny_tasks["topic"]]}, "cannot learn topic"),
            ("infersent", {"definitions": {}}, "needs model=esim"),
        ]
    ):
        with pytest.raises(BiomtdnnError, match=message):
            train(config, str(number), **changes)


@pytest.mark.parametrize("config", ["infersent-knowledge", "esim-definitions"])
def test_bf16_trains_to_nearly_the_same_loss(train, defining_terminology, config):
    changes = {"terminology": defining_terminology, "dropout": 0}
    half, full = (train(config, name, precision=name, **changes)["history"] for name in ("bf16", "fp32"))
    assert half[-1]["dev_loss"] == pytest.approx(full[-1]["dev_loss"], abs=0.02)


def test_two_ranks_and_a_kill_change_nothing(settings, word_vectors, defining_terminology, tmp_path):
    job = settings | {"model": "esim", "word_vectors": word_vectors, "terminology": defining_terminology}
    job |= {"definitions": {}, "hidden_size": 8, "dropout": 0, "optimizer": "adamax", "checkpoint_steps": 2}
    assert launch(job, tmp_path / "whole")[0][0] == 0
    assert (
        launch(job, tmp_path / "parts", fault=Fault("loop.updates.Updater.update", 4))[0][0]
        == -signal.SIGKILL
    )
    (status, log), _ = launch(job, tmp_path / "parts", 2)
    assert status == 0 and "Resuming after update 2 " in log
    ours, theirs = (load_file(tmp_path / name / "model/heads.safetensors") for name in ("parts", "whole"))
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=0)
    assert json.loads((tmp_path / "parts/results.json").read_text())["training"]["processes"] == 2
