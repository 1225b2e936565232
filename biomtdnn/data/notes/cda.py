"""Reads a C-CDA document: the narrative of its sections, which is what its author signed."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element, ParseError, SubElement

from defusedxml import DefusedXmlException, ElementTree

from biomtdnn.data.notes.dates import first_date
from biomtdnn.data.notes.decoding import decode_base64
from biomtdnn.data.notes.markup import STRUCK_OUT, markup_text
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.outcomes import FoundNote
from biomtdnn.errors import BiomtdnnError

_SOCIAL_SECURITY = "2.16.840.1.113883.4.1"
_HTML_TAGS = {"paragraph": "p", "item": "li", "list": "ul"}

ReadEmbedded = Callable[[bytes, str], FoundNote]  # takes the content and its media type


def read_cda(text: str, read_embedded: ReadEmbedded) -> FoundNote:
    document = _parse(text)
    if _attribute(document, "statusCode", "code") in ("nullified", "cancelled"):
        raise BiomtdnnError("it is marked as entered in error.")
    if len({_patient(role) for role in document.findall("recordTarget/patientRole")}) > 1:
        raise BiomtdnnError("it is about several patients.", "Export a document for each.")
    if (unstructured := document.find("component/nonXMLBody/text")) is not None:
        body = _read_unstructured(unstructured, read_embedded)
    else:
        body = _read_sections(document.findall("component/structuredBody/component/section"))
    date, remarks = first_date(_attribute(document, "effectiveTime", "value"))
    title = _words(document.find("title")) or _attribute(document, "code", "displayName")
    own, patient = document.find("id"), _patient(document.find("recordTarget/patientRole"))
    replaced = document.findall("relatedDocument[@typeCode='RPLC']/parentDocument/id")
    return FoundNote(
        Note(body.note.text, _bare_id(own), date, title or None, patient),
        remarks=body.remarks + remarks,
        key=_key(own),
        replaces=tuple(filter(None, map(_key, replaced))),
    )


def _parse(text: str) -> Element:
    try:
        document = ElementTree.fromstring(text.lstrip())
    except DefusedXmlException:
        raise BiomtdnnError(
            "it declares XML entities, which are never resolved.", "Remove its DOCTYPE."
        ) from None
    except ParseError as error:
        raise BiomtdnnError(f"it is not valid XML ({error}).", "Export it again.") from None
    for element in document.iter():
        element.tag = element.tag.rpartition("}")[2]
    if document.tag != "ClinicalDocument":
        raise BiomtdnnError(
            "it is XML, but not a C-CDA document.", "Export FHIR as JSON, and HL7 v2 with bars."
        )
    return document


def _read_unstructured(body: Element, read_embedded: ReadEmbedded) -> FoundNote:
    content = "".join([body.text or "", *(child.tail or "" for child in body)])
    if not content.strip() and body.find("reference") is not None:
        raise BiomtdnnError("its body is a link, and no link is fetched.", "Export it with its text inside.")
    if body.get("compression"):
        raise BiomtdnnError("its body is compressed.", "Export it without compression.")
    media_type = body.get("mediaType", "text/plain")
    if body.get("representation") != "B64":
        return read_embedded(content.encode(), f"{media_type}; charset=utf-8")
    return read_embedded(decode_base64(content), f"{media_type}; charset={body.get('charset', '')}")


def _read_sections(sections: list[Element]) -> FoundNote:
    page = Element("div")
    remarks = [remark for section in sections for remark in _add_section(page, section, 1)]
    has_text = any(_words(block) for block in page if block.tag == "section")
    return FoundNote(Note(markup_text(page) if has_text else ""), remarks=tuple(dict.fromkeys(remarks)))


def _add_section(page: Element, section: Element, level: int) -> Iterator[str]:
    """Add it as HTML, and yield a remark on each thing that is left out."""
    title = _words(section.find("title")) or _attribute(section, "code", "displayName")
    # With no heading, its text would count as part of the section above, such as the family history.
    SubElement(page, f"h{min(level, 6)}").text = title or ("Untitled section" if level == 1 else "")
    narrative = section.find("text")
    if not _words(narrative) and section.find("entry") is not None and not section.get("nullFlavor"):
        yield "A section has coded entries and no text, and the entries are not read."
    if narrative is not None:
        for element in list(narrative.iter()):
            if element.get("revised") == "delete":
                element.text, element[:] = None, []
                yield STRUCK_OUT
            _make_html(element)
        narrative.tag, narrative.tail = "section", None
        page.append(narrative)
    for inner in section.findall("component/section"):
        yield from _add_section(page, inner, level + 1)


def _make_html(element: Element) -> None:
    if element.tag == "footnote":
        element.text, element.tail = f" ({element.text or ''}", f"){element.tail or ''}"
    is_ordered = element.get("listType") == "ordered"
    element.tag = "ol" if is_ordered else _HTML_TAGS.get(element.tag, element.tag)


def _patient(role: Element | None) -> str | None:
    """Return the first id, and a Social Security number only if there is no other."""
    ids = sorted(
        [] if role is None else role.findall("id"), key=lambda one: one.get("root") == _SOCIAL_SECURITY
    )
    return next(filter(None, map(_bare_id, ids)), None)


def _bare_id(identifier: Element | None) -> str | None:
    if identifier is None:
        return None
    # Beside a nullFlavor, the root names only who would have issued the id.
    return identifier.get("extension") or (None if identifier.get("nullFlavor") else identifier.get("root"))


def _key(identifier: Element | None) -> str | None:
    bare = _bare_id(identifier)
    return f"CDA/{identifier.get('root')}/{bare}" if identifier is not None and bare else None


def _attribute(parent: Element, path: str, name: str) -> str:
    element = parent.find(path)
    return "" if element is None else element.get(name, "").strip()


def _words(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())
