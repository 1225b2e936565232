"""Reads FHIR R4 DocumentReference and DiagnosticReport resources, alone or in Bundles."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any
from urllib.parse import unquote

from biomtdnn.data.notes.dates import first_date, timestamp
from biomtdnn.data.notes.decoding import decode_base64, require_text
from biomtdnn.data.notes.documents import describe_type, read_document
from biomtdnn.data.notes.html import read_html
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.outcomes import FoundNote, OtherRecord, Outcome, UnreadNote, WithdrawnNote, attempt
from biomtdnn.data.notes.results import result_line
from biomtdnn.errors import BiomtdnnError

_DATES = {
    "DocumentReference": ("date", "content.attachment.creation", "context.period.start"),
    "DiagnosticReport": ("effectiveDateTime", "effectivePeriod.start", "issued"),
}
_WITHDRAWN = {"entered-in-error": "entered in error", "cancelled": "cancelled"}
_ID = re.compile(r"[\w.-]{1,128}")
_REFERENCE = re.compile(r"(?:^|/)([A-Z][A-Za-z]+/[^/?]+)(?:/_history/[^/]+)?$")

_Resource = dict[str, Any]
_Nearby = Mapping[str, _Resource]  # the resources of the same Bundle, by each way to refer to them


def is_fhir(value: Any) -> bool:
    return bool(_text(value, "resourceType"))


def read_fhir(value: Any, where: str, nearby: _Nearby | None = None) -> Iterator[Outcome]:
    """Read a resource or an array of them. Numbers in it must have been decoded as text."""
    kind = _text(value, "resourceType")
    if isinstance(value, list):
        yield from _read_entries([{"resource": one} for one in value], where)
    elif kind == "Bundle":
        yield from _read_entries(list(_all(value, "entry")), where)
    elif kind in _DATES:
        if _ID.fullmatch(own := _text(value, "id")):
            where = f"{where} ({kind}/{own})"
        nearby = nearby or {}
        yield attempt(where, partial(_read_note, value, where, nearby), partial(_patient, value, nearby))
    elif kind == "Composition":
        yield UnreadNote(f"{where}: a Composition is not read. Export it as a DocumentReference or C-CDA.")
    elif _ID.fullmatch(kind):
        yield OtherRecord(f"FHIR {kind}")
    else:
        yield UnreadNote(f"{where}: it is not a FHIR resource, since it has no resourceType.")


def _read_entries(entries: list[Any], where: str) -> Iterator[Outcome]:
    nearby = {}
    for entry in entries:
        for resource in _objects(entry, "resource"):
            nearby[_key(resource)] = nearby[_text(entry, "fullUrl")] = resource
    nearby.pop("", None)
    for number, entry in enumerate(entries, 1):
        for resource in _all(entry, "resource"):
            yield from read_fhir(resource, f"{where}, entry {number}", nearby)


def _read_note(resource: _Resource, where: str, nearby: _Nearby) -> Outcome:
    kind, patient = _text(resource, "resourceType"), _patient(resource, nearby)
    # "superseded" says nothing: some systems give it to every note but a patient's latest.
    for field in ("status", "docStatus"):
        if cause := _WITHDRAWN.get(_text(resource, field)):
            return WithdrawnNote(where, f"it is marked as {cause}.", _key(resource) or None, patient)
    texts, remarks = _read_attachments(resource, nearby)
    if kind == "DiagnosticReport":
        texts = _with_report_fields(resource, nearby, texts, remarks)
    if not texts:
        raise BiomtdnnError(" ".join(remarks) or "it holds no text.")
    date, date_remarks = first_date(*(_text(resource, path) for path in _DATES[kind]))
    titles = [_label(resource, "type"), _label(resource, "code"), _text(resource, "description")]
    title = next(filter(None, titles), _text(resource, "content.attachment.title"))
    require_text(title)
    replaced = (one for one in _all(resource, "relatesTo") if _text(one, "code") == "replaces")
    return FoundNote(
        Note(require_text("\n\n".join(texts)), _text(resource, "id") or None, date, title or None, patient),
        where,
        (*remarks, *date_remarks),
        _key(resource) or None,
        timestamp(_text(resource, "meta.lastUpdated")),
        replaces=tuple(_target(_text(one, "target.reference"), resource, nearby) for one in replaced),
    )


def _read_attachments(resource: _Resource, nearby: _Nearby) -> tuple[list[str], list[str]]:
    """Return the texts and the remarks. Attachments may be pages, or the same words in several formats."""
    texts: dict[tuple[str, ...], str] = {}
    remarks: list[str] = []
    attachments = [*_objects(resource, "content.attachment"), *_objects(resource, "presentedForm")]
    for number, attachment in enumerate(attachments, 1):
        try:
            found = _read_attachment(attachment, resource, nearby)
        except BiomtdnnError as error:
            remarks.append(f"Attachment {number} is not read: {error}")
        else:
            texts.setdefault(tuple(re.findall(r"\w+", found.note.text)), found.note.text)
            remarks += found.remarks
    return list(texts.values()), remarks


def _read_attachment(attachment: _Resource, resource: _Resource, nearby: _Nearby) -> FoundNote:
    link = _text(attachment, "url")
    binary = _resolve(link, resource, nearby)
    kind = _text(attachment, "contentType") or _text(binary, "contentType")
    if data := _text(attachment, "data") or _text(binary, "data"):
        return read_document(decode_base64(data), kind)
    if link:
        problem = f"it is a link ({describe_type(kind)}), and no link is fetched."
        raise BiomtdnnError(problem, "Export the note with its text in `data`.")
    raise BiomtdnnError("it has no `data`.")


def _with_report_fields(
    report: _Resource, nearby: _Nearby, texts: list[str], remarks: list[str]
) -> list[str]:
    """Add a report's conclusion and, if it has no text to show them, its results. Extend `remarks`."""
    added = []
    if not texts:
        results = [_resolve(_text(one, "reference"), report, nearby) for one in _all(report, "result")]
        results += [
            _resolve(member, report, nearby) for one in results for member in _all(one, "hasMember.reference")
        ]
        if missing := results.count(None):
            remarks.append(f"{missing} of its results are not read, since they are not in a Bundle with it.")
        standing = [one for one in results if one and _text(one, "status") not in _WITHDRAWN]
        if len(standing) + missing < len(results):
            remarks.append("A result that is cancelled or entered in error is left out.")
        added.append("\n".join(line for one in standing for line in _result_lines(one)))
    conclusion = _text(report, "conclusion") or "; ".join(map(_name, _all(report, "conclusionCode")))
    if conclusion and not any(" ".join(conclusion.split()) in " ".join(text.split()) for text in texts):
        added.append(f"Conclusion: {conclusion}")
    if texts:
        return [*texts, *added]
    if not any(added) and _text(report, "text.status") != "empty" and (page := _text(report, "text.div")):
        added = [read_html(require_text(page)).note.text]
    heading = [f"## {name}"] if (name := _label(report, "code")) else []
    return [*heading, *filter(None, added)] if any(added) else []


def _result_lines(observation: _Resource) -> Iterator[str]:
    for part in (observation, *_objects(observation, "component")):
        if value := _value(part):
            low, high = (_text(part, f"referenceRange.{bound}.value") for bound in ("low", "high"))
            bounds = f"{low}-{high}" if low and high else f">={low}" if low else f"<={high}" if high else ""
            # Several ranges are for several ages or sexes, and it is not said which is the patient's.
            has_one_range = len(_objects(part, "referenceRange")) == 1
            normal_range = (_text(part, "referenceRange.text") or bounds) if has_one_range else ""
            flag = _label(part, "interpretation") or _text(part, "interpretation.coding.code")
            yield result_line(_label(part, "code"), value, "", normal_range, flag)
    yield from filter(None, (_text(note, "text") for note in _all(observation, "note")))


def _value(part: _Resource) -> str:
    def quantity(path: str) -> str:
        number, unit = (
            _text(part, f"{path}.value"),
            _text(part, f"{path}.unit") or _text(part, f"{path}.code"),
        )
        return number and f"{_text(part, f'{path}.comparator')}{number} {unit}".strip()

    if isinstance(answer := part.get("valueBoolean"), bool):
        return "Yes" if answer else "No"
    ratio = ":".join(filter(None, map(quantity, ("valueRatio.numerator", "valueRatio.denominator"))))
    span = " to ".join(quantity(f"valueRange.{bound}") or "?" for bound in ("low", "high"))
    written = (_text(part, f"value{kind}") for kind in ("String", "Integer", "DateTime", "Time"))
    values = [quantity("valueQuantity"), _label(part, "valueCodeableConcept"), ratio, *written]
    return span if "valueRange" in part else next(filter(None, values), "")


def _patient(resource: _Resource, nearby: _Nearby) -> str | None:
    reference = _text(resource, "subject.reference")
    if reference.startswith("#"):  # this id holds only within the resource, so other patients may have it too
        return _text(_resolve(reference, resource, nearby), "identifier.value") or None
    if found := re.match(r"Patient\?identifier=(?:[^&]*\|)?([^&]+)", unquote(reference)):
        return found[1]
    kind, _, bare = _target(reference, resource, nearby).rpartition("/")
    if kind not in ("", "Patient"):
        return None
    return bare.removeprefix("urn:uuid:") or _text(resource, "subject.identifier.value") or None


def _key(resource: _Resource | None) -> str:
    return f"{_text(resource, 'resourceType')}/{own}" if (own := _text(resource, "id")) else ""


def _target(reference: str, resource: _Resource, nearby: _Nearby) -> str:
    """Write a reference as "Type/id", where it can be."""
    found = _REFERENCE.search(reference)
    return found[1] if found else _key(_resolve(reference, resource, nearby)) or reference


def _resolve(reference: Any, resource: _Resource, nearby: _Nearby) -> _Resource | None:
    reference = str(reference)
    if reference.startswith("#"):
        return next(
            (one for one in _objects(resource, "contained") if _text(one, "id") == reference[1:]), None
        )
    found = _REFERENCE.search(reference)
    return nearby.get(reference) or (nearby.get(found[1]) if found else None)


def _all(value: Any, path: str) -> Iterator[Any]:
    """Yield what stands at a dotted path, through any lists. Exports often have a list for one value."""
    if isinstance(value, list):
        for item in value:
            yield from _all(item, path)
    elif not path:
        yield value
    elif isinstance(value, dict):
        field, _, rest = path.partition(".")
        if field in value:
            yield from _all(value[field], rest)


def _objects(value: Any, path: str) -> list[_Resource]:
    return [one for one in _all(value, path) if isinstance(one, dict)]


def _text(value: Any, path: str) -> str:
    return next((one.strip() for one in _all(value, path) if isinstance(one, str)), "")


def _name(concept: Any) -> str:
    return _text(concept, "text") or _text(concept, "coding.display")


def _label(value: Any, path: str) -> str:
    return _name(list(_all(value, path)))
