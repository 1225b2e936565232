"""Time the review page in Chromium, with no model: opening thousands of visit notes, and answering keys.

python -m benchmarks.speed.review_page --output results/review-page.json
"""

import argparse
import json
import os
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from biomtdnn.checking.findings import Claim, Evidence, join_claims
from biomtdnn.reports.review.page import review_page

# About the size of a visit of ACI-Bench: a transcript of 6,800 characters, and a note of 2,700.
_TURNS, _SENTENCES, _FLAGS, _OMISSIONS, _PREMISE_TURNS = 90, 35, 4, 3, 10
_KEYS = "cfdfcf1f2f3f1jjkvnnp" * 10
# From the key's event to the end of the frame that shows its effect.
_TIME_KEYS = """() => {
    window.delays = [];
    addEventListener("keydown", ({timeStamp}) => {
        const note = () => delays.push(performance.now() - timeStamp);
        window.drawn = new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(note()))));
    }, true);
}"""
_DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def invented_row(draw: random.Random) -> dict[str, Any]:
    def words() -> str:
        """Random letters compress less than prose does, so they do not flatter the page's size."""
        return " ".join("".join(draw.choices(ascii_lowercase, k=4)) for _ in range(15)) + "."

    turns, statements = [words() for _ in range(_TURNS)], [words() for _ in range(_SENTENCES)]
    note, summary = "\n".join(turns), " ".join(statements)

    def passage() -> dict[str, Any]:
        start = note.index(text := draw.choice(turns))
        return {"start": start, "end": start + len(text), "text": text, "note": None}

    verdicts, flagged = [], draw.sample(statements, _FLAGS)
    for text in statements:
        label, support = ("not stated", draw.random() / 2) if text in flagged else ("supported", 0.9)
        shares = {"supported": support, "contradicted": 0.0, "not stated": 1 - support}
        evidence = tuple(Evidence(label, 0.9, **passage()) for _ in range(2))
        claim = Claim(text, 0, len(text), label, shares, evidence, reason="The source does not support this.")
        verdicts.append(join_claims(text, [claim], False, 0).to_dict() | {"section": "History"})
    omission = {"kind": "plan", "severity": "major", "probability": 0.9}
    return {
        "note": note,
        "summary": summary,
        "verdicts": verdicts,
        "premises": [" ".join(draw.sample(turns, _PREMISE_TURNS)) for _ in statements],
        "omissions": [passage() | omission for _ in range(_OMISSIONS)],
        "coverage": 0.8,
        "passed": False,
    }


def invented_rows(count: int) -> Iterator[dict[str, Any]]:
    """Repeat fifty rows under new ids. The page shares nothing among them."""
    kinds = [invented_row(random.Random(seed)) for seed in range(50)]
    return (kinds[row % 50] | {"row": row, "id": f"visit-{row}"} for row in range(1, count + 1))


def renderer_cpu_seconds() -> float:
    """Add up the processor time of the processes that read, run and draw pages, over all their threads."""
    children = psutil.Process().children(recursive=True)
    return sum(sum(one.cpu_times()[:2]) for one in children if "--type=renderer" in " ".join(one.cmdline()))


def time_keys(page: Page) -> dict[str, float]:
    page.evaluate(_TIME_KEYS)
    began = renderer_cpu_seconds()
    for key in _KEYS:
        page.keyboard.press(key)
        page.evaluate("drawn")
    cpu, delays = renderer_cpu_seconds() - began, page.evaluate("delays")
    return {
        "key_median_ms": round(statistics.median(delays)),
        "key_slowest_ms": round(max(delays)),
        "key_mean_cpu_ms": round(1000 * cpu / len(_KEYS)),
    }


def time_visit(browser: Browser, path: Path) -> dict[str, float]:
    with browser.new_page() as page:
        page.set_default_timeout(300_000)
        page.evaluate(_DRAWN)
        began = renderer_cpu_seconds()
        page.goto(path.as_uri())
        opened = page.evaluate(_DRAWN) / 1000
        times = {
            "open_seconds": round(opened, 2),
            "open_cpu_seconds": round(renderer_cpu_seconds() - began, 2),
        }
        times |= time_keys(page)
        started = time.perf_counter()
        page.get_by_role("searchbox").fill("no such words")
        page.get_by_text("No summary matches.").wait_for()
        return times | {"search_seconds": round(time.perf_counter() - started, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--summaries", type=int, default=5_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--output", type=Path)
    arguments = parser.parse_args()
    count = arguments.summaries
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = {"rows": count, "rows_not_checked": 0, "rows_passed": 0}
        with (path := Path(folder) / "review.html").open("w", encoding="utf-8") as stream:
            stream.writelines(review_page(invented_rows(count), report, count))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        result = {
            "summaries": count,
            "megabytes": round(path.stat().st_size / 1e6),
            "chromium": browser.version,
            "visits": [time_visit(browser, path) for _ in range(arguments.repeats)],
            "load_average": round(os.getloadavg()[0], 1),
        }
    print(text := json.dumps(result, indent=1))
    if arguments.output:
        arguments.output.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
