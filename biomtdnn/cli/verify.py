"""The verify command."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

from biomtdnn.cli.options import add_answer_options, add_encoding, add_model, add_second_reader, open_model
from biomtdnn.errors import BiomtdnnError

_NOT_PLAIN_TEXT = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".gz", ".docx", ".rtf", ".pdf")
_EXPORTS = (*_NOT_PLAIN_TEXT, ".ndjson", ".hl7", ".xml", ".zip")
_WIDEST = 4  # bytes in a character


def add_commands(commands: Any) -> None:
    verify = commands.add_parser("verify", help="check statements against a note or a record")
    add_model(verify)
    add = verify.add_argument
    add("note", metavar="NOTE", help="a text file, an export or a folder of notes; - for standard input")
    add("statements", metavar="STATEMENTS", help="a text file: a summary, or a statement on each line")
    add_encoding(verify)
    add_answer_options(verify)
    add_second_reader(verify)
    verify.set_defaults(run=_verify)


def _verify(arguments: argparse.Namespace) -> None:
    if arguments.note == arguments.statements == "-":
        raise BiomtdnnError("Only one of NOTE and STATEMENTS can be standard input.")

    from tqdm import tqdm

    from biomtdnn.data.notes.reading import read_notes

    path = Path(arguments.note)
    is_export = os.path.isdir(path) or (path.suffix.lower() in _EXPORTS and os.path.isfile(path))
    note = read_notes(path) if is_export else _read(arguments.note, "NOTE", arguments.encoding)
    statements = _read(arguments.statements, "STATEMENTS", arguments.encoding)

    from biomtdnn.checking.checker import Checker  # imports torch, which takes seconds

    verdicts = Checker(open_model(arguments), arguments.task, omissions=False).verify(note, statements)
    quiet = sys.stdout.isatty() or None
    for verdict in tqdm(verdicts, unit=" statements", delay=2, disable=quiet):
        print(json.dumps(verdict.to_dict()))


def _read(file: str, role: str, encoding: str) -> str:
    """Read a text file. Line ends are kept, so that offsets point into the file's own text."""
    from biomtdnn.text.document import MAX_TEXT

    if Path(file).suffix.lower() in _NOT_PLAIN_TEXT:
        raise BiomtdnnError(f"{role} must be plain text, not {file}. For a table of pairs, use predict.")
    try:
        source = sys.stdin.fileno() if file == "-" else file
        with open(source, "rb", closefd=file != "-") as stream:
            content = stream.read(_WIDEST * (MAX_TEXT + 2))
        # UTF-8, or the UTF-16 or UTF-32 that the first bytes state. A code page is never guessed.
        is_cut = len(content) == _WIDEST * (MAX_TEXT + 2)
        text = content.decode(encoding or json.detect_encoding(content), "replace" if is_cut else "strict")
    except OSError as error:
        # The argument is not repeated: it may be the patient's text, given in place of a file's name.
        raise BiomtdnnError(f"{role} must name a text file: {error.strerror}.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise BiomtdnnError(f"{file} is not {encoding or 'UTF-8 or UTF-16'} text. Name its --encoding.")
    if len(text) > MAX_TEXT:
        raise BiomtdnnError(f"{file} has over {MAX_TEXT:,} characters. Split it.")
    if not any(character.isalnum() for character in text):
        raise BiomtdnnError(f"{file} has no text.")
    return text
