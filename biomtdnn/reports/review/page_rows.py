"""Packs checked rows for the page, which lists thousands by their overviews and reads one at a time."""

import base64
import hashlib
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from jinja2.utils import htmlsafe_json_dumps

from biomtdnn.checking.findings import MAJOR, SUPPORTED

_ROW_KEYS = ("summary", "previous", "omissions", "coverage", "problem", "error", "missing_notes")
_CLAIM_KEYS = ("text", "start", "end", "label", "probabilities")
_USUAL = {"label": SUPPORTED, "checked": True, "flagged": False, "severity": None, "section": None}


class PageRow(NamedTuple):
    """A checked row as JSON that is safe within an HTML attribute's single quotes."""

    overview: str  # what the list shows and sorts by
    body: str
    record: str | None  # its key. Two records may have the same words, under other ids and dates.
    notes: str | None  # a record's notes, which stand in the page only with its first row


def page_rows(rows: Iterable[dict[str, Any]]) -> Iterator[PageRow]:
    records: dict[str | None, str] = {}
    repeats = Counter[str]()
    for row in rows:
        record, notes = row.get("record"), row.get("notes")
        if notes:
            records[record] = _hash([note["text"] for note in notes])
        source = records[record] if record else _hash(row["note"])
        # The browser keeps verdicts under this key, so they come back for these texts and no others.
        statements = [verdict["statement"] for verdict in row.get("verdicts", ())]
        texts = _hash([row["id"], source, row["summary"], row.get("previous"), statements])
        repeats[texts] += 1
        overview = _overview(row) | {"key": f"{texts}-{repeats[texts]}", "sourceKey": source}
        body = {key: row[key] for key in _ROW_KEYS if key in row}
        body |= {"record": record} if record else {"note": row["note"]}
        body["verdicts"] = list(map(_packed, row.get("verdicts", ())))
        body["premises"] = _deflated(row.get("premises", []))
        yield PageRow(_json(overview), _json(body), record, _json(notes) if notes else None)


def _overview(row: dict[str, Any]) -> dict[str, Any]:
    checked = [verdict for verdict in row.get("verdicts", ()) if verdict["checked"]]
    flagged, omissions = [verdict for verdict in checked if verdict["flagged"]], row.get("omissions", ())
    return {
        "row": row["row"],
        "id": row["id"],
        "passed": row["passed"],
        "fails": bool(row.get("problem")),
        "checked": len(checked),
        "flagged": len(flagged),
        "omitted": len(omissions),
        "major": sum(one["severity"] == MAJOR for one in (*flagged, *omissions)),
        "support": round(min((verdict["support"] for verdict in checked), default=1), 4),
    }


def _packed(verdict: dict[str, Any]) -> dict[str, Any]:
    """Keep what the page shows of a verdict, less what it can work out. unpacking.js is the reverse."""
    packed = {"statement": verdict["statement"]}
    packed |= {key: verdict[key] for key, usual in _USUAL.items() if verdict[key] != usual}
    if not verdict["checked"]:
        return packed | {"reason": verdict["reason"]}
    packed["support"] = round(verdict["support"], 4)  # as in verdicts.csv
    packed["evidence"] = [_packed_passage(one, verdict["label"]) for one in verdict["evidence"]]
    if verdict["flagged"]:
        packed["reason"] = verdict["reason"]
        packed["spans"] = [{"start": span["start"], "end": span["end"]} for span in verdict["spans"]]
        packed["claims"] = [{key: claim[key] for key in _CLAIM_KEYS} for claim in verdict["claims"]]
    return packed


def _packed_passage(evidence: dict[str, Any], label: str | None) -> list[Any]:
    unusual = [evidence["note"], evidence["label"]] if evidence["note"] or evidence["label"] != label else []
    return [evidence["start"], evidence["end"], *unusual]


def _deflated(premises: list[str]) -> str:
    """A row's premises repeat its source several times over, and only a download needs them."""
    return base64.b64encode(zlib.compress(json.dumps(premises).encode())).decode()


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


def _json(value: Any) -> str:
    return htmlsafe_json_dumps(value, separators=(",", ":"))
