"""Reads MeSH descriptors from NLM's XML. A descriptor's parents are one step up its tree numbers."""

import logging
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import GB, SourceFile
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.readers.content import IS_A, Content, SourceInfo

log = logging.getLogger(__name__)

MAX_BYTES = 1 * GB
CREDIT = "Medical Subject Headings, courtesy of the U.S. National Library of Medicine"


def read_mesh(file: SourceFile) -> Content:
    concepts = {concept.id: concept for concept in _read_descriptors(file)}
    owners = {number: concept.id for concept in concepts.values() for number in concept.categories}
    edges, orphans = [], 0
    for number, id in owners.items():
        parent = number.rpartition(".")[0]
        if parent in owners:
            edges.append((id, IS_A, owners[parent]))
        elif parent:
            orphans += 1
    if orphans:
        log.warning("%s is only part of MeSH: %d tree numbers have no parent in it", file, orphans)
    year = re.search(r"desc(\d{4})", file.name)
    info = SourceInfo(name="MeSH", release=year[1] if year else "unknown", credit=CREDIT)
    return Content([info], concepts, edges, prefix="MESH:")


def _read_descriptors(file: SourceFile) -> Iterator[Concept]:
    with file.open(MAX_BYTES, show_progress=True) as stream:
        try:
            for _, element in iterparse(stream):
                if element.tag == "DescriptorRecord":
                    yield _record_to_concept(file, element)
                    element.clear()
        except ParseError as error:
            raise BiomtdnnError(f"{file} is cut off or is not XML ({error}). Download it again.") from None
        except DefusedXmlException:
            raise BiomtdnnError(f"{file} declares XML entities, which MeSH files never do.") from None


def _record_to_concept(file: SourceFile, record: Element) -> Concept:
    ids, names = _texts_at(record, "DescriptorUI"), _texts_at(record, "DescriptorName/String")
    if not ids or not names:
        raise BiomtdnnError(f"{file}: the record {''.join(ids + names)} lacks its id or its name.")
    return Concept(
        id=ids[0],
        name=names[0],
        synonyms=_texts_at(record, "ConceptList/Concept[@PreferredConceptYN='Y']/TermList/Term/String"),
        related_terms=_texts_at(record, "ConceptList/Concept/TermList/Term/String"),
        definitions=_texts_at(record, "ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote"),
        categories=_texts_at(record, "TreeNumberList/TreeNumber"),
    )


def _texts_at(record: Element, path: str) -> tuple[str, ...]:
    return tuple(text for element in record.iterfind(path) if (text := (element.text or "").strip()))
