"""Renders the page on which a clinician reads summaries beside their sources, as a file or for the server."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any

from biomtdnn.checking.findings import NLI_LABELS
from biomtdnn.data.labelled_rows import FEWEST_GROUPS, FEWEST_ROWS
from biomtdnn.reports.pages import render_in_parts
from biomtdnn.reports.review.page_rows import page_rows

# The scripts of templates/review, which share one scope. Each may use those before it as it loads.
_MODEL = ("dom", "summaries", "verdicts", "state", "filtering", "download", "loading")
_VIEWS = ("wording", "header_view", "agreement", "list_view", "findings_view", "source_view", "print_view")


def review_page(rows: Iterable[dict[str, Any]], report: dict[str, Any], shown: int) -> Iterator[str]:
    """Render checked rows, which are `shown` in number, one at a time."""
    return _page(rows=page_rows(rows), report=report, shown=shown, served=False, needs_key=False)


def server_page(needs_key: bool) -> str:
    return "".join(_page(rows=(), report={}, shown=0, served=True, needs_key=needs_key))


def _page(served: bool, **values: Any) -> Iterator[str]:
    folder = files("biomtdnn.reports") / "templates" / "review"
    names = (*_MODEL, *_VIEWS, "pointing", "server" if served else "unpacking", "controls")
    parts = "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in names)
    script = f'"use strict";\n{{\n{parts}}}\n'
    # The browser is to run this one script, and to connect to nothing but the server that sent the page.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    allowed = f"script-src 'sha256-{digest}'; form-action 'none'" + ("; connect-src 'self'" if served else "")
    settings = {"served": served, "labels": NLI_LABELS}
    needs = {"fewest_rows": FEWEST_ROWS, "fewest_groups": FEWEST_GROUPS}
    return render_in_parts(
        "review.html", script=script, allowed=allowed, served=served, settings=settings | needs, **values
    )
