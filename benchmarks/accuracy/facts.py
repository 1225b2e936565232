"""Count the facts written on real notes, and draw a seeded sample of them to be read and labelled.

    python -m benchmarks.accuracy.facts --half test --sample 200
    python -m benchmarks.accuracy.facts --half test --labels results/facts/test.tsv > results/facts/test.json

Each note is a premise. Its hypothesis is a sentence of another note of its set. Such a hypothesis seldom
calls up a terminology's fact, so with --ask it names a synonym or an ancestor of one of the note's concepts.
The counts are printed as JSON, and then the sample, one fact a line with the words around it.

A file of labels has the columns corpus, id, start, end, source, meaning and label, which is true or false.
The meaning is given as a checksum, so that the file holds no word of a note.
"""

import argparse
import csv
import json
import random
import re
import sys
import zlib
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

from benchmarks.corpora.clinical_notes import CORPORA, HALVES, Note, read_notes
from biomtdnn.cli.main import guarded
from biomtdnn.data.loading import load_split
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import data_folder
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.knowledge.facts.writer import Fact, FactWriter
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.knowledge.terminology.sources import open_terminology

SEED = 0
_CONTEXT = 70  # characters shown on each side of a fact


def other_sentences(notes: list[Note]) -> list[str]:
    """Draw a sentence for each note from the next note."""
    draw = random.Random(SEED)
    return [draw.choice(re.split(r"(?<=\w\.)\s+", note.text.strip())) for note in notes[1:] + notes[:1]]


def questions(notes: list[Note], writer: FactWriter) -> list[str]:
    """Write for each note a claim about one of its concepts, or one that is up to three edges above it."""
    draw, claims = random.Random(SEED), []
    for mentions in writer.linker.link([note.text for note in notes]):
        if not mentions:
            claims.append("")
            continue
        id = draw.choice(mentions).id
        for _ in range(draw.randrange(4)):
            id = draw.choice(writer.terminology.parents(id) or [id])
        concept = writer.terminology.concept(id)
        names = [name for name in (concept.name, *concept.synonyms) if "," not in name]
        claims.append(f"The patient has {draw.choice(names or [concept.name]).lower()}.")
    return claims


def facts_on_notes(notes: list[Note], writer: FactWriter, ask: bool) -> list[tuple[Note, Fact]]:
    hypotheses = questions(notes, writer) if ask else other_sentences(notes)
    found, _ = writer.facts([(note.text, one) for note, one in zip(notes, hypotheses, strict=True)])
    pairs = [(note, fact) for note, facts in zip(notes, found, strict=True) for fact in facts]
    return [(note, fact) for note, fact in pairs if fact.source == "terminology" or not ask]


def draw_sample(facts: list[tuple[Note, Fact]], size: int) -> list[tuple[Note, Fact]]:
    """Draw equally from each set, so that the largest does not hide the others."""
    draw, sample = random.Random(SEED), []
    for corpus in CORPORA:
        own = [pair for pair in facts if pair[0].corpus == corpus]
        sample += draw.sample(own, min(size // len(CORPORA), len(own)))
    return sample


def identity(note: Note, fact: Fact) -> tuple[str, ...]:
    checksum = f"{zlib.crc32(fact.meaning.encode()):08x}"
    return note.corpus, note.id, str(fact.start), str(fact.end), fact.source, checksum


def score_labels(path: Path, facts: list[tuple[Note, Fact]]) -> dict:
    """Return the share that is false, with its exact interval, and how many facts are still written."""
    if not path.is_file():
        raise BiomtdnnError(f"{path} is missing.")
    with path.open(encoding="utf-8", newline="") as stream:
        _, *rows = csv.reader(stream, delimiter="\t")
    if not rows or any(row[-1:] not in (["true"], ["false"]) for row in rows):
        raise BiomtdnnError(f"{path}: each row after the header must end in true or false.")
    false = [row for row in rows if row[-1] == "false"]
    written = {identity(*pair) for pair in facts}
    return {
        "labelled_by": "a language model",
        "read": len(rows),
        "false": len(false),
        "share_false": round(len(false) / len(rows), 4),
        "interval_95": [round(end, 4) for end in binomtest(len(false), len(rows)).proportion_ci()],
        "read_by_source": dict(Counter(row[4] for row in rows)),
        "false_by_source": dict(Counter(row[4] for row in false)),
        "still_written": sum(tuple(row[:-1]) in written for row in rows),
    }


def in_context(note: Note, fact: Fact) -> str:
    before = note.text[max(fact.start - _CONTEXT, 0) : fact.start]
    shown = f"{before}«{fact.text} ({fact.meaning})»{note.text[fact.end : fact.end + _CONTEXT]}"
    return re.sub(r"\s*\n\s*", " ⏎ ", shown)


def report(
    data: Path | None, terminology_name: str, half: str, size: int, ask: bool, labels: Path | None
) -> None:
    if data is None:
        raise BiomtdnnError("Name the data folder with --data or $BIOMTDNN_DATA.")
    terminology = open_terminology(terminology_name, data)
    writer = FactWriter(terminology, open_linker(terminology), FactLists.read())
    notes = read_notes(data, half)
    facts = facts_on_notes(notes, writer, ask)
    pairs = [
        (one.first, one.second or "") for one in load_split(load_task("clinical-sample"), "dev").examples
    ]
    on_pairs, _ = writer.facts(pairs)
    counts = {
        "notes": len(notes),
        "facts_on_notes": dict(Counter(fact.source for _, fact in facts)),
        "facts_on_clinical_sample_dev": dict(Counter(fact.source for row in on_pairs for fact in row)),
    }
    print(json.dumps(counts | score_labels(labels, facts), indent=2) if labels else json.dumps(counts))
    for note, fact in draw_sample(facts, size):
        print(*identity(note, fact), in_context(note, fact), sep="\t")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", help="the data folder (default: $BIOMTDNN_DATA)")
    parser.add_argument("--terminology", default="open")
    parser.add_argument("--half", choices=HALVES, default="dev")
    parser.add_argument("--sample", type=int, default=0, help="how many facts to print")
    parser.add_argument("--ask", action="store_true", help="call up the terminology's facts, and keep those")
    parser.add_argument("--labels", type=Path, help="score this file of labels too")
    args = parser.parse_args()
    return guarded(
        lambda: report(
            data_folder(args.data), args.terminology, args.half, args.sample, args.ask, args.labels
        )
    )


if __name__ == "__main__":
    sys.exit(main())
