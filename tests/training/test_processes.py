"""Real connected processes against one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from biomtdnn import BiomtdnnError
from tests.tiny import weights
from tests.training.launching import Fault, free_port, launch

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def job(settings, tiny_tasks, snomed):
    """33 rows in batches of 8 leave a last batch of one row, so one rank has nothing to do in it.

    Adamax, because its epsilon keeps rounding noise small in the weights that have no true gradient.
    """
    changes = {"tasks": list(tiny_tasks.values()), "terminology": snomed, "pair_head": "san"}
    return settings | changes | {"dropout": 0, "optimizer": "adamax", "checkpoint_steps": 5}


@pytest.fixture(scope="module")
def alone(job, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    assert launch(job, folder)[0][0] == 0
    return folder


def assert_same_run(folder, expected):
    ours, theirs = weights(folder), weights(expected)
    # A ranking head's bias cancels in its loss, as a key's bias does in attention.
    compared = [name for name in theirs if not name.endswith(("key.bias", "relevance.output.bias"))]
    torch.testing.assert_close(
        *({name: run[name] for name in compared} for run in (ours, theirs)), atol=1e-5, rtol=0
    )
    ours, theirs = (json.loads((run / "results.json").read_text()) for run in (folder, expected))
    for name, task in theirs["tasks"].items():
        for split in ("dev", "test"):  # nine rows each, which two ranks cannot share evenly
            expected_metrics = pytest.approx(task["splits"][split]["metrics"], abs=1e-4)
            assert ours["tasks"][name]["splits"][split]["metrics"] == expected_metrics
    assert ours["history"][-1]["loss"] == pytest.approx(theirs["history"][-1]["loss"], abs=1e-4)


@pytest.mark.parametrize(("ranks", "accumulation"), [(2, 1), (2, 3), (3, 2)])
def test_several_ranks_give_one_processs_weights(job, alone, tmp_path, ranks, accumulation):
    outcomes = launch(job | {"accumulation": accumulation}, tmp_path, ranks)
    assert [status for status, _ in outcomes] == [0] * ranks
    assert f"World size: {ranks}" in outcomes[0][1]
    assert_same_run(tmp_path, alone)


def test_a_dead_rank_ends_the_run_and_another_number_of_processes_resumes_it(job, alone, tmp_path):
    (status, log), _ = launch(job, tmp_path, 2, Fault("loop.updates.Updater.update", 8, rank=1))
    assert status == 1 and "Lost contact with another process" in log
    [(status, log)] = launch(job, tmp_path, 1, Fault("loop.updates.Updater.update", 16, "SIGTERM"))
    assert "Resuming after update 5 " in log
    assert "Resuming after update 21 " in launch(job, tmp_path, 2)[0][1]
    assert_same_run(tmp_path, alone)


@pytest.mark.parametrize(
    ("strike", "rank", "message"),
    [("SIGTERM", 1, "saved after update 8"), ("fill the disk", 0, "Cannot write"), ("poison", 1, "diverged")],
)
def test_trouble_on_one_rank_stops_both(job, tmp_path, strike, rank, message):
    outcomes = launch(job, tmp_path, 2, Fault("loop.updates.Updater.update", 8, strike, rank))
    assert all(status > 0 and message in log for status, log in outcomes)


def test_unconnected_copies_are_refused(run, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(BiomtdnnError, match="WORLD_SIZE is 2, but"):
        run()


@pytest.mark.parametrize("ranks", [1, 2])
def test_accelerate_launch(settings, tiny_tasks, tmp_path, ranks):
    options = ["--config_file", ROOT / "configs/launch/cpu.yaml", "--main_process_port", str(free_port())]
    overrides = [f"encoder={settings['encoder']}", f"tasks={','.join(tiny_tasks.values())}", "epochs=1"]
    launcher = [Path(sys.executable).with_name("accelerate"), "launch", *(options if ranks > 1 else [])]
    done = subprocess.run(
        [*launcher, ROOT / "scripts/pretrain_mtl.py", *overrides],
        cwd=tmp_path,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count(f"World size: {ranks}") == done.stderr.count("An epoch") == 1
    assert len([json.loads(line) for line in done.stdout.splitlines()]) == 8
    assert (
        json.loads((tmp_path / "runs/paper/pretrain/results.json").read_text())["training"]["processes"]
        == ranks
    )
