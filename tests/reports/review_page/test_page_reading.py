"""What the review page shows, in Chromium."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.reports.review_page import made_up
from tests.reports.review_page.made_up import DOSE, FEVER, NOTE, SIGNED, row, walks, write_review
from tests.reports.review_page.reading import accessibility_faults, download, finding, open_summary, press


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    more = [
        row("empty", [], problem="The summary is empty."),
        row("signed", [SIGNED]),
        row("scored", [FEVER], label="faithful"),
        row("unscored", [FEVER], label="maybe"),
        made_up.broken_row("labelled", label="faithful"),
    ]
    write_review(path := tmp_path_factory.mktemp("ward"), made_up.ward() + more)
    return path


@pytest.fixture
def ward(page, folder):
    page.goto((folder / "review.html").as_uri())
    return page


def listed(page):
    return page.locator("#summaries .text")


def test_flagged_rows_come_first_and_broken_ones_apart(ward):
    assert ward.locator("#summaries h3, #summaries .text").all_text_contents() == [
        *("Flagged, most risk first", "empty", "<i>dose", "two", "stay"),
        *("Not flagged", "clear", "scored", "unscored"),
        *("Not checked", "broken", "signed", "labelled"),
    ]
    expect(ward.locator("header")).to_contain_text("4 of 7 summaries flagged; 3 more not checked")
    expect(ward.locator("header")).to_contain_text("Labelled rows that went unscored: 2")
    for id, words in {
        "empty": "This fails as a whole. The summary is empty.",
        "broken": "Not checked. The note is empty.",
        "signed": "Not checked. It is a signature.",
        "clear": "No omission found",
        "two": "Omissions were not looked for.",
    }.items():
        open_summary(ward, id)
        expect(ward.locator("#findings")).to_contain_text(words)
    expect(ward.locator("#findings")).not_to_contain_text("No omission")


def test_a_flag_has_its_doubted_words_its_reason_and_its_evidence(ward):
    open_summary(ward, "<i>dose")
    assert ward.locator("#findings .heading").all_text_contents()[:2] == [
        "\u2691 Left out \u00b7 allergy \u00b7 could change care",
        "\u2691 Left out \u00b7 history \u00b7 minor",
    ]
    expect(ward.locator("#source mark")).to_have_text("Allergic to penicillin.")
    (dose := finding(ward, "warfarin")).click()
    assert dose.locator("mark").all_text_contents() == ["50 mg"]
    expect(dose).to_contain_text("Check the number.")
    assert ward.locator("#findings").inner_text().count("Plan") == 1
    assert ward.locator("#source").text_content() == NOTE
    assert ward.locator("#source mark").all_text_contents() == ["warfarin 5 mg daily."]


def test_each_piece_of_evidence_is_reached_with_its_note_and_date(ward):
    open_summary(ward, "stay")
    expect(ward.locator("#findings .warning")).to_have_text("One note is a scan, and was not read.")
    assert ward.locator("#passages .heading").all_text_contents() == [
        "Says otherwise \u00b7 Round \u00b7 2024-03-03 08:30",
        "Says otherwise \u00b7 Admission \u00b7 2024-03-01",
    ]
    press(ward, "v")
    expect(ward.locator("#source .current")).to_have_text("Started on heparin.")
    expect(ward.locator("#evidence-title")).to_have_text("Evidence 2 of 2")
    ward.locator("#passages button").first.click()
    expect(ward.locator("#source .current")).to_have_text("Heparin was stopped.")


def test_the_page_and_the_sheet_give_the_same_support(ward, folder):
    with (folder / "verdicts.csv").open(encoding="utf-8-sig", newline="") as sheet:
        [line] = [one for one in csv.DictReader(sheet) if one["id"] == "two"]
    open_summary(ward, "two")
    expect(ward.locator("#findings .heading")).to_contain_text(f"support {float(line['support']):.0%}")
    assert float(line["support"]) == 0.04
    expect(ward.locator("#claims li")).to_contain_text(["support 35%: no fever", "support 4%: gout"])


def test_the_list_is_filtered_and_searched(ward):
    for choice, ids in {"major": ["<i>dose"], "broken": ["broken", "signed", "labelled"]}.items():
        ward.get_by_label("Show").select_option(choice)
        expect(listed(ward)).to_have_text(ids)
    ward.get_by_label("Show").select_option("all")
    for words, ids in {"was  STOPPED": ["stay"], "(1 [": [], "unscored": ["unscored"]}.items():
        ward.get_by_role("searchbox").fill(words)
        expect(listed(ward)).to_have_text(ids)
    ward.get_by_role("searchbox").fill("warfarin ")
    ward.keyboard.type("50")  # in the box, 0 and 1 are text
    expect(listed(ward)).to_have_text(["<i>dose"])
    expect(ward.locator("#findings [aria-current]")).to_contain_text("warfarin 50 mg")


def test_one_key_leads_through_every_flag(ward):
    press(ward, "fff")  # two omissions are passed over, and come round again
    for verdict in "2132cd":
        expect(ward.locator("#findings [aria-current]")).to_contain_text("\u2691")
        press(ward, verdict + "f")
    expect(ward.locator("#done")).to_have_text("6 of 6 flags judged.")
    expect(ward.locator("#hint")).to_contain_text("Every flag")
    expect(ward.locator("#adapt")).to_contain_text("30 judged sentences from 6 sources. You have 4 from 2.")
    ward.get_by_label("Show").select_option("open")
    expect(ward.locator("#listed")).to_have_text("No summary matches.")


def test_a_long_list_is_turned_and_its_printout_says_what_it_holds(page, tmp_path):
    page.goto(write_review(tmp_path, [row(f"r{number}", [FEVER]) for number in range(103)]))
    page.get_by_label("Later summaries").click()
    expect(listed(page)).to_have_text(["r100", "r101", "r102"])
    page.emulate_media(media="print")
    expect(page.locator("#printout")).to_contain_text("summaries 101 to 103 of the 103")
    page.emulate_media(media="screen")
    press(page, "p")
    expect(page.locator("#summaries [aria-current] .text")).to_have_text("r99")


def test_a_printout_has_everything(page, tmp_path):
    long_note = NOTE + "\nAnother line." * 200
    page.goto(write_review(tmp_path, [row("long", walks(60), note=long_note), *made_up.ward()]))
    press(page, "c")
    page.emulate_media(color_scheme="dark")
    sheets = len(re.findall(rb"/Type /Page\b", page.pdf()))
    assert sheets >= 6 + 260 // 70  # one for each summary, and more for the long one's lines
    page.emulate_media(media="print")
    expect(page.locator("#printout article")).to_have_count(6)
    printed = page.locator("body").inner_text()
    for words in (
        "walked 59 metres",
        "Check the number.",
        "You: \u2717 Confirmed",
        "Round \u00b7 2024-03-03",
    ):
        assert words in printed
    assert printed.count("Another line.") == 200
    is_clipped = "one => one.scrollHeight > one.clientHeight && getComputedStyle(one).overflowY != 'visible'"
    assert page.evaluate(f"[...document.querySelectorAll('body, body *')].filter({is_clipped}).length") == 0
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_desktop_and_an_upright_tablet_show_the_text_its_evidence_and_the_buttons(page, tmp_path):
    before = "Another line.\n" * 400
    long = row("long", [FEVER] * 40 + [DOSE], note=before + NOTE + before)
    for evidence in (one for verdict in long["verdicts"] for one in verdict["evidence"]):
        evidence |= {edge: evidence[edge] + len(before) for edge in ("start", "end")}
    address = write_review(tmp_path, [long])
    for size in ({"width": 1280, "height": 720}, {"width": 768, "height": 1024}):
        page.set_viewport_size(size)
        page.goto(address)
        for part in ("#summaries [aria-current]", "#findings [aria-current]", "#source .current", "#bar"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        root = "document.documentElement"
        assert page.evaluate(f"({{width: {root}.scrollWidth, height: {root}.scrollHeight}})") == size
    press(page, "2e")
    page.locator("#source mark.found").click()
    [pointed] = download(page)[0]["evidence"]
    assert long["note"][pointed["start"] : pointed["end"]].endswith("</b> warfarin 5 mg daily.")


def test_the_page_is_accessible_in_both_themes(ward):
    press(ward, "fcfff1ee")
    press(ward, ["e", "Enter"])
    ward.locator("summary").click()
    with ward.expect_download():
        ward.locator("#download").click()
    assert accessibility_faults(ward) == []
    expect(ward.locator("body")).to_have_css("background-color", "rgb(20, 24, 31)")
    ward.get_by_role("button", name="Help").click()
    assert accessibility_faults(ward) == []
