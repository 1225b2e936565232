"""Reads the labelled sentences of tasks/real-errors, with the notes and transcripts that they point into."""

import csv
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from biomtdnn.data.sources import MissingData
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import builtin_folder, data_folder

_TRANSCRIPTS = {"test1": "clinicalnlp_taskB_test1.csv", "test2": "clinicalnlp_taskC_test2.csv"}


class LabelledSentence(NamedTuple):
    """A sentence of a machine-written note. Its label is None if it claims nothing."""

    start: int
    end: int
    label: str | None
    evidence: list[tuple[int, int]]  # in the transcript
    wrong: list[tuple[int, int]] | None = None  # in the note
    kind: str | None = None
    severity: str | None = None


class LabelledNote(NamedTuple):
    """The note that one system wrote for one visit, with every sentence labelled."""

    visit: str
    system: str
    transcript: str
    text: str
    sentences: list[LabelledSentence]


def read_records(name: str) -> list[dict]:
    lines = (builtin_folder("tasks") / "real-errors" / f"{name}.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def checksum(transcript: str, note: str) -> str:
    return hashlib.sha256(json.dumps([transcript, note]).encode()).hexdigest()[:12]


def read_notes(name: str, data: str | Path | None = None) -> list[LabelledNote]:
    """Read train, dev, test or the second labels. Text that differs from what was labelled is refused."""
    root, notes = data_folder(data) or Path(), []
    for record in read_records(name):
        visit, system, part = record["visit"], record["system"], record["part"]
        transcript = _column(root / "aci_bench" / _TRANSCRIPTS[part], "dialogue").get(visit, "")
        text = _column(root / "aci_bench_generated" / f"{part}_{system}.csv", "note").get(visit, "")
        if checksum(transcript, text) != record["checksum"]:
            raise BiomtdnnError(f"{visit} or its note by {system} is not the text that was labelled.")
        sentences = [LabelledSentence(**one) for one in record["sentences"]]
        notes.append(LabelledNote(visit, system, transcript, text, sentences))
    return notes


@cache
def _column(path: Path, name: str) -> dict[str, str]:
    if not path.is_file():
        raise MissingData(f"There is no file {path}.", "tasks/real-errors/README.md says where to get it.")
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return {row["encounter_id"]: row[name] for row in csv.DictReader(stream)}
