"""Reads HL7 v2 messages: an MDM message is one note, and so is each order of an ORU message."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

from biomtdnn.data.notes.dates import first_date, timestamp
from biomtdnn.data.notes.decoding import decode_base64
from biomtdnn.data.notes.documents import read_document, read_text
from biomtdnn.data.notes.hl7_messages import Hl7Segment, parse_message, split_messages
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.outcomes import FoundNote, OtherRecord, Outcome, UnreadNote, WithdrawnNote, attempt
from biomtdnn.data.notes.results import result_line
from biomtdnn.errors import BiomtdnnError

# The standard's tables: 0270 (documents), 0085 (a result's status) and 0123 (a report's status).
_DOCUMENT_TYPES = {
    "AR": "Autopsy report",
    "CD": "Cardiodiagnostics",
    "CN": "Consultation",
    "DI": "Diagnostic imaging",
    "DS": "Discharge summary",
    "ED": "Emergency department report",
    "HP": "History and physical examination",
    "OP": "Operative report",
    "PC": "Psychiatric consultation",
    "PH": "Psychiatric history and physical examination",
    "PN": "Procedure note",
    "PR": "Progress note",
    "SP": "Surgical pathology",
    "TS": "Transfer summary",
}
_WRONG_RESULTS = ("W", "D")
_NO_RESULTS = {"I": "pending", "X": "not obtained"}
_REPORT_STATES = {"P": " (preliminary)", "C": " (corrected)"}
_REPORT_PARTS = {"IMP": "Impression", "ADT": "Addendum", "REC": "Recommendation", "GDT": ""}  # after "&"
_TEXT_TYPES = ("TX", "FT", "ST", "")


@dataclass
class _Report:
    """The segments that make one note."""

    header: Hl7Segment  # MSH
    patient: str | None
    order: Hl7Segment | None = None  # OBR
    document: Hl7Segment | None = None  # TXA
    body: list[Hl7Segment] = field(default_factory=list)  # OBX and NTE

    @property
    def results(self) -> list[Hl7Segment]:
        return [segment for segment in self.body if segment.name == "OBX"]


def read_hl7(lines: Iterable[tuple[int, str]], name: str) -> Iterator[Outcome]:
    for number, text in split_messages(lines):
        where = f"{name}, line {number}"
        try:
            segments = parse_message(text)
        except BiomtdnnError as error:
            yield UnreadNote(f"{where}: {error}")
            continue
        kind = segments[0].value(9)
        if kind not in ("MDM", "ORU"):
            if re.fullmatch("[A-Z]{3}", kind):
                yield OtherRecord(f"HL7 {kind}")
            else:
                yield UnreadNote(f"{where}: the message has no type in MSH-9.")
            continue
        seen = Counter[str]()
        for report in _reports(segments, by_order=kind == "ORU"):
            read = partial(_read_document if kind == "MDM" else _read_order, report, where)
            outcome = attempt(where, read, partial(getattr, report, "patient"))
            if isinstance(outcome, FoundNote) and (own := outcome.note.id):
                seen[own] += 1  # the orders of one specimen may share a number
                if seen[own] > 1:
                    outcome = replace(outcome, note=replace(outcome.note, id=f"{own}-{seen[own]}"))
            yield outcome


def _reports(segments: list[Hl7Segment], by_order: bool) -> list[_Report]:
    reports = [_Report(segments[0], None)]
    for segment in segments:
        last = reports[-1]
        if segment.name == "PID":
            is_unused = not (last.order or last.document or last.results)
            reports[len(reports) - is_unused :] = [_Report(segments[0], _patient(segment))]
        elif segment.name == "OBR" and by_order and last.order:
            reports.append(_Report(segments[0], last.patient, segment))
        elif segment.name == "OBR":
            last.order = last.order or segment
        elif segment.name == "TXA":
            last.document = segment
        elif segment.name in ("OBX", "NTE"):
            last.body.append(segment)
    return reports


def _patient(segment: Hl7Segment) -> str | None:
    """Return the medical record number, or else the first id."""
    ids = [parts for number in (3, 2, 4) for parts in segment.components(number) if parts[0]]
    ids.sort(key=lambda parts: parts[4:5] not in (["MR"], ["MRN"]))
    return ids[0][0] if ids else None


def _read_document(report: _Report, where: str) -> Outcome:
    if (document := report.document) is None:
        raise BiomtdnnError("the MDM message has no TXA segment.")
    event, order = report.header.value(9, 2), report.order
    own, parent = (_document_number(document, number) for number in (12, 13))
    key = f"TXA/{own}" if own else None
    if event == "T11" or document.value(19) == "CA" or _is_all_wrong(report):
        return WithdrawnNote(where, "it is cancelled, or marked as entered in error.", key, report.patient)
    if document.value(19) == "OB":
        return WithdrawnNote(where, "it is marked as obsolete.", key, report.patient)
    if not report.results:
        raise BiomtdnnError(
            "the message gives notice of a document, and holds no text: it has no OBX segment."
        )
    text, remarks = _body_text(report, names_lone_text=False)
    times = document.value(4), document.value(6), order.value(7) if order else "", document.value(7)
    date, date_remarks = first_date(*times, report.header.value(7))
    kind = document.value(2, 2) or _DOCUMENT_TYPES.get(document.value(2), document.value(2))
    title = document.value(25) or kind or None
    return FoundNote(
        Note(text, own or report.header.value(10) or None, date, title, report.patient),
        where,
        (*remarks, *date_remarks),
        key,
        # An addendum adds to its document, even where it is sent under the same number.
        None if event == "T06" else timestamp(report.header.value(7)),
        replaces=(f"TXA/{parent}",) if event == "T10" and parent else (),
    )


def _document_number(document: Hl7Segment, number: int) -> str:
    return next(filter(None, document.components(number)[0]), "")  # some systems fill only the third part


def _read_order(report: _Report, where: str) -> Outcome:
    order, sent = report.order, timestamp(report.header.value(7))
    own, name, state = (
        (order.value(3) or order.value(2), _name(order, 4), order.value(25)) if order else [""] * 3
    )
    # A standing order keeps its number from day to day, so the time of the observation is part of the key.
    key = f"OBR/{own}/{order.value(4)}/{order.value(7)}" if order and own else None
    if state == "X" or _is_all_wrong(report):
        return WithdrawnNote(
            where, "it is cancelled, or marked as entered in error.", key, report.patient, sent
        )
    text, remarks = _body_text(report, names_lone_text=True)
    times = [order.value(7) if order else "", *(result.value(14) for result in report.results)]
    date, date_remarks = first_date(*times, order.value(22) if order else "", report.header.value(7))
    title = name and name + _REPORT_STATES.get(state, "")
    text = f"## {title}\n\n{text}" if title else text
    return FoundNote(
        Note(text, own or report.header.value(10) or None, date, title or None, report.patient),
        where,
        (*remarks, *date_remarks),
        key,
        sent,
        frozenset(result.value(3) for result in report.results),
    )


def _is_all_wrong(report: _Report) -> bool:
    return bool(report.results) and all(result.value(11) in _WRONG_RESULTS for result in report.results)


def _body_text(report: _Report, names_lone_text: bool) -> tuple[str, list[str]]:
    """Return the text, and a remark on each part that is left out."""
    standing, remarks, is_wrong = [], list[str](), False
    for segment in report.body:
        is_wrong = segment.value(11) in _WRONG_RESULTS if segment.name == "OBX" else is_wrong
        if is_wrong:  # its comments go with it
            remarks.append("A result that is marked as wrong or deleted is left out.")
        else:
            standing.append(segment)
    runs = [list(run) for _, run in groupby(standing, _run_of)]
    is_named = names_lone_text or len({_name(result, 3) for result in report.results}) > 1
    blocks = []
    for run in runs:
        try:
            found = _read_run(run, is_named)
        except BiomtdnnError as error:
            remarks.append(f"An {run[0].name} segment is not read: {error}")
        else:
            blocks.append(found.note.text)
            remarks += found.remarks
    remarks = list(dict.fromkeys(remarks))
    if not (text := "\n".join(filter(str.strip, blocks)).strip("\n")):
        raise BiomtdnnError(" ".join(remarks) or "it holds no text.")
    return re.sub(r"\n{3,}", "\n\n", text), remarks


def _run_of(segment: Hl7Segment) -> object:
    """Return what is equal for the segments that carry one text between them."""
    if segment.name == "NTE":
        return "NTE"
    is_text = segment.value(2) in _TEXT_TYPES and not (segment.value(6) or segment.value(7))
    if is_text:
        return _name(segment, 3)
    return ("ED", segment.value(3), segment.value(4)) if segment.value(2) == "ED" else segment


def _read_run(run: list[Hl7Segment], is_named: bool) -> FoundNote:
    first = run[0]
    if first.name == "NTE":
        return FoundNote(Note("\n".join(line for segment in run for line in segment.texts(3))))
    if first.value(2) == "RP":
        raise BiomtdnnError("it is a link, and no link is fetched.")
    if first.value(2) == "ED":
        return _read_embedded(run)
    if _run_of(first) is first:
        return FoundNote(Note(_result(first)))
    found = read_text("\n".join(line for segment in run for line in segment.texts(5)))
    text, name = found.note.text.strip("\n") or _NO_RESULTS.get(first.value(11), ""), _name(first, 3)
    if text and name and is_named:
        # Blank lines keep a heading's text apart from the results around it.
        text = f"\n{name}:\n{text}\n" if "\n" in text else result_line(name, text.strip())
    return replace(found, note=Note(text))


def _read_embedded(run: list[Hl7Segment]) -> FoundNote:
    subtype, encoding = run[0].value(5, 3).lower(), run[0].value(5, 4).lower()
    data = "".join(segment.value(5, 5) for segment in run)
    try:
        content = (
            decode_base64(data)
            if encoding == "base64"
            else bytes.fromhex(data)
            if encoding == "hex"
            else None
        )
    except ValueError:
        raise BiomtdnnError("its content is not valid hexadecimal.") from None
    return read_document(data.encode() if content is None else content, ".html" if "html" in subtype else "")


def _result(segment: Hl7Segment) -> str:
    kind = segment.value(2)
    if kind == "SN":  # "<^0.04" and "^1^:^128"
        values = ["".join(parts) for parts in segment.components(5)]
    elif kind in ("CE", "CWE", "CNE", "CF"):
        values = [_coded_text(parts) for parts in segment.components(5)]
    else:
        values = segment.texts(5)
    name, value = _name(segment, 3) or segment.value(3), ", ".join(filter(None, values)).strip()
    if not value:
        return result_line(name, state) if (state := _NO_RESULTS.get(segment.value(11))) else ""
    unit = segment.value(6) or segment.value(6, 2)
    if re.search(r"10$", unit) and re.match(r"\d", segment.value(6, 2)):  # the ^ of "10^9/L", left unescaped
        unit = f"{unit}^{segment.value(6, 2)}"
    return result_line(name, value, unit, segment.texts(7)[0], segment.value(8))


def _coded_text(parts: list[str]) -> str:
    """Return the words of a coded value: its own, the original text, another coding's, or else the code."""
    return next((parts[place] for place in (1, 8, 4, 0) if place < len(parts) and parts[place]), "")


def _name(segment: Hl7Segment, number: int) -> str:
    """Return the name of what was observed, or "" if it has only a number."""
    name = _coded_text(segment.components(number)[0])
    _, has_part, part = segment.value(number).partition("&")
    if has_part and (known := _REPORT_PARTS.get(part)) is not None:
        return known
    return name if re.search(r"[^\W\d_]", name) else ""
