"""OBO 1.2 and 1.4 ontologies, such as HPO, the Disease Ontology and Mondo."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import GB, SourceFile
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.readers.content import IS_A, Content, OutsideEdge, SourceInfo

logger = logging.getLogger(__name__)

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
    stanzas = _stanzas(file)
    content = Content([_describe(file, next(stanzas)[2])], {}, [])
    obsolete, links = set(), []
    for kind, line, stanza in stanzas:
        if kind != "[term]":
            continue
        if not (ids := _plain(stanza, "id")):
            raise BiomtdnnError(f"{file}, line {line}: this term has no id. The file may be cut off.")
        id = ids[0]
        if "true" in _plain(stanza, "is_obsolete"):
            obsolete.add(id)
            if len(successors := _plain(stanza, "replaced_by")) == 1:
                content.aliases[id] = successors[0]
            continue
        if id in content.concepts:
            raise BiomtdnnError(f"{file}, line {line}: {id} is defined twice. Join the two stanzas.")
        content.concepts[id] = _concept(file, id, stanza)
        content.aliases.update(dict.fromkeys(_plain(stanza, "alt_id"), id))
        links += [(id, *link) for link in _links(file, stanza)]

    content.aliases = {
        old: new
        for old, new in content.aliases.items()
        if new in content.concepts and old not in content.concepts
    }
    prefixes = {id.rpartition(":")[0] for id in content.concepts}
    to_obsolete = 0
    for id, kind, target, line in links:
        target = content.aliases.get(target, target)
        if target in content.concepts:
            content.edges.append((id, kind, target))
        elif target in obsolete:
            to_obsolete += 1
        elif target.rpartition(":")[0] in prefixes:
            raise BiomtdnnError(
                f"{file}, line {line}: an edge leads to the unknown concept {target}. "
                "The file may be cut off."
            )
        else:
            content.outside_edges.append(OutsideEdge((id, kind, target), f"{file}, line {line}"))
    if to_obsolete:
        logger.warning("%s: left out %d edges to obsolete terms", file, to_obsolete)
    return content


def _stanzas(file: SourceFile) -> Iterator[tuple[str, int, Stanza]]:
    """The header, then each stanza, with its kind and first line."""
    kind, start, continued = "", 1, ""
    stanza: Stanza = defaultdict(list)
    for number, line in file.lines(MAX_BYTES):
        if (len(line) - len(line.rstrip("\\"))) % 2:
            continued += line[:-1]
            continue
        line, continued = (continued + line).strip(), ""
        if line.startswith("[") and "]" in line:
            yield kind, start, stanza
            kind, start, stanza = _strip(line).lower(), number, defaultdict(list)
        elif not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon:
                raise BiomtdnnError(f"{file}, line {number}: expected 'tag: value'. The file may be cut off.")
            stanza[tag.strip()].append((number, value.strip()))
    yield kind, start, stanza


def _concept(file: SourceFile, id: str, stanza: Stanza) -> Concept:
    exact: list[str] = []
    related: list[str] = []
    for text, rest in _quoted(file, stanza, "synonym"):
        is_exact = rest.startswith("EXACT") and "obsolete_synonym" not in rest
        (exact if is_exact else related).append(text)
    exact += [text for text, _ in _quoted(file, stanza, "exact_synonym")]
    for tag in ("narrow_synonym", "broad_synonym", "related_synonym"):
        related += [text for text, _ in _quoted(file, stanza, tag)]
    return Concept(
        id=id,
        name=next(iter(_plain(stanza, "name") + exact), id),
        synonyms=tuple(exact),
        related_terms=tuple(related),
        definitions=tuple(text for text, _ in _quoted(file, stanza, "def")),
        xrefs=tuple(xref.split()[0] for xref in _plain(stanza, "xref")),
    )


def _links(file: SourceFile, stanza: Stanza) -> Iterator[tuple[str, str, int]]:
    for tag in ("is_a", "relationship"):
        for line, value in stanza.get(tag, ()):
            words = [IS_A] * (tag == "is_a") + _strip(value).split()
            if len(words) < 2:
                raise BiomtdnnError(f"{file}, line {line}: '{tag}' names no concept.")
            yield words[0], _unescape(words[1]), line


def _quoted(file: SourceFile, stanza: Stanza, tag: str) -> Iterator[tuple[str, str]]:
    for line, value in stanza.get(tag, ()):
        if not (match := _QUOTED.match(value)):
            raise BiomtdnnError(f"{file}, line {line}: the text after '{tag}:' must stand in double quotes.")
        yield _unescape(match[1]), match[2].strip()


def _plain(stanza: Stanza, tag: str) -> list[str]:
    return [text for _, value in stanza.get(tag, ()) if (text := _unescape(_strip(value)))]


def _strip(value: str) -> str:
    """Without a trailing `! comment` and `{modifiers}`."""
    if "!" in value and (match := _BEFORE_COMMENT.match(value)):
        value = match[0].rstrip()
    return _MODIFIERS.sub("", value) if value.endswith("}") else value


def _unescape(text: str) -> str:
    if "\\" in text:
        text = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)
    return text.strip()


def _describe(file: SourceFile, header: Stanza) -> SourceInfo:
    ontology = next(iter(_plain(header, "ontology")), file.name)
    short = ontology.rstrip("/").rpartition("/")[2].partition(".")[0]
    name, credit = KNOWN_ONTOLOGIES.get(short.lower(), (short, ""))
    version = next(iter(_plain(header, "data-version")), "unknown")
    date = re.search(r"\d{4}-\d\d-\d\d", version)
    return SourceInfo(name=name, release=date[0] if date else version, credit=credit)
