"""One view of the files in a folder, a zip or a gzip: streamed, bounded and never unpacked to disk."""

import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from tqdm import tqdm

from biomtdnn.errors import BiomtdnnError

GB = 10**9
MAX_LINE = 1_000_000  # characters
MAX_ARCHIVE = 100 * GB  # unpacked
MAX_NESTING = 2  # a UMLS download is a zip of zips
ARCHIVE_SUFFIXES = (".zip", "-meta.nlm")


@dataclass(frozen=True)
class SourceFile:
    """A file on disk or in an archive. `parts` open the pieces that, joined, give its stored bytes."""

    path: PurePosixPath
    size: int
    parts: Sequence[Callable[[], Any]]

    def __str__(self) -> str:
        return str(self.path)

    @contextmanager
    def open(self, limit: int) -> Iterator[IO[bytes]]:
        """The content, gunzipped if need be, which may not pass `limit` bytes."""
        too_large = BiomtdnnError(
            f"{self} holds more than {limit / GB:g} GB, the limit for a file of its kind. "
            "Check that it is the file as released."
        )
        if self.size > limit:
            raise too_large
        progress = tqdm(
            desc=self.path.name,
            total=self.size,
            unit="B",
            unit_scale=True,
            delay=2,
            leave=False,
            disable=None,
        )
        with _reading(self), progress, io.BufferedReader(_Joined(self.parts, progress.update)) as stored:
            if not stored.peek(2).startswith(b"\x1f\x8b"):
                yield stored
                return
            unpacked = 0

            def count(size: int) -> None:
                nonlocal unpacked
                unpacked += size
                if unpacked > limit:
                    raise too_large

            with io.BufferedReader(_Joined([partial(gzip.open, stored)], count)) as stream:
                yield stream

    def lines(self, limit: int) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, numbered from 1, without their ends."""
        with self.open(limit) as stream, io.TextIOWrapper(stream, "utf-8-sig", newline="\n") as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise BiomtdnnError(f"{self}, line {number}: longer than {MAX_LINE:,} characters.")
                if not line.isspace():
                    yield number, line.rstrip("\r\n")

    def head(self) -> bytes:
        with self.open(sys.maxsize) as stream:
            return stream.read(16_384)


class _Joined(io.RawIOBase):
    """Several streams read as one. `report` hears the size of each read."""

    def __init__(self, parts: Sequence[Callable[[], Any]], report: Callable[[int], object]) -> None:
        self._chunks = self._read_parts(parts)
        self._report = report
        self._rest = memoryview(b"")

    @staticmethod
    def _read_parts(parts: Sequence[Callable[[], IO[bytes]]]) -> Any:
        for part in parts:
            with part() as stream:
                yield from iter(partial(stream.read, 1 << 18), b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            self._rest = memoryview(next(self._chunks, b""))
            self._report(len(self._rest))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def close(self) -> None:
        self._chunks.close()
        super().close()


@contextmanager
def _reading(file: object) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile) as error:
        raise BiomtdnnError(f"{file} is cut off or damaged ({error}). Download it again.") from None
    except UnicodeDecodeError:
        raise BiomtdnnError(f"{file} is not UTF-8 text. Use the file as released.") from None
    except OSError as error:
        raise BiomtdnnError(f"Cannot read {file}: {error.strerror or error}.") from None


def files_on_disk(source: Path) -> list[Path]:
    if source.is_dir():
        paths = (path for path in source.rglob("*") if path.is_file())
        return sorted(path for path in paths if not _is_hidden(path.relative_to(source).parts))
    if not source.is_file():
        raise BiomtdnnError(f"There is no terminology at {source}: no such file or folder.")
    return [source]


def list_files(source: Path, archives: ExitStack) -> list[SourceFile]:
    """Every file at or under `source`, archives opened. They can be read until `archives` closes."""
    found = []
    for path in files_on_disk(source):
        file = SourceFile(PurePosixPath(path.as_posix()), path.stat().st_size, [partial(path.open, "rb")])
        if _is_archive(file) or (path == source and file.head().startswith(b"PK\x03\x04")):
            found += _members(file, archives, depth=1)
        else:
            found.append(file)
    return found


def _members(file: SourceFile, archives: ExitStack, depth: int) -> list[SourceFile]:
    with _reading(file):
        archive = archives.enter_context(zipfile.ZipFile(archives.enter_context(file.parts[0]())))
    if sum(info.file_size for info in archive.infolist()) > MAX_ARCHIVE:
        raise BiomtdnnError(f"{file} unpacks to more than {MAX_ARCHIVE / GB:g} GB, the limit for an archive.")
    found = []
    for info in sorted(archive.infolist(), key=lambda info: info.filename):
        name = PurePosixPath(info.filename.replace("\\", "/").lstrip("/"))
        if info.is_dir() or _is_hidden(name.parts):
            continue
        if info.flag_bits & 1:
            raise BiomtdnnError(f"{file} is locked with a password. Unpack it and give the folder.")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BiomtdnnError(f"{file} uses an unusual compression. Unpack it and give the folder.")
        member = SourceFile(file.path / name, info.file_size, [partial(archive.open, info)])
        nested = _is_archive(member) and depth < MAX_NESTING
        found += _members(member, archives, depth + 1) if nested else [member]
    return found


def _is_archive(file: SourceFile) -> bool:
    return file.path.name.lower().endswith(ARCHIVE_SUFFIXES)


def _is_hidden(parts: Sequence[str]) -> bool:
    return any(part == "__MACOSX" or part.startswith(".") for part in parts)
