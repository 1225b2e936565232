"""Killed, stopped and broken runs, in real processes."""

import json
import shutil
import signal

import pytest
import torch

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.training.run_folder import RunFolder
from biomtdnn.training.setup.overlap import SEEN_ROWS
from tests.tiny import weights
from tests.training.launching import Fault, launch

UPDATE = "loop.updates.Updater.update"


@pytest.fixture(scope="module")
def job(settings, tiny_tasks, snomed):
    """Seventeen updates an epoch, with dropout, every type of head, and knowledge."""
    tasks = list(tiny_tasks.values())
    return settings | {"tasks": tasks, "terminology": snomed, "pair_head": "san", "checkpoint_steps": 5}


@pytest.fixture(scope="module")
def uninterrupted(job, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    assert launch(job, folder)[0][0] == 0
    return folder


def assert_resumes_to(expected, job, folder, after):
    [(status, log)] = launch(job, folder)
    assert status == 0
    assert (f"Resuming after update {after} " in log) if after else ("Resuming" not in log)
    torch.testing.assert_close(weights(folder), weights(expected), atol=0, rtol=0)
    ours, theirs = (json.loads((run / "results.json").read_text()) for run in (folder, expected))
    assert ours | {"training": None} == theirs | {"training": None}
    assert {path.name for path in folder.iterdir()} <= {
        "model",
        "results.json",
        "rerun.yaml",
        SEEN_ROWS,
        ".lock",
    }


@pytest.mark.parametrize(
    ("fault", "after"),
    [
        (Fault(UPDATE, 3), 0),
        (Fault(UPDATE, 13), 10),
        (Fault(UPDATE, 19), 17),
        (Fault("loop.checkpoints.save_file", 2, "kill half-way through writing"), 5),
        (
            Fault("loop.checkpoints.save_file", 4, "kill half-way through writing"),
            15,
        ),  # the best epoch's file
        (Fault("loop.checkpoints.save_file", 5), 15),  # between that file and the checkpoint that names it
        (Fault("loop.loop.Loop._dev_figures", 6), 30),
        (Fault("run.save_model", 1), 34),
        (Fault("run_folder.write_text", 3), 34),  # between the model and the results
    ],
    ids=str,
)
def test_a_killed_run_resumes_to_the_same_weights(job, uninterrupted, tmp_path, fault, after):
    assert launch(job, tmp_path, fault=fault)[0][0] == -signal.SIGKILL
    assert_resumes_to(uninterrupted, job, tmp_path, after)


@pytest.mark.parametrize(
    ("fault", "message", "after"),
    [
        (Fault(UPDATE, 8, "SIGTERM"), "Stopped and saved after update 8", 8),
        (Fault(UPDATE, 17, "SIGINT"), "Stopped and saved after update 17", 17),
        (Fault("loop.loop.Loop._dev_figures", 2, "SIGTERM"), "Stopped and saved after update 17", 17),
        (Fault(UPDATE, 8, "fill the disk"), "What was saved before is intact", 5),
        (Fault("run.save_model", 1, "fill the disk"), "What was saved before is intact", 34),
        (Fault(UPDATE, 11, "poison"), "Training diverged", 10),
    ],
    ids=lambda value: value.strike if isinstance(value, Fault) else "",
)
def test_a_stopped_or_failed_run_says_why_and_loses_nothing(
    job, uninterrupted, tmp_path, fault, message, after
):
    [(status, log)] = launch(job, tmp_path, fault=fault)
    assert status > 0 and message in log and "Traceback" not in log
    assert_resumes_to(uninterrupted, job, tmp_path, after)


def test_adamax_resumes_exactly_too(job, tmp_path):
    job = job | {"optimizer": "adamax"}
    launch(job, tmp_path / "whole")
    launch(job, tmp_path / "killed", fault=Fault(UPDATE, 23))
    assert_resumes_to(tmp_path / "whole", job, tmp_path / "killed", 20)


@pytest.fixture(scope="module")
def killed(job, tmp_path_factory):
    folder = tmp_path_factory.mktemp("killed")
    launch(job, folder, fault=Fault(UPDATE, 23))
    return folder


@pytest.fixture
def unfinished(killed, tmp_path):
    return shutil.copytree(killed, tmp_path / "run")


def test_changed_settings_or_data_are_refused_by_name(job, unfinished, tiny_tasks, tmp_path):
    before = (unfinished / "checkpoint/state.safetensors").read_bytes()
    with pytest.raises(BiomtdnnError, match=r"unfinished run.*learning_rate was 0\.001 and is now 0\.5"):
        biomtdnn.train("finetune-open", **job | {"learning_rate": 0.5}, output=unfinished)
    edited = shutil.copytree(tiny_tasks["nli"].removesuffix("nli.yaml"), tmp_path / "edited")
    (edited / "nli-train.jsonl").write_text((edited / "nli-train.jsonl").read_text().replace("fever", "rash"))
    with pytest.raises(BiomtdnnError, match="data nli/train was"):
        biomtdnn.train(
            "finetune-open", **job | {"tasks": [edited / f"{n}.yaml" for n in tiny_tasks]}, output=unfinished
        )
    assert (unfinished / "checkpoint/state.safetensors").read_bytes() == before


@pytest.mark.parametrize("name", ["state.safetensors", "best-1.safetensors"])
def test_a_cut_off_checkpoint_is_named(job, unfinished, name):
    path = unfinished / "checkpoint" / name
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(BiomtdnnError, match=f"{name} is cut off"):
        biomtdnn.train("finetune-open", **job, output=unfinished)


@pytest.mark.parametrize("name", ["state.safetensors", "best-1.safetensors"])
def test_a_partly_zeroed_checkpoint_is_named(job, unfinished, name):
    content = bytearray((unfinished / "checkpoint" / name).read_bytes())
    content[-9000:-5000] = bytes(4000)
    (unfinished / "checkpoint" / name).write_bytes(content)
    with pytest.raises(BiomtdnnError, match=f"{name} is cut off or damaged .its checksum"):
        biomtdnn.train("finetune-open", **job, output=unfinished)


def test_two_runs_cannot_share_a_folder(job, tmp_path):
    first = RunFolder(tmp_path)
    first.claim()
    outcomes = launch(job, tmp_path, ranks=2)
    first.release()
    assert all(status == 1 and "Another run is using" in log for status, log in outcomes)


def test_a_finished_run_is_left_alone(job, uninterrupted):
    def state():
        return {path: path.stat().st_mtime_ns for path in uninterrupted.rglob("*")}

    before = state()
    results = biomtdnn.train("finetune-open", **job | {"checkpoint_steps": 7}, output=uninterrupted)
    assert results == json.loads((uninterrupted / "results.json").read_text())
    with pytest.raises(BiomtdnnError, match=r"finished run.*epochs was 2 and is now 3"):
        biomtdnn.train("finetune-open", **job | {"epochs": 3}, output=uninterrupted)
    assert state() == before


@pytest.mark.parametrize("names", [["model"], ["checkpoint"], ["model", "checkpoint"]])
def test_someone_elses_folders_are_never_replaced(run, tmp_path, names):
    for name in names:
        (tmp_path / "run" / name).mkdir(parents=True)
        (tmp_path / "run" / name / "mine.txt").touch()
    with pytest.raises(BiomtdnnError, match="exists already"):
        run()
    assert len(list(tmp_path.rglob("mine.txt"))) == len(names)


def test_an_encoder_folder_is_known_by_its_content(run, encoder, tmp_path, monkeypatch):
    for parent, family in (("a", "bert"), ("b", "roberta")):
        shutil.copytree(encoder(family), tmp_path / parent / "final")
    monkeypatch.setenv("HOME", str(tmp_path))
    run(encoder="~/a/final", epochs=0)
    run(encoder=encoder("bert"), epochs=0)
    with pytest.raises(BiomtdnnError, match='encoder was "folder'):
        run(encoder="~/b/final", epochs=0)


def test_a_full_gpu_names_the_remedy(run, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(f"biomtdnn.training.{UPDATE}", full)
    with pytest.raises(BiomtdnnError, match="Raise accumulation"):
        run()
