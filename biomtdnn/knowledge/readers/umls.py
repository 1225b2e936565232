"""Reads the UMLS Metathesaurus in Rich Release Format, streaming its tables and keeping selected rows."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from string import ascii_lowercase
from sys import intern

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import GB, SourceFile
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.readers.content import IS_A, Content, Edge, SourceInfo
from biomtdnn.knowledge.readers.rf2 import split_semantic_tag
from biomtdnn.settings import suggestion

MAX_BYTES = 32 * GB
CREDIT = "UMLS Metathesaurus, U.S. National Library of Medicine, used under your licence"
TABLE_NAME = re.compile(
    r"(?P<table>MRCONSO|MRREL|MRDEF|MRSTY)\.RRF(?:\.(?!gz$)(?P<part>[a-z]{2}))?(?:\.gz)?", re.I
)
COLUMNS = {"MRCONSO": 18, "MRREL": 16, "MRDEF": 8, "MRSTY": 6}
_HTML_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>]*=[^<>]*)?\s*/?>")


@dataclass(frozen=True)
class UmlsFilter:
    """Says which part of the UMLS to keep."""

    vocabularies: Sequence[str] = ("SNOMEDCT_US",)  # give the concepts, terms and edges; "all" for every one
    definition_vocabularies: Sequence[str] = ("all",)
    language: str = "ENG"
    semantic_types: Sequence[str] = ()  # ids (T047) or names; none means any
    keep_suppressed: bool = False


class _VocabularySet:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = {name.upper() for name in names}
        self._all = "ALL" in self.names

    def __contains__(self, name: str) -> bool:
        return self._all or name.upper() in self.names


def read_umls(files: Sequence[SourceFile], keep: UmlsFilter) -> Content:
    tables = _join_parts(files)
    for table in ["MRCONSO", "MRREL"] + ["MRSTY"] * bool(keep.semantic_types):
        if table not in tables:
            folder = files[0].full_path.parent
            raise BiomtdnnError(f"{folder}: {table}.RRF is missing. Give the whole META folder.")

    atoms, selected, foreign = _read_atoms(tables["MRCONSO"], keep)
    types = _semantic_types(tables["MRSTY"], atoms, keep) if "MRSTY" in tables else {}
    if keep.semantic_types:
        atoms = {cui: found for cui, found in atoms.items() if cui in types}

    definitions: dict[str, tuple[str, ...]] = defaultdict(tuple)
    wanted = _VocabularySet(keep.definition_vocabularies)
    for _, (cui, _, _, _, vocabulary, text, suppress, *_) in _read_rows(tables, "MRDEF"):
        if cui in atoms and vocabulary in wanted and vocabulary not in foreign and _is_kept(suppress, keep):
            definitions[cui] += (" ".join(html.unescape(_HTML_TAG.sub(" ", text)).split()),)

    concepts = {cui: _to_concept(cui, atoms[cui], definitions[cui], types.get(cui, ())) for cui in atoms}
    releases = re.findall(r"20\d\dA[A-D]", str(tables["MRCONSO"]).upper()) or ["unknown"]
    info = SourceInfo(name=f"UMLS ({', '.join(keep.vocabularies)})", release=releases[-1], credit=CREDIT)
    return Content([info], concepts, _read_edges(tables, concepts, selected, keep), prefix="UMLS:")


def _join_parts(files: Sequence[SourceFile]) -> dict[str, SourceFile]:
    """Return one file for each table. Split parts are joined as bytes, since one can end inside a line."""
    found: dict[str, list[tuple[str, SourceFile]]] = defaultdict(list)
    for file in files:
        if match := TABLE_NAME.fullmatch(file.name):
            found[match["table"].upper()].append(((match["part"] or "").lower(), file))
    tables = {}
    for table, pieces in found.items():
        parts = dict(pieces)
        first = pieces[0][1]
        if len(parts) < len(pieces) or ("" in parts and len(parts) > 1):
            raise BiomtdnnError(f"{first} and {pieces[-1][1]} both hold {table}. Give one UMLS folder.")
        if "" in parts:
            tables[table] = first
            continue
        for part, due in zip(sorted(parts), map("".join, product(ascii_lowercase, repeat=2)), strict=False):
            if part != due:
                raise BiomtdnnError(f"{first.full_path.parent}: the part {table}.RRF.{due} is missing.")
        ordered = [parts[part] for part in sorted(parts)]
        tables[table] = SourceFile(
            first.full_path.with_name(f"{table}.RRF.*"),
            parts=[part for file in ordered for part in file.parts],
            size=sum(file.size for file in ordered),
        )
    return tables


def _read_rows(tables: dict[str, SourceFile], table: str) -> Iterator[tuple[int, list[str]]]:
    expected = COLUMNS[table]
    for number, line in tables[table].lines(MAX_BYTES) if table in tables else ():
        fields = line.split("|")
        if len(fields) != expected + 1:
            raise BiomtdnnError(
                f"{tables[table]}, line {number}: {len(fields) - 1} '|' marks where {table} has {expected}. "
                "The file may be cut off, or its last part missing."
            )
        if not fields[0]:
            raise BiomtdnnError(
                f"{tables[table]}, line {number}: the row has no CUI, as in a release that is not installed. "
                "Use the Metathesaurus Full Subset download, or the files that MetamorphoSys writes."
            )
        yield number, fields


def _is_kept(suppress: str, keep: UmlsFilter) -> bool:
    return keep.keep_suppressed or suppress not in ("O", "E", "Y")


Atom = tuple[int, str, str, tuple[str, ...]]  # rank as a name, text, cross-reference, SNOMED CT semantic tag


def _read_atoms(file: SourceFile, keep: UmlsFilter) -> tuple[dict[str, list[Atom]], set[str], set[str]]:
    """Return the kept terms by CUI, all CUIs of the chosen vocabularies, and the foreign vocabularies."""
    wanted, language = _VocabularySet(keep.vocabularies), keep.language.upper()
    atoms: dict[str, list[Atom]] = defaultdict(list)
    selected = set()
    languages: dict[str, set[str]] = defaultdict(set)
    for _, row in _read_rows({"MRCONSO": file}, "MRCONSO"):
        vocabulary = row[11]
        languages[vocabulary].add(row[1])
        if vocabulary not in wanted:
            continue
        cui, kind, code, text = intern(row[0]), row[12], row[13], row[14]
        selected.add(cui)
        if row[1] == language and _is_kept(row[16], keep):
            is_full_name = kind in ("FN", "OF") and vocabulary.startswith("SNOMEDCT")
            text, tag = split_semantic_tag(text) if is_full_name else (text, ())
            rank = 0 if (row[2], row[4], row[6]) == ("P", "PF", "Y") else 1 if kind in ("PT", "MH") else 2
            atoms[cui].append((rank, text, intern(f"{vocabulary}:{code}"), tag))

    for name in sorted((wanted.names | _VocabularySet(keep.definition_vocabularies).names) - {"ALL"}):
        if name not in map(str.upper, languages):
            raise BiomtdnnError(
                f"{file} has no vocabulary '{name}'. Choose with --vocabularies or --definition-vocabularies "
                f"among {', '.join(sorted(languages))}."
            )
    if not atoms:
        raise BiomtdnnError(f"{file} has no current term in the language '{language}' in those vocabularies.")
    return atoms, selected, {name for name, seen in languages.items() if language not in seen}


def _semantic_types(file: SourceFile, atoms: dict[str, list[Atom]], keep: UmlsFilter) -> dict[str, list[str]]:
    """Return the names of all its semantic types, for each concept that has one of those asked for."""
    wanted = {name.lower() for name in keep.semantic_types}
    types: dict[str, list[str]] = defaultdict(list)
    matching: set[str] = set()
    seen: set[str] = set()
    for _, (cui, id, _, name, *_) in _read_rows({"MRSTY": file}, "MRSTY"):
        spellings = (id.lower(), name.lower())
        seen.update(spellings)
        if cui in atoms:
            types[cui].append(intern(name))
            if not wanted or not wanted.isdisjoint(spellings):
                matching.add(cui)
    if unknown := sorted(wanted - seen):
        raise BiomtdnnError(f"{file} has no semantic type '{unknown[0]}'. {suggestion(unknown[0], seen)}")
    return {cui: types[cui] for cui in matching}


def _to_concept(cui: str, atoms: list[Atom], definitions: tuple[str, ...], types: Sequence[str]) -> Concept:
    _, texts, xrefs, tags = zip(*sorted(atoms), strict=True)
    return Concept(cui, texts[0], texts[1:], (), definitions, sum(tags, tuple(types)), xrefs)


def _read_edges(
    tables: dict[str, SourceFile], concepts: dict[str, Concept], selected: set[str], keep: UmlsFilter
) -> list[Edge]:
    wanted = _VocabularySet(keep.vocabularies)
    edges: set[Edge] = set()
    inverses: set[Edge] = set()
    elsewhere: dict[str, int] = {}  # CUIs outside the chosen vocabularies -> the first line that names one
    for number, row in _read_rows(tables, "MRREL"):
        if row[10] not in wanted or row[3] == "SIB" or not _is_kept(row[14], keep):
            continue
        # A row reads from right to left: CUI2 has the relation to CUI1.
        target, relation, source, label = intern(row[0]), row[3], intern(row[4]), row[7]
        if source not in concepts or target not in concepts:
            for cui in {source, target} - selected:
                elsewhere.setdefault(cui, number)
        elif label == "isa" or (relation == "CHD" and not label):
            edges.add((source, IS_A, target))
        elif label == "inverse_isa" or (relation == "PAR" and not label):
            edges.add((target, IS_A, source))
        else:
            (inverses if row[13] == "N" else edges).add((source, intern(label or relation), target))

    for _, row in _read_rows(tables, "MRCONSO") if elsewhere else ():
        elsewhere.pop(row[0], None)
    for cui, number in elsewhere.items():
        raise BiomtdnnError(
            f"{tables['MRREL']}, line {number}: an edge joins the unknown concept {cui}. "
            "MRCONSO may be cut off, or from another release."
        )
    # The UMLS adds the inverse of each relation that a vocabulary states. One direction is enough.
    stated = {(target, source) for source, kind, target in edges if kind != IS_A}
    return [*edges, *(edge for edge in inverses if (edge[0], edge[2]) not in stated)]
