"""No verdict is lost, invented or shown against the wrong text, in Chromium."""

import json
import random
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score

from biomtdnn.data.labelled_rows import read_labelled_rows
from biomtdnn.data.loading import load_split
from biomtdnn.data.summaries import read_summaries
from biomtdnn.data.tasks import load_task
from biomtdnn.files.archives import SourceFile
from tests.reports.review_page import made_up
from tests.reports.review_page.made_up import DOSE, FEVER, NOTE, RECORD, place, row, walks, write_review
from tests.reports.review_page.reading import (
    download,
    finding,
    load,
    open_summary,
    own_verdicts,
    press,
    warns_on_leaving,
)

SUPPORTED, CONTRADICTED, NOT_STATED = "You: \u2713 Supported", "You: \u2717 Contradicted", "You: ? Not stated"
SELECT = """([first, last]) => {
    const walker = document.createTreeWalker(document.getElementById("source"), NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    const [from, to] = [first, last].map(words => nodes.find(node => node.data.includes(words)));
    getSelection().setBaseAndExtent(from, from.data.indexOf(first), to, to.data.indexOf(last) + last.length);
}"""


@pytest.fixture
def ward(page, tmp_path):
    page.goto(write_review(tmp_path / "ward", made_up.ward()))
    return page


@pytest.fixture
def walk(page, tmp_path):
    page.goto(write_review(tmp_path / "walk", [row("mrn-4471", walks(12))]))
    return page


def in_another_browser(page):
    page.evaluate("localStorage.clear()")
    page.reload()


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_ten_verdicts_outlast_a_reload_and_the_browser_holds_no_text(walk):
    press(walk, "j".join("1231231231"))
    given = own_verdicts(walk)
    assert given == [SUPPORTED, CONTRADICTED, NOT_STATED] * 3 + [SUPPORTED, "", ""]
    press(walk, ["e", "Enter"])
    walk.reload()
    assert own_verdicts(walk) == given and warns_on_leaving(walk)
    kept = walk.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")
    assert kept.count("label") == 20
    assert not any(words in kept for words in ("mrn", "walked", "fever", "Sugars"))


def test_kept_verdicts_come_back_only_for_the_same_texts(page, tmp_path):
    page.goto(write_review(tmp_path, [row("a", [DOSE]), row("a", [DOSE])]))
    press(page, "2")
    expect(page.locator("#download")).to_contain_text("(1)")
    other_source, other_summary = row("a", [DOSE], note=NOTE + " Male."), row("a", [FEVER])
    page.goto(write_review(tmp_path, [other_source, other_summary, row("b", [DOSE])]))
    expect(page.locator("#download")).to_contain_text("(0)")
    page.goto(write_review(tmp_path, [row("b", [FEVER]), row("a", [DOSE])]))
    assert [(line["id"], line["note_id"]) for line in download(page)] == [("2-1", "a")]


def test_a_double_click_selects_and_gives_no_verdict(walk):
    for metres in (1, 4, 2, 11):
        sentence = finding(walk, f"walked {metres} metres")
        sentence.scroll_into_view_if_needed()
        before = sentence.bounding_box()
        sentence.dblclick()
        expect(sentence).to_have_attribute("aria-current", "true")
        assert sentence.bounding_box() == before
    expect(walk.locator("#download")).to_contain_text("(0)")


def test_a_key_judges_the_sentence_that_has_the_focus(walk):
    finding(walk, "walked 0").click()
    press(walk, ["Tab", "Tab", "Tab", "2", "Shift+Tab", "3", "Control+1"])
    assert own_verdicts(walk) == ["", "", NOT_STATED, CONTRADICTED] + [""] * 8


def test_verdicts_stay_unsaved_until_the_file_has_arrived(walk):
    press(walk, "1j2")
    with walk.expect_download() as waiting:
        walk.locator("#download").click()
    waiting.value.cancel()
    expect(walk.locator("#saving")).to_contain_text("Unsaved: 2 changes")
    walk.get_by_role("button", name="No", exact=True).click()
    assert warns_on_leaving(walk)
    download(walk)
    press(walk, "j3")  # which is not in that file
    walk.get_by_role("button", name="Yes, I have the file").click()
    expect(walk.locator("#saving")).to_contain_text("Unsaved: 1 change.")
    press(walk, "0")
    expect(walk.locator("#saving")).to_contain_text("All saved")
    assert not warns_on_leaving(walk)
    press(walk, "k0")
    walk.evaluate("() => { URL.createObjectURL = () => { throw new RangeError(); }; }")
    walk.locator("#download").click()
    expect(walk.locator("#notice")).to_contain_text("could not make the file")
    assert warns_on_leaving(walk)


def test_a_browser_that_keeps_nothing_says_so_and_brings_back_no_older_verdict(walk):
    press(walk, "1")
    walk.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('Full'); }; }")
    press(walk, "2")
    expect(walk.locator("#saving")).to_contain_text("cannot keep them")
    assert [line["label"] for line in download(walk)] == ["contradiction"]
    walk.reload()
    assert not any(own_verdicts(walk))


def test_two_tabs_keep_each_others_verdicts(walk):
    second = walk.context.new_page()
    second.goto(walk.url)
    press(walk, "1")
    press(second, "j2")
    for tab in (walk, second):
        expect(tab.locator("#download")).to_contain_text("(2)")
    second.close()


def test_each_name_has_its_own_verdicts(walk):
    def sign(name):
        walk.get_by_label("Your name").fill(name)
        walk.locator("h1").click()

    press(walk, "1")
    sign("A B")
    sign("C")
    press(walk, "j2")
    assert [(line["reviewer"], line["label"]) for line in download(walk)] == [("C", "contradiction")]
    sign("A B")
    walk.reload()
    assert [(line["reviewer"], line["label"]) for line in download(walk)] == [("A B", "entailment")]
    walk.get_by_role("button", name="Help").click()
    walk.get_by_role("button", name="Remove my verdicts").click()
    assert [name[-2:] for name in walk.evaluate("Object.keys(localStorage)") if "verdict" in name] == [" C"]


def test_the_clinician_points_at_passages_by_selection_click_and_keys(ward):
    finding(ward, "hyperglycemia").click()
    press(ward, "e")
    expect(ward.locator("#hint")).to_contain_text("First give your verdict")
    ward.evaluate(SELECT, [" run", "high. "])
    ward.get_by_role("button", name="Supported", exact=True).click()
    ward.get_by_role("button", name="Point at passage").click()
    press(ward, "e")
    ward.locator("#source mark.found").click()
    press(ward, ["e", "k", "k", "k", "j", "Enter"])
    pointed = ["run high.", "Lives alone.", "Sugars run high."]
    [line] = download(ward)
    assert [NOTE[one["start"] : one["end"]] for one in line["evidence"]] == pointed
    assert line["premise"] == "run high. Sugars run high. Lives alone."
    ward.get_by_role("button", name="Remove").first.click()
    assert download(ward)[0]["evidence"] == [place(words) for words in pointed[1:]]
    press(ward, "3")
    assert download(ward)[0]["evidence"] == []
    open_summary(ward, "stay")
    ward.evaluate(SELECT, ["on heparin", "Stable."])
    press(ward, "2e")
    assert download(ward)[0]["evidence"] == [place("on heparin.", "adm"), place("Stable.", "day3")]


def test_the_download_is_read_by_the_commands_and_by_the_page(ward, tmp_path, caplog):
    press(ward, "1cjd")  # a sentence's key does nothing to an omission
    press(ward, ["j", "c", "1", "j", "2", "e", "Enter", "j", "3"])
    given = own_verdicts(ward)
    open_summary(ward, "stay")
    press(ward, ["2", "e", "Enter"])
    lines = download(ward, saved := tmp_path / "corrections.jsonl")
    assert [line["id"] for line in lines] == ["3-1", "4-1", "4-2", "4-3", "4-o1", "4-o2"]
    assert lines[0]["notes"] == RECORD and "note" not in lines[0]
    assert lines[0]["premise"].endswith("Heparin was stopped. Started on heparin.")
    assert lines[4] == {
        **{"format": 2, "id": "4-o1", "note_id": "<i>dose", "reviewer": "", "note": NOTE, "label": "omitted"},
        **{"omission": vars(made_up.OMISSIONS[0]), "summary": made_up.ward()[3]["summary"]},
    }
    assert lines[5]["label"] == "dismissed"

    pairs = load_split(load_task(saved), "train").examples
    assert [str(one.label) for one in pairs] == ["contradiction", "entailment", "contradiction", "neutral"]
    assert "warfarin 5 mg" in pairs[2].first and pairs[2].second == DOSE.statement
    assert " 2 lines " in caplog.text and "judge an omission" in caplog.text
    rows = list(read_summaries(SourceFile.at(saved), {}))
    assert [(one.summary, one.problem) for one in rows] == [(one.second, None) for one in pairs]
    assert rows[2].previous == FEVER.statement and len(rows[0].notes) == 2
    taught = read_labelled_rows(SourceFile.at(saved), load_task("clinical-sample"), {}, can_check=True)
    assert [len(passages) for passages in taught.pointed] == [1, 0, 1, 0]
    assert [one.is_confirmed for one in taught.omissions] == [True, False]

    in_another_browser(ward)
    assert load(ward, "Load mine", saved) == "corrections.jsonl: 6 verdicts loaded."
    assert own_verdicts(ward) == given and not warns_on_leaving(ward)
    assert download(ward) == lines


def test_a_download_of_the_last_release_loads_and_other_lines_are_counted(ward, tmp_path):
    pair = {"id": "9-2", "premise": "warfarin", "hypothesis": DOSE.statement, "label": "contradiction"}
    old = pair | {"note_id": "<i>dose", "note": NOTE, "statement": DOSE.statement}
    others = [
        old | {"note": NOTE + " Male."},
        old | {"previous": "Her sister came."},
        old | {"note_id": "twin", "label": "neutral"},
        old | {"format": 3},
        old | {"label": "constructor"},
        old | {"evidence": [{"start": 5, "end": 5000, "note": None}]},
        None,
    ]
    path = write_lines(tmp_path / "old.jsonl", [*others, old])
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b'{"id": "cut')
    assert load(ward, "Load mine", path).split(" Left out: ") == [
        "old.jsonl: 1 verdict loaded.",
        "4 lines that could not be read.",
        "1 line that came from a later version of biomtdnn.",
        "2 lines that matched no single sentence or omission here.",
        "1 line that gave a second verdict on one sentence or omission.",
    ]
    assert own_verdicts(ward) == ["", "", "", CONTRADICTED, "", ""]


def test_loading_replaces_no_verdict_and_takes_no_other_persons(walk, tmp_path):
    press(walk, "1j1")
    lines = download(walk, mine := tmp_path / "mine.jsonl")
    press(walk, "2")
    assert "another verdict on 1 of them, and keeps it" in load(walk, "Load mine", mine)
    assert [line["label"] for line in download(walk)] == ["entailment", "contradiction"]
    in_another_browser(walk)
    walk.get_by_label("Your name").fill("A")
    theirs = write_lines(tmp_path / "theirs.jsonl", [line | {"reviewer": "B"} for line in lines])
    assert "not taken as yours" in load(walk, "Load mine", theirs)
    expect(walk.locator("#download")).to_contain_text("(0)")


def test_two_clinicians_downloads_give_their_agreement(walk, tmp_path):
    draw, labels, paths = random.Random(3), {}, []
    for name, count in (("A", 12), ("B", 10)):
        labels[name] = draw.choices(["entailment", "contradiction", "neutral"], [4, 2, 1], k=count)
        line = {"format": 2, "reviewer": name, "note": NOTE}
        given = zip(walks(count), labels[name], strict=True)
        lines = [line | {"statement": one.statement, "label": label} for one, label in given]
        paths.append(write_lines(tmp_path / f"{name}.jsonl", lines))
    load(walk, "Compare", *paths)
    shared = labels["A"][:10], labels["B"]
    agreed = sum(one == other for one, other in zip(*shared, strict=True))
    figures = f"{agreed} of 10 sentences ({agreed / 10:.0%}, kappa {cohen_kappa_score(*shared):.2f})"
    expect(walk.locator("#pairs")).to_have_text(f"A and B agree on {figures}.")
    expect(walk.locator("#findings .own", has_text="disputed")).to_have_count(10 - agreed)
    expect(walk.locator("#download")).to_contain_text("(0)")


def test_records_with_the_same_words_keep_their_own_notes(page, tmp_path):
    others = [one | {"id": f"other-{one['id']}", "title": "Another's"} for one in RECORD]
    twin = made_up.record_row("twin", [FEVER]) | {"record": "twin", "notes": others}
    page.goto(write_review(tmp_path, [made_up.record_row("stay", [made_up.HEPARIN]), twin]))
    open_summary(page, "stay")
    press(page, "2")
    assert page.locator("#passages .passage").count() == 2 and download(page)[0]["notes"] == RECORD


def test_omissions_that_share_the_span_of_an_encoded_note_are_judged_apart(page, tmp_path):
    whole = {"start": 0, "end": len(NOTE)}
    omissions = [replace(one, **whole) for one in made_up.OMISSIONS]
    page.goto(write_review(tmp_path, [row("a", [FEVER], omissions, 0.5)]))
    press(page, "cjd")
    lines = download(page)
    assert [(line["omission"]["text"], line["label"]) for line in lines] == [
        ("Allergic to penicillin.", "omitted"),
        ("alone", "dismissed"),
    ]
