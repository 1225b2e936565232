"""What a study's report says, on the command line, in its files and on its page."""

import json
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from scipy import stats

from biomtdnn.cli.main import main
from biomtdnn.reports.ablation.report import write_report
from biomtdnn.reports.ablation.summary import read_summary
from biomtdnn.reports.ablation.tables import as_markdown
from tests.reports.invented import LABELS
from tests.reports.invented_study import GOLD, IDS, IS_RELATED, NAMED, SITES, answers, write_study

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
CHANCES = {
    ("with snli", 200): 0.75,
    ("alone", 200): 0.5,
    ("with snli", 1000): 0.7,
    ("alone", 1000): 0.7,
    ("alone + facts", 1000): np.where(IS_RELATED, 0.97, 0.6),
    (NAMED, 1000): 0.45,
}
GIVEN = {
    arm: [answers(chance, [number, seed]) for seed in range(5)]
    for number, (arm, chance) in enumerate(CHANCES.items())
}
CONTRASTS = [
    ("task", 200, "with snli", "alone"),
    ("task", 1000, "with snli", "alone"),
    ("knowledge", 1000, "alone + facts", "alone"),
    ("own", 1000, NAMED, "alone"),
]
PAIR = {arm: GIVEN[arm] for arm in list(GIVEN)[:2]}


@pytest.fixture(scope="module")
def study(tmp_path_factory, snomed):
    write_report(folder := write_study(tmp_path_factory.mktemp("study"), GIVEN, CONTRASTS, snomed))
    return folder


def target_of(folder):
    return read_summary(folder / "ablation.json").targets[0]


def test_the_findings_say_what_is_established_and_what_is_not(study, capsys):
    assert main(["findings", str(study)]) == 0
    out, log = capsys.readouterr()
    printed, gain = (
        json.loads(out),
        np.mean(GIVEN["with snli", 200] == GOLD) - np.mean(GIVEN["alone", 200] == GOLD),
    )
    assert (
        printed["findings"][0]
        == "The study asks 4 questions: 1 established gain, 1 established loss, 2 unresolved."
    )
    assert f"Established: with 200 rows, “with snli” beats “alone” by {100 * gain:.1f} points." in log
    assert "on “related concepts”, “alone + facts” beats “alone”" in log
    assert "with 200 rows, on “site" not in log  # the whole split has said it
    assert "No difference is shown for 2 other questions." in log and "33% of the test pairs" in log
    assert [one["answer"] for one in printed["contrasts"][:2]] == ["gain on dev", "established gain"]


def test_holms_correction_counts_every_question_of_a_split(study):
    tests = sorted((one.differences["test"] for one in target_of(study).contrasts), key=lambda one: one.p)
    expected = np.minimum(np.maximum.accumulate([(4 - rank) * one.p for rank, one in enumerate(tests)]), 1)
    assert [one.holm_p for one in tests] == pytest.approx(expected, rel=1e-3)


def test_arms_without_knowledge_are_sliced_like_the_others(study):
    target = target_of(study)
    assert target.splits["test"].slices["related concepts"] == IS_RELATED.sum()
    for arm in target.arms:
        right = GIVEN[arm.name, arm.rows] == GOLD
        for name, mask in (("related concepts", IS_RELATED), ("site=south", SITES == "south")):
            assert arm.scores["test"].slices[name] == pytest.approx(right[:, mask].mean(), abs=1e-5)


def test_the_summary_holds_no_text_id_or_path_and_gives_the_same_markdown(study):
    text, markdown = (study / "ablation.json").read_text(), (study / "ablation.md").read_text()
    assert not any(part in text + markdown for part in ("Zebra", "<b>", str(study)))
    assert as_markdown(read_summary(study / "ablation.json")) == markdown
    assert "<script>" not in markdown and r"\| \*mine\*" in markdown


def test_a_copy_without_the_data_gives_the_same_summary(tmp_path, snomed):
    write_report(write_study(tmp_path, PAIR, CONTRASTS[:1], snomed))
    before = (tmp_path / "ablation.json").read_text()
    shutil.rmtree(tmp_path / "data")
    write_report(tmp_path)
    assert (tmp_path / "ablation.json").read_text() == before
    shutil.rmtree(tmp_path / "slices")
    assert "nli has no slices on dev" in write_report(tmp_path)["findings"][0]


def test_an_unfinished_study_pairs_the_seeds_that_both_arms_have_and_establishes_nothing(tmp_path):
    given = {arm: seeds[:count] for (arm, seeds), count in zip(GIVEN.items(), (2, 1, 0, 0), strict=False)}
    headline = write_report(write_study(tmp_path, given, CONTRASTS[:2]))["findings"][0]
    assert headline.startswith("Nothing is established.") and "3 of 20 runs are done" in headline
    started, waiting = target_of(tmp_path).contrasts
    oracle = stats.ttest_rel(*(1.0 * (seeds[0] == GOLD) for seeds in PAIR.values()))
    own = started.differences["test"]
    assert (started.seeds, own.strength, waiting.differences) == ((1,), "suggested", {})
    assert own.interval == pytest.approx(tuple(oracle.confidence_interval()), abs=0.004)
    assert own.holm_p == pytest.approx(2 * own.p, rel=1e-3)  # the question that waits counts too


def test_a_study_with_no_finished_run_has_a_page(tmp_path):
    printed = write_report(write_study(tmp_path, dict.fromkeys(PAIR, ()), CONTRASTS[:1]))
    assert "1 not yet run" in printed["findings"][0] and (tmp_path / "ablation.html").exists()


def test_a_gain_on_dev_is_not_established(tmp_path):
    found = write_report(write_study(tmp_path / "dev", PAIR, CONTRASTS[:1], splits=["dev"]))["findings"]
    assert found[0].startswith("Nothing is established, as no held-out split") and "Clear on dev" in found[1]
    better, worse = PAIR.values()
    lucky = [{"dev": dev, "test": test} for dev, test in zip(better, worse, strict=True)]
    found = write_report(write_study(tmp_path / "test", PAIR | {("with snli", 200): lucky}, CONTRASTS[:1]))
    assert found["findings"][1].startswith("nli: Not confirmed on test")


def differing_rows():
    usual = [stats.mode(seeds).mode for seeds in PAIR.values()]
    return np.flatnonzero(usual[0] != usual[1]), usual


def test_differences_lists_each_example_whose_usual_answers_differ(study, capsys):
    names = ["nli/200/with snli", "nli/200/alone"]
    assert main(["differences", str(study), *names, "--text"]) == 0
    lines = list(map(json.loads, capsys.readouterr().out.splitlines()))
    rows, usual = differing_rows()
    assert sorted(line["id"] for line in lines) == sorted(IDS[row] for row in rows)
    for line in lines:
        row = IDS.index(line["id"])
        assert list(line["answers"].values()) == [LABELS[own[row]] for own in usual]
        assert line["answers"][line["better"]] == line["gold"] == LABELS[GOLD[row]]
        assert f"site={SITES[row]}" in line["slices"] and line["first"].startswith(f"Zebra {row} ")
    votes = [sum(line["seeds"].values()) for line in lines]
    assert votes == sorted(votes, reverse=True) and votes[0] > votes[-1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["alone", "alone + facts"], "Give one of: nli/200/alone; nli/1000/alone."),
        (["nli/200/alon", "alone + facts"], "Did you mean 'nli/200/alone'?"),
        (["nli/200/alone", "alone + facts", "--split", "train"], "on dev and test, not on train"),
    ],
)
def test_differences_names_a_mistake(study, capsys, words, message):
    assert main(["differences", str(study), *words]) == 1
    assert message in capsys.readouterr().err


def test_scores_are_averaged_over_seeds_and_the_widest_gap_comes_first(tmp_path, capsys):
    write_study(tmp_path, PAIR, CONTRASTS[:1], seeds=(1, 2))
    given = {"0/seed-1": (1, 2, 4), "0/seed-2": (3, 2, 5), "1/seed-1": (2, 3, 0), "1/seed-2": (2, 3, 1)}
    for run, own in given.items():
        lines = [json.dumps({"id": str(n), "gold": 3.0, "answer": float(x)}) for n, x in enumerate(own)]
        (tmp_path / f"runs/nli/arm-{run}/predictions/dev.jsonl").write_text("\n".join(lines))
    assert main(["differences", str(tmp_path), "with snli", "alone"]) == 0
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    found = [(line["id"], *line["answers"].values(), line["better"]) for line in lines]
    assert found == [("2", 4.5, 0.5, "with snli"), ("1", 2, 3, "alone")]


def test_a_damaged_run_is_named(tmp_path, capsys):
    path = write_study(tmp_path, PAIR, CONTRASTS[:1]) / "runs/nli/arm-1/seed-2/results.json"
    path.write_text(path.read_text().replace('"right": "', '"right": "1'))
    assert main(["findings", str(tmp_path)]) == 1
    assert f"{path} is damaged" in capsys.readouterr().err


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
def test_the_page_draws_the_curves_and_shows_names_and_ids_as_text(study):
    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=CHROMIUM).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := (study / "ablation.html").as_uri())
        assert page.locator(".established").first.inner_text().startswith("Established: with 200 rows")
        assert NAMED in page.locator(".legend").inner_text() and requests == [address]
        assert page.locator("script, i, code b").count() == 0
        dots = page.get_by_role("img", name="accuracy on test, by the number").locator("circle")
        drawn = dots.evaluate_all("dots => dots.map(dot => [dot.cy.baseVal.value, dot.textContent])")
        scores = [float(title.rpartition(": ")[2]) for _, title in sorted(drawn)]
        means = sorted((100 * np.mean(seeds == GOLD) for seeds in GIVEN.values()), reverse=True)
        assert scores == pytest.approx(means, abs=0.06)
        page.get_by_text("Examples that two arms answer differently").click()
        page.get_by_text("“with snli” and “alone”, 200 rows, test").click()
        listed = page.locator(".ids:visible").last.inner_text().split(", ")
        rows, (_, alone) = differing_rows()
        assert set(listed) == {IDS[row] for row in rows if alone[row] == GOLD[row]}
