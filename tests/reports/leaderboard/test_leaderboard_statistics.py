from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from biomtdnn.reports.leaderboard import bootstrap
from biomtdnn.reports.leaderboard.bootstrap import Bootstrap
from biomtdnn.reports.leaderboard.finished_runs import find_experiments
from biomtdnn.reports.leaderboard.leaderboard import collect
from biomtdnn.reports.leaderboard.uncertainty import Estimate, holm_correction
from tests.reports.invented import LABELS, examples, guesses, scored, task, write_run

GOLD = np.random.default_rng(0).integers(3, size=240)
ROWS = examples(GOLD)


def write(folder, system, answers, seed=1, linked=None, **changes):
    split = scored(task(), ROWS, answers, linked)
    return write_run(folder, system, task(), {"dev": split, "test": split}, seed, **changes)


def by_name(folder, against=None):
    return {row.name: row.scores["test"] for row in collect(folder, against)}


def assert_resamples_score_as(oracle, folder, metric, *columns):
    [[run]] = find_experiments(folder)
    resampler, record = Bootstrap(range(len(columns[0]))), run["tasks"]["nli"]["splits"]["test"]
    ours = resampler.scores(metric, record["outcomes"])
    times = resampler.sums(np.eye(len(columns[0]))).astype(int)
    assert record["metrics"][metric] == pytest.approx(oracle(*columns))
    for resample in range(10):
        assert times[resample].sum() == len(columns[0])
        drawn = [np.repeat(column, times[resample]) for column in columns]
        assert ours[resample] == pytest.approx(oracle(*drawn), abs=1e-5)


@pytest.mark.parametrize(
    ("metric", "labels", "oracle"),
    [
        ("accuracy", 3, metrics.accuracy_score),
        ("f1", 2, metrics.f1_score),
        ("matthews", 3, metrics.matthews_corrcoef),
        ("macro_f1", 3, lambda *pair: metrics.f1_score(*pair, average="macro")),
        ("macro_precision", 3, lambda *pair: metrics.precision_score(*pair, average="macro")),
        ("macro_recall", 3, lambda *pair: metrics.recall_score(*pair, average="macro")),
    ],
)
def test_a_resample_scores_as_in_scikit_learn(tmp_path, metric, labels, oracle):
    gold, spec = GOLD % labels, task(metric, labels=LABELS[:labels])
    answers = guesses(gold, 0.7, 1, labels)
    write_run(tmp_path, "A", spec, {"test": scored(spec, examples(gold), answers)})
    assert_resamples_score_as(oracle, tmp_path, metric, gold, answers)


@pytest.mark.parametrize(("metric", "oracle"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)])
def test_correlations_score_as_in_scipy(tmp_path, metric, oracle):
    gold, spec = GOLD + 1.0, task(metric, "similarity", ())
    answers = gold + np.random.default_rng(1).normal(size=len(gold))
    write_run(tmp_path, "A", spec, {"test": scored(spec, examples(gold, ()), answers)})
    assert_resamples_score_as(lambda *pair: oracle(*pair).statistic, tmp_path, metric, gold, answers)
    expected = stats.bootstrap(
        (gold, answers),
        lambda *pair: oracle(*pair).statistic,
        paired=True,
        n_resamples=600,
        method="percentile",
        rng=0,
    ).confidence_interval
    assert astuple(by_name(tmp_path)["A"].interval) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("metric", ["accuracy", "mrr"])
def test_a_ranking_resamples_questions(tmp_path, metric):
    gold = np.array([1, 0, 0] * 30 + [0, 0, 0])  # the last question has no answer
    scores = np.random.default_rng(1).integers(4, size=len(gold)).astype(float)
    rows = [replace(row, group=str(number // 3)) for number, row in enumerate(examples(gold))]
    spec = task(metric, "ranking", LABELS[:2])
    write_run(tmp_path, "A", spec, {"test": scored(spec, rows, scores)})
    ranks = stats.rankdata(-scores[:-3].reshape(-1, 3), "max", axis=1)[:, 0]
    assert_resamples_score_as(np.mean, tmp_path, metric, 1 / ranks if metric == "mrr" else ranks == 1)


def test_one_seed_gives_wilsons_interval_and_the_paired_t_test(tmp_path):
    answers = {"A": guesses(GOLD, 0.9, 1), "B": guesses(GOLD, 0.83, 2), "C": guesses(GOLD, 0.6, 3)}
    for name in answers:
        write(tmp_path, name, answers[name])
    scores, right = by_name(tmp_path), {name: (each == GOLD) * 1.0 for name, each in answers.items()}
    for name, score in scores.items():
        expected = stats.binomtest(int(right[name].sum()), len(GOLD)).proportion_ci(method="wilson")
        assert astuple(score.interval) == pytest.approx(expected, abs=0.002)
    assert scores["A"].comparison is None
    ours, expected = scores["B"].comparison, stats.ttest_rel(right["B"], right["A"])
    assert (ours.against, ours.difference) == ("A", pytest.approx((right["B"] - right["A"]).mean()))
    assert astuple(ours.interval) == pytest.approx(expected.confidence_interval(), abs=0.002)
    assert ours.p == pytest.approx(expected.pvalue, rel=0.15)
    assert scores["C"].comparison.holm_p == pytest.approx(2 * scores["C"].comparison.p)
    assert by_name(tmp_path, "B")["A"].comparison.difference == pytest.approx(-ours.difference)


def test_pairing_finds_a_gain_that_overlapping_intervals_hide(tmp_path):
    worse = guesses(GOLD, 0.6, 1)
    better = np.where(np.arange(len(GOLD)) < 30, GOLD, worse)
    for name, answers in (("better", better), ("worse", worse), ("twin", better)):
        write(tmp_path, name, answers)
    scores = by_name(tmp_path)
    assert scores["worse"].interval.high > scores["better"].interval.low
    assert scores["worse"].comparison.holm_p < 0.01
    assert (scores["twin"].comparison.difference, scores["twin"].comparison.p) == (0, 1)


def test_unsteady_seeds_widen_the_interval_to_students(tmp_path):
    for seed, accuracy in enumerate((0.4, 0.45, 0.5, 0.6, 0.65)):
        write(tmp_path, "A", guesses(GOLD, accuracy, seed), seed)
    score = by_name(tmp_path)["A"]
    expected = stats.ttest_1samp(score.values, 0).confidence_interval()
    assert astuple(score.interval) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("size", "seeds", "unsteadiness"), [(200, 1, 0), (200, 5, 0), (200, 5, 0.2), (30, 3, 0.2)]
)
def test_intervals_hold_the_truth_and_equal_systems_pass_as_often_as_stated(size, seeds, unsteadiness):
    draw, resampler, trials = np.random.default_rng(0), Bootstrap(range(size)), 400
    # An answer is right if skill, the example's ease, the seed's gift and luck add up to more than 0.
    skill = 1.2
    truth = stats.norm.cdf(skill / np.sqrt(1 + unsteadiness**2 + 0.25))

    def system(ease):
        gift, luck = draw.normal(0, unsteadiness, (seeds, 1)), draw.normal(0, 0.5, (seeds, size))
        right = skill + ease + gift + luck > 0
        return Estimate.from_seeds(right.mean(1), resampler.sums(right).T / size, size)

    held, alarms = [], []
    for ease in draw.normal(size=(trials, size)):
        first, second = system(ease), system(ease)
        if interval := first.interval(lowest=0):
            held.append(interval.low <= truth <= interval.high)
        alarms.append((first - second).p_value() < 0.05)
    assert 0.92 <= np.mean(held) <= 0.985
    assert 0.01 <= np.mean(alarms) <= 0.08


def test_groups_keep_the_standard_error_of_a_large_split():
    right = np.sort(np.random.default_rng(0).random(10 * bootstrap.MAX_GROUPS + 7) < 0.7)
    resampled = Bootstrap(range(len(right))).scores("accuracy", {"right": right})
    assert resampled.std() == pytest.approx(stats.sem(right), rel=0.06)


def test_holm_gives_the_textbook_values():
    assert holm_correction([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert holm_correction([0.6, 0.7]) == [1, 1]


def test_classes_score_as_in_scikit_learn(tmp_path):
    seeds = [guesses(GOLD, 0.7, 1), np.minimum(guesses(GOLD, 0.7, 2), 1)]  # one never gives the last label
    for seed, answers in enumerate(seeds):
        write(tmp_path, "A", answers, seed)
    labels = by_name(tmp_path)["A"].labels.values()
    expected = np.mean([metrics.precision_recall_fscore_support(GOLD, a, zero_division=0) for a in seeds], 0)
    assert [(s.precision, s.recall, s.f1, s.examples) for s in labels] == pytest.approx(expected.T)
    confusion = np.mean([metrics.confusion_matrix(GOLD, answers) for answers in seeds], 0)
    assert [list(label.answers.values()) for label in labels] == confusion.tolist()


def test_a_system_without_a_terminology_is_sliced_by_anothers_links(tmp_path):
    number, answers = np.arange(len(GOLD)), {"plain": guesses(GOLD, 0.6, 1), "linked": guesses(GOLD, 0.8, 2)}
    write(tmp_path, "plain", answers["plain"])
    assert list(by_name(tmp_path)["plain"].slices) == ["negation", "no negation", "numbers", "no numbers"]
    write(tmp_path, "linked", answers["linked"], linked=number >= 10, terminology="MeSH")
    write(tmp_path, "half-read", answers["plain"], linked=number >= 99, terminology="MeSH")
    masks = {"negation": number % 3 == 0, "numbers": number % 4 == 0, "MeSH concepts": number >= 10}
    masks |= {f"no {name}": ~mask for name, mask in masks.items()}
    scores = by_name(tmp_path)
    for name, mask in masks.items():
        right = {system: (each == GOLD)[mask] * 1.0 for system, each in answers.items()}
        for system in answers:
            part = scores[system].slices[name]
            assert (part.examples, part.mean) == (mask.sum(), pytest.approx(right[system].mean()))
        test = scores["plain"].slices[name].comparison
        if name == "no MeSH concepts":  # too few
            assert test is None and part.interval is None
        else:
            expected = stats.ttest_rel(right["plain"], right["linked"]).confidence_interval()
            assert astuple(test.interval) == pytest.approx(expected, abs=0.01)
    assert scores["plain"].slices["MeSH concepts"].marked_by == "linked"


def test_other_examples_are_neither_averaged_nor_tested_together(tmp_path):
    write(tmp_path, "A", guesses(GOLD, 0.8, 1))
    dev = scored(task(), ROWS, guesses(GOLD, 0.7, 2))
    reordered = scored(task(), ROWS[::-1], guesses(GOLD[::-1], 0.7, 2))
    write_run(tmp_path, "A", task(), {"dev": dev, "test": reordered}, seed=2)
    rows = collect(tmp_path)
    assert sorted(row.seeds for row in rows) == [[1], [2]]
    assert len({row.data for row in rows}) == 2
    assert not any(score.comparison for row in rows for score in row.scores.values())


def test_rows_on_the_same_examples_are_tested_under_names_that_tell_them_apart(tmp_path):
    for number, (encoder, train) in enumerate((("small", "aaa"), ("large", "aaa"), ("small", "bbb"))):
        splits = {"train": {"fingerprint": train}, "test": scored(task(), ROWS, guesses(GOLD, 0.7, number))}
        write_run(tmp_path, "A", task(), splits, encoder=encoder, experiment=str(number))
    scores = by_name(tmp_path, against="A (train bbb)")
    assert {name: score.comparison and score.comparison.against for name, score in scores.items()} == {
        "A (train aaa) (on small)": "A (train bbb)",
        "A (train aaa) (on large)": "A (train bbb)",
        "A (train bbb)": None,
    }


def test_a_missing_interval_has_a_reason(tmp_path):
    write(tmp_path, "perfect", GOLD)
    old = scored(task(), ROWS, GOLD)
    del old["outcomes"]
    write_run(tmp_path, "old", task(), {"dev": old, "test": old})
    write_run(tmp_path, "small", task(name="few"), {"test": scored(task(), ROWS[:9], GOLD[1:10])})
    scores = by_name(tmp_path)
    for name, reason in (("perfect", "every answer is right"), ("old", "does not hold"), ("small", "fewer")):
        assert scores[name].interval is scores[name].comparison is None
        assert reason in scores[name].why_no_interval


def test_outcomes_do_not_depend_on_the_order_of_a_heads_labels():
    answers = guesses(GOLD, 0.7, seed=1)
    turned = scored(task(), ROWS, 2 - answers, head_labels=LABELS[::-1])
    assert turned["outcomes"] == scored(task(), ROWS, answers)["outcomes"]
