"""Reads ICD-10-CM from its order file, which has every code, and its tabular XML, which has the terms."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import parse

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import GB, SourceFile
from biomtdnn.knowledge.concepts import ICD10CM, Concept
from biomtdnn.knowledge.linking import categories
from biomtdnn.knowledge.readers.content import IS_A, Content, SourceInfo

MAX_BYTES = GB // 10
CREDIT = "ICD-10-CM, U.S. National Center for Health Statistics"

# Its number, the code without its dot, 1 if it is billable, a short name of 60 characters, the long name.
_ORDER_LINE = re.compile(r"(\d{5}) ([A-Z][A-Z\d]{2}[A-Z\d ]{4}) ([01]) .{60} (\S.*)")
# By the tabular list's own conventions, round brackets hold words that may be left out, and square ones
# another name.
_BRACKETS = re.compile(r" ?(?:\([^()]*\)|\[[^\[\]]*\])")
_INSTRUCTION = re.compile(r"\b[A-Z]\d[\dA-Z]\b|\bcode[ds]?\b|classifi|:$")  # "any condition in I50.-"
_UNSPECIFIED = re.compile(r"^Unspecified |, (?:unspecified(?: \w+)?|site (?:not |un)specified)$")
_EXTERNAL_CAUSES = ("V", "W", "X", "Y")


@dataclass
class _Entry:
    """A code, a block of codes or a chapter."""

    name: str
    parent: str | None
    terms: list[str] = field(default_factory=list)
    is_billable: bool = False


def is_part(file: SourceFile) -> bool:
    """Know the two files by their content, since each year's download names them in its own way."""
    if file.suffix == ".txt":  # ICD-10-PCS has the same columns, but its first code starts with a digit
        return bool(_ORDER_LINE.match(file.head().decode("utf-8-sig", "ignore")))
    return file.suffix == ".xml" and b"<ICD10CM.tabular" in file.head() and "addenda" not in file.name.lower()


def read_icd10cm(files: Sequence[SourceFile]) -> Content:
    tabular, order = (_only([file for file in files if file.suffix == kind]) for kind in (".xml", ".txt"))
    entries, release = _read_tabular(tabular) if tabular else ({}, "")
    if order:
        listed = dict(_read_order(order))
        if absent := [code for code in entries if "-" not in code and code not in listed]:
            problem = f"{order} lacks {len(absent):,} codes of {tabular}, such as {absent[0]}."
            raise BiomtdnnError(problem, "Give both files of one release, or only one of them.")
        for code, entry in listed.items():
            entries.setdefault(code, entry).is_billable = entry.is_billable
        release = release or "".join(re.findall(r"20\d\d", order.name)[-1:])
    terms = _unambiguous_terms(entries)
    concepts = {ICD10CM + code: _to_concept(code, entry, terms[code]) for code, entry in entries.items()}
    edges = [(ICD10CM + code, IS_A, ICD10CM + one.parent) for code, one in entries.items() if one.parent]
    info = SourceInfo(name="ICD-10-CM", release=release or "unknown", credit=CREDIT)
    return Content([info], concepts, edges)


def _only(files: list[SourceFile]) -> SourceFile | None:
    if len(files) > 1:
        raise BiomtdnnError(
            f"{files[0]} and {files[1]} hold the same part of ICD-10-CM.", "Give one release."
        )
    return files[0] if files else None


def _read_order(file: SourceFile) -> Iterator[tuple[str, _Entry]]:
    """Yield each code. Its parent is the longest earlier one that it begins with: S00.03 for S00.03XA."""
    seen: set[str] = set()
    for number, line in file.lines(MAX_BYTES):
        if not (found := _ORDER_LINE.fullmatch(line)):
            problem = f"{file}, line {number}: it is not in the columns of the order file."
            raise BiomtdnnError(problem, "The file may be cut off. Download it again.")
        code = f"{found[2][:3]}.{found[2][3:]}".rstrip(". ")
        parent = next((code[:size] for size in range(len(code) - 1, 2, -1) if code[:size] in seen), None)
        seen.add(code)
        yield code, _Entry(found[4].strip(), parent, is_billable=found[3] == "1")


def _read_tabular(file: SourceFile) -> tuple[dict[str, _Entry], str]:
    with file.open(MAX_BYTES) as stream:
        try:
            root = parse(stream).getroot()
        except ParseError as error:
            raise BiomtdnnError(f"{file} is cut off or is not XML ({error}). Download it again.") from None
        except DefusedXmlException:
            raise BiomtdnnError(f"{file} declares XML entities, which ICD-10-CM never does.") from None
    entries: dict[str, _Entry] = {}

    def add(element: Element, parent: str | None) -> None:
        code, name = (" ".join(element.findtext(tag, "").split()) for tag in ("name", "desc"))
        if element.tag != "diag":
            code = f"chapter-{code}" if element.tag == "chapter" else element.get("id", "")
            name = re.sub(r" ?\([A-Z\d -]+\)$", "", name)
        if not code or not name:
            raise BiomtdnnError(f"{file}: the entry {code or name} lacks its code or its name.")
        # A placeholder only pads codes with X, and a block of one category would have that category's id.
        if element.get("placeholder") != "true" and (element.tag != "section" or "-" in code):
            terms = _notes(element, "inclusionTerm")
            # A lone word here may name only a cause, as "caffeine" does under the stimulant disorders.
            terms += [note for note in _notes(element, "includes") if " " in note]
            entries[code] = _Entry(name, parent, terms)
            parent = code
        for child in (*element.iterfind("section"), *element.iterfind("diag")):
            add(child, parent)

    for chapter in root.iterfind("chapter"):
        add(chapter, None)
    return entries, root.findtext("version", "").strip()


def _notes(element: Element, tag: str) -> list[str]:
    return [" ".join((note.text or "").split()) for note in element.iterfind(f"{tag}/note")]


def _unambiguous_terms(entries: dict[str, _Entry]) -> defaultdict[str, list[str]]:
    """Give each code the terms that it includes, but none that a code in another category includes too."""
    claims = defaultdict[str, list[tuple[str, str]]](list)
    for code, entry in entries.items():
        plain, is_unspecified = _UNSPECIFIED.subn("", entry.name)  # "Pneumonia, unspecified organism"
        own_terms = [*entry.terms, f"{plain} NOS"] if is_unspecified else entry.terms
        for term in own_terms if _kind(code) == categories.DIAGNOSIS else ():
            for form in () if _INSTRUCTION.search(term) else _forms(term):
                claims[form.lower().removesuffix(" nos")].append((code, form))
    terms = defaultdict[str, list[str]](list)
    for every in claims.values():
        # "Bronchitis NOS" says where plain bronchitis belongs, whichever other codes list the word.
        own = [(code, form) for code, form in every if form.endswith(" NOS")] or every
        for code, form in own if len({code[:3] for code, _ in own}) == 1 else ():
            terms[code].append(form)
    return terms


def _forms(term: str) -> list[str]:
    """Write a term as a note would: without its brackets, or with the words of its one pair of round ones."""
    forms = [_BRACKETS.sub("", term).strip()]
    if term.count("(") == 1:
        forms.append(_BRACKETS.sub("", term.replace("(", "").replace(")", "")).strip())
    return forms + [form.replace("o-", "o") for form in forms if "o-" in form]  # "gastro-esophageal"


def _kind(code: str) -> str:
    if "-" in code:
        return categories.CODE_RANGE
    if len(code) == len("S00.03XA"):
        return categories.SEVENTH_CHARACTER
    return categories.EXTERNAL_CAUSE if code.startswith(_EXTERNAL_CAUSES) else categories.DIAGNOSIS


def _to_concept(code: str, entry: _Entry, terms: list[str]) -> Concept:
    kind = _kind(code)
    synonyms = _forms(entry.name) if kind == categories.DIAGNOSIS else []
    kinds = (kind, categories.BILLABLE) if entry.is_billable else (kind,)
    return Concept(ICD10CM + code, entry.name, tuple(synonyms), tuple(terms), categories=kinds)
