"""Joins several sources into one terminology by their cross-references."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.concepts import ICD10CM, RXNORM, Concept
from biomtdnn.knowledge.linking.categories import DIAGNOSIS, SINGLE_SUBSTANCES
from biomtdnn.knowledge.readers.content import IS_A, Content

log = logging.getLogger(__name__)

_PREFIX_SPELLINGS = {"MSH": "MESH", "UMLS_CUI": "UMLS", "SCTID": "SNOMEDCT", "HPO:HP": "HP"}
# Two concepts that cite the same id of these are one. Classifications such as ICD lump concepts together.
_IDENTIFYING = ("MESH:", "UMLS:", "SNOMEDCT:")


def merge_sources(contents: Sequence[Content]) -> Content:
    """Join the sources in order, each sorted by id. A merged concept keeps its earliest id and name."""
    merged = Content([], {}, [])
    prefixes: dict[str, str] = {}
    for content in contents:
        same, links = _match_concepts(merged, prefixes, content) if merged.concepts else ({}, [])
        for id in sorted(content.concepts):
            target = same.get(id, id)
            earlier = [merged.concepts[target]] if id in same else []
            merged.concepts[target] = _combine_concepts([*earlier, content.concepts[id]])
            prefixes.setdefault(target, content.prefix)
        merged.edges += [(same.get(a, a), kind, same.get(b, b)) for a, kind, b in content.edges + links]
        for old, new in (content.aliases | same).items():
            merged.aliases.setdefault(old, same.get(new, new))
        merged.sources += [source for source in content.sources if source not in merged.sources]
        merged.outside_edges += content.outside_edges
    merged.aliases = {old: new for old, new in merged.aliases.items() if old not in merged.concepts}
    _resolve_outside_edges(merged)
    return merged


def _combine_concepts(concepts: Sequence[Concept]) -> Concept:
    """Make one concept of several, sorting each field so that the order of a source's rows is irrelevant."""
    first = concepts[0]
    names = {name for concept in concepts for name in (concept.name, *concept.synonyms)}
    return Concept(
        first.id,
        first.name,
        _sorted_texts(names - {first.name}),
        _sorted_texts({term for concept in concepts for term in concept.related_terms} - names),
        _sorted_texts({text for concept in concepts for text in concept.definitions}),
        _sorted_texts({category for concept in concepts for category in concept.categories}),
        _sorted_texts({xref for concept in concepts for xref in (concept.id, *concept.xrefs)} - {first.id}),
    )


def _sorted_texts(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(filter(None, texts)))


def _normalise_id(citation: str) -> str:
    """Give a cited id one spelling: MSH:D1 becomes MESH:D1, and SNOMEDCT_US_2023_03_01:1 SNOMEDCT:1."""
    prefix, colon, code = citation.rpartition(":")
    prefix = re.sub(r"^SNOMED.*", "SNOMEDCT", prefix.upper())
    return _PREFIX_SPELLINGS.get(prefix, prefix) + colon + code


def _match_concepts(
    merged: Content, prefixes: dict[str, str], new: Content
) -> tuple[dict[str, str], list[tuple[str, str, str]]]:
    """Return the earlier id of each new concept that merges, and edges for the matches too weak to merge."""
    owners = {_normalise_id(prefixes[id] + id): id for id in merged.concepts}
    owners = {_normalise_id(old): id for old, id in merged.aliases.items()} | owners
    citers = defaultdict(set)
    for concept in merged.concepts.values():
        for xref in concept.xrefs:
            citers[_normalise_id(xref)].add(concept.id)

    known = merged.concepts.keys() | merged.aliases.keys()
    same = {id: merged.aliases.get(id, id) for id in new.concepts if id in known}
    pairs: set[tuple[str, str]] = set()
    for id in new.concepts.keys() - same.keys():
        keys = [_normalise_id(xref) for xref in new.concepts[id].xrefs]
        cited = {owners[key] for key in keys if key in owners}
        direct = cited | citers.get(_normalise_id(new.prefix + id), set())
        shared = (other for key in keys if key.startswith(_IDENTIFYING) for other in citers.get(key, ()))
        pairs.update((id, other) for other in direct or shared)

    # Several subtypes often cite one broader concept. Merging them all would make them synonyms, so a
    # pair merges only if it is the best match of both its members, with no tie.
    scores = {pair: _name_similarity(new.concepts[pair[0]], merged.concepts[pair[1]]) for pair in pairs}
    by_new, by_earlier = defaultdict(list), defaultdict(list)
    for (id, other), score in scores.items():
        by_new[id].append(score)
        by_earlier[other].append(score)
    links = []
    for (id, other), score in scores.items():
        is_lumped = not score and (id.startswith(ICD10CM) or other.startswith(ICD10CM))
        if not is_lumped and sum(rival >= score for rival in by_new[id] + by_earlier[other]) == 2:
            same[id] = other
        else:
            links.append((id, "cross_reference", other))

    earlier_names = _ids_by_unique_name(merged.concepts.values())
    taken = set(same.values())
    for name, id in _ids_by_unique_name(new.concepts.values()).items():
        if name in earlier_names and id not in same and id not in by_new:
            other = earlier_names[name]
            if other not in taken and _is_coded(new.concepts[id]) != _is_coded(merged.concepts[other]):
                same[id] = other
            else:
                links.append((id, "same_name", other))
    return same, links


def _is_coded(concept: Concept) -> bool:
    """RxNorm and ICD-10-CM cite no other source, so only its name can bring such a code to a concept."""
    kinds = (*SINGLE_SUBSTANCES, DIAGNOSIS)
    return concept.id.startswith((RXNORM, ICD10CM)) and any(kind in concept.categories for kind in kinds)


def _name_similarity(first: Concept, second: Concept) -> int:
    """Return 2 if the concepts have the same name, 1 if they have any term in common, and else 0."""
    if first.name.casefold() == second.name.casefold():
        return 2
    terms = {term.casefold() for term in (first.name, *first.synonyms)}
    return int(any(term.casefold() in terms for term in (second.name, *second.synonyms)))


def _ids_by_unique_name(concepts: Iterable[Concept]) -> dict[str, str]:
    names = [(concept.name.casefold(), concept.id) for concept in concepts]
    counts = Counter(name for name, _ in names)
    return {name: id for name, id in names if counts[name] == 1}


def _resolve_outside_edges(merged: Content) -> None:
    unresolved = []
    for (source, kind, target), where in merged.outside_edges:
        source, target = merged.aliases.get(source, source), merged.aliases.get(target, target)
        if target in merged.concepts:
            merged.edges.append((source, kind, target))
        elif kind == IS_A:
            raise BiomtdnnError(
                f"{where}: an edge leads to the unknown concept {target}. "
                "Give the ontology that defines it as a source too."
            )
        else:
            unresolved.append(where)
    if unresolved:
        message = "Left out %d edges to ontologies that are not among the sources; the first is at %s"
        log.warning(message, len(unresolved), unresolved[0])
    merged.outside_edges = []
