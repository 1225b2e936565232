"""Reads the labelled sentences of tasks/real-errors, with the notes and transcripts that they point into."""

import hashlib
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from biomtdnn.data.note_statements import source_rows
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import builtin_folder

CLINICIAN = "clinician"  # stands for the system, where a person wrote the note
_ACI_COLUMNS = ("encounter_id", "dialogue", "note")
# For each part of the visits: its file, and its columns of ids, transcripts and clinicians' notes.
_PARTS = {
    "train": ("train.csv", *_ACI_COLUMNS),
    "valid": ("valid.csv", *_ACI_COLUMNS),
    "test1": ("clinicalnlp_taskB_test1.csv", *_ACI_COLUMNS),
    "test2": ("clinicalnlp_taskC_test2.csv", *_ACI_COLUMNS),
    "mts": ("MTS-Dialog-TrainingSet.csv", "ID", "dialogue", "section_text"),
}
# One of these has its note labelled for each visit. LED's notes drift into nonsense, and are not used.
_FINE_TUNED = ("bart_full", "bart_samsum_full", "bart_samsum_division", "biobart_full", "biobart_division")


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
    """The note that one system wrote for one visit, with its labelled sentences."""

    visit: str
    system: str
    transcript: str
    text: str
    sentences: list[LabelledSentence]


def read_records(name: str) -> list[dict[str, Any]]:
    lines = (builtin_folder("tasks") / "real-errors" / f"{name}.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def checksum(transcript: str, note: str) -> str:
    return hashlib.sha256(json.dumps([transcript, note]).encode()).hexdigest()[:12]


class VisitTexts:
    """Public transcripts, and the notes that people and systems wrote for them. Each file is read once."""

    def __init__(self, data: str | Path | None = None) -> None:
        @cache
        def column(file: str, ids: str, name: str) -> dict[str, str]:
            rows = source_rows(file, data, ids, name, keeps_space=True)
            return {row.text(ids): row.cells[name] for row in rows}

        self._column = column

    def transcript(self, part: str, visit: str) -> str:
        file, ids, transcripts, _ = _PARTS[part]
        return self._column(file, ids, transcripts).get(visit, "")

    def note(self, part: str, visit: str, system: str) -> str:
        file, ids, _, notes = _PARTS[part]
        return self._column(file if system == CLINICIAN else f"{part}_{system}.csv", ids, notes).get(
            visit, ""
        )


def read_labelled_notes(name: str, data: str | Path | None = None) -> list[LabelledNote]:
    """Read train, dev, test or the second labels. Text that differs from what was labelled is refused."""
    texts, notes = VisitTexts(data), []
    for record in read_records(name):
        visit, system, part = record["visit"], record["system"], record["part"]
        transcript, text = texts.transcript(part, visit), texts.note(part, visit, system)
        if checksum(transcript, text) != record["checksum"]:
            raise BiomtdnnError(f"{visit} or its note by {system} is not the text that was labelled.")
        sentences = [LabelledSentence(**one) for one in record["sentences"]]
        notes.append(LabelledNote(visit, system, transcript, text, sentences))
    return notes


def read_unlabelled_notes(data: str | Path | None = None) -> Iterator[LabelledNote]:
    """Yield the other notes of the training visits, with no labelled sentence."""
    texts, records = VisitTexts(data), read_records("train")
    labelled = {(record["visit"], record["system"]) for record in records}
    for part, visit in dict.fromkeys((record["part"], record["visit"]) for record in records):
        for system in _FINE_TUNED:
            if (visit, system) not in labelled and (text := texts.note(part, visit, system)).strip():
                yield LabelledNote(visit, system, texts.transcript(part, visit), text, [])
