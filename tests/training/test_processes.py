"""Real connected processes against one."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch
import transformers
from accelerate import DistributedType, PartialState
from safetensors.torch import load_file

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.inference.sharing import Workers
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.processes import Processes
from tests.tiny import TEXT_PAIRS, weights
from tests.training.launching import Fault, free_port, launch, outlast_the_timeout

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


def assert_same_run(folder, expected, tolerance=1e-5):
    ours, theirs = weights(folder), weights(expected)
    # A ranking head's bias cancels in its loss, as a key's bias does in attention.
    compared = [name for name in theirs if not name.endswith(("key.bias", "relevance.output.bias"))]
    torch.testing.assert_close(
        *({name: run[name] for name in compared} for run in (ours, theirs)), atol=tolerance, rtol=0
    )
    ours, theirs = (json.loads((run / "results.json").read_text()) for run in (folder, expected))
    for name, task in theirs["tasks"].items():
        for split in ("dev", "test"):  # nine rows each, which two ranks cannot share evenly
            expected_metrics = pytest.approx(task["splits"][split]["metrics"], abs=10 * tolerance)
            assert ours["tasks"][name]["splits"][split]["metrics"] == expected_metrics
    assert ours["history"][-1]["loss"] == pytest.approx(theirs["history"][-1]["loss"], abs=10 * tolerance)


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


def test_the_others_wait_for_the_first_process_beyond_the_timeout(settings, tmp_path):
    after_the_last_update = Fault("run._scored_splits", 1, "outlast the timeout", rank=None)
    outcomes = launch(settings | {"epochs": 1}, tmp_path, 2, after_the_last_update)
    assert [status for status, _ in outcomes] == [0, 0], outcomes


# What `accelerate launch --use_fsdp` sets unless it is told otherwise.
FSDP = {
    "ACCELERATE_USE_FSDP": "true",
    "FSDP_CPU_RAM_EFFICIENT_LOADING": "true",
    "FSDP_SYNC_MODULE_STATES": "true",
    "FSDP_VERSION": "1",
}


@pytest.mark.parametrize(
    ("ranks", "accumulation", "variables"),
    [(2, 1, {"FSDP_VERSION": "2"}), (3, 2, {"FSDP_RESHARD_AFTER_FORWARD": "full_shard"})],
)
def test_fsdp_gives_one_processs_weights(job, alone, tmp_path, ranks, accumulation, variables):
    outcomes = launch(job | {"accumulation": accumulation}, tmp_path, ranks, **FSDP | variables)
    assert [status for status, _ in outcomes] == [0] * ranks, outcomes
    assert "sharded" in outcomes[0][1]
    assert_same_run(tmp_path, alone)


@pytest.mark.parametrize("family", ["deberta-v3", "distilbert"])
def test_fsdp_goes_with_lora_and_checkpointing_on_either_route(job, encoder, tmp_path, family):
    job = job | {"encoder": encoder(family), "lora": {"rank": 2}, "gradient_checkpointing": True, "epochs": 1}
    assert launch(job, tmp_path / "alone")[0][0] == 0
    outcomes = launch(job, tmp_path / "sharded", 2, **FSDP)
    assert [status for status, _ in outcomes] == [0, 0], outcomes
    assert_same_run(tmp_path / "sharded", tmp_path / "alone")


def test_a_sharded_checkpoint_resumes_with_any_number_of_processes(job, alone, tmp_path):
    launch(job, tmp_path, 2, Fault("loop.updates.Updater.update", 13, rank=1), **FSDP)
    shards = [load_file(path) for path in sorted(tmp_path.glob("checkpoint/state.shard-*"))]
    assert [len(shard["model/encoder.pooler.dense.weight"]) for shard in shards] == [16, 16]
    [(_, log)] = launch(job, tmp_path, 1, Fault("loop.updates.Updater.update", 11, "SIGTERM"))
    assert "Resuming after update 10 " in log
    outcomes = launch(job, tmp_path, 3, Fault("loop.updates.Updater.update", 6, "SIGTERM"), **FSDP)
    assert "Resuming after update 21 " in outcomes[0][1], outcomes
    assert "Resuming after update 27 " in launch(job, tmp_path, 2, **FSDP)[0][1]
    assert_same_run(tmp_path, alone)


def _predict_in_each_process(model, headless, output):
    workers = Workers()
    completed = transformers.AutoModelForSequenceClassification.from_pretrained(headless)
    assert not completed.classifier.weight.is_meta
    answers = biomtdnn.load(model, precision="fp32").predict(TEXT_PAIRS)
    outlast_the_timeout()
    shared = list(workers.map(lambda _: [answer.probabilities for answer in answers], range(2)))
    if workers.is_main:
        Path(output).write_text(json.dumps(shared))


def test_processes_that_predict_load_whole_models_and_wait_for_a_slow_one(encoder, tmp_path):
    model, file = encoder(nli_head=True), tmp_path / "answers.json"
    outcomes = launch(
        {"model": model, "headless": encoder()}, file, 2, program=_predict_in_each_process, **FSDP
    )
    assert [status for status, _ in outcomes] == [0, 0], outcomes
    first, second = json.loads(file.read_text())
    assert first == second


def _start_two_runs_as_if_on_gpus(output):
    PartialState(cpu=True)
    PartialState._shared_state.update(distributed_type=DistributedType.MULTI_GPU, device=torch.device("cuda"))
    with mock.patch("biomtdnn.training.processes.has_usable_gpu", return_value=True):
        for _ in range(2):
            processes = Processes(TrainConfig(output=output, tasks="nli", precision="fp16"))
            assert processes.shards and type(processes.accelerator.scaler) is torch.amp.GradScaler


def test_each_fsdp_run_of_a_process_gets_the_scaler_for_fp16(tmp_path):
    outcomes = launch({}, tmp_path, 2, program=_start_two_runs_as_if_on_gpus, **FSDP | {"FSDP_VERSION": "2"})
    assert [status for status, _ in outcomes] == [0, 0], outcomes


@pytest.mark.cuda
@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="there are not two CUDA GPUs")
@pytest.mark.parametrize("variables", [{}, FSDP | {"FSDP_VERSION": "2"}], ids=["ddp", "fsdp"])
def test_two_gpus_give_one_processs_weights(job, alone, tmp_path, variables):
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "0,1")
    outcomes = launch(job, tmp_path, 2, CUDA_VISIBLE_DEVICES=visible, **variables)
    assert [status for status, _ in outcomes] == [0, 0] and "(cuda" in outcomes[0][1], outcomes
    assert_same_run(tmp_path, alone, tolerance=1e-3)


def test_machines_without_shared_storage_learn_of_it_before_they_train(job, tmp_path):
    outcomes = launch(job, tmp_path / "disk-{rank}", 2)
    assert all(status == 1 and "shared storage" in log and "Training" not in log for status, log in outcomes)


def test_unconnected_copies_are_refused(run, monkeypatch):
    PartialState()  # as a process that no launcher started has it
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(BiomtdnnError, match="WORLD_SIZE is 2, but"):
        run()


@pytest.mark.parametrize(("file", "ranks"), [(None, 1), ("cpu", 2), ("fsdp", 2)])
def test_accelerate_launch(settings, tiny_tasks, tmp_path, file, ranks):
    options = ["--config_file", ROOT / f"configs/launch/{file}.yaml", "--main_process_port", str(free_port())]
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
    assert ("sharded" in done.stderr) == (file == "fsdp")
    assert len([json.loads(line) for line in done.stdout.splitlines()]) == 8
    assert (
        json.loads((tmp_path / "runs/paper/pretrain/results.json").read_text())["training"]["processes"]
        == ranks
    )
