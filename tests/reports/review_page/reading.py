"""What a clinician does on either page."""

import json

from axe_playwright_python.sync_playwright import Axe


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def finding(page, words):
    return page.locator("#findings button").filter(has=page.locator(".text", has_text=words))


def open_summary(page, id):
    page.locator("#summaries button").filter(has=page.get_by_text(id, exact=True)).click()


def own_verdicts(page):
    return page.locator("#findings .own").all_text_contents()


def download(page, path=None):
    with page.expect_download() as waiting:
        page.locator("#download").click()
    if path:
        waiting.value.save_as(path)
    return [json.loads(line) for line in waiting.value.path().read_text(encoding="utf-8").splitlines()]


def load(page, button, *paths):
    with page.expect_file_chooser() as waiting:
        page.get_by_role("button", name=button, exact=True).click()
    waiting.value.set_files(paths)
    page.locator("#notice", has_text=paths[-1].name).wait_for()
    return page.locator("#notice").text_content()


def warns_on_leaving(page):
    return not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def accessibility_faults(page):
    """List what axe-core finds in both themes, of any weight."""
    faults = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        page.locator(f"#theme[aria-pressed={str(scheme == 'dark').lower()}]").wait_for(state="attached")
        found = Axe().run(page).response["violations"]
        faults += [(scheme, one["id"], node["html"]) for one in found for node in one["nodes"]]
    return faults
