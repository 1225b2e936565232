"""The target task decides among epochs and settings, and no other task trains on its dev or test rows."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.experiments import grids
from biomtdnn.experiments.sweeps import plan_sweep
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.loop.loop import Loop
from biomtdnn.training.setup.overlap import SEEN_ROWS
from biomtdnn.training.setup.task_data import read_tasks
from tests.tiny import PAIRS, weights


def write_task(folder, name, rows, labels=("no", "yes")):
    lines = [{"premise": a, "hypothesis": b, "label": labels[n % 2]} for n, (a, b, *_) in enumerate(rows)]
    (folder / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    spec = {"type": "pair", "labels": labels, "splits": {"train": f"{name}.jsonl"}}
    (folder / f"{name}.yaml").write_text(json.dumps(spec))
    return str(folder / f"{name}.yaml")


@pytest.fixture
def leaky(tmp_path):
    """Five of nli's training rows, two of its dev rows in disguise, and one of its test rows."""
    shouted, swapped = [f" {text.upper()}" for text in PAIRS[33][:2]], PAIRS[34][1::-1]
    return write_task(tmp_path, "leaky", [*PAIRS[:5], shouted, swapped, PAIRS[42]])


@pytest.mark.parametrize(
    ("changes", "target", "epoch"),
    [
        ({}, "nli", 1),
        ({"target": "topic"}, "topic", 2),
        ({"target": None}, None, 3),
        ({"select_by": "loss"}, "nli", 1),
    ],
)
def test_the_target_chooses_the_epoch(run, tiny_tasks, monkeypatch, changes, target, epoch):
    scripted = {"nli": [0.7, 0.1, 0.6], "topic": [0.1, 0.7, 0.6]}

    def figures(loop, task, scores):
        score = scripted[task.spec.name][len(loop.progress.history)]
        return {"accuracy": score}, 1 - score

    monkeypatch.setattr(Loop, "_dev_figures", figures)
    folder = run(tasks=[tiny_tasks["nli"], tiny_tasks["topic"]], epochs=3, batch_size=64, **changes)
    results = json.loads((folder / "results.json").read_text())
    assert (results["target"], results["best_epoch"]) == (target, epoch)


def test_a_sweep_compares_sets_of_tasks_by_the_target(settings, tiny_tasks, tmp_path):
    nli, topic = tiny_tasks["nli"], tiny_tasks["topic"]
    words = [f"encoder={settings['encoder']}", "init_from=null", "terminology=null", f"output={tmp_path}"]
    words.append(f"tasks=[{nli}],[{nli},{topic}]")
    assert len(plan_sweep("finetune-open", words).check()) == 2
    with pytest.raises(BiomtdnnError, match="different dev splits"):
        plan_sweep("finetune-open", [*words, "target=null"]).check()
    scores = {"nli": 0.5, "topic": 0.9}
    tasks = {name: {"metric": "m", "splits": {"dev": {"metrics": {"m": s}}}} for name, s in scores.items()}
    assert [grids.dev_score({"tasks": tasks, "target": one}) for one in ("nli", None)] == [0.5, 0.7]


def test_a_target_that_is_not_a_task_is_refused(run):
    with pytest.raises(BiomtdnnError, match=r"'nlli' is not among this run's tasks\. Did you mean 'nli'"):
        run(target="nlli")


@pytest.mark.parametrize(("overlap", "rows"), [("avoid", 5), ("keep", 8)])
def test_another_tasks_rows_in_the_targets_dev_or_test_are_left_out(tiny_tasks, leaky, caplog, overlap, rows):
    names = (leaky, tiny_tasks["nli"])
    config = TrainConfig(output="", tasks=names, target=names[1], overlap=overlap, evaluate_test=False)
    other, target = read_tasks(config)
    assert [row.first for row in other.splits["train"].examples[:5]] == [pair[0] for pair in PAIRS[:5]]
    assert (len(other.targets), other.splits["train"].skipped) == (rows, 8 - rows)
    assert "leaky holds 2 of the 9 dev rows and 1 of the" in caplog.text and "test" not in target.splits


def test_an_earlier_stage_with_the_targets_rows_is_refused(
    run, settings, tiny_tasks, leaky, tmp_path, caplog
):
    stages = {"pretrain": {"tasks": [leaky]}, "output": tmp_path / "recipe"}
    with pytest.raises(BiomtdnnError, match="leaky, in an earlier stage, holds 2 of the 9 dev rows"):
        biomtdnn.train("open", **{k: v for k, v in settings.items() if k != "init_from"}, **stages)
    assert not (tmp_path / "recipe").exists()

    first = run("first", tasks=[leaky], epochs=0)
    second = run("second", tasks=[tiny_tasks["topic"]], init_from=first / "model", epochs=0)
    with pytest.raises(BiomtdnnError, match="leaky, in an earlier stage"):
        run(init_from=second / "model")
    run("kept", init_from=second / "model", overlap="keep", epochs=0)
    assert "too high" in caplog.text

    (second / SEEN_ROWS).write_bytes(b"cut")
    with pytest.raises(BiomtdnnError, match="damaged"):
        run(init_from=second / "model")
    with caplog.at_level("INFO", "biomtdnn"):
        run("moved", init_from=shutil.move(second / "model", tmp_path / "elsewhere"), epochs=0)
    assert "no overlap was looked for" in caplog.text


def test_kindred_heads_start_from_the_outputs_that_mean_the_same(run, tiny_tasks, tmp_path):
    def task(name, *labels):
        return write_task(tmp_path, name, PAIRS[:4], labels)

    first = run("first", tasks=[tiny_tasks["nli"], task("quora", "not_duplicate", "duplicate")], epochs=0)
    later = [task("alike", "Similar", "Dissimilar"), task("rte", "not_entailment", "entailment")]
    second = run("second", tasks=[*later, task("other", "no", "yes")], init_from=first / "model", epochs=0)
    heads = weights(first) | weights(second)
    nli, quora, alike, rte, other = (
        heads[f"heads.task-{name}.output.weight"] for name in ("nli", "quora", "alike", "rte", "other")
    )
    labels = json.loads(Path(tiny_tasks["nli"]).read_text())["labels"]
    follows = np.array(labels) == "entailment"
    torch.testing.assert_close(alike, quora.flip(0))
    torch.testing.assert_close(rte, torch.cat([nli[~follows].mean(0, keepdim=True), nli[follows]]))
    assert not torch.isin(other, torch.cat([nli, quora])).any()
