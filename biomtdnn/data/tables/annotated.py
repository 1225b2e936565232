"""Reads the formats of annotated corpora as records: CoNLL and PubTator for entities, SQuAD for answers."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from biomtdnn.data.tables.records import Record
from biomtdnn.errors import BiomtdnnError

UNNAMED_KIND = "entity"  # of the bare tags B and I
_TAG = re.compile(r"O|([BI]|[ESLU](?=-))(?:-(\S+))?")
_HEADER = re.compile(r"(tokens?|words?)\s(.*\s)?(ner|ner_tags?|tags?|labels?)\s*", re.IGNORECASE)
_PUBTATOR_TEXT = re.compile(r"([^\s|]+)\|([ta])\|(.*)")
LINES_TO_TELL = 5
_CONLL_SUFFIXES = (".conll", ".iob", ".bio")
_Lines = Iterable[tuple[int, str]]


def is_pubtator(first_line: str) -> bool:
    return bool((match := _PUBTATOR_TEXT.match(first_line)) and match[2] == "t")


def is_conll(top: list[str], suffix: str) -> bool:
    """Say whether a file is CoNLL's, by its name or because each of its first lines ends in a tag."""
    rows = [fields for fields in map(_conll_fields, top) if fields]
    is_tagged = bool(rows) and all(len(fields) > 1 and _TAG.fullmatch(fields[-1]) for fields in rows)
    return suffix in _CONLL_SUFFIXES or (is_tagged and suffix != ".csv")


def _conll_fields(line: str) -> list[str]:
    """Split a line at its tabs, or else its spaces. A header, a comment or a new document gives none."""
    fields = line.strip("\r\n").rstrip(" \t").split("\t") if "\t" in line else re.findall(r"[^ \r\n]+", line)
    is_comment = line.startswith("# ") and not _TAG.fullmatch(fields[-1])
    has_no_word = not line.strip() or is_comment or _HEADER.fullmatch(line) or fields[0] == "-DOCSTART-"
    return [] if has_no_word else fields


def read_conll(lines: _Lines, name: str) -> Iterator[Record]:
    """Make each sentence a text, its words joined by spaces. IOB1, IOB2, BIOES and BILOU tags are read."""
    split = ((number, _conll_fields(line)) for number, line in lines)
    for has_words, group in itertools.groupby(split, lambda item: bool(item[1])):
        rows = list(group) if has_words else []
        counts = [fields[0] for _, fields in rows if len(fields) > 2]
        is_numbered = any(counts == [str(first + n) for n in range(len(rows))] for first in (0, 1))
        if is_numbered:
            rows = [(number, fields[1:]) for number, fields in rows]
        spans: list[dict[str, Any]] = []
        start, open_label = 0, None
        for number, fields in rows:
            where = f"{name}, line {number}"
            if len(fields) < 2 or not (tag := _TAG.fullmatch(fields[-1])):
                raise BiomtdnnError(f"{where}: give a word and then its tag, such as B-Disease or O.")
            end, label = start + len(fields[0]), tag[1] and (tag[2] or UNNAMED_KIND)
            if label and (tag[1] in "BSU" or label != open_label):
                spans.append({"start": start, "end": end, "label": label})
            elif label:
                spans[-1]["end"] = end
            start, open_label = end + 1, label if tag[1] in ("B", "I") else None
        if rows:
            yield f"{name}, line {rows[0][0]}", {"text": " ".join(row[0] for _, row in rows), "spans": spans}


def read_pubtator(lines: _Lines, name: str) -> Iterator[Record]:
    """Make each title and abstract a text. Relations between concepts are not part of a row."""
    where, record = "", dict[str, Any]()
    for number, line in lines:
        here, fields = f"{name}, line {number}", line.rstrip("\r\n").split("\t")
        part = _PUBTATOR_TEXT.fullmatch(line.rstrip("\r\n"))
        is_annotation = len(fields) >= 4 and fields[0] == record.get("id")
        if part and part[2] == "t":
            if record:
                yield where, record
            where, record = here, {"id": part[1], "text": part[3], "spans": []}
        elif part and part[1] == record["id"]:
            record["text"] += " " + part[3]
        elif is_annotation and len(fields) >= 5 and fields[1].isdigit():
            record["spans"].append(dict(zip(("start", "end", "text", "label"), fields[1:5], strict=True)))
        elif line.strip() and (not is_annotation or fields[1].isdigit()):
            raise BiomtdnnError(f"{here}: not a text, mention or relation of the document above.")
    yield where, record


def with_squad_unfolded(records: Iterable[Record]) -> Iterator[Record]:
    """Replace a SQuAD document by a record for each of its questions, and let other records pass."""
    for where, record in records:
        data = record.get("data") if isinstance(record, dict) else None
        articles = data if isinstance(data, list) else []
        if not (articles and all(isinstance(a, dict) and "paragraphs" in a for a in articles)):
            yield where, record
            continue
        try:
            questions = [(p["context"], q) for a in articles for p in a["paragraphs"] for q in p["qas"]]
            rows = [{**question, "context": context} for context, question in questions]
        except (KeyError, TypeError):
            problem = "each of SQuAD's paragraphs needs a context and a list of qas"
            raise BiomtdnnError(f"{where}: {problem}.") from None
        for number, row in enumerate(rows, 1):
            yield f"{where.rpartition(', line')[0]}, question {number}", row
