import json

import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from sklearn.metrics import log_loss

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.data.task_types.calibration import TEMPERATURES, calibration_error, fit_temperature
from tests.tiny import PAIRS, TEXT_PAIRS


@pytest.fixture(scope="module")
def runs(settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    biomtdnn.train("finetune-open", **settings, abstain_below=0.99, output=folder / "calibrated")
    biomtdnn.train("finetune-open", **settings, calibrate=False, output=folder / "raw")
    return folder


def probabilities(run, pairs):
    return np.array([list(a.probabilities.values()) for a in biomtdnn.load(run / "model").predict(pairs)])


@pytest.mark.parametrize("true_temperature", [0.7, 1, 3])
def test_the_fit_finds_the_temperature_that_drew_the_labels(true_temperature):
    draw = np.random.default_rng(0)
    logits = draw.normal(0, 3, (20_000, 3))
    gold = draw.multinomial(1, softmax(logits / true_temperature, axis=1)).argmax(1)
    assert fit_temperature(log_softmax(logits, axis=1), gold) == pytest.approx(true_temperature, rel=0.04)


def test_a_dev_set_that_is_all_right_or_all_wrong_gives_a_bounded_temperature():
    scores = log_softmax(np.eye(3), axis=1)
    fitted = [fit_temperature(scores, np.array(gold)) for gold in ([0, 1, 2], [1, 2, 0])]
    assert fitted == pytest.approx(TEMPERATURES, abs=0.01)


def test_calibration_error_worked_by_hand():
    scores = np.log([[0.95, 0.05], [0.91, 0.09], [0.35, 0.65], [1, 1e-30]])
    # The top bin has confidence 0.95, 0.91 and 1 with two right; another has 0.65, right.
    assert calibration_error(scores, np.array([0, 1, 1, 0])) == pytest.approx((0.86 + 0.35) / 4)


def test_the_saved_temperature_is_the_best_on_dev_and_is_applied(runs):
    record = json.loads((runs / "calibrated/results.json").read_text())["tasks"]["nli"]
    raw, calibrated = (probabilities(runs / name, TEXT_PAIRS[33:42]) for name in ("raw", "calibrated"))
    assert abs(record["temperature"] - 1) > 0.05
    np.testing.assert_allclose(calibrated, softmax(np.log(raw) / record["temperature"], axis=1), atol=1e-5)

    labels = biomtdnn.load(runs / "raw/model").tasks["nli"]
    gold = np.array([labels.index(pair[2]) for pair in PAIRS[33:42]])
    losses = [log_loss(gold, softmax(np.log(raw) / t, axis=1)) for t in np.linspace(*TEMPERATURES, 40)]
    assert log_loss(gold, calibrated / calibrated.sum(1, keepdims=True)) <= min(losses) + 1e-4
    dev = record["splits"]["dev"]
    assert dev["calibration_error"] == pytest.approx(calibration_error(np.log(calibrated), gold), abs=1e-5)
    assert dev["uncalibrated_error"] == pytest.approx(calibration_error(np.log(raw), gold), abs=1e-5)


def test_the_threshold_is_saved_and_can_be_overridden(runs, tiny_tasks):
    folder, pairs = runs / "calibrated/model", TEXT_PAIRS[:33]
    assert {answer.label for answer in biomtdnn.load(folder).predict(pairs)} == {None}
    sure = biomtdnn.load(folder, abstain_below=0).predict(pairs)
    confidence = np.array([max(answer.probabilities.values()) for answer in sure])
    middle = float(np.sort(confidence)[15:17].mean())
    model = biomtdnn.load(folder, abstain_below=middle)
    labels = [answer.label for answer in model.predict(pairs)]
    assert labels == [a.label if c >= middle else None for a, c in zip(sure, confidence, strict=True)]

    right = [label == pair[2] for label, pair in zip(labels, PAIRS, strict=False) if label]
    expected = {"below": middle, "answered": 17 / 33, "accuracy": np.mean(right)}
    assert model.evaluate(tiny_tasks["nli"], "train")["abstention"] == pytest.approx(expected)


def test_predict_says_that_it_abstains(runs, tmp_path, capsys):
    (tmp_path / "pairs.csv").write_text("premise,hypothesis\nA cough.,A fever.\n")
    assert (
        main(["predict", str(runs / "raw/model"), str(tmp_path / "pairs.csv"), "--abstain-below", "1"]) == 0
    )
    line = json.loads(capsys.readouterr().out)
    assert (line["label"], line["abstained"]) == (None, True)
    with pytest.raises(BiomtdnnError, match="from 0 to 1"):
        biomtdnn.load(runs / "raw/model", abstain_below=80)
