"""A contrast's test, against the analysis of variance, SciPy, scikit-learn and systems of known accuracy."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from biomtdnn.reports.ablation.samples import Sample, resampled_groups


def runs(right):
    return [{"metrics": {"accuracy": row.mean()}, "outcomes": {"right": row}} for row in right]


def difference(first, second):
    first, second = runs(first), runs(second)
    return Sample("accuracy", resampled_groups("accuracy", first[0], None)).difference(first, second)


def test_one_seed_agrees_with_a_paired_t_test():
    first, second = np.random.default_rng(0).random((2, 1, 300)) < [[[0.75]], [[0.68]]]
    found, oracle = difference(first, second), stats.ttest_rel(1.0 * first[0], 1.0 * second[0])
    assert found.interval == pytest.approx(tuple(oracle.confidence_interval()), abs=0.003)
    assert found.p == pytest.approx(oracle.pvalue, rel=0.2)


@pytest.mark.parametrize("seed_effect", [0, 0.05, 0.15])
def test_several_seeds_agree_with_a_two_way_analysis_of_variance(seed_effect):
    draw, seeds, size = np.random.default_rng(1), 5, 400
    chance = 0.6 + draw.normal(0, 0.2, size) + draw.normal(0, seed_effect, (seeds, 1))
    first, second = draw.random((2, seeds, size)) < np.stack([chance, np.full_like(chance, 0.55)])
    gaps = 1.0 * first - second
    of_seeds, of_examples = size * gaps.mean(1).var(ddof=1), seeds * gaps.mean(0).var(ddof=1)
    left = gaps - gaps.mean(0) - gaps.mean(1, keepdims=True) + gaps.mean()
    residual = np.square(left).sum() / (seeds - 1) / (size - 1)
    square = of_examples + max(of_seeds - residual, 0)
    freedom = square**2 / (of_examples**2 / (size - 1) + of_seeds**2 / (seeds - 1))
    margin = stats.t.ppf(0.975, freedom) * np.sqrt(square / gaps.size)
    found = difference(first, second)
    assert found.mean == pytest.approx(gaps.mean(), abs=1e-5)
    assert found.interval[1] - found.mean == pytest.approx(margin, rel=0.05)


def test_luck_that_both_arms_owe_to_a_seed_cancels():
    luck = np.array([[0.3], [0.45], [0.6], [0.75], [0.85]])
    first, second = np.random.default_rng(2).random((2, 5, 400)) < [luck + 0.08, luck]
    assert difference(first, second).p < 0.01
    assert difference(first, second[::-1]).p > 0.2


def test_intervals_hold_the_true_difference_when_examples_share_premises():
    draw, groups, held = np.random.default_rng(3), np.arange(300) // 6, []
    samples = Sample("accuracy", groups), Sample("accuracy", np.arange(300))
    for _ in range(150):
        effect = draw.choice([-0.3, 0.3], 50)[groups] + draw.normal(0, 0.03, (5, 1))
        first, second = draw.random((2, 5, 300)) < [0.55 + effect, np.full_like(effect, 0.5)]
        ends = [sample.difference(runs(first), runs(second)).interval for sample in samples]
        held.append([low < 0.05 < high for low, high in ends])
    by_premise, by_example = np.mean(held, 0)
    assert 0.91 < by_premise < 0.995 and by_example < 0.88


def test_a_slice_is_scored_as_its_examples_alone_would_be():
    draw = np.random.default_rng(4)
    (gold, answers), mask = draw.integers(3, size=(2, 200)), draw.random(200) < 0.4
    run = {"outcomes": {"gold": gold, "answers": answers}}
    [f1], [rho] = (Sample(name, np.arange(200), mask).values([run]) for name in ("macro_f1", "spearman"))
    assert f1 == pytest.approx(f1_score(gold[mask], answers[mask], average="macro"))
    assert rho == pytest.approx(stats.spearmanr(gold[mask], answers[mask]).statistic)


def test_too_few_examples_or_a_metric_without_a_formula_is_not_tested():
    first, second = np.ones((3, 19), bool), np.zeros((3, 19), bool)
    assert (difference(first, second).mean, difference(first, second).p) == (1, None)
    pair = [[{"metrics": {"auroc": value}, "outcomes": {}}] for value in (0.75, 0.5)]
    found = Sample("auroc", resampled_groups("auroc", pair[0][0], np.arange(50))).difference(*pair)
    assert (found.mean, found.interval, found.strength) == (0.25, None, "untested")
