"""Reads MetaMap's fielded MMI and JSON output."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile

MAX_BYTES = 2 * 2**30

_JSON_START = re.compile(r'\{\s*"AllDocuments"')
_JSON_BULK = ("SyntaxUnits", "Candidates", "CmdLine", "MatchMaps", "Sources", "MatchedWords", "SemTypes")
_TRIGGER = re.compile(r'"-(\w+)-(\d+)-"(.*?)"-\w*-([01])(?=,"|\]$)')
_POSITIONS = re.compile(r"\[?\d+/\d+\]?(?:[,;]\[?\d+/\d+\]?)*")


class Occurrence(NamedTuple):
    """One place where MetaMap found a concept."""

    cui: str
    name: str
    score: float  # higher is better
    pieces: tuple[tuple[int, int], ...]  # start and end of each stretch of its words
    readings: tuple[tuple[str | None, bool], ...]  # what MetaMap may have read there, and if negated
    in_doubt: bool = False  # its concept is negated somewhere, and the output does not say where


@dataclass
class MetaMapRecord:
    """All that MetaMap reported for one text."""

    where: str  # its place in the file, for messages
    text: str | None = None  # known if the file holds MetaMap's input too
    utterances: list[tuple[int, str]] = field(default_factory=list)
    candidates: list[Occurrence] = field(default_factory=list)
    abbreviations: set[str] = field(default_factory=set)


def read_metamap(path: Path) -> list[tuple[str, MetaMapRecord]]:
    """Return the record of each text that MetaMap read, with its id."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise BiomtdnnError(
            f"{path} is larger than 2 GB. Ask MetaMap for MMI (-N) or unformatted JSON (--JSONn)."
        )
    with SourceFile(path).open() as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise BiomtdnnError(f"{path} unpacks to more than 2 GB. Ask MetaMap for MMI (-N) instead.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BiomtdnnError(f"{path} is not UTF-8 text, as MetaMap's output is.") from None
    documents = list(_read_json(path, text) if _JSON_START.search(text) else _read_mmi(path, text))
    if not any(document.candidates or document.utterances for _, document in documents):
        raise BiomtdnnError(f"{path} holds neither MetaMap's MMI output (-N) nor its JSON (--JSONn).")
    return documents


def _read_mmi(path: Path, text: str) -> Iterator[tuple[str, MetaMapRecord]]:
    documents: dict[str, MetaMapRecord] = {}
    for number, line in enumerate(text.split("\n"), 1):
        id, *fields = line.rstrip("\r").split("|")
        if not fields:  # MetaMap's banner
            continue
        document = documents.setdefault(id, MetaMapRecord(f"{path}, line {number}"))
        try:
            if fields[0] == "MMI":
                document.candidates += _mmi_candidates(fields)
            elif fields[0] in ("AA", "UA"):
                document.abbreviations.add(fields[1].lower())
            else:
                (document.text,) = fields
        except (ValueError, IndexError):
            raise BiomtdnnError(
                f"{path}, line {number} is cut off, or is not MMI output as MetaMap 2016 and later write it."
            ) from None
    yield from documents.items()


def _mmi_candidates(fields: list[str]) -> Iterator[Occurrence]:
    _, score, name, cui, _, *triggers, _, positions, _ = fields  # quoted text may hold a "|"
    found = _TRIGGER.findall("|".join(triggers))
    readings = [(words, flag == "1") for _, _, words, flag in found]
    if not readings or not _POSITIONS.fullmatch(positions):
        raise ValueError
    occurrences = [
        sorted((int(start), int(start) + int(size)) for start, size in re.findall(r"(\d+)/(\d+)", one))
        for one in re.split(r";|\],\[", positions)
    ]
    lengths = {len(words) for words, _ in readings}
    if all(end - start in lengths for pieces in occurrences for start, end in pieces):
        occurrences = [[piece] for pieces in occurrences for piece in pieces]  # a comma parts whole ones too
    utterances = [int(utterance) for _, utterance, _, _ in found]
    is_placed = len(set(utterances)) == len(found) == len(occurrences) and len({one[0] for one in found}) == 1
    if is_placed:
        # Utterance numbers say which trigger is where, in whatever order the two fields list them.
        readings = [reading for _, reading in sorted(zip(utterances, readings, strict=True))]
        occurrences.sort()
    distinct = tuple(dict.fromkeys(readings))
    spellings = {(words.lower(), negated) for words, negated in readings}
    in_doubt = not is_placed and len({words for words, _ in spellings}) < len(spellings)
    for number, pieces in enumerate(occurrences):
        own = (readings[number],) if len(readings) == len(occurrences) else ()
        yield Occurrence(cui, name, float(score), tuple(pieces), own + distinct, in_doubt)


def _without_bulk(record: dict[str, Any]) -> dict[str, Any]:
    for key in _JSON_BULK:
        record.pop(key, None)
    return record


def _read_json(path: Path, text: str) -> Iterator[tuple[str, MetaMapRecord]]:
    """Read every JSON object in the text: MetaMap may print a banner, then an object for each input."""
    decoder = json.JSONDecoder(object_hook=_without_bulk)
    position = count = 0
    while start := _JSON_START.search(text, position):
        try:
            whole, position = decoder.raw_decode(text, start.start())
            for entry in whole["AllDocuments"]:
                count += 1
                if utterances := entry["Document"]["Utterances"]:
                    yield utterances[0]["PMID"], _json_document(f"{path}, document {count}", utterances)
        except json.JSONDecodeError as error:
            raise BiomtdnnError(f"{path}, line {error.lineno}: the JSON is cut off or damaged.") from None
        except (KeyError, TypeError, ValueError):
            raise BiomtdnnError(f"{path}, document {count} lacks fields that MetaMap's JSON has.") from None


def _json_document(where: str, utterances: list[dict[str, Any]]) -> MetaMapRecord:
    texts = [(int(one["UttStartPos"]), one["UttText"]) for one in utterances]
    mappings = [mapping for one in utterances for phrase in one["Phrases"] for mapping in phrase["Mappings"]]
    candidates = [_json_candidate(found) for mapping in mappings for found in mapping["MappingCandidates"]]
    return MetaMapRecord(where, utterances=texts, candidates=candidates)


def _json_candidate(found: dict[str, Any]) -> Occurrence:
    spans = [(int(span["StartPos"]), int(span["Length"])) for span in found["ConceptPIs"]]
    pieces = tuple(sorted((start, start + size) for start, size in spans))
    score = abs(float(found["CandidateScore"]))  # written negative: -1000 is the best
    reading = None, str(found["Negated"]) == "1"
    return Occurrence(found["CandidateCUI"], found["CandidatePreferred"], score, pieces, (reading,))
