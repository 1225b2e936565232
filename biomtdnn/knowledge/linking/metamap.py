"""Links from a finished MetaMap run, as in the papers that biomtdnn follows."""

import hashlib
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.concepts import Concept, Mention
from biomtdnn.knowledge.linking.linker import LinkTarget
from biomtdnn.knowledge.linking.marking import Link, marked_mentions
from biomtdnn.knowledge.linking.metamap_formats import MetaMapRecord, Occurrence, read_metamap
from biomtdnn.text.document import Document
from biomtdnn.text.rules.rule_set import TextRules

logger = logging.getLogger(__name__)


def write_metamap_input(texts: Iterable[str], stream: TextIO) -> None:
    """Write the `id|text` lines that `metamap --sldiID` reads, one for each distinct text."""
    for line in dict.fromkeys(map(_as_input, texts)):
        if line.strip():
            stream.write(f"{_id_of(line)}|{line.strip()}\n")


def _as_input(text: str) -> str:
    """Make one line of ASCII, as MetaMap needs, character for character so that offsets carry over."""
    plain = (unicodedata.normalize("NFKD", character)[0] for character in text)
    return "".join(character if " " <= character <= "~" and character != "|" else " " for character in plain)


def _id_of(line: str) -> str:
    return hashlib.sha256(line.strip().encode()).hexdigest()[:16]


def _unspaced(text: str) -> str:
    return "".join(_as_input(text).split())


def _sorted_letters(text: str) -> list[str]:
    return sorted(re.findall(r"[a-z0-9]", text.lower()))


class MetaMapLinker:
    """A linker that reads MetaMap's output. Negation is MetaMap's, and the other marks are the rules'."""

    def __init__(self, terminology: LinkTarget, path: str | Path, rules: TextRules) -> None:
        self._terminology, self._rules = terminology, rules
        self._path = Path(path).expanduser()
        records = read_metamap(self._path)
        self._by_id = dict(records)
        # A run with ids of the user's own can serve too, if the file shows what MetaMap read.
        self._by_text = {
            _unspaced(record.text or "".join(text for _, text in record.utterances)): record
            for _, record in records
        }
        found = {one.cui: one.name for _, record in records for one in record.candidates}
        self._concepts = self._resolve(found)

    def _resolve(self, names: dict[str, str]) -> dict[str, tuple[str, str]]:
        """Return the id and name for each CUI that the terminology has, as an id or a cross-reference."""
        direct = {cui: self._terminology.concept(cui) for cui in names if cui in self._terminology}
        cited: dict[str, Concept] = {}
        for concept in self._terminology.concepts() if len(direct) < len(names) else ():
            for source, _, cui in (xref.rpartition(":") for xref in concept.xrefs):
                if cui in names and (not source or source.upper().startswith("UMLS")):
                    is_namesake = concept.name.casefold() == names[cui].casefold()
                    cited[cui] = concept if is_namesake else cited.get(cui, concept)
        resolved = {cui: (concept.id, concept.name) for cui, concept in (cited | direct).items()}
        if names and not resolved:
            raise BiomtdnnError(
                f"{self._path}: the terminology has none of MetaMap's CUIs, as ids or as cross-references. "
                "Use one built from the UMLS."
            )
        if missing := len(names) - len(resolved):
            share = f"{missing} of {len(names)}"
            logger.warning("%s: %s CUIs are not in the terminology and stay unlinked", self._path, share)
        return resolved

    def link(self, texts: Sequence[str]) -> list[list[Mention]]:
        return [self._link(text, number) for number, text in enumerate(texts, 1)]

    def _link(self, text: str, number: int) -> list[Mention]:
        line = _as_input(text)
        if not line.strip():
            return []
        record = self._by_id.get(_id_of(line)) or self._by_text.get(_unspaced(line))
        if record is None:
            raise BiomtdnnError(
                f"{self._path} does not cover text {number}. Run MetaMap on the file that "
                "write_metamap_input makes of these texts. MMI output omits texts with no concept, so "
                "append that file to it."
            )
        aligned = _align(record, line)
        if aligned is None:
            raise BiomtdnnError(
                f"{record.where}: MetaMap's offsets do not fit text {number}. "
                "Run MetaMap on the file that write_metamap_input makes of these texts, unchanged."
            )
        document = Document.parse(text, self._rules)
        taken = bytearray(len(text))
        links = []
        for candidate, negated in sorted(_settled(aligned, document), key=lambda pair: _preference(pair[0])):
            spans = list(_adjacent_spans(candidate, line))
            if candidate.cui in self._concepts and not any(any(taken[start:end]) for start, end in spans):
                for start, end in spans:
                    taken[start:end] = b"\1" * (end - start)
                    links.append(Link(start, end, *self._concepts[candidate.cui], negated))
        links.sort()
        undenied = [link._replace(denies=False) for link in links]
        mentions = marked_mentions(document, undenied, self._terminology.concept)
        return [_with_negation(mention, link.denies) for mention, link in zip(mentions, links, strict=True)]


def _with_negation(mention: Mention, negated: bool) -> Mention:
    """Where MetaMap and the rules disagree, the rules' trigger does not explain the mark."""
    return mention if mention.negated == negated else replace(mention, negated=negated, trigger=None)


def _settled(aligned: list[tuple[Occurrence, bool]], document: Document) -> list[tuple[Occurrence, bool]]:
    """Where MMI output says that only some occurrences of a concept are negated, let the text say which."""
    doubtful: dict[str, dict[int, bool]] = {}
    for place, (candidate, _) in enumerate(aligned):
        if candidate.in_doubt:
            span = candidate.pieces[0][0], candidate.pieces[-1][1]
            doubtful.setdefault(candidate.cui, {})[place] = document.assertion(*span).negated
    settled = {
        place: negated
        for occurrences in doubtful.values()
        if len(set(occurrences.values())) == 2
        for place, negated in occurrences.items()
    }
    return [(candidate, settled.get(place, negated)) for place, (candidate, negated) in enumerate(aligned)]


def _preference(candidate: Occurrence) -> tuple[float, int]:
    return -candidate.score, sum(start - end for start, end in candidate.pieces)


def _adjacent_spans(candidate: Occurrence, line: str) -> Iterator[tuple[int, int]]:
    """Yield a span for each run of adjacent pieces. Those with words between are separate mentions."""
    start, end = candidate.pieces[0]
    for next_start, next_end in candidate.pieces[1:]:
        if _sorted_letters(line[end:next_start]):
            yield start, end
            start = next_start
        end = max(end, next_end)
    yield start, end


def _align(record: MetaMapRecord, line: str) -> list[tuple[Occurrence, bool]] | None:
    """Return the candidates with offsets into `line`, each with its negation, or None if they do not fit."""
    indent = len(line) - len(line.lstrip())
    if record.utterances:
        start, utterance = record.utterances[0]
        shifts = [indent - start - (len(utterance) - len(utterance.lstrip()))]
    else:
        shifts = [indent, 0, indent - 1]  # some wrappers put the text in quotes
    utterances = [(start, _as_input(text).rstrip()) for start, text in record.utterances]
    for shift in shifts:
        if not all(line.startswith(text, start + shift) for start, text in utterances):
            continue
        aligned = []
        for candidate in record.candidates:
            pieces = tuple((start + shift, end + shift) for start, end in candidate.pieces)
            moved = candidate._replace(pieces=pieces)
            negated = _negation_at(moved, line, record.abbreviations)
            if negated is None:
                break
            aligned.append((moved, negated))
        else:
            return aligned
    return None


def _negation_at(candidate: Occurrence, line: str, abbreviations: set[str]) -> bool | None:
    """Say whether it is negated, or return None if its offsets miss the words that MetaMap read."""
    if not candidate.pieces or not all(0 <= start < end <= len(line) for start, end in candidate.pieces):
        return None
    words = " ".join(line[start:end] for start, end in candidate.pieces)
    for reading, negated in candidate.readings:
        if reading is None or _sorted_letters(reading) == _sorted_letters(words):
            return negated
    # For an abbreviation MetaMap reports the long form.
    return candidate.readings[0][1] if any(short in words.lower() for short in abbreviations) else None
