"""The intervals of a comparison, against scipy's tests and against simulations whose truth is known."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from biomtdnn.reports.comparison.changes import RateChange, Sources, as_family

TRIALS = 400


def covers(change, truth):
    return change.interval[0] <= truth <= change.interval[1]


def test_a_mean_has_the_interval_of_a_paired_t_test():
    shares = np.random.default_rng(0).random((25, 2))
    change = Sources(range(25)).change(shares, np.ones_like(shares), is_count=False)
    expected = stats.ttest_rel(shares[:, 1], shares[:, 0])
    assert change.interval == pytest.approx(tuple(expected.confidence_interval()), abs=0.005)
    assert change.p == pytest.approx(expected.pvalue, abs=0.02)


@pytest.mark.parametrize("worse", range(9))
def test_rare_events_are_established_when_the_exact_sign_test_says_so(worse):
    found = np.zeros((100, 2))
    found[:worse, 1] = 1
    change = Sources(range(100)).change(found, np.ones_like(found))
    assert change.established == (2 * 0.5**worse < 0.05) and change.interval[1] - change.interval[0] > 0.05


def test_copies_of_a_source_add_no_certainty_and_a_few_sources_give_no_interval():
    shares = np.random.default_rng(0).random((8, 2))
    once, often = (
        Sources(np.tile(range(8), times)).change(np.tile(shares, (times, 1)), np.ones((8 * times, 2)), False)
        for times in (1, 20)
    )
    assert often.interval == pytest.approx(once.interval, abs=1e-5)
    few = Sources(list("abcde") * 9).change(np.tile([0, 9], (45, 1)), np.full((45, 2), 9))
    assert (few.change, few.interval, few.established) == (1, None, False)


@pytest.mark.parametrize(("sources", "each", "shift"), [(10, 1, 0), (30, 3, 0), (30, 3, -0.5)])
def test_intervals_cover_the_true_change_though_errors_come_in_clusters(sources, each, shift):
    generator = np.random.default_rng(0)

    def draw(count):
        """Sources differ in how hard they are, and each system has its own luck with each."""
        odds = generator.normal(-1.5, 1, (count, 1)) + generator.normal(0, 0.7, (count, 2)) + [0, shift]
        sentences = 3 + generator.poisson([12, 20], (count * each, 2))
        return generator.binomial(sentences, expit(odds).repeat(each, 0)), sentences

    flags, sentences = draw(50_000)
    [truth], grouped = np.diff(flags.sum(0) / sentences.sum(0)), Sources(np.arange(sources).repeat(each))
    assert 0.92 < np.mean([covers(grouped.change(*draw(sources)), truth) for _ in range(TRIALS)]) < 0.98


def test_labels_correct_a_checker_that_wrongs_one_system_though_they_favour_flags():
    generator, grouped, ones = np.random.default_rng(0), Sources(range(40)), np.ones((40, 2))
    plain, corrected = [], []
    for _ in range(TRIALS // 2):
        is_false = generator.random((40, 2, 20)) < [[0.2], [0.1]]  # so the true change is -0.1
        flagged = generator.random(is_false.shape) < np.where(is_false, 0.8, [[0.05], [0.25]])
        has_label = generator.random(is_false.shape) < np.where(flagged, 0.6, 0.15)
        strata = np.stack([~flagged, flagged], -1)
        labels = np.stack([is_false & has_label, ~is_false & has_label], -1)
        labelled = (strata[..., None] & labels[..., None, :]).sum(2)
        plain.append(grouped.change(flagged.sum(2), 20 * ones))
        corrected.append(grouped.corrected(strata.sum(2), labelled))
    assert np.mean([one.change for one in plain]) > 0.1
    assert np.mean([one.change for one in corrected]) == pytest.approx(-0.1, abs=0.01)
    assert 0.92 < np.mean([covers(one, -0.1) for one in corrected]) < 0.995
    labelled[:, 0, 0] = 0  # nobody read a sentence of A that was not flagged
    assert grouped.corrected(strata.sum(2), labelled) is None


def test_one_line_of_many_needs_more_to_be_established():
    lines = {str(p): RateChange(0, 1, 1, 9, (0.1, 2), p, p < 0.05) for p in (0.001, 0.03, 0.5, 0.9)}
    assert [one.established for one in as_family(lines | {"none": None}).values()] == [
        True,
        False,
        False,
        False,
    ]
