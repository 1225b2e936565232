"""Weights for classes and tasks, kept heads, scales and thresholds, and the warnings that a run gives."""

import json

import numpy as np
import pytest
import torch
from scipy.special import expit, log_softmax, logit
from sklearn import metrics
from sklearn.utils.class_weight import compute_class_weight

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.data.examples import Example
from biomtdnn.data.task_types import TASK_TYPES
from biomtdnn.data.task_types.calibration import calibration_doubts
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.loop.updates import Updater
from biomtdnn.training.run import Run
from biomtdnn.training.setup.task_data import read_tasks
from tests.tiny import TEXT_PAIRS


def examples(labels):
    return [Example(str(number), "text", None, label) for number, label in enumerate(labels)]


def updater_for(settings, **changes):
    config = TrainConfig.parse(settings | {"output": "", "dropout": 0} | changes, "")
    run = Run(config, read_tasks(config))
    system, features = run.prepare()
    return Updater(system.model, run.tasks, features, config, run.processes)


@pytest.mark.parametrize("given", ["balanced", {"topic": "balanced"}, {"lung": "3"}, {"topic": {"lung": 3}}])
def test_class_weights_weigh_each_rows_loss(settings, tiny_tasks, given):
    updater = updater_for(settings, tasks=[tiny_tasks["topic"]], class_weights=given)
    [task], scores = updater.tasks, updater.scores("topic", "train").scores
    balanced = compute_class_weight("balanced", classes=np.arange(2), y=task.targets)
    each = (balanced if "balanced" in str(given) else np.array([3, 1]))[task.targets]
    expected = -(each * scores[np.arange(33), task.targets]).mean()
    assert updater.update(0, task, np.arange(33))[0].item() == pytest.approx(expected, rel=1e-5)


def test_a_tasks_weight_scales_its_gradient_even_when_that_is_clipped(settings):
    def first_moment(**changes):
        updater = updater_for(settings, clip=1e-3, **changes)
        updater.update(0, updater.tasks[0], np.arange(8))
        return updater.optimizer.state[updater.model.encoder.pooler.dense.weight]["exp_avg"]

    torch.testing.assert_close(
        first_moment(task_weights={"nli": 4}), 4 * first_moment(), atol=1e-10, rtol=1e-3
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"class_weights": {"neutrall": 2}}, "no label called 'neutrall'. Did you mean 'neutral'"),
        ({"class_weights": {"nil": "balanced"}}, "no task with labels called 'nil'"),
        ({"class_weights": "balanced", "model": "features"}, "needs a neural model"),
        ({"task_weights": {"nil": 2}}, "'nil' is not among this run's tasks"),
    ],
)
def test_a_weight_for_nothing_is_refused(run, changes, message):
    with pytest.raises(BiomtdnnError, match=message):
        run(**changes)


def test_a_parents_other_heads_can_be_kept_with_their_calibration(run, tiny_tasks):
    parent = run("parent", tasks=[tiny_tasks["nli"], tiny_tasks["topic"]]) / "model"
    child = {"init_from": parent, "encoder": None, "tasks": [tiny_tasks["topic"]], "epochs": 0}
    assert list(biomtdnn.load(run("alone", **child) / "model").tasks) == ["topic"]
    kept = biomtdnn.load(run(keep_heads=True, **child) / "model")
    assert kept.predict(TEXT_PAIRS, "nli") == biomtdnn.load(parent).predict(TEXT_PAIRS, "nli")


def test_a_regression_learns_a_large_scale_and_keeps_it_when_inherited(run, more_tasks, tmp_path):
    folder = run(tasks=[more_tasks["days"]], epochs=20, eval_steps=999, dropout=0, learning_rate=3e-3)
    model = biomtdnn.load(folder / "model")
    assert model.evaluate(more_tasks["days"], "train")["metrics"]["r2"] > 0.8
    (tmp_path / "days.csv").write_text("text,label\nfever,1000.5\ncough,2000\n")
    child = run("child", init_from=folder / "model", encoder=None, tasks=[tmp_path / "days.csv"], epochs=0)
    scores = [
        one.predict(["The patient has fever."])[0].score for one in (model, biomtdnn.load(child / "model"))
    ]
    assert scores[1] == pytest.approx(scores[0], abs=1e-2)


def test_the_new_metrics_are_scikit_learns():
    draw = np.random.default_rng(0)
    gold, answers = draw.normal(20, 9, 50), draw.normal(20, 9, (50, 1))
    assert TASK_TYPES["regression"]().scorer.metrics(
        ["r2", "mae", "rmse"], examples(gold), answers
    ) == pytest.approx(
        {
            "r2": metrics.r2_score(gold, answers),
            "mae": metrics.mean_absolute_error(gold, answers),
            "rmse": metrics.root_mean_squared_error(gold, answers),
        }
    )
    labels, marks, scores = tuple("abc"), draw.random((50, 3)) < 0.4, draw.normal(size=(50, 3))
    rows, chosen = examples([tuple(np.array(labels)[own]) for own in marks]), expit(scores) >= [0.3, 0.5, 0.5]
    names = ["micro_f1", "macro_f1", "exact_match", "auroc"]
    expected = [metrics.f1_score(marks, chosen, average=how) for how in ("micro", "macro")]
    expected += [metrics.accuracy_score(marks, chosen), metrics.roc_auc_score(marks, scores)]
    measured = TASK_TYPES["multilabel"](labels, thresholds={"a": 0.3}).scorer.metrics(names, rows, scores)
    assert list(measured.values()) == pytest.approx(expected)
    classes, scores = draw.integers(3, size=50), log_softmax(scores, axis=1)
    measured = TASK_TYPES["single"](labels).scorer.metrics(
        ["auroc"], examples(np.array(labels)[classes]), scores
    )
    assert measured["auroc"] == pytest.approx(
        metrics.roc_auc_score(classes, np.exp(scores), multi_class="ovr")
    )


def test_a_labels_threshold_has_the_best_f1_on_dev_unless_the_label_is_rare():
    rows = examples([("a", "b")] * 2 + [("a",)] * 4 + [()] * 6)
    shares = np.array([[0.3, 0.1]] * 6 + [[0.2, 0.01]] * 6)
    assert TASK_TYPES["multilabel"](("a", "b")).scorer.fit_thresholds(rows, logit(shares + 0.001)) == {
        "a": 0.3
    }


@pytest.mark.parametrize(
    ("kind", "labels", "scores", "doubt"),
    [
        ("single", "aab", [[0, -9]] * 3, "collapsed"),
        ("single", "aab", [[0, -9], [-9, 0], [-9, 0]], "does not beat the majority label, 'a'"),
        ("single", "aab", [[0, -9], [0, -9], [-9, 0]], None),
        ("similarity", [0.3, 9, 36], [[5.33], [5.34], [5.35]], "gives every dev row about 5.34"),
        ("regression", [0.3, 9, 36], [[40], [50], [80]], "errs more on dev than the training mean"),
        ("regression", [0.3, 9, 36], [[1], [8], [30]], None),
        ("multilabel", [("a",), ()], [[-1, -1]] * 2, "collapsed"),
    ],
)
def test_a_head_that_has_learnt_nothing_is_doubted(kind, labels, scores, doubt):
    rows = examples(labels)
    doubts = TASK_TYPES[kind](("a", "b")).scorer.doubts(rows, rows, np.array(scores, dtype=float))
    assert [doubt in one for one in doubts] == [True] * bool(doubt)


def test_calibration_is_doubted_on_few_rows_or_at_its_limit():
    assert not calibration_doubts(1.3, 200) and not calibration_doubts(None, 3)
    assert "only 32 dev rows" in calibration_doubts(1.3, 32)[0]
    assert all("limit of calibration" in calibration_doubts(value, 200)[0] for value in (0.5, 9.9999))


def test_a_runs_doubts_are_logged_and_recorded(run, caplog):
    warnings = json.loads((run(epochs=0) / "results.json").read_text())["tasks"]["nli"]["warnings"]
    assert any("only 9 dev rows" in one for one in warnings) and set(warnings) <= set(caplog.messages)
