"""Keeps downloads, built terminologies and tokenizers in the cache, where one process makes each for all."""

import hashlib
import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import cache_folder
from biomtdnn.files.storage import replacing

DOWNLOADS, TERMINOLOGIES, ENCODERS = "downloads", "terminologies", "encoders"

log = logging.getLogger(__name__)

Opened = TypeVar("Opened")


def entry_folder(section: str, key: str) -> Path:
    """Return the folder in which the cache keeps the entry for `key`, whether or not it exists."""
    return cache_folder() / section / hashlib.sha256(key.encode()).hexdigest()[:16]


def read_or_write(entry: Path, read: Callable[[Path], Opened], write: Callable[[Path], None]) -> Opened:
    """Return `read(entry)`. If that refuses the entry, as absent or damaged, have `write` fill a new one.

    Of several processes that need the entry at once, one writes it while the others wait.
    """
    _remove_abandoned_drafts()
    with suppress(BiomtdnnError):
        return read(entry)
    with replacing(entry, wait=True) as draft:
        with suppress(BiomtdnnError):
            return read(entry)  # another process wrote it while this one waited
        shutil.rmtree(entry, ignore_errors=True)
        draft.mkdir()
        write(draft)
    return read(entry)


def cached(what: str, key: object, read: Callable[[Path], Opened], write: Callable[[Path], None]) -> Opened:
    """Open the terminology or term index that `key` identifies, building it first if need be."""
    entry = entry_folder(TERMINOLOGIES, repr(key))

    def build(draft: Path) -> None:
        log.info("Building %s, once, in %s", what, entry)
        write(draft)

    return read_or_write(entry, read, build)


def _remove_abandoned_drafts() -> None:
    """Remove what killed builds and downloads left. A draft that is in use, or not ours to remove, stays."""
    folders = [cache_folder() / kind for kind in (DOWNLOADS, TERMINOLOGIES, ENCODERS)]
    with suppress(OSError):
        for draft in [draft for folder in folders for draft in folder.glob(".*.partial")]:
            with suppress(BiomtdnnError), replacing(draft.with_name(draft.name.split(".")[1])):
                pass  # to become an entry's writer is to clear its drafts
