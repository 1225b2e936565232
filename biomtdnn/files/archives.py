"""Reads plain, gzipped and zipped files alike, never unpacking to disk, so licensed text leaves no copy."""

import gzip
import io
import itertools
import math
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from tqdm import tqdm

from biomtdnn.errors import BiomtdnnError

GB = 10**9
MAX_LINE = 1_000_000  # characters
MAX_ARCHIVE = 100 * GB  # unpacked
MAX_NESTING = 2  # a UMLS download is a zip of zips
ARCHIVE_SUFFIXES = (".zip", "-meta.nlm")
ZIP_START = b"PK\x03\x04"
STDIN = Path("-")
_CHUNK_BYTES = 1 << 18

_ProgressBar = partial(tqdm, unit="B", unit_scale=True, delay=2, leave=False)


@dataclass(frozen=True)
class SourceFile:
    """A file to read: one on disk or in a zip, gzipped or not, or standard input."""

    path: Path  # on disk; for a member, that of the outermost zip
    member: str = ""  # the path within that zip
    sheet: str | None = None  # of a workbook
    parts: Iterable[Callable[[], Any]] = ()  # each opens a piece of it; with none, `path` is opened
    size: int = 0  # bytes in `parts`
    encoding: str | None = None  # of a table, from --encoding; "" if that option was offered and not given

    @classmethod
    def at(cls, place: str | Path, encoding: str | None = None) -> "SourceFile":
        """Return the file that a user names by a path, by "-" or as BOOK.xlsx#SHEET."""
        path = Path(place).expanduser()
        named = re.fullmatch(r"(.+?\.xls[xm])#(.+)", path.name, re.IGNORECASE)
        if named and not path.exists():
            return cls(path.with_name(named[1]), sheet=named[2], encoding=encoding)
        return cls(path, encoding=encoding)

    def __str__(self) -> str:
        return self.title if self.path == STDIN else str(self.full_path.parent / self.title)

    def exists(self) -> bool:
        return self.path == STDIN or self.path.exists()

    @property
    def full_path(self) -> Path:
        return self.path / self.member

    @property
    def name(self) -> str:
        return self.full_path.name

    @property
    def title(self) -> str:
        """Name the file for results, without its folder, since a local path may reveal too much."""
        if self.path == STDIN:
            return "standard input"
        return f"{self.name}#{self.sheet}" if self.sheet else self.name

    @property
    def stem(self) -> str:
        return "input" if self.path == STDIN else PurePosixPath(re.sub(r"(?i)\.gz$", "", self.name)).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    def twice(self) -> tuple["SourceFile", "SourceFile"]:
        """Give the file for two readings. What the first takes from a pipe stays in memory for the second."""
        if self.path != STDIN and self.path.is_file():
            return self, self

        def read_pipe() -> Iterator[bytes]:
            with nullcontext(sys.stdin.buffer) if self.path == STDIN else self.path.open("rb") as pipe:
                yield from iter(partial(pipe.read, _CHUNK_BYTES), b"")

        chunks = itertools.tee(read_pipe())
        first, second = (replace(self, parts=(partial(io.BytesIO, chunk) for chunk in own)) for own in chunks)
        return first, second

    @contextmanager
    def open(self, limit: float = math.inf, show_progress: bool = False) -> Iterator[Any]:
        """Yield a buffered stream of the content, gunzipped if need be. Only a plain file's can seek.

        A zip's member, a gzip or a file from `list_files` is refused if it holds over `limit` bytes.
        """
        too_large = BiomtdnnError(
            f"{self} holds more than {limit / GB:g} GB, the limit for a file of its kind. "
            "Check that it is the file as released."
        )
        if self.size > limit:
            raise too_large
        unpacked = 0

        def count(size: int) -> None:
            nonlocal unpacked
            if (unpacked := unpacked + size) > limit:
                raise too_large

        with _explaining_errors(self), ExitStack() as stack:
            stream: Any
            if self.parts:
                hidden = None if show_progress else True  # None hides it unless on a terminal
                bar = stack.enter_context(_ProgressBar(desc=self.name, total=self.size, disable=hidden))
                stream = stack.enter_context(io.BufferedReader(_JoinedStreams(self.parts, bar.update)))
            elif self.path == STDIN:
                # A buffer of its own waits for enough of a slow pipe to peek at.
                stream = io.BufferedReader(sys.stdin.buffer)
                stack.callback(stream.detach)
            else:
                stream = stack.enter_context(self.path.open("rb"))
            if stream.peek(2).startswith(b"\x1f\x8b"):
                gunzipped = _JoinedStreams([partial(gzip.open, stream)], count)
                stream = stack.enter_context(io.BufferedReader(gunzipped))
            yield stream

    def lines(self, limit: int) -> Iterator[tuple[int, str]]:
        """Yield each line that is not blank, without its line end, after its number from 1."""
        with self.open(limit, show_progress=True) as stream:
            text = io.TextIOWrapper(stream, "utf-8-sig", newline="\n")
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise BiomtdnnError(f"{self}, line {number}: longer than {MAX_LINE:,} characters.")
                if not line.isspace():
                    yield number, line.rstrip("\r\n")

    def head(self) -> bytes:
        """Return the first 16 KiB of the content, by which to recognise its format."""
        with self.open() as stream:
            return stream.read(16_384)

    def members(self, bounded: bool = False) -> list["SourceFile"]:
        """List the files in this zip, which stays open until the last of them is dropped.

        `bounded` refuses bzip2 and LZMA, of which a single read can unpack to any size.
        """
        with _explaining_errors(self):
            try:
                archive = zipfile.ZipFile(next(iter(self.parts))() if self.member else self.path)
            except (zipfile.BadZipFile, UnicodeDecodeError):
                raise BiomtdnnError(
                    f"{self} is not a whole zip file: it is damaged or cut off, or a login page was saved "
                    "in its place. Download it again."
                ) from None
        if sum(info.file_size for info in archive.infolist()) > MAX_ARCHIVE:
            raise BiomtdnnError(f"{self} unpacks to more than {MAX_ARCHIVE / GB:g} GB, the limit for a zip.")

        def open_member(info: zipfile.ZipInfo) -> Any:
            if info.flag_bits & 1:
                raise BiomtdnnError(f"{self} needs a password. Unpack it and name the folder.")
            if bounded and info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BiomtdnnError(f"{self} uses an unusual compression. Unpack it and name the folder.")
            return archive.open(info)

        def member(info: zipfile.ZipInfo) -> SourceFile:
            name = PurePosixPath(self.member, info.filename.replace("\\", "/").lstrip("/"))
            return SourceFile(self.path, str(name), parts=[partial(open_member, info)], size=info.file_size)

        return [member(info) for info in archive.infolist() if not info.is_dir()]


class _JoinedStreams(io.RawIOBase):
    """Reads several streams as one, and tells `report` the size in bytes of each read."""

    def __init__(self, parts: Iterable[Callable[[], Any]], report: Callable[[int], object]) -> None:
        def read_parts() -> Generator[bytes, None, None]:
            for part in parts:
                with part() as stream:
                    while chunk := stream.read(_CHUNK_BYTES):
                        report(len(chunk))
                        yield chunk

        self._chunks, self._rest = read_parts(), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def close(self) -> None:
        self._chunks.close()
        super().close()


@contextmanager
def _explaining_errors(file: SourceFile) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile):
        raise BiomtdnnError(f"{file} is damaged or cut off. Copy or download it again.") from None
    except UnicodeDecodeError:
        raise BiomtdnnError(f"{file} is not UTF-8 text. Give it as plain UTF-8, gzipped or not.") from None
    except (OSError, NotImplementedError) as error:
        raise BiomtdnnError(f"Cannot read {file}: {getattr(error, 'strerror', None) or error}.") from None


def file_on_disk(path: Path) -> Path:
    """Return the zip that `path` leads into, as `glove.zip/glove.txt` does, or else `path`."""
    return next((p for p in path.parents if p.suffix.lower() == ".zip" and p.is_file()), path)


def paths_under(source: Path) -> list[Path]:
    """List the files at any depth of a folder, sorted and without hidden ones. A file lists itself."""
    if source.is_dir():
        paths = (path for path in source.rglob("*") if path.is_file())
        return sorted(path for path in paths if not _is_hidden(path.relative_to(source)))
    if not source.is_file():
        raise BiomtdnnError(f"There is no terminology at {source}: no such file or folder.")
    return [source]


def list_files(source: Path) -> Iterator[SourceFile]:
    """Yield every file at or under `source`, with the members of each zip in place of the zip."""
    for path in paths_under(source):
        file = SourceFile(path, parts=[partial(path.open, "rb")], size=path.stat().st_size)
        yield from _expand_zips(file, MAX_NESTING, path == source and file.head().startswith(ZIP_START))


def _expand_zips(file: SourceFile, depth: int, is_zip: bool = False) -> Iterator[SourceFile]:
    if depth and (is_zip or file.name.lower().endswith(ARCHIVE_SUFFIXES)):
        for member in sorted(file.members(bounded=True), key=str):
            if not _is_hidden(Path(member.member)):
                yield from _expand_zips(member, depth - 1)
    else:
        yield file


def _is_hidden(path: Path) -> bool:
    return any(part == "__MACOSX" or part.startswith(".") for part in path.parts)
