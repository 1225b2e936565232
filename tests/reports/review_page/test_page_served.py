"""The server's page in Chromium, against a mock whose replies each test holds back or spoils."""

import contextlib
import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from biomtdnn.reports.review.page import server_page
from tests.reports.review_page.made_up import DOSE, FEVER, NOTE, OMISSIONS, TWO_CLAIMS, reply, summary_of
from tests.reports.review_page.reading import (
    accessibility_faults,
    download,
    finding,
    open_summary,
    own_verdicts,
    press,
)

SOURCE = NOTE.replace("\r", " ")  # a box has no carriage returns


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, server_page(needs_key=True))

    def do_POST(self):
        body, replies = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), queue.Queue()
        key = self.headers["Authorization"]
        self.server.requests.put(SimpleNamespace(path=self.path, key=key, body=body, answer=replies.put))
        self.answer(*replies.get())

    def answer(self, status, content):
        with contextlib.suppress(ConnectionError):  # the page has given up on this reply
            self.send_response(status)
            self.end_headers()
            self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(page):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.requests = queue.Queue()
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        page.goto(f"http://127.0.0.1:{mock.server_port}/")
        yield mock
        mock.shutdown()


def box(page):
    return page.get_by_role("textbox", name="Text to check")


def send(page, server, summary):
    page.get_by_role("textbox", name="Source").fill(SOURCE)
    page.get_by_label("API key").fill("sesame")
    box(page).fill(summary)
    page.get_by_role("button", name="Check", exact=True).click()
    return server.requests.get(timeout=30)


def check(page, server, *verdicts, **kept):
    send(page, server, summary_of(verdicts)).answer((200, reply(verdicts, **kept)))
    expect(page.get_by_role("status")).to_contain_text("flagged")


def test_an_older_reply_never_replaces_a_newer_one(page, server):
    first, second = (send(page, server, one.statement) for one in (FEVER, DOSE))
    assert (second.path, second.key) == ("/review", "Bearer sesame")
    assert second.body == {"note": SOURCE, "summary": DOSE.statement}
    second.answer((200, reply([DOSE])))
    expect(page.get_by_role("status")).to_have_text("1 of 1 sentence flagged. Omissions were not looked for.")
    first.answer((200, reply([FEVER])))
    page.wait_for_timeout(200)  # for a reply that must have no effect
    expect(page.locator("#findings .text")).to_contain_text("warfarin 50 mg")
    expect(page.locator("#summaries li")).to_have_count(1)


def test_verdicts_are_out_of_date_while_either_text_differs(page, server):
    check(page, server, TWO_CLAIMS)
    expect(page.locator("#findings .heading")).to_contain_text("support 4%")
    for name in ("Source", "Text to check"):
        expect(page.get_by_text("Out of date.")).to_be_hidden()
        page.get_by_role("textbox", name=name).press("x")
        expect(page.get_by_text("Out of date.")).to_be_visible()
        expect(page.get_by_role("status")).to_have_text("The text in the boxes is not checked.")
        page.keyboard.press("Backspace")


def test_typing_goes_on_while_a_check_runs(page, server):
    request = send(page, server, DOSE.statement)
    box(page).press("End")
    page.keyboard.type(" For 1")
    request.answer((200, reply([DOSE])))
    expect(page.get_by_text("Out of date.")).to_be_visible()
    page.keyboard.type("23 days.")
    expect(box(page)).to_have_value(f"{DOSE.statement} For 123 days.")
    page.locator("h1").click()  # the focus is now in neither the boxes nor the verdicts
    press(page, "1")
    assert own_verdicts(page) == [""]


def test_a_verdict_is_kept_and_shown_after_another_check(page, server):
    check(page, server, DOSE)
    finding(page, "warfarin").click()
    press(page, "2")
    check(page, server, FEVER)
    assert own_verdicts(page) == [""]
    expect(page.locator("#summaries .own")).to_have_text(["", "Done: 1 judged"])
    assert [(line["note_id"], line["statement"]) for line in download(page)] == [("Check 1", DOSE.statement)]
    open_summary(page, "Check 1")
    assert own_verdicts(page) == ["You: \u2717 Contradicted"]
    expect(page.get_by_text("Out of date.")).to_be_visible()
    for _ in range(2):  # the same texts again, in this page and in a new one
        check(page, server, DOSE)
        assert own_verdicts(page) == ["You: \u2717 Contradicted"] and len(download(page)) == 1
        page.reload()
    assert "warfarin" not in page.evaluate("JSON.stringify(localStorage)")


def test_without_a_secure_connection_nothing_is_stored(browser, server, page):
    with browser.new_page() as plain:
        plain.add_init_script("Object.defineProperty(window, 'isSecureContext', {value: false})")
        plain.goto(page.url)
        check(plain, server, DOSE)
        finding(plain, "warfarin").click()
        press(plain, "2")
        expect(plain.locator("#saving")).to_contain_text("cannot keep them")
        assert plain.evaluate("localStorage.length") == 0 and len(download(plain)) == 1


def test_each_failure_gets_a_plain_message_and_keeps_the_text(page, server):
    def expect_failure(words):
        expect(page.get_by_role("status")).to_contain_text(f"Not checked. {words}")
        expect(box(page)).to_have_value(FEVER.statement)
        expect(page.get_by_role("textbox", name="Source")).to_have_value(SOURCE)

    check(page, server, DOSE)
    for status, content, words in [
        (401, {"error": "Send a bearer token.", "error_type": "Unauthorized"}, "The server did not accept"),
        (422, {"error": "Send it in parts.", "error_type": "Validation"}, "Send it in parts."),
        (502, "<h1>Bad Gateway</h1>", "Something between this page and the checker"),
        (200, "<h1>Sign in</h1>", "Something between this page and the checker"),
    ]:
        send(page, server, FEVER.statement).answer((status, content))
        expect_failure(words)
    expect(page.get_by_text("Out of date.")).to_be_visible()

    send(page, server, FEVER.statement)
    page.get_by_role("button", name="Stop").click()
    expect_failure("You stopped the check.")
    page.evaluate("() => { const wait = setTimeout; setTimeout = (then, delay) => wait(then, delay / 500); }")
    send(page, server, FEVER.statement)
    expect_failure("The server gave no answer in 90 seconds.")

    page.reload()
    server.shutdown()
    server.server_close()
    page.get_by_role("textbox", name="Source").fill(SOURCE)
    box(page).fill(FEVER.statement)
    for key, words in (("\u201csesame\u201d", "The server did not accept"), ("s", "The server could not be")):
        page.get_by_label("API key").fill(key)
        box(page).press("Control+Enter")
        expect_failure(words)


def test_the_servers_page_is_accessible_in_both_themes(page, server):
    check(page, server, FEVER, DOSE, omissions=OMISSIONS, coverage=0.5)
    expect(page.get_by_role("status")).to_have_text("1 of 2 sentences flagged. 2 omissions found.")
    box(page).press("x")
    assert accessibility_faults(page) == []
