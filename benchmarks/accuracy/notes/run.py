"""Run one system over the statements or over summaries that people scored, and record its answers.

python -m benchmarks.accuracy.notes.run checker checker
python -m benchmarks.accuracy.notes.run stock-large OWNER/NAME --windows --split mts-dialog
"""

import argparse
import itertools
import json
import sys
import time
from pathlib import Path
from typing import Any

from tqdm import tqdm

from benchmarks.accuracy.notes.checkers import Checker, verify_checker, window_checker
from benchmarks.accuracy.notes.scored_summaries import read_news_summaries, read_scored_summaries
from biomtdnn.cli.main import guarded
from biomtdnn.data.note_statements import NoteStatement, read_statements
from biomtdnn.files.locations import model_path
from biomtdnn.files.storage import write_text
from biomtdnn.inference.precisions import PRECISIONS
from biomtdnn.models.manifest import read_manifest
from biomtdnn.models.stock import is_stock
from biomtdnn.text.document import Document

SUMMARIES = {"mts-dialog": read_scored_summaries, "ragtruth": read_news_summaries}
LETTERS = {"supported": "S", "contradicted": "C", "not stated": "N"}


def read_rows(split: str) -> list[NoteStatement]:
    return SUMMARIES[split]() if split in SUMMARIES else read_statements(split)


def answer_note(check: Checker, rows: list[NoteStatement], are_summaries: bool) -> dict[str, Any]:
    """Answer the rows of one note. A summary gets the answer of its least supported sentence."""
    parts = [
        Document.parse(row.statement, is_summary=True).statements() if are_summaries else [row.statement]
        for row in rows
    ]
    parts = [own or [row.statement] for own, row in zip(parts, rows, strict=True)]
    began = time.process_time()
    flat = iter(check(rows[0].note, [sentence for own in parts for sentence in own]))
    seconds = time.process_time() - began
    worst = [
        min(itertools.islice(flat, len(own)), key=lambda one: (one[0] == "supported", one[1]))
        for own in parts
    ]
    return {
        "verdicts": "".join(LETTERS[verdict] for verdict, _ in worst),
        "supported": [round(probability, 3) for _, probability in worst],
        "cpu_seconds": seconds,
    }


def describe(model: str) -> str:
    if is_stock(model):
        return model
    manifest = read_manifest(model_path(model))
    stages = "; ".join(", ".join(tasks) for tasks in manifest.stages)
    return f"{manifest.encoder}, trained on {stages}; second reader {manifest.second_reader}"


def run(arguments: argparse.Namespace) -> None:
    check = (
        window_checker(arguments.model, arguments.precision)
        if arguments.windows
        else verify_checker(
            arguments.model,
            arguments.precision,
            terminology=arguments.terminology,
            second_reader=arguments.second_reader,
        )
    )
    notes = [list(rows) for _, rows in itertools.groupby(read_rows(arguments.split), lambda row: row.note_id)]
    target = arguments.output / arguments.split / f"{arguments.name}.json"
    unfinished = target.with_suffix(".unfinished")  # a slow system resumes from this
    system = {
        key: getattr(arguments, key) for key in ("windows", "precision", "terminology", "second_reader")
    }
    system = {"model": describe(arguments.model)} | system
    earlier = json.loads(unfinished.read_bytes()) if unfinished.exists() else {}
    done = earlier["notes"] if earlier.get("system") == system else []
    for rows in tqdm(notes[len(done) :], unit=" notes", disable=None):
        done.append(answer_note(check, rows, arguments.split in SUMMARIES))
        write_text(unfinished, json.dumps({"system": system, "notes": done}))
    record = {
        "format": 1,
        **system,
        "cpu_seconds": round(sum(note["cpu_seconds"] for note in done), 1),
        "verdicts": "".join(note["verdicts"] for note in done),
        "supported": [probability for note in done for probability in note["supported"]],
    }
    write_text(target, json.dumps(record) + "\n")
    unfinished.unlink()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", help="of the record")
    parser.add_argument("model", help="a saved or stock model")
    parser.add_argument("--windows", action="store_true", help="run a stock model without biomtdnn")
    parser.add_argument("--split", choices=("dev", "test", *SUMMARIES), default="test")
    parser.add_argument("--terminology")
    parser.add_argument("--second-reader")
    parser.add_argument("--precision", choices=PRECISIONS)
    parser.add_argument("--output", type=Path, default=Path("results/notes"))
    return guarded(lambda: run(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
