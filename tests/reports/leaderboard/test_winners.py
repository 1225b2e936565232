"""The finding with which the leaderboard opens, its controls, and its folds."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from scipy import stats

from biomtdnn.reports.leaderboard.leaderboard import collect
from biomtdnn.reports.leaderboard.rows import group_into_boards
from biomtdnn.reports.leaderboard.tables import write_leaderboard
from biomtdnn.reports.leaderboard.winners import winners
from tests.reports.invented import examples, guesses, scored, task, write_run

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
GOLD = np.random.default_rng(0).integers(3, size=150)
ROWS = examples(GOLD)
SHUFFLED, NO_PREMISE = {"knowledge.shuffled": True}, {"hypothesis_only": True}


def write(folder, system, dev, test, settings=None, name="nli"):
    """Write a run with about these accuracies, and give which of its test answers are right."""
    spec, seed = task(name=name), sum(map(ord, system))
    answers = {split: guesses(GOLD, share, seed) for split, share in (("dev", dev), ("test", test)) if share}
    splits = {split: scored(spec, ROWS, given) for split, given in answers.items()}
    write_run(folder, system, spec, splits, settings=settings or {})
    return (answers["test" if test else "dev"] == GOLD).astype(float)


def winner(folder, against=None):
    [found] = winners(group_into_boards(collect(folder, against)))
    return found


@pytest.mark.parametrize("rival", [0.5, 0.7, 0.83])
def test_a_winner_is_established_as_a_paired_t_test_would_have_it(tmp_path, rival):
    first, second = write(tmp_path, "A", 0.6, 0.88), write(tmp_path, "B", 0.9, rival)  # B is the reference
    found = winner(tmp_path)
    assert found.headline.startswith("A ") and f"accuracy {100 * first.mean():.1f}" in found.headline
    assert found.is_established == (stats.ttest_rel(first, second).pvalue < 0.05) == (rival < 0.8)
    assert f"over B is {100 * (first - second).mean():.1f} points" in found.reasons[0]
    assert ("one seed" in found.reasons[-1]) == found.is_established


def test_the_best_must_beat_every_system_and_not_only_the_reference(tmp_path):
    for system, accuracy in (("A", 0.9), ("B", 0.87), ("C", 0.4)):
        write(tmp_path, system, accuracy, accuracy)
    assert not winner(tmp_path, against="C").is_established
    assert winner(tmp_path, against="C").reasons == winner(tmp_path).reasons


def test_dev_alone_and_untested_rows_establish_nothing(tmp_path):
    write(tmp_path / "dev", "A", 0.95, None), write(tmp_path / "dev", "B", 0.4, None)
    assert not winner(tmp_path / "dev").is_established

    write(tmp_path / "old", "A", 0.95, 0.95)
    old = scored(task(), ROWS, guesses(GOLD, 0.4, seed=1))
    del old["outcomes"]
    write_run(tmp_path / "old", "B", task(), {"dev": old, "test": old})
    found = winner(tmp_path / "old")
    assert not found.is_established and found.reasons == ["Its lead over B could not be tested."]


@pytest.mark.parametrize("settings", [SHUFFLED, NO_PREMISE])
def test_a_control_is_neither_the_best_nor_the_reference_unless_it_is_named(tmp_path, settings):
    def references(against=None):
        return {
            row.scores["test"].comparison.against
            for row in collect(tmp_path, against)
            if row.scores["test"].comparison
        }

    write(tmp_path, "Z", 0.95, 0.95, settings), write(tmp_path, "Y", 0.4, 0.4, settings)
    assert references() == set() and winner(tmp_path).headline == "Only controls were scored."
    write(tmp_path, "A", 0.8, 0.8), write(tmp_path, "B", 0.4, 0.4)
    assert (references(), references("Z")) == ({"A"}, {"Z"})
    found = winner(tmp_path)
    assert found.headline.startswith("A is best") and "below a control" in found.headline
    assert [reason.split(",")[1] for reason in found.reasons if "control" in reason] == [" Z"]


def test_a_system_that_gives_one_answer_is_not_said_to_be_right(tmp_path):
    spec = task("matthews")
    write_run(tmp_path, "A", spec, {"dev": scored(spec, ROWS, np.zeros_like(GOLD))})
    text = write_leaderboard(collect(tmp_path), tmp_path)
    assert "gives every example the same answer" in text and "is right" not in text


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
def test_the_page_opens_with_its_findings_and_a_link_unfolds_the_detail(tmp_path):
    for name in ("first", "second"):
        write(tmp_path / name, "A", 0.9, 0.9, name=name), write(tmp_path / name, "B", 0.5, 0.5, name=name)
    assert write_leaderboard(collect(tmp_path), tmp_path).startswith(
        "## Which is best\n\n- first, test: A is best"
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.goto((tmp_path / "leaderboard.html").as_uri())
        assert page.locator("h1 + div").inner_text().startswith("first, test: A is best")
        assert page.locator("table:visible").count() == 0
        page.get_by_role("link", name="second").click()
        page.locator("table:visible").first.wait_for()
        assert page.locator("table:visible").count() == 2  # its means, and its test's intervals
