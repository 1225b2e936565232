"""Reads SNOMED CT in Release Format 2: Snapshot or Full, an edition or a release with its extensions."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from sys import intern

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import GB, SourceFile
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.readers.content import IS_A, Content, Edge, SourceInfo

log = logging.getLogger(__name__)

MAX_BYTES = 4 * GB
CREDIT = "SNOMED CT, copyright SNOMED International, used under your licence"
IS_A_TYPE = "116680003"
FULLY_SPECIFIED_NAME = "900000000000003001"
PREFERRED = "900000000000548007"
US_ENGLISH = "900000000000509007"
TABLE_NAME = re.compile(
    r"x?(?:sct2_(?P<table>Concept|Description|TextDefinition|Relationship)_|der2_cRefset_\w*?Language)"
    r"[a-z0-9]*?(?P<type>Snapshot|Full|Delta)(?P<rest>.*)\.txt(?:\.gz)?",
    re.IGNORECASE,
)
SEMANTIC_TAG = re.compile(r"(.+) \(([^()]+)\)")

Row = tuple  # effective time, position of the file, line, then the columns asked for


def read_rf2(files: Sequence[SourceFile]) -> Content:
    """Read the files of all packages together, because an extension can replace another package's rows."""
    tables, sources = _choose_tables(files)
    known = _latest_rows(tables["concept"], ())
    active = {id for id, row in known.items() if len(row) > 1}
    concepts = _read_concepts(tables, active, known)
    edges = _read_edges(tables["relationship"], concepts, known)
    return Content(sources, concepts, edges, prefix="SNOMEDCT:")


def split_semantic_tag(name: str) -> tuple[str, tuple[str, ...]]:
    """Split "Fever (finding)" into "Fever" and ("finding",). A name with no tag gets an empty tuple."""
    match = SEMANTIC_TAG.fullmatch(name)
    return (match[1], (intern(match[2]),)) if match else (name, ())


def _choose_tables(files: Sequence[SourceFile]) -> tuple[dict[str, list[SourceFile]], list[SourceInfo]]:
    """Return the files of each table, taking a package's Snapshot over its Full, and their releases."""
    packages: dict[Path, list[tuple[SourceFile, re.Match[str]]]] = defaultdict(list)
    for file in files:
        if match := TABLE_NAME.fullmatch(file.name):
            tops = (up.parent for up in file.full_path.parents if up.name.lower() == match["type"].lower())
            packages[next(tops, file.full_path.parent)].append((file, match))

    tables: dict[str, list[SourceFile]] = defaultdict(list)
    held: dict[Path, set[str]] = defaultdict(set)
    sources: list[SourceInfo] = []
    for package, members in packages.items():
        types = {match["type"].lower() for _, match in members}
        if types == {"delta"}:
            raise BiomtdnnError(
                f"{package} is a Delta release, which holds only the changes since the one before. "
                "Download the release with a Snapshot or Full folder."
            )
        wanted = "snapshot" if "snapshot" in types else "full"
        releases = set()
        for file, match in members:
            if match["type"].lower() == wanted:
                name = (match["table"] or "language").lower()
                tables[name].append(file)
                held[package].add(name)
                releases.add(" ".join(match["rest"].split("_")[1:]))
        release = ", ".join(sorted(filter(None, releases))) or "unknown"
        if (source := SourceInfo(name="SNOMED CT", release=release, credit=CREDIT)) not in sources:
            sources.append(source)

    # An extension's tables must not hide that the release under it lacks one.
    with_concepts = {str(package): names for package, names in held.items() if "concept" in names}
    checked = with_concepts if len(with_concepts) > 1 else {", ".join(map(str, packages)): set(tables)}
    for where, names in checked.items():
        for table in ("Concept", "Description", "Relationship"):
            if table.lower() not in names:
                problem = f"{where}: the {table.lower()} table (sct2_{table}_Snapshot….txt) is missing."
                raise BiomtdnnError(problem, "Give the whole release.")
    return tables, sources


def _read_rows(file: SourceFile, columns: Sequence[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    lines = file.lines(MAX_BYTES)
    header = next(lines, (1, ""))[1].lower().split("\t")
    columns = ("id", "effectiveTime", "active", *columns)
    for column in columns:
        if column.lower() not in header:
            raise BiomtdnnError(f"{file}, line 1: the tab-separated header has no column '{column}'.")
    pick = itemgetter(*(header.index(column.lower()) for column in columns))
    for number, line in lines:
        fields = line.split("\t")
        if len(fields) != len(header):
            problem = f"{file}, line {number}: {len(fields)} columns where the header has {len(header)}."
            raise BiomtdnnError(problem, "The file may be cut off.")
        yield number, pick(fields)


def _latest_rows(files: Sequence[SourceFile], columns: Sequence[str]) -> dict[str, Row]:
    """Return the newest row of each id. That of an inactive id holds only its effective time."""
    latest: dict[str, Row] = {}
    for position, file in enumerate(files):
        for number, (id, time, active, *values) in _read_rows(file, columns):
            if active not in ("0", "1"):
                raise BiomtdnnError(f"{file}, line {number}: 'active' must be 0 or 1.")
            time = intern(time or "99999999")  # a row not yet published has no date
            if id not in latest or time >= latest[id][0]:
                latest[id] = (time, position, number, *map(intern, values)) if active == "1" else (time,)
    return latest


def _active_rows(files: Sequence[SourceFile], columns: Sequence[str]) -> Iterator[tuple[str, Row]]:
    return ((id, row) for id, row in _latest_rows(files, columns).items() if len(row) > 1)


def _read_concepts(
    tables: dict[str, list[SourceFile]], active: set[str], known: dict[str, Row]
) -> dict[str, Concept]:
    preference: dict[str, int] = {}  # description -> 0 if preferred in US English, 1 in another dialect
    for _, row in _active_rows(tables["language"], ("refsetId", "referencedComponentId", "acceptabilityId")):
        refset, description, acceptability = row[3:]
        if acceptability == PREFERRED and preference.get(description) != 0:
            preference[description] = int(refset != US_ENGLISH)

    terms: dict[str, list[tuple[int, str]]] = defaultdict(list)
    tags: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for id, concept, kind, term in _english_terms(tables["description"], known):
        if kind == FULLY_SPECIFIED_NAME:
            term, tag = split_semantic_tag(term)
            tags[concept] += tag
        terms[concept].append((2 if kind == FULLY_SPECIFIED_NAME else preference.get(id, 3), term))
    definitions: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for _, concept, _, text in _english_terms(tables["textdefinition"], known):
        definitions[concept] += (text,)

    if nameless := len(active - terms.keys()):
        log.warning("%d SNOMED CT concepts have no English description and are named by id", nameless)
    concepts = {}
    for id in active:
        name, *synonyms = [term for _, term in sorted(terms.get(id, ()))] or [id]
        concepts[id] = Concept(id, name, tuple(synonyms), (), definitions.get(id, ()), tags.get(id, ()))
    return concepts


def _english_terms(files: Sequence[SourceFile], known: dict[str, Row]) -> Iterator[tuple[str, str, str, str]]:
    """Yield the id, concept id, type id and text of each active English description."""
    strays = 0
    for id, row in _active_rows(files, ("conceptId", "languageCode", "typeId", "term")):
        concept, language, kind, term = row[3:]
        if concept not in known:
            strays += 1
        elif language.lower().startswith("en"):
            yield id, concept, kind, term
    if strays:
        log.warning("%s: left out %d descriptions of unknown concepts", files[0], strays)


def _read_edges(
    files: Sequence[SourceFile], concepts: dict[str, Concept], known: dict[str, Row]
) -> list[Edge]:
    type_names = {IS_A_TYPE: IS_A}
    edges, to_inactive = [], 0
    rows = _active_rows(files, ("sourceId", "destinationId", "typeId"))
    for _, (_, position, line, source, target, kind) in rows:
        if source in concepts and target in concepts:
            if kind not in type_names:
                name = concepts[kind].name if kind in concepts else kind
                type_names[kind] = re.sub(r"\W+", "_", name.lower()).strip("_")
            edges.append((source, type_names[kind], target))
        elif source in known and target in known:
            to_inactive += 1
        else:
            raise BiomtdnnError(
                f"{files[position]}, line {line}: an edge joins the unknown concept "
                f"{target if source in known else source}. If this is an extension, give the International "
                "release with it; if not, the concept table may be cut off."
            )
    if to_inactive:
        log.warning("%s: left out %d edges of inactive concepts", files[0], to_inactive)
    return edges
