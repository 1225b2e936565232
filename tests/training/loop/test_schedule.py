from collections import Counter

import numpy as np
import pytest

from biomtdnn.training.config import Mixing, TrainConfig
from biomtdnn.training.loop.schedule import Schedule, balance, draws_per_epoch

SIZES = {"large": 900, "small": 100}


def schedule(**changes):
    return Schedule(SIZES, TrainConfig(output="", tasks=list(SIZES), **changes))


@pytest.mark.parametrize(
    ("mixing", "expected"),
    [
        ({}, [900, 100]),
        ({"rule": "uniform"}, [500, 500]),
        ({"rule": "temperature", "temperature": 2}, [750, 250]),  # as 30 to 10
        ({"cap": 300}, [300, 100]),
        ({"cap": 300, "caps": {"small": 20}}, [300, 20]),
        ({"rule": "uniform", "caps": {"small": 150}}, [500, 150]),
    ],
)
def test_mixing_rules(mixing, expected):
    assert draws_per_epoch(SIZES, Mixing(**mixing)) == expected


def test_an_epoch_sees_each_example_once_with_tasks_interleaved():
    epoch = schedule().epoch(0)
    seen = Counter((task, unit) for task, units in epoch for unit in units)
    assert len(seen) == 1000 and set(seen.values()) == {1}
    assert [task for task, _ in epoch] != sorted(task for task, _ in epoch)


def test_a_capped_task_moves_on_to_unseen_examples():
    capped = schedule(mixing={"cap": 300})
    seen = [unit for epoch in range(3) for task, units in capped.epoch(epoch) if task == 0 for unit in units]
    assert sorted(seen) == list(range(900))


def test_batches_depend_on_the_seed_and_epoch_alone():
    def batches(seed, epoch):
        return {frozenset(units.tolist()) for _, units in schedule(seed=seed).epoch(epoch)}

    assert batches(1, 1) == batches(1, 1)
    assert not batches(1, 1) & (batches(1, 2) | batches(2, 1))


def test_the_rate_warms_up_then_decays():
    plan = schedule(batch_size=100, epochs=1, warmup=0.2)
    expected = [0.5, 1, *(n / 8 for n in range(8, 0, -1))]
    assert [plan.rate_factor(step) for step in range(plan.steps)] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_parts_hold_each_item_once_and_differ_by_at_most_one_item(seed):
    draw = np.random.default_rng(seed)
    tokens = draw.lognormal(3, 0.8, draw.integers(1, 64)).astype(int) + 1
    parts = balance(tokens, int(draw.integers(1, 9)))
    assert sorted(np.concatenate(parts)) == list(range(len(tokens)))
    assert np.ptp([tokens[part].sum() for part in parts]) <= tokens.max()
