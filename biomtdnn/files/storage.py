"""Writes files that are either whole or absent, and reads files that state the version of their format."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from biomtdnn.errors import BiomtdnnError


class ForeignFile(BiomtdnnError):
    """The error for a file that has one of biomtdnn's file names, but was written by another program."""


@contextmanager
def replacing(target: Path, wait: bool = False) -> Iterator[Path]:
    """Yield a path to write a file or folder at, which takes `target`'s place once it is whole on disk.

    If the block fails or writes nothing, `target` stays as it was. A second writer of the same target is
    refused, or with `wait` enters the block after the first has finished.
    """
    # A folder of its own also catches the temporary files of a library that is killed while it writes.
    workspace = target.with_name(f".{target.name}.partial")
    # A writer that fails takes back the folders that it made, unless others may be waiting in them.
    new_parents = [] if wait else [parent for parent in target.parents if not os.path.exists(parent)]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with exclusive_lock(workspace.with_suffix(".lock.partial"), wait), ExitStack() as cleanup:
            shutil.rmtree(workspace, ignore_errors=True)  # a killed writer's
            cleanup.callback(shutil.rmtree, workspace, ignore_errors=True)
            workspace.mkdir()
            draft = workspace / target.name
            yield draft
            if draft.exists():
                for path in [*draft.rglob("*"), draft]:
                    _flush(path)
                draft.replace(target)
                _flush(target.parent)
    except Timeout:
        problem = f"Another run is writing {target}."
        raise BiomtdnnError(problem, "Wait for it, or name another output.") from None
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BiomtdnnError(f"Cannot write {target}: {cause}. What was saved before is intact.") from None
    finally:
        with suppress(OSError):  # not empty
            for parent in new_parents:
                parent.rmdir()


@contextmanager
def exclusive_lock(path: Path, wait: bool = False) -> Iterator[None]:
    """Hold a lock on the file `path`, and remove the file afterwards. Raise `Timeout` if the lock is taken.

    The system releases the lock when its process dies, so a killed holder blocks nobody.
    """
    with FileLock(path, blocking=wait):
        try:
            yield
        finally:
            # Removed before the release, never after: a process that has it open and then gets the lock
            # finds the file gone, and filelock starts again with a new one.
            with suppress(OSError):
                path.unlink()


def claim_output(folder: Path, command: str, held: ExitStack) -> None:
    """Make a command's output folder, and keep other such commands out of it until `held` closes."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held.enter_context(exclusive_lock(folder / "unfinished.lock"))
    except Timeout:
        raise BiomtdnnError(
            f"Another {command} is writing {folder}.", "Wait, or name another --output."
        ) from None
    except OSError as error:
        raise BiomtdnnError(
            f"--output must be a folder that can be written: {folder}: {error.strerror}."
        ) from None


def _flush(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_text(target: Path, text: str) -> None:
    """Replace `target` with `text` in UTF-8, leaving its line ends as they are."""
    with replacing(target) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def file_version(path: Path) -> tuple[int, int]:
    """Return a value that changes whenever the file does, for use as a cache key."""
    status = path.stat()
    return status.st_ctime_ns, status.st_size


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """Hard-link a file that is never changed in place, to save room, or copy it if the disk has no links."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """Read a JSON object, refusing one whose `format` is absent or above `newest`."""
    try:
        values = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise BiomtdnnError(f"Cannot read {path}: {error}.") from None
    return check_version(values, path, newest)


def check_version(values: Any, path: Path, newest: int) -> dict[str, Any]:
    """Return `values`, which were read from `path`, if they state a `format` of at most `newest`."""
    if not isinstance(values, dict) or not isinstance(values.get("format"), int):
        raise ForeignFile(f"{path} was not written by biomtdnn: it states no format.")
    if values["format"] > newest:
        problem = f"{path} has format {values['format']}, and this biomtdnn reads up to {newest}."
        raise BiomtdnnError(problem, "Upgrade biomtdnn.")
    return values
