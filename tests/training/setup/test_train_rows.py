"""`train_rows`: which of the target's rows a run trains on."""

import random
from collections import Counter

import pytest

from biomtdnn.data.examples import Example, Split
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.preflight import preflight
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.setup.task_data import prepare_task, read_tasks
from biomtdnn.training.setup.train_rows import chosen_rows, with_train_rows


@pytest.mark.parametrize("seed", range(10))
def test_each_size_keeps_the_labels_shares_and_holds_the_smaller_ones(tiny_tasks, seed):
    spec, draw = load_task(tiny_tasks["nli"]), random.Random(seed)
    labels = [*spec.labels, *draw.choices(spec.labels, [draw.random() ** 3 for _ in range(3)], k=117)]
    examples = [Example(str(number), "a", "b", label) for number, label in enumerate(labels)]
    task, smaller = prepare_task(spec, {"train": Split(examples, "", "")}), set()
    for size in (3, 4, 10, 37, 119, 120):
        rows = set(chosen_rows(task, size, seed))
        counts = Counter(labels[row] for row in rows)
        assert len(rows) == size and smaller < rows and len(counts) == 3
        assert all(abs(counts[label] - size * labels.count(label) / 120) < 2 for label in spec.labels)
        smaller = rows
    assert set(chosen_rows(task, 37, seed)) != set(chosen_rows(task, 37, seed + 1))


def test_only_the_target_is_cut_and_a_question_keeps_all_its_candidates(tiny_tasks):
    tasks = (tiny_tasks["nli"], tiny_tasks["relevance"])
    config = TrainConfig(output="", tasks=tasks, target="relevance", train_rows=7)
    whole = read_tasks(config)
    other, target = with_train_rows(config, whole)
    assert other is whole[0] and target.splits["dev"] is whole[1].splits["dev"]
    assert list(Counter(example.group for example in target.splits["train"].examples).values()) == [3, 3, 3]


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"train_rows": 34}, "nli has 33 training rows"), ({"train_rows": 3, "target": None}, "target=")],
)
def test_rows_that_cannot_be_taken_are_refused_before_training(encoder, tiny_tasks, keys, message):
    config = TrainConfig(output="", encoder=encoder(), tasks=(tiny_tasks["nli"], tiny_tasks["topic"]), **keys)
    with pytest.raises(BiomtdnnError, match=message):
        preflight([config])
