"""Each way of balancing tasks, against values worked from its equation."""

import math

import numpy as np
import pytest
import torch

from biomtdnn import BiomtdnnError
from biomtdnn.training.loop.task_balance import UncertaintyWeights, reconcile
from biomtdnn.training.loop.updates import Updater
from tests.tiny import weights
from tests.training.launching import launch
from tests.training.test_mix import updater_for


@pytest.fixture
def joint(tiny_tasks):
    return {"tasks": [tiny_tasks["nli"], tiny_tasks["likeness"]], "epochs": 1}


def test_an_uncertainty_weight_follows_its_gradient_to_the_inverse_of_the_loss():
    learnt = UncertaintyWeights()
    learnt.learn("easy", 0.25)
    learnt.learn("wild", 1e9)
    assert learnt.log_variances == pytest.approx({"easy": -0.075, "wild": 0.1})
    assert learnt.weight("easy") == pytest.approx(math.exp(0.075))
    for _ in range(200):
        learnt.learn("easy", 0.25)
    assert learnt.weight("easy") == pytest.approx(4)


@pytest.mark.parametrize(
    ("method", "own", "expected"),
    [
        ("surgery", [-3.0, -1.0], [-2.0, 1.0]),  # g·t is -5, and t·t is 5
        ("agreement", [-3.0, -1.0], [None, None]),
        ("surgery", [-1.0, 3.0], [-1.0, 3.0]),  # one weight conflicts, but the whole does not
        ("agreement", [-1.0, 3.0], [-1.0, 3.0]),
    ],
)
def test_only_a_conflicting_gradient_changes_and_never_in_the_tasks_own_head(method, own, expected):
    parts = [torch.nn.Parameter(torch.zeros(1)) for _ in range(3)]
    for part, value in zip(parts, [*own, 7.0], strict=True):
        part.grad = torch.tensor([value])
    reconcile(method, parts, [torch.tensor([1.0]), torch.tensor([2.0]), None])
    assert [None if part.grad is None else part.grad.item() for part in parts] == [*expected, 7.0]


def test_surgery_leaves_no_step_against_the_target(settings, joint):
    def gradient(task, **changes):
        updater = updater_for(settings | joint, batch_size=33, clip=None, **changes)
        updater.update(0, updater.tasks[task], np.arange(33))
        moments = (
            updater.optimizer.state[weight]["exp_avg"] for weight in updater.model.encoder.parameters()
        )
        return torch.cat([moment.flatten() for moment in moments])

    starts = ((seed, gradient(0, seed=seed), gradient(1, seed=seed)) for seed in range(2, 20))
    seed, target, other = next(start for start in starts if start[1] @ start[2] < 0)  # the heads are random
    expected = other - (other @ target) / (target @ target) * target
    torch.testing.assert_close(gradient(1, seed=seed, task_balance="surgery"), expected, atol=1e-6, rtol=1e-3)


@pytest.mark.parametrize("method", ["uncertainty", "surgery"])
def test_a_balanced_run_resumes_exactly_and_agrees_across_processes(
    run, settings, joint, tmp_path, monkeypatch, method
):
    job = joint | {"task_balance": method, "checkpoint_steps": 4, "dropout": 0, "optimizer": "adamax"}
    whole, update = weights(run("whole", **job)), Updater.update

    def stop_at_six(self, step, *batch):
        if step == 6:
            raise KeyboardInterrupt
        return update(self, step, *batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Updater, "update", stop_at_six)
        run(**job)
    torch.testing.assert_close(weights(run(**job)), whole, atol=0, rtol=0)
    assert [status for status, _ in launch(settings | job, tmp_path / "two", 2)] == [0, 0]
    shared = weights(tmp_path / "two")
    for name in (name for name in whole if not name.endswith("key.bias")):  # which has no true gradient
        torch.testing.assert_close(shared[name], whole[name], atol=1e-4, rtol=0)


def test_surgery_needs_a_target(run, joint):
    with pytest.raises(BiomtdnnError, match="needs a target"):
        run(**joint, task_balance="surgery", target=None)
