import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
expect.set_options(timeout=30_000)  # for a busy machine


@pytest.fixture(scope="module")  # while Playwright runs, no other test can start an event loop
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def tab(browser):
    """The tests share one tab, since opening one takes longer than most of them."""
    page = browser.new_context().new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    return page


@pytest.fixture
def page(tab):
    """Any script error, and any request but for the page or its own server, fails the test."""
    faults, own = [], ("file:", "blob:", "http://127.0.0.1:")
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: request.url.startswith(own) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    tab.evaluate("localStorage.clear()")
    tab.emulate_media(color_scheme="light", media="null")
    tab.set_viewport_size({"width": 1280, "height": 720})
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults
