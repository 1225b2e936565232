"""Reads the public summaries whose errors a model made by itself, and people scored."""

import json
from pathlib import Path

from biomtdnn.data.note_statements import NoteStatement, source_rows
from biomtdnn.data.sources import MissingData
from biomtdnn.files.locations import data_folder

_EVERY = 5  # of RAGTruth's articles, since all of them take a CPU too long


def read_scored_summaries(data: str | Path | None = None) -> list[NoteStatement]:
    """Read MTS-Dialog's machine-written summaries, as faithful or not by people's scores of their facts.

    A repeat counts once, or not at all if its scores disagree. Precision 0 with no hallucination is
    ambiguous, and is left out.
    """
    summaries = source_rows(
        "MTS-Dialog-Automatic-Summaries-ValidationSet.csv", data, "ID", "Dialogue", "Automatic Summary"
    )
    scores = source_rows(
        "MTS-Dialog-Manual-Scores4CorrelationStudy.csv", data, "FactualPrecision", "HallucinationRate"
    )
    found: dict[tuple[int, str], list[NoteStatement]] = {}
    for row, score in zip(summaries, scores, strict=True):
        precision, invented = float(score.text("FactualPrecision")), float(score.text("HallucinationRate"))
        dialogue, summary = row.text("Dialogue"), row.text("Automatic Summary")
        label, kind = (
            ("supported", "faithful") if precision == 1 and not invented else ("not stated", "natural")
        )
        if precision or invented:
            note_id = f"mts-dialogue/validation-{row.text('ID')}"
            repeats = found.setdefault((int(row.text("ID")), " ".join(summary.lower().split())), [])
            repeats.append(NoteStatement(note_id, dialogue, summary, label, kind))
    return [rows[0] for _, rows in sorted(found.items()) if len({row.kind for row in rows}) == 1]


def read_news_summaries(data: str | Path | None = None) -> list[NoteStatement]:
    """Read six language models' summaries of news from RAGTruth, as faithful if people marked no error."""
    path = (data_folder(data) or Path()) / "ragtruth" / "ragtruth_summary_part.jsonl"
    if not path.is_file():
        raise MissingData(f"There is no file {path}.", "docs/check/accuracy.md says what it holds.")
    rows = []
    for article in map(json.loads, path.read_bytes().splitlines()[::_EVERY]):
        for one in article["responses"]:
            judged = ("not stated", "natural") if one["labels"] else ("supported", "faithful")
            rows.append(
                NoteStatement(f"ragtruth/{article['source_id']}", article["source"], one["response"], *judged)
            )
    return rows
