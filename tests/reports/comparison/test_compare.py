"""The compare command, on folders that the review command wrote."""

import csv
import json
import shutil
from pathlib import Path

import lxml.html
import pytest
from playwright.sync_api import expect, sync_playwright

from biomtdnn.cli.main import main
from tests.reviewing import read_sheet, write_table

SOUND = "Allergic to penicillin.\nPLAN\nShe has gout."
WRONG, LACKING = SOUND.replace("gout", "asthma"), "PLAN\nShe has gout."
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
RELEASED = Path(__file__).parents[2] / "release/format-2"


def note(number):
    return f"Allergic to penicillin. Plan: She has gout. Walked {number} metres."


@pytest.fixture
def reviewed(fake_review, tmp_path):
    """Review a summary of each source, or rows as they are given."""

    def review(name, summaries, *flags, header=("id", "note", "summary")):
        rows = [(f"v{n}", note(n), one) if isinstance(one, str) else one for n, one in enumerate(summaries)]
        return fake_review(write_table(tmp_path / f"{name}.csv", rows, header), *flags, output=name).folder

    return review


@pytest.fixture
def compare(capsys, tmp_path):
    def run(a, b):
        status = main(["compare", str(a), str(b), "--output", str(tmp_path / "compared")])
        out, log = capsys.readouterr()
        return json.loads(out) if status == 0 else log

    return run


def test_it_says_what_changed_and_which_summaries_got_worse(reviewed, compare, tmp_path):
    a = reviewed("a", [WRONG] * 11 + [SOUND])
    rows = [(f"v{n}", note(n).replace(" ", "\r\n", 1), SOUND if n < 10 else "") for n in range(11)]
    b = reviewed("b", [("v11", note(11), LACKING), *rows[::-1]])
    report = compare(a, b)
    assert (report["verdict"], report["pairs"], report["warnings"]) == ("better", 12, [])
    rates = {name: (one["a"], one["b"], one["established"]) for name, one in report["changes"].items()}
    assert rates["flagged_share"] == (11 / 24, 0, True) and rates["omissions"] == (0, 2 / 12, False)
    assert rates["coverage"] == (1, 10 / 12, False) and rates["problem_share"] == (0, 1 / 12, False)
    assert report["flags_by_kind"]["not stated"]["a"] == 11 / 24
    assert {name: one["a"] for name, one in report["flags_by_section"].items()} == {
        "plan": 11 / 12,
        "no section": 0,
    }
    assert report["flags_by_section"]["plan"]["interval"][0] == -1
    assert report["omissions_by_kind"]["allergy"]["b"] == 2 / 12
    assert [one["id"] for one in report["summaries_worse"]] == ["v10", "v11"]
    assert report["summaries_better"] == 10
    page = lxml.html.parse(tmp_path / "compared/comparison.html").getroot()
    assert page.findtext(".//h1") == "B is better than A." and "penicillin" not in page.text_content()
    assert "fell from 45.8% to 0.0%. That is established" in page.text_content()
    assert json.loads((tmp_path / "compared/comparison.json").read_bytes()) == report
    assert [compare(*pair)["verdict"] for pair in ((b, a), (a, a))] == ["worse", "not established"]
    assert compare(a, reviewed("c", [LACKING] * 12))["verdict"] == "mixed"


def test_rows_that_do_not_pair_are_named_and_so_is_another_checker(reviewed, compare, tmp_path):
    a = reviewed("a", [SOUND] * 4)
    rows = [WRONG, ("v1", note(9), SOUND), ("v2", "", SOUND), ("<i>=new", note(3), SOUND)]
    report = compare(a, reviewed("b", rows, "--flag-below=0.4", "--no-omissions"))
    left_out = {"only_in_a": "v3", "only_in_b": "<i>=new", "not_checked": "v2", "different_sources": "v1"}
    assert report["left_out"] == {why: [id] for why, id in left_out.items()}
    assert report["verdict"] == "not established" and "omissions" not in report["changes"]
    text = lxml.html.parse(tmp_path / "compared/comparison.html").getroot().text_content()
    for words in ("differ in flag_below.", "omissions in B", "<i>=new", "leaves out 4", "It takes 6 sources"):
        assert words in text


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
def test_the_page_opens_with_its_finding_and_fits_a_phone(reviewed, compare, tmp_path):
    ids = [f"<img src=x>{'long' * 30}{n}" for n in range(8)]
    a, b = ([(id, note(id), summary) for id in ids] for summary in (SOUND, WRONG))
    compare(reviewed("a", a), reviewed("b", b))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto((tmp_path / "compared/comparison.html").as_uri())
        expect(page.get_by_role("heading", name="B is worse than A.")).to_be_in_viewport()
        expect(page.get_by_role("row", name="Plan")).to_contain_text("Yes, it rose")
        expect(page.get_by_role("row", name=ids[0])).to_contain_text("0 to 1")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_folders_that_cannot_be_compared_are_refused(reviewed, compare, tmp_path):
    a = reviewed("a", [SOUND, LACKING])
    assert "no review.json" in compare(a, tmp_path)
    assert "different source in each review: v0" in compare(a, reviewed("b", [("v0", note(5), SOUND)]))
    assert "Row 2 of" in compare(a, reviewed("twice", [("v0", note(0), SOUND)] * 2))
    for name in ("verdicts.jsonl", "omissions.jsonl", "summaries.csv"):
        cut = shutil.copytree(a, tmp_path / name) / name
        cut.write_bytes(b"".join(cut.read_bytes().splitlines(keepends=True)[:-1]))
        assert "damaged" in compare(a, cut.parent)
    (a / "review.json").write_text('{"format": 99}')
    assert "Upgrade" in compare(a, a)


def test_a_sheet_that_was_sorted_and_saved_again_changes_nothing(reviewed, compare):
    a, b = reviewed("a", [SOUND, WRONG]), reviewed("b", [LACKING, ""])
    before, lines = compare(a, b), read_sheet(b / "summaries.csv")
    with (b / "summaries.csv").open("w", newline="") as stream:
        cells = ([cell.replace(".0", ",0") for cell in line.values()] for line in lines[::-1])
        csv.writer(stream, delimiter=";").writerows([lines[0], *cells])
    assert compare(a, b) == before


def test_a_folder_of_the_last_release_opens_and_what_it_lacks_is_said(fake_review, compare, capsys):
    new = fake_review(RELEASED / "inputs/summaries.jsonl")
    report = compare(RELEASED / "review", new.folder)
    assert report["changes"]["flagged_share"]["a"] == 7 / 12 and report["left_out"]["not_checked"] == ["s4"]
    assert any(one.startswith("A is in format 1") and "lacks omissions" in one for one in report["warnings"])
    assert not {"flags_by_kind", "major_flags", "omissions"} & {*report, *report["changes"]}
    assert main(["compare", str(RELEASED / "review"), str(new.folder)]) == 0
    assert (new.folder / "comparison.html").exists()


def test_labels_on_rows_or_from_the_page_correct_the_rates(reviewed, compare):
    # Ten summaries are flagged in each. Five of those have labels, which call A's false and B's faithful.
    def rows(label):
        flagged = [(f"v{n}", note(n), WRONG, label if n < 5 else "") for n in range(10)]
        return flagged + [(f"v{n}", note(n), SOUND, "faithful") for n in range(10, 20)]

    header = ("id", "note", "summary", "label")
    a, b = reviewed("a", rows("unfaithful"), header=header), reviewed("b", rows("faithful"), header=header)
    for folder, label in ((a, "neutral"), (b, "entailment")):
        lines = [(n, note(n), "PLAN: She has asthma.", label) for n in range(6)]
        lines += [(n, note(n), "Allergic to penicillin.", "entailment") for n in range(20)]
        lines += [(7, "Another note.", "PLAN: She has asthma.", "contradiction")]
        keys = ("note_id", "note", "statement", "label")
        corrections = (json.dumps(dict(zip(keys, (f"v{n}", *rest), strict=True))) for n, *rest in lines)
        (folder / "corrections.jsonl").write_text("\n".join(corrections))
    report = compare(a, b)
    rates = {name: (one["a"], one["b"]) for name, one in report["changes"].items()}
    assert rates["flagged_share"] == (0.25, 0.25)
    assert (rates["false_sentence_share"], rates["false_summary_share"]) == ((0.25, 0), (0.5, 0))
    assert [warning[:13] for warning in report["warnings"]] == ["1 verdicts in"] * 2
    (b / "corrections.jsonl").unlink()
    report = compare(a, b)
    assert "false_sentence_share" not in report["changes"] and "too few" in report["warnings"][-1]


def test_a_column_of_the_table_is_never_taken_for_a_score(reviewed, compare):
    rows, others = [("v0", note(0), SOUND, "7", "gout", "50")], ("Row #", "Problem:", "Coverage (%)")
    a = reviewed("a", rows, header=("id", "note", "summary", *others))
    assert compare(a, a)["changes"]["coverage"]["a"] == 1
