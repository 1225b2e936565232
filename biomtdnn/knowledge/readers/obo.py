"""Reads ontologies in OBO 1.2 and 1.4, such as HPO, the Disease Ontology and Mondo."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import GB, SourceFile
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.readers.content import IS_A, Content, OutsideEdge, SourceInfo

log = logging.getLogger(__name__)

MAX_BYTES = 1 * GB
KNOWN_ONTOLOGIES = {
    "hp": ("HPO", "Human Phenotype Ontology, by the HPO Consortium (https://hpo.jax.org)"),
    "doid": ("DOID", "Human Disease Ontology, by the Disease Ontology project (CC0)"),
    "symp": ("SYMP", "Symptom Ontology, by the Disease Ontology project (CC0)"),
}
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"(.*)')
# A quote opens only after a space or "=", so that the inch mark in a name hides no comment.
_BEFORE_COMMENT = re.compile(r'(?:(?<=[\s=])"(?:[^"\\]|\\.)*+"|[^!\\]|\\.)*+')
_MODIFIERS = re.compile(r'\s\{[^{}="]++=(?:"(?:[^"\\]|\\.)*+"|[^{}"])*+\}$')
_ESCAPES = {"n": " ", "t": " ", "W": " "}

Stanza = dict[str, list[tuple[int, str]]]  # tag -> its lines' numbers and raw values


def read_obo(file: SourceFile) -> Content:
    stanzas = _read_stanzas(file)
    content = Content([_source_info(file, next(stanzas)[2])], {}, [])
    obsolete, links = set(), []
    for kind, line, stanza in stanzas:
        if kind != "[term]":
            continue
        if not (ids := _tag_values(stanza, "id")):
            raise BiomtdnnError(f"{file}, line {line}: this term has no id. The file may be cut off.")
        id = ids[0]
        if "true" in _tag_values(stanza, "is_obsolete"):
            obsolete.add(id)
            if len(successors := _tag_values(stanza, "replaced_by")) == 1:
                content.aliases[id] = successors[0]
            continue
        if id in content.concepts:
            raise BiomtdnnError(f"{file}, line {line}: {id} is defined twice. Join the two stanzas.")
        content.concepts[id] = _stanza_to_concept(file, id, stanza)
        content.aliases.update(dict.fromkeys(_tag_values(stanza, "alt_id"), id))
        links += [(id, *link) for link in _stated_edges(file, stanza)]

    current = {old: new for old, new in content.aliases.items() if new in content.concepts}
    content.aliases = {old: new for old, new in current.items() if old not in content.concepts}
    prefixes = {id.rpartition(":")[0] for id in content.concepts}
    to_obsolete = 0
    for id, kind, target, line in links:
        target, where = content.aliases.get(target, target), f"{file}, line {line}"
        if target in content.concepts:
            content.edges.append((id, kind, target))
        elif target in obsolete:
            to_obsolete += 1
        elif target.rpartition(":")[0] in prefixes:
            problem = f"{where}: an edge leads to the unknown concept {target}."
            raise BiomtdnnError(problem, "The file may be cut off.")
        else:
            content.outside_edges.append(OutsideEdge((id, kind, target), where))
    if to_obsolete:
        log.warning("%s: left out %d edges to obsolete terms", file, to_obsolete)
    return content


def _read_stanzas(file: SourceFile) -> Iterator[tuple[str, int, Stanza]]:
    """Yield the header and then each stanza, after its kind, such as "[term]", and its first line number."""
    kind, start, continued = "", 1, ""
    stanza: Stanza = defaultdict(list)
    for number, line in file.lines(MAX_BYTES):
        if (len(line) - len(line.rstrip("\\"))) % 2:
            continued += line[:-1]
            continue
        line, continued = (continued + line).strip(), ""
        if line.startswith("[") and "]" in line:
            yield kind, start, stanza
            kind, start, stanza = _strip_comment(line).lower(), number, defaultdict(list)
        elif not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon:
                raise BiomtdnnError(f"{file}, line {number}: expected 'tag: value'. The file may be cut off.")
            stanza[tag.strip()].append((number, value.strip()))
    yield kind, start, stanza


def _stanza_to_concept(file: SourceFile, id: str, stanza: Stanza) -> Concept:
    exact: list[str] = []
    related: list[str] = []
    for text, rest in _quoted_values(file, stanza, "synonym"):
        is_exact = rest.startswith("EXACT") and "obsolete_synonym" not in rest
        (exact if is_exact else related).append(text)
    exact += [text for text, _ in _quoted_values(file, stanza, "exact_synonym")]
    for tag in ("narrow_synonym", "broad_synonym", "related_synonym"):
        related += [text for text, _ in _quoted_values(file, stanza, tag)]
    return Concept(
        id=id,
        name=next(iter(_tag_values(stanza, "name") + exact), id),
        synonyms=tuple(exact),
        related_terms=tuple(related),
        definitions=tuple(text for text, _ in _quoted_values(file, stanza, "def")),
        xrefs=tuple(xref.split()[0] for xref in _tag_values(stanza, "xref")),
    )


def _stated_edges(file: SourceFile, stanza: Stanza) -> Iterator[tuple[str, str, int]]:
    """Yield the type, target id and line number of each edge that a term states."""
    for tag in ("is_a", "relationship"):
        for line, value in stanza.get(tag, ()):
            words = [IS_A] * (tag == "is_a") + _strip_comment(value).split()
            if len(words) < 2:
                raise BiomtdnnError(f"{file}, line {line}: '{tag}' names no concept.")
            yield words[0], _unescape(words[1]), line


def _quoted_values(file: SourceFile, stanza: Stanza, tag: str) -> Iterator[tuple[str, str]]:
    """Yield the quoted text of each `tag` line, and what follows the closing quote."""
    for line, value in stanza.get(tag, ()):
        if not (match := _QUOTED.match(value)):
            raise BiomtdnnError(f"{file}, line {line}: the text after '{tag}:' must stand in double quotes.")
        yield _unescape(match[1]), match[2].strip()


def _tag_values(stanza: Stanza, tag: str) -> list[str]:
    return [text for _, value in stanza.get(tag, ()) if (text := _unescape(_strip_comment(value)))]


def _strip_comment(value: str) -> str:
    """Return `value` without any `! comment` and `{modifiers}` at its end."""
    if "!" in value and (match := _BEFORE_COMMENT.match(value)):
        value = match[0].rstrip()
    return _MODIFIERS.sub("", value) if value.endswith("}") else value


def _unescape(text: str) -> str:
    if "\\" in text:
        text = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)
    return text.strip()


def _source_info(file: SourceFile, header: Stanza) -> SourceInfo:
    ontology = next(iter(_tag_values(header, "ontology")), file.name)
    short = ontology.rstrip("/").rpartition("/")[2].partition(".")[0]
    name, credit = KNOWN_ONTOLOGIES.get(short.lower(), (short, ""))
    version = next(iter(_tag_values(header, "data-version")), "unknown")
    date = re.search(r"\d{4}-\d\d-\d\d", version)
    return SourceInfo(name=name, release=date[0] if date else version, credit=credit)
