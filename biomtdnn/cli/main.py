"""The `biomtdnn` command. Commands import what they need when they run, so that help is instant."""

import argparse
import atexit
import gc
import importlib.metadata
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence

from biomtdnn.cli import (
    ablate,
    adapt,
    check,
    compare,
    example,
    inference,
    pack,
    review,
    serve,
    studies,
    terminology,
    training,
    vectors,
    verify,
)
from biomtdnn.errors import BiomtdnnError

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def build_parser() -> argparse.ArgumentParser:
    description = "Natural language inference on clinical text."
    parser = argparse.ArgumentParser(prog="biomtdnn", description=description)
    version = f"biomtdnn {importlib.metadata.version('biomtdnn')}"
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    checking = (verify, review, compare, serve, pack)
    learning = (training, ablate, studies, adapt)
    for group in (example, *learning, check, inference, *checking, terminology, vectors):
        group.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # this is the whole process, and not a call from another program
        # Importing torch and transformers makes millions of lasting objects for each collection to walk.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    parser = build_parser()
    arguments, rest = parser.parse_known_args(argv)
    if hasattr(arguments, "overrides") and not any(word.startswith("-") for word in rest):
        arguments.overrides = [*arguments.overrides, *rest]  # argparse leaves those that follow a flag
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return guarded(lambda: arguments.run(arguments))


def guarded(action: Callable[[], object]) -> int:
    """Run a command with logs on standard error and one message for a user's mistake; give its status."""
    handler, log = logging.StreamHandler(sys.stderr), logging.getLogger("biomtdnn")
    log.addHandler(handler)
    log.setLevel(logging.INFO if training.is_main_process() else logging.ERROR)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows gives a pipe or a file its code page, which lacks a path's arrows and many people's names.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        action()
        sys.stdout.flush()
    except BiomtdnnError as error:
        print(f"biomtdnn: {error}", file=sys.stderr)
        return error.status
    except KeyboardInterrupt as stop:
        print(f"biomtdnn: {str(stop) or 'Stopped.'}", file=sys.stderr)
        return 130
    except OSError as error:
        closed_pipe = isinstance(error, BrokenPipeError)  # as in `biomtdnn predict … | head`
        if not closed_pipe:
            place = error.filename or "Cannot go on"
            print(f"biomtdnn: {place}: {error.strerror or error}.", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:  # Python would complain of the unwritten output again at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141 if closed_pipe else 1
    finally:
        log.removeHandler(handler)
    return 0
