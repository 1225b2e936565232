"""Files that are whole or absent, and that say which version of their format they are."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from biomtdnn.errors import BiomtdnnError


class ForeignFile(BiomtdnnError):
    """Another program's file, under a name that biomtdnn uses too."""


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path to write a file or folder at. It takes `target`'s place only once it is whole on disk."""
    # A folder of its own also catches the temporary files of a library that is killed while it writes.
    workspace = target.with_name(f".{target.name}.partial")
    try:
        shutil.rmtree(workspace, ignore_errors=True)
        workspace.mkdir(parents=True)
        draft = workspace / target.name
        yield draft
        for path in [*draft.rglob("*"), draft]:
            _flush(path)
        draft.replace(target)
        _flush(target.parent)
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BiomtdnnError(f"Cannot write {target}: {cause}. What was saved before is intact.") from None
    finally:
        shutil.rmtree(workspace, ignore_errors=True)


def _flush(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_text(target: Path, text: str) -> None:
    with replacing(target) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def file_version(path: Path) -> tuple[int, int]:
    """Changes when the file does."""
    status = path.stat()
    return status.st_ctime_ns, status.st_size


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """For files that are never changed in place. A hard link takes no room, where the disk allows one."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    try:
        values = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise BiomtdnnError(f"Cannot read {path}: {error}.") from None
    return check_version(values, path, newest)


def check_version(values: Any, path: Path, newest: int) -> dict[str, Any]:
    if not isinstance(values, dict) or not isinstance(values.get("format"), int):
        raise ForeignFile(f"{path} was not written by biomtdnn: it states no format.")
    if values["format"] > newest:
        raise BiomtdnnError(
            f"{path} has format {values['format']}, and this biomtdnn reads up to {newest}. Upgrade biomtdnn."
        )
    return values
