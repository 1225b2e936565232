import socket
import tempfile

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from biomtdnn.data.examples import Example
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError


def score(task, labels, predictions, groups=None):
    rows = zip(labels, groups or [None] * len(labels), strict=True)
    examples = [Example(str(n), "a", "b", label, group) for n, (label, group) in enumerate(rows)]
    spec = load_task(task)
    outputs = spec.task_type.outputs
    scores = [
        [answer] if len(outputs) == 1 else [answer == name for name in outputs] for answer in predictions
    ]
    return spec.task_type.scorer.metrics(spec.metrics, examples, np.array(scores, dtype=float))


@pytest.mark.parametrize("seed", range(3))
def test_against_scikit_learn_and_scipy(seed):
    rng = np.random.default_rng(seed)
    gold, guess = rng.choice(load_task("mrpc").labels, (2, 60)).tolist()
    assert score("mrpc", gold, guess) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(gold, guess),
            "f1": metrics.f1_score(gold, guess, pos_label="equivalent"),
        }
    )
    gold, guess = rng.choice(load_task("cola").labels, (2, 60)).tolist()
    assert score("cola", gold, guess)["matthews"] == pytest.approx(metrics.matthews_corrcoef(gold, guess))
    gold, guess = rng.choice(load_task("healthver").labels, (2, 60)).tolist()
    found = score("healthver", gold, guess)
    assert [found[f"macro_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(
        metrics.precision_recall_fscore_support(gold, guess, average="macro")[:3]
    )
    gold, guess = rng.random((2, 60)).round(1).tolist()
    assert score("stsb", gold, guess) == pytest.approx(
        {"pearson": stats.pearsonr(gold, guess)[0], "spearman": stats.spearmanr(gold, guess)[0]}
    )


@pytest.mark.filterwarnings("error")
def test_constant_predictions_score_zero():
    assert score("cola", ["acceptable", "unacceptable"], ["acceptable"] * 2)["matthews"] == 0
    assert score("mrpc", ["equivalent", "not_equivalent"], ["not_equivalent"] * 2)["f1"] == 0
    assert score("stsb", [1.0, 2.0, 3.0], [0.7] * 3) == {"pearson": 0, "spearman": 0}


def test_ranking_by_worked_values():
    yes, no = "entailment", "not_entailment"
    rows = [
        *[("win", yes, 0.9), ("third", no, 3.0), ("win", no, 0.8), ("third", yes, 1.0), ("third", no, 2.0)],
        *[("tie", yes, 0.5), ("tie", no, 0.5), ("only yes", yes, 9.0), ("only no", no, 0.0)],
    ]
    groups, labels, scores = zip(*rows, strict=True)
    assert score("qnli", labels, scores, groups) == pytest.approx(
        {"accuracy": 1 / 3, "mrr": (1 + 1 / 3 + 1 / 2) / 3, "groups_left_out": 2}
    )
    with pytest.raises(BiomtdnnError, match="no question has both"):
        score("qnli", labels[-2:], scores[-2:], groups[-2:])


def test_what_cannot_be_scored_is_refused():
    with pytest.raises(BiomtdnnError, match="no labels"):
        score("rte", [None], ["entailment"])
    with pytest.raises(BiomtdnnError, match="finite"):
        score("stsb", [1.0, 2.0], [1.0, float("nan")])


def test_scoring_opens_no_socket_and_leaves_no_file(tmp_path, monkeypatch):
    import evaluate

    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("opened a socket"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(evaluate.config, "HF_METRICS_CACHE", tmp_path / "metrics")
    assert score("rte", ["entailment"], ["entailment"]) == {"accuracy": 1}
    assert not list(tmp_path.iterdir())
