"""The review page in Chromium, as a file and from the server."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from biomtdnn.data.loading import load_split
from biomtdnn.data.tasks import load_task
from tests.reviewing import NOTE, SUMMARY, numbered_rows, review, serving, write_table

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def model(encoder):
    return encoder("deberta-v3", nli_head=True)


@pytest.fixture
def page():
    """Any script error, and any request but for the page or its own server, fails the test."""
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=CHROMIUM).new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        own = ("file:", "blob:", "http://127.0.0.1:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield page
        assert not faults


def test_a_clinician_reads_and_corrects_by_keyboard(model, page, tmp_path):
    rows = [*numbered_rows(60), ("<i>dose", NOTE, SUMMARY), ("empty", "", "Gout.")]
    lines = review(model, write_table(tmp_path / "in.csv", rows), tmp_path / "out")
    page.goto((tmp_path / "out/review.html").as_uri())
    expect(page.locator("#sentences")).to_contain_text("Not checked")
    page.keyboard.press("n")
    expect(page.locator("#summary-title")).to_have_text("Summary <i>dose")
    expect(page.locator("#sentences [aria-current]")).to_contain_text("\u2717 contradicted")
    assert page.locator("#note").text_content() == NOTE
    assert page.locator("#note mark").all_text_contents() == [item["text"] for item in lines[61]["evidence"]]
    for key in "2k1":
        page.keyboard.press(key)
    page.locator("#rows button").last.click()
    page.locator("#sentences button").click()
    page.get_by_label("not stated").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download my verdicts (3)").press("Enter")
    download.value.save_as(saved := tmp_path / "corrections.jsonl")
    examples = load_split(load_task(saved), "train").examples
    assert [str(one.label) for one in examples] == ["entailment", "contradiction", "neutral"]
    assert "warfarin 5 mg" in examples[1].first and examples[1].second == "She takes warfarin 50 mg daily."
    review(model, saved, tmp_path / "again")
    assert json.loads((tmp_path / "again/review.json").read_text())["labelled"]["errors"] == 2


def test_text_that_claims_nothing_is_shown_as_not_checked(model, page, tmp_path):
    rows = [("signed", NOTE, f"{SUMMARY}\n\nSigned by Dr. Roy"), ("bare", NOTE, "RESULTS")]
    review(model, write_table(tmp_path / "in.csv", rows), tmp_path / "out")
    page.goto((tmp_path / "out/review.html").as_uri())
    expect(page.locator("#rows .note")).to_contain_text(["! Not checked", "of 2 flagged"])
    expect(page.locator("#sentences .verdict")).to_have_text("\u2013 not checked")
    expect(page.locator("#detail")).to_contain_text("only a heading")


def test_the_servers_page_checks_what_is_pasted(model, page):
    with serving(model, key="sesame") as server:
        page.goto(server.url)
        page.locator("[name=note]").fill(NOTE)
        page.locator("[name=summary]").press_sequentially(SUMMARY)
        for key, status in (("wrong", "Send the API key"), ("sesame", "of 2 sentences flagged")):
            page.get_by_label("API key").fill(key)
            page.get_by_role("button", name="Check").click()
            expect(page.get_by_role("status")).to_contain_text(status, timeout=60_000)
        expect(page.locator("#note mark")).to_contain_text("warfarin 5 mg")
