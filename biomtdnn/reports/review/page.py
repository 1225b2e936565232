"""Renders the page on which a clinician reads summaries beside their notes, as a file or for the server."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any

from biomtdnn.checking.findings import FLAG_BELOW, NLI_LABELS
from biomtdnn.reports.pages import render_in_parts


def review_page(rows: Iterable[dict[str, Any]], report: dict[str, Any], shown: int) -> Iterator[str]:
    return _page(rows=rows, report=report, shown=shown, served=False, needs_key=False)


def server_page(needs_key: bool) -> str:
    report = {"flag_below": FLAG_BELOW}
    return "".join(_page(rows=(), report=report, shown=0, served=True, needs_key=needs_key))


def _page(served: bool, **values: Any) -> Iterator[str]:
    script = (files("biomtdnn.reports") / "templates" / "review.js").read_text(encoding="utf-8")
    # The browser is to run this one script, and to connect to nothing but the server that sent the page.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    allowed = f"script-src 'sha256-{digest}'; form-action 'none'" + ("; connect-src 'self'" if served else "")
    return render_in_parts(
        "review.html", script=script, allowed=allowed, served=served, labels=NLI_LABELS, **values
    )
