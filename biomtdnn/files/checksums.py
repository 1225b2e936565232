"""Checksums that reveal a damaged or replaced file. They guard against accidents, not against forgery."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import xxhash

from biomtdnn.errors import BiomtdnnError

new_checksum: Any = xxhash.xxh3_64  # it reads gigabytes a second, and so adds little to loading a model


def file_checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, new_checksum).hexdigest()


def record_checksums(folder: Path, paths: Iterable[Path]) -> dict[str, str]:
    """Return the checksum of each file among `paths`, by its name relative to `folder`."""
    files = sorted(filter(Path.is_file, paths))
    return {path.relative_to(folder).as_posix(): file_checksum(path) for path in files}


def require_unchanged(folder: Path, checksums: Mapping[str, str], remedy: str) -> None:
    """Refuse the first listed file that is missing or has changed, by its name."""
    for name, expected in checksums.items():
        try:
            changed = file_checksum(folder / name) != expected
        except OSError as error:
            raise BiomtdnnError(f"Cannot read {folder / name}: {error.strerror}. {remedy}") from None
        if changed:
            raise BiomtdnnError(f"{folder / name} is damaged or has changed since it was saved. {remedy}")
