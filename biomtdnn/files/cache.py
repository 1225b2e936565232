"""Folders that appear whole or not at all, and those of them that are kept in the cache."""

import hashlib
import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import cache_folder

logger = logging.getLogger(__name__)

Opened = TypeVar("Opened")


def cached(what: str, key: object, read: Callable[[Path], Opened], write: Callable[[Path], None]) -> Opened:
    """`read` the cache's folder for `key`. If that fails, one process calls `write` while the others wait."""
    out = cache_folder() / "terminologies" / hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    with suppress(BiomtdnnError):
        return read(out)
    with _writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(out.with_suffix(".lock")):
            with suppress(BiomtdnnError):
                return read(out)  # another process built it while this one waited
            shutil.rmtree(out, ignore_errors=True)  # whatever a cache cleaner left of it
            logger.info("Building %s, once, in %s", what, out)
            with staged(out) as folder:
                write(folder)
    return read(out)


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """An empty folder that becomes `out` in one step if the block succeeds, and is removed if not."""
    out = out.resolve()
    nearest = next(parent for parent in out.parents if parent.exists())
    with _writing(out), tempfile.TemporaryDirectory(prefix=".building-", dir=nearest) as temporary:
        folder = Path(temporary, "terminology")
        folder.mkdir()
        yield folder
        out.parent.mkdir(parents=True, exist_ok=True)
        folder.rename(out)


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BiomtdnnError(f"Cannot write {out}: {error.strerror or error}.") from None
