"""The choice of a correction, on invented checkers whose faults are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from biomtdnn.checking.config import Correction
from biomtdnn.checking.training_data.corrections import JudgedRow
from biomtdnn.data.judged import JudgedOmission
from biomtdnn.experiments.adaptation.fitting import fit_logistic
from biomtdnn.experiments.adaptation.ladder import choose_correction, flags
from biomtdnn.experiments.adaptation.omissions import fit_omissions


def invent(count, seed, bias=0.0, habit=0.0):
    """Rows whose flags are `bias` too ready, and more so by `habit` times their vector's first number."""
    random = np.random.default_rng(seed)
    truth, vectors = random.normal(-2, 2, count), random.normal(size=(count, 1, 8))
    is_false, odds = random.random(count) < expit(truth), truth + 1.2 + bias + habit * vectors[:, 0, 0]
    return [
        JudgedRow(bool(false), str(n % 15), own >= 0, False, np.array([own]), vector, (own, vector[0]))
        for n, (false, own, vector) in enumerate(zip(is_false, odds, vectors, strict=True))
    ]


def balanced_accuracy(rows, correction):
    flagged, is_false = flags(rows, [correction or Correction()] * len(rows)), [row.is_false for row in rows]
    return (flagged[is_false].mean() + 1 - flagged[np.logical_not(is_false)].mean()) / 2


def gain(correction, **faults):
    others = invent(3000, 99, **faults)
    return balanced_accuracy(others, correction) - balanced_accuracy(others, None)


def test_the_fit_is_a_ridge_logistic_regression():
    random = np.random.default_rng(0)
    features = random.normal(size=(80, 4))
    is_so = random.random(80) < expit(features @ [2, -1, 0, 0])
    oracle = LogisticRegression(C=1, fit_intercept=False, tol=1e-8).fit(features, is_so)
    assert fit_logistic(features, np.zeros(80), is_so) == pytest.approx(oracle.coef_[0], abs=1e-3)


def test_a_checker_that_is_right_already_is_mostly_left_alone():
    corrections = [choose_correction(invent(50, seed)).correction for seed in range(8)]
    assert corrections.count(None) >= 6 and min(map(gain, corrections)) > -0.02


def test_too_many_flags_get_a_shift_and_a_habit_gets_weights():
    shifted = choose_correction(invent(70, 0, bias=2.5)).correction
    assert not shifted.weights and gain(shifted, bias=2.5) > 0.08
    weighted = choose_correction(invent(300, 0, habit=2.5)).correction
    assert np.argmin(weighted.weights) == 0 and gain(weighted, habit=2.5) > 0.05


@pytest.mark.parametrize("faults", [{"bias": -1.5}, {"bias": 2.5}, {"habit": 2.5}])
def test_verdicts_on_flags_alone_never_raise_a_flag(faults):
    judged = [row for row in invent(600, 1, **faults) if row.flagged][:150]
    correction, others = choose_correction(judged).correction, invent(1000, 2, **faults)
    after = flags(others, [correction or Correction()] * len(others))
    assert not any(after & [not row.flagged for row in others])
    assert gain(correction, **faults) > (-0.01 if faults.get("bias", 0) < 0 else 0.02)


def test_a_file_of_only_the_checkers_mistakes_changes_nothing():
    choice = choose_correction([row for row in invent(400, 0) if row.flagged != row.is_false])
    assert choice.correction is None and "only its mistakes" in choice.obstacle


def test_no_weights_learn_from_a_row_that_has_no_lesson():
    rows = invent(200, 0, habit=2.5)
    missed = [number for number, row in enumerate(rows) if row.flagged and not row.is_false][:8]
    kept = [replace(row, lesson=None) if number in missed else row for number, row in enumerate(rows)]
    other = [row if row.lesson else replace(row, vectors=row.vectors + 0.3) for row in kept]
    taught, *untaught = (choose_correction(own).correction.weights for own in (rows, kept, other))
    assert untaught[0] == untaught[1] != taught


@pytest.mark.parametrize(("shift", "low", "high"), [(0, -0.15, 0.15), (-2, -2, -1.2), (1.5, 0.6, 1.5)])
def test_the_shift_of_omissions_is_shrunk_from_the_true_one(shift, low, high):
    random = np.random.default_rng(0)
    shown = random.uniform(0.5, 0.95, 150)
    confirmed = random.random(150) < expit(logit(shown) + shift)
    rows = [JudgedOmission(*pair, str(n % 10)) for n, pair in enumerate(zip(shown, confirmed, strict=True))]
    assert low <= fit_omissions(rows).shift <= high
