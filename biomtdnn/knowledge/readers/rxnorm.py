"""Reads RxNorm's ingredients and brands from NLM's RRF files, with the ATC classes of the full release."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import GB, SourceFile
from biomtdnn.knowledge.concepts import ATC, RXNORM, Concept
from biomtdnn.knowledge.linking import categories
from biomtdnn.knowledge.readers.content import HAS_INGREDIENT, IS_A, Content, Edge, SourceInfo

log = logging.getLogger(__name__)

NAME = "RxNorm"
MAX_BYTES = 4 * GB
CREDIT = "RxNorm, courtesy of the U.S. National Library of Medicine"
ATC_CREDIT = "ATC classes: WHO Collaborating Centre for Drug Statistics Methodology"
TABLE_NAME = re.compile(r"(?P<table>RXNCONSO|RXNREL)\.RRF(?:\.gz)?", re.IGNORECASE)
COLUMNS = {"RXNCONSO": 18, "RXNREL": 16}

# Products are left out. As the longest match, "ibuprofen 200 MG" would hide both the drug and its dose.
_KINDS = {
    "IN": categories.INGREDIENT,
    "PIN": categories.PRECISE_INGREDIENT,
    "MIN": categories.COMBINATION,
    "BN": categories.BRAND,
}
# Each is also stated the other way round, under another name.
_RELATIONS = {"tradename_of", "has_precise_ingredient", "form_of", "has_part"}
_ATC_CLASS = re.compile(r"[A-Z]\d\d[A-Z]{0,2}")  # levels 2 to 4; level 1 names a part of the body
_ATC_DRUG = re.compile(r"[A-Z]\d\d[A-Z]{2}\d\d")
_NOT_ONE_DRUG = re.compile(r"combination|various|,| and ", re.IGNORECASE)
_EVERYDAY_NAMES = Path(__file__).with_name("everyday_drug_names.txt")


@dataclass
class _Drug:
    """What RXNCONSO says about one RxCUI."""

    kind: str = ""
    name: str = ""
    synonyms: set[str] = field(default_factory=set)
    atc_names: dict[str, str] = field(default_factory=dict)  # by code
    parts: set[str] = field(default_factory=set)  # the RxCUIs of its ingredients, with or without a salt


def read_rxnorm(files: Sequence[SourceFile]) -> Content:
    names, relations = _tables(files)
    drugs, classes, known = _read_names(names)
    _read_parts(relations, drugs, known)
    lines = _EVERYDAY_NAMES.read_text(encoding="utf-8").splitlines()
    everyday = {name for line in lines if not line.startswith("#") for name in line.split(", ")}
    concepts = [_to_concept(id, drug, everyday) for id, drug in drugs.items()]
    concepts += [Concept(ATC + code, classes[code], categories=(categories.DRUG_CLASS,)) for code in classes]
    dates = re.findall(r"RxNorm\w*?_(\d\d)(\d\d)(20\d\d)", str(names), re.IGNORECASE)
    release = "{2}-{0}-{1}".format(*dates[-1]) if dates else "unknown"
    info = SourceInfo(name=NAME, release=release, credit=f"{CREDIT}. {ATC_CREDIT}" if classes else CREDIT)
    edges = [*_drug_edges(drugs), *_class_edges(drugs, classes)]
    return Content([info], {concept.id: concept for concept in concepts}, edges)


def _tables(files: Sequence[SourceFile]) -> tuple[SourceFile, SourceFile]:
    """Return RXNCONSO and RXNREL. The full release also holds the prescribable one, in `prescribe/`."""
    full = [file for file in files if file.full_path.parent.parent.name.lower() != "prescribe"]
    tables: dict[str, SourceFile] = {}
    for file in full or files:
        if "rxnorm_weekly" in str(file).lower():
            raise BiomtdnnError(f"{file} holds only a week's new drugs.", "Give a monthly release.")
        table = file.name.upper().partition(".")[0]
        if tables.setdefault(table, file) is not file:
            raise BiomtdnnError(f"{tables[table]} and {file} both hold {table}.", "Give one RxNorm release.")
    for table in COLUMNS.keys() - tables.keys():
        folder = (full or files)[0].full_path.parent
        raise BiomtdnnError(f"{folder}: {table}.RRF is missing.", "Give the whole release, or its zip.")
    return tables["RXNCONSO"], tables["RXNREL"]


def _rows(file: SourceFile, table: str) -> Iterator[list[str]]:
    for number, line in file.lines(MAX_BYTES):
        fields = line.split("|")
        if len(fields) != COLUMNS[table] + 1:
            problem = (
                f"{file}, line {number}: {len(fields) - 1} '|' marks where {table} has {COLUMNS[table]}."
            )
            raise BiomtdnnError(problem, "The file may be cut off. Download it again.")
        yield fields


def _read_names(file: SourceFile) -> tuple[dict[str, _Drug], dict[str, str], set[str]]:
    """Return the current drugs by RxCUI, the classes' names by code, and every RxCUI in the file."""
    drugs, classes, known = defaultdict[str, _Drug](_Drug), dict[str, str](), set[str]()
    for row in _rows(file, "RXNCONSO"):
        id, (source, kind, code, text, _, suppress) = row[0], row[11:17]
        known.add(id)
        if suppress in ("O", "E", "Y"):
            continue
        if source == "RXNORM" and kind in _KINDS:
            drugs[id].kind, drugs[id].name = _KINDS[kind], text
        elif source == "RXNORM" and kind == "SY":
            drugs[id].synonyms.add(text)
        elif source == "ATC" and kind == "IN" and _ATC_DRUG.fullmatch(code):
            drugs[id].atc_names[code] = text
        elif source == "ATC" and kind == "PT" and _ATC_CLASS.fullmatch(code):
            classes[code] = re.sub(r", plain$", "", text.lower() if text.isupper() else text)
    return {id: drug for id, drug in drugs.items() if drug.kind}, classes, known


def _read_parts(file: SourceFile, drugs: dict[str, _Drug], known: set[str]) -> None:
    unknown = 0
    for row in _rows(file, "RXNREL"):
        # A row reads from right to left. One that joins two names, and not two concepts, has no RxCUI.
        part, whole = row[0], row[4]
        if row[7] in _RELATIONS and row[10] == "RXNORM" and part and whole:
            unknown += part not in known or whole not in known
            is_part = part in drugs and drugs[part].kind in categories.SINGLE_SUBSTANCES
            if is_part and whole in drugs and drugs[whole].kind != categories.INGREDIENT:
                drugs[whole].parts.add(part)
    if unknown:
        log.warning("%s: left out %d rows on drugs that RXNCONSO lacks. Is it cut off?", file, unknown)
    if not any(drug.parts for drug in drugs.values()):
        problem = f"{file} joins no brand or salt in RXNCONSO to an ingredient."
        raise BiomtdnnError(problem, "Give both files of one release, as downloaded.")


def _to_concept(id: str, drug: _Drug, everyday: set[str]) -> Concept:
    synonyms = set(drug.synonyms)
    if drug.kind == categories.INGREDIENT:  # ATC has the international name, such as paracetamol
        synonyms.update(name for name in drug.atc_names.values() if not _NOT_ONE_DRUG.search(name))
    if drug.kind == categories.COMBINATION and len(pair := drug.name.split(" / ")) == 2:
        # RxNorm's order is the alphabet's, and a writer's may be either.
        synonyms.update(mark.join(order) for mark in (" / ", "-") for order in (pair, pair[::-1]))
    kinds = (drug.kind, categories.EVERYDAY_WORD) if drug.name.lower() in everyday else (drug.kind,)
    codes = tuple(ATC + code for code in drug.atc_names)
    return Concept(RXNORM + id, drug.name, tuple(synonyms), categories=kinds, xrefs=codes)


def _drug_edges(drugs: dict[str, _Drug]) -> Iterator[Edge]:
    """A brand or a salt is a kind of its one ingredient. To stop a combination is not to stop its parts."""

    def ingredients(drug: _Drug) -> frozenset[str]:
        return frozenset(base for part in drug.parts for base in drugs[part].parts or [part])

    # Of two combinations with the same ingredients, the shorter name is the one without salts.
    longest_first = sorted(drugs.items(), key=lambda item: (-len(item[1].name), item[0]))
    combinations = {ingredients(one): id for id, one in longest_first if one.kind == categories.COMBINATION}
    for id, drug in drugs.items():
        bases = ingredients(drug)
        if len(bases) == 1 and drug.kind != categories.COMBINATION:
            yield from ((RXNORM + id, IS_A, RXNORM + part) for part in drug.parts | bases)
            continue
        yield from ((RXNORM + id, HAS_INGREDIENT, RXNORM + part) for part in bases)
        if bases and drug.kind == categories.BRAND and bases in combinations:
            yield RXNORM + id, IS_A, RXNORM + combinations[bases]


def _class_edges(drugs: dict[str, _Drug], classes: dict[str, str]) -> Iterator[Edge]:
    """An ATC code begins with that of its class."""
    codes = [(RXNORM + id, code) for id, drug in drugs.items() for code in drug.atc_names]
    for id, code in [*codes, *((ATC + code, code) for code in classes)]:
        if above := next(
            (code[:size] for size in (5, 4, 3) if size < len(code) and code[:size] in classes), ""
        ):
            yield id, IS_A, ATC + above
