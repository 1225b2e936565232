"""This module reads five public sets of notes that people wrote, and splits each into two fixed halves."""

import csv
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from biomtdnn.errors import BiomtdnnError

HALVES = ("dev", "test")
_SEED = 12
_TABLES = {  # folder: the files, the column of ids and the column of notes
    "aci_bench": ("*.csv", "encounter_id", "note"),
    "mts_dialog": ("MTS-Dialog-[TV]*.csv", "ID", "section_text"),
    "medec": ("*.csv", "Text ID", "Text"),
}
CORPORA = (*_TABLES, "primock57", "negex")


class Note(NamedTuple):
    corpus: str
    id: str  # the file's name and the row's id
    text: str


def read_notes(data: Path, half: str) -> list[Note]:
    """Return one half's distinct notes. Notes that begin alike, as MEDEC's pairs do, share a half."""
    notes: dict[str, Note] = {}
    for corpus in CORPORA:
        rows = list(_read_corpus(data, corpus))
        if not rows:
            raise BiomtdnnError(f"{data / corpus} is missing.")
        for id, text in rows:
            digest = hashlib.sha256(f"{_SEED} {' '.join(text.lower().split())[:60]}".encode()).digest()
            if text.strip() and HALVES[digest[0] % 2] == half:
                notes.setdefault(text.lower(), Note(corpus, id, text))
    return list(notes.values())


def _read_corpus(data: Path, corpus: str) -> Iterator[tuple[str, str]]:
    if corpus == "primock57":
        for path in sorted((data / corpus).glob("notes/*.json")):
            yield path.stem, json.loads(path.read_bytes())["note"]
    elif corpus == "negex":  # single sentences of hospital reports, each with one finding in capitals
        for path in (data / corpus).glob("rsAnnotations-*.txt"):
            for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
                number, _, _, sentence, *_ = line.split("\t")
                yield number, sentence
    else:
        pattern, id_column, text_column = _TABLES[corpus]
        for path in sorted((data / corpus).glob(pattern)):
            with path.open(encoding="utf-8-sig", newline="") as stream:
                yield from ((f"{path.stem}:{r[id_column]}", r[text_column]) for r in csv.DictReader(stream))
