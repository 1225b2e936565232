"""Files that a release wrote still open, resume and predict as they did. Never edit them to pass a test."""

import dataclasses
import json
import re
import shutil
from pathlib import Path

import pytest

import biomtdnn
from biomtdnn.cli.main import main

STORED = Path(__file__).parent / "format-1"
EXPECTED = json.loads((STORED / "expected.json").read_bytes())


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))


def assert_holds(actual, expected, tolerance, place=""):
    """Everything in `expected` is in `actual`, which a later release may have given more keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(actual[key], value, tolerance, f"{place}/{key}")
    elif isinstance(expected, list):
        for number, pair in enumerate(zip(actual, expected, strict=True)):
            assert_holds(*pair, tolerance, f"{place}/{number}")
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, abs=tolerance), place
    else:
        assert actual == expected, place


def assert_answers(folder, answers, tolerance):
    model = biomtdnn.load(folder)
    assert list(model.tasks) == list(answers)
    for task, record in answers.items():
        actual = [dataclasses.asdict(answer) for answer in model.predict(record["inputs"], task)]
        assert_holds(actual, record["predictions"], tolerance)


@pytest.mark.parametrize("folder", EXPECTED["answers"])
def test_a_model_export_or_ensemble_gives_the_same_answers(folder):
    # Integer rounding can tip either way on another processor.
    assert_answers(folder, EXPECTED["answers"][folder], 1e-2 if "int8" in folder else 2e-5)


@pytest.mark.parametrize("name", EXPECTED["resumed"])
def test_a_checkpoint_resumes_to_the_same_model(name, caplog):
    caplog.set_level("INFO", "biomtdnn")
    run = EXPECTED["resumed"][name]
    results = biomtdnn.train(run["config"], **run["settings"], output=f"unfinished/{name}")
    assert "Resuming after update" in caplog.text
    assert_holds(results["history"], run["history"], 5e-4)
    assert_answers(f"unfinished/{name}/model", run["answers"], 5e-4)
    again = biomtdnn.train(run["config"], **run["settings"], output=f"unfinished/{name}")
    assert again["training"] == results["training"]


def test_a_run_that_chose_by_its_tasks_mean_does_not_pass_for_one_with_a_target():
    run = EXPECTED["resumed"]["branch"]
    with pytest.raises(biomtdnn.BiomtdnnError, match="target was null"):
        biomtdnn.train(run["config"], **run["settings"], target="nli", output="unfinished/branch")


@pytest.mark.parametrize("name", EXPECTED["runs"])
def test_a_finished_run_is_recognised(name):
    run = EXPECTED["runs"][name]
    stored = json.loads((STORED / "runs" / name / "results.json").read_bytes())
    assert biomtdnn.train(run["config"], **run["settings"], output=f"runs/{name}") == stored


@pytest.mark.parametrize("name", [name for name in EXPECTED["runs"] if name not in ("features", "bicnn-mi")])
def test_training_can_start_from_a_stored_model(name):
    run = EXPECTED["runs"][name]
    changes = {"init_from": f"runs/{name}/model", "encoder": None, "word_vectors": None, "epochs": 0}
    biomtdnn.train(run["config"], **run["settings"] | changes, output="further")
    assert_answers("further/model", EXPECTED["answers"][f"runs/{name}/model"], 1e-3)


def test_a_stored_model_can_be_exported_and_joined():
    assert main(["export", "runs/facts/model", "exported", "--format=onnx"]) == 0
    assert_answers("exported", EXPECTED["answers"]["runs/facts/model"], 1e-4)
    assert main(["ensemble", "runs/branch", "runs/features", "--task=inputs/nli.yaml", "--output=both"]) == 0
    assert_answers("both/model", EXPECTED["answers"]["runs/ensemble/model"], 2e-5)


def test_stored_results_give_the_same_leaderboard():
    Path("runs/leaderboard.json").unlink()
    assert main(["leaderboard", "runs"]) == 0
    actual, expected = (
        json.loads((root / "runs/leaderboard.json").read_bytes()) for root in (Path(), STORED)
    )
    del actual["published"][len(expected["published"]) :]  # later publications may follow
    assert_holds(actual, expected, 1e-4)


def test_a_built_terminology_has_the_same_concepts_distances_and_links():
    terminology, expected = biomtdnn.open_terminology("terminology"), EXPECTED["terminology"]
    ids = [concept.id for concept in terminology.concepts()]
    [mentions] = biomtdnn.open_linker(terminology).link([expected["text"]])
    actual = {
        "fingerprint": terminology.fingerprint,
        "concepts": [dataclasses.asdict(concept) for concept in terminology.concepts()],
        "distances": terminology.distance_matrix(ids, ids).tolist(),
        "text": expected["text"],
        "mentions": [dataclasses.asdict(mention) for mention in mentions],
    }
    assert_holds(actual, expected, 0)


def test_the_stored_files_name_no_absolute_path():
    for path in filter(Path.is_file, STORED.parent.glob("format-*/**/*")):
        assert not re.search(rb"/(?:tmp|home|root|work|Users)/", path.read_bytes()), path
