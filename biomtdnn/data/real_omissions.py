"""Reads the labelled facts of tasks/real-omissions, with the transcripts and notes that they point into."""

import json
from pathlib import Path
from typing import NamedTuple

from biomtdnn.data.real_errors import CLINICIAN, VisitTexts, checksum
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import builtin_folder

COVERED, PARTLY_COVERED, WRONG, OMITTED = "covered", "partly covered", "wrong", "omitted"

_Spans = list[tuple[int, int]]


class LabelledFact(NamedTuple):
    """An important fact of a visit. Its spans are in the transcript."""

    id: str
    kind: str
    severity: str
    wording: str
    words: _Spans  # the key words, within the first place
    places: list[_Spans]  # the clearest first
    superseded: list[_Spans] | None = None


class JudgedNote(NamedTuple):
    """One note of a visit. For each of the visit's facts it has a status, and the sentences that show it."""

    system: str
    text: str
    statuses: list[str]
    sentences: list[_Spans]


class LabelledVisit(NamedTuple):
    """A transcript with its important facts, and the notes that were judged on them."""

    visit: str
    transcript: str
    facts: list[LabelledFact]
    notes: list[JudgedNote]

    @property
    def clinicians_note(self) -> JudgedNote:
        return next(note for note in self.notes if note.system == CLINICIAN)


def read_visits(split: str, data: str | Path | None = None) -> list[LabelledVisit]:
    """Read train, dev, test or the second labels. Text that differs from what was labelled is refused."""
    lines = (builtin_folder("tasks") / "real-omissions" / f"{split}.jsonl").read_bytes().splitlines()
    texts, visits = VisitTexts(data), []
    for record in map(json.loads, lines):
        visit, part, notes = record["visit"], record["part"], []
        transcript = texts.transcript(part, visit)
        for note in record["notes"]:
            system, judged = note["system"], note["facts"]
            if checksum(transcript, text := texts.note(part, visit, system)) != note["checksum"]:
                raise BiomtdnnError(f"{visit} or its note by {system} is not the text that was labelled.")
            statuses, sentences = ([one[key] for one in judged] for key in ("status", "sentences"))
            notes.append(JudgedNote(system, text, statuses, sentences))
        visits.append(LabelledVisit(visit, transcript, [LabelledFact(**f) for f in record["facts"]], notes))
    return visits
