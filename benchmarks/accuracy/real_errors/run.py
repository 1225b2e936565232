"""Review the labelled machine-written notes with a model, and record its flags. A killed run resumes.

python -m benchmarks.accuracy.real_errors.run checker checker
python -m benchmarks.accuracy.real_errors.tables
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from tqdm import tqdm

from benchmarks.accuracy.real_errors.agreement import overlap
from biomtdnn.checking.checker import Checker
from biomtdnn.checking.findings import MAJOR, Verdict
from biomtdnn.checking.word_places import word_places
from biomtdnn.cli.main import guarded
from biomtdnn.data.real_errors import LabelledNote, read_labelled_notes
from biomtdnn.files.storage import write_text
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.inference.precisions import PRECISIONS
from biomtdnn.text.tokens import word_extents


def answer_note(checker: Checker, note: LabelledNote) -> list[dict[str, Any]]:
    """Answer each labelled sentence by the verdicts that overlap it, however the checker cuts the note."""
    gathered = list(checker.gather(note.transcript, note.text))
    verdicts, answers = list(checker.decide(gathered)), []
    for sentence in note.sentences:
        own = [
            (verdict, windows)
            for verdict, (_, windows) in zip(verdicts, gathered, strict=True)
            if overlap([(sentence.start, sentence.end)], [(verdict.start or 0, verdict.end or 0)])
        ]
        read = [(one.start, one.end) for _, windows in own for window in windows for one in window.passages]
        doubted = [place for verdict, _ in own for place in _doubted_words(verdict, note.text)]
        answers.append(
            {
                "flagged": any(verdict.flagged for verdict, _ in own),
                "support": round(min((verdict.support for verdict, _ in own), default=1), 3),
                "evidence_read": sum(overlap([turn], read) for turn in sentence.evidence),
                "marks_wrong_words": overlap(doubted, sentence.wrong or []),
                "doubted_words": len(doubted),
                "called_major": any(verdict.severity == MAJOR for verdict, _ in own),
            }
        )
    return answers


def _doubted_words(verdict: Verdict, summary: str) -> list[tuple[int, int]]:
    """Give the place in the summary of each word that a verdict's spans cover."""
    places = word_places(verdict.statement, summary, verdict.start or 0, verdict.end or 0)
    spans = [(span.start, span.end) for span in verdict.spans]
    words = zip(word_extents(verdict.statement), places, strict=True)
    return [place for own, place in words if place and overlap([own], spans)]


def run(arguments: argparse.Namespace) -> None:
    options = Options(precision=arguments.precision, second_reader=arguments.second_reader)
    checker = Checker(load_engine(arguments.model, options))
    target = arguments.output / arguments.split / f"{arguments.name}.json"
    unfinished = target.with_suffix(".unfinished")
    record = {"format": 1, "model": checker.model}
    earlier = json.loads(unfinished.read_bytes()) if unfinished.exists() else {}
    done = earlier["notes"] if record.items() <= earlier.items() else []
    for note in tqdm(read_labelled_notes(arguments.split)[len(done) :], unit=" notes", disable=None):
        done.append(answer_note(checker, note))
        write_text(unfinished, json.dumps(record | {"notes": done}))
    answers = [answer for note in done for answer in note]
    write_text(target, json.dumps(record | {key: [one[key] for one in answers] for key in answers[0]}) + "\n")
    unfinished.unlink()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", help="of the record")
    parser.add_argument("model", help="a saved or stock model")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--second-reader")
    parser.add_argument("--precision", choices=PRECISIONS)
    parser.add_argument("--output", type=Path, default=Path("results/real-errors"))
    return guarded(lambda: run(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
