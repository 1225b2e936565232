"""The example command, which shows the checker at work on an invented visit that comes with the package."""

import argparse
import shlex
from typing import Any

from biomtdnn.cli.options import add_answer_options, add_model, add_second_reader, open_model
from biomtdnn.files.locations import CHECKER, builtin_folder


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("example", help="see the checker at work on a bundled transcript and note")
    add_model(parser, default=CHECKER)
    add_answer_options(parser)
    add_second_reader(parser)
    parser.set_defaults(run=_example)


def _example(arguments: argparse.Namespace) -> None:
    from biomtdnn.checking.checker import Checker
    from biomtdnn.reports.review.text import flags_as_text

    files = [builtin_folder("example") / name for name in ("transcript.txt", "note.txt")]
    transcript, note = (file.read_text(encoding="utf-8") for file in files)
    review = Checker(open_model(arguments), arguments.task).review(transcript, note)
    command = ["biomtdnn", "verify", arguments.model, "TRANSCRIPT.txt", "NOTE.txt"]
    command += ["--task", arguments.task] if arguments.task else []
    print("This is an invented visit, and a note of it with three errors of the kinds that summarisers make.")
    print('They are "numbness", the vital signs and "as needed". A checker can miss any of them.')
    print(f"  Transcript: {files[0]}\n  Note:       {files[1]}\n")
    print(flags_as_text(review, note))
    print(f"\nTo check a note of your own:\n  {shlex.join(command)}")
