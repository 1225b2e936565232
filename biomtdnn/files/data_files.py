"""Finding a file in a folder or a zip, and opening it."""

import glob
import gzip
import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from biomtdnn.errors import BiomtdnnError

SEARCH_DEPTH = 4  # wget leaves PhysioNet's files in physionet.org/files/mednli/1.0.0/
STDIN = Path("-")


@dataclass(frozen=True)
class DataFile:
    """A plain or gzipped file, a member of a zip, or standard input."""

    path: Path
    member: str | None = None
    sheet: str | None = None

    @classmethod
    def at(cls, place: str | Path) -> "DataFile":
        """As a user names it: a path, "-", or BOOK.xlsx#SHEET."""
        path = Path(place).expanduser()
        named = re.fullmatch(r"(.+?\.xls[xm])#(.+)", path.name, re.IGNORECASE)
        return cls(path.with_name(named[1]), sheet=named[2]) if named and not path.exists() else cls(path)

    def __str__(self) -> str:
        if self.path == STDIN:
            return "standard input"
        return f"{self.path}/{self.member}" if self.member else str(self.path.parent / self.title)

    def exists(self) -> bool:
        return self.path == STDIN or self.path.exists()

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    @property
    def title(self) -> str:
        """What results call it: no folder, since a local path may say too much."""
        if self.path == STDIN:
            return str(self)
        return f"{self.name}#{self.sheet}" if self.sheet else self.name

    @property
    def stem(self) -> str:
        return "input" if self.path == STDIN else PurePosixPath(re.sub(r"(?i)\.gz$", "", self.name)).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The file's bytes, with `peek`. Nothing is unpacked to disk, so licensed text leaves no copy."""
        try:
            with ExitStack() as stack:
                stream: Any
                if self.member:
                    archive = stack.enter_context(zipfile.ZipFile(self.path))
                    if archive.getinfo(self.member).flag_bits & 1:
                        raise BiomtdnnError(f"{self.path} needs a password. Unpack it and name the folder.")
                    stream = stack.enter_context(archive.open(self.member))
                elif self.path == STDIN:
                    # A buffer of its own waits for enough of a slow pipe to peek at.
                    stream = io.BufferedReader(sys.stdin.buffer)
                    stack.callback(stream.detach)
                else:
                    stream = stack.enter_context(self.path.open("rb"))
                if stream.peek(2).startswith(b"\x1f\x8b"):
                    stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
                yield stream
        except (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile):
            raise BiomtdnnError(f"{self} is damaged or cut off. Copy or download it again.") from None
        except (OSError, NotImplementedError) as error:
            raise BiomtdnnError(f"Cannot read {self}: {getattr(error, 'strerror', error)}.") from None


def find_beside(folder: Path, name: str) -> DataFile | None:
    """The file at exactly this path, or its gzipped form."""
    files = (DataFile.at(f"{folder / Path(name).expanduser()}{suffix}") for suffix in ("", ".gz"))
    return next((file for file in files if file.path.is_file()), None)


def find_within(place: Path, name: str) -> DataFile | None:
    """The file called `name` in a zip or a folder, however the download was nested or unpacked."""
    if place.is_file():
        return _best(name, _members(place, name))
    if found := find_beside(place, name):
        return found
    base = glob.escape(PurePosixPath(name).name)
    for depth in range(SEARCH_DEPTH + 1):
        level = "*/" * depth
        paths = sorted([*place.glob(level + base), *place.glob(f"{level}{base}.gz")])
        if found := _best(name, [DataFile(path) for path in paths if path.is_file()]):
            return found
    archives = [path for path in sorted(place.glob("*.[zZ][iI][pP]")) if not path.name.startswith("._")]
    return _best(name, [file for archive in archives for file in _members(archive, name)])


def _members(archive: Path, name: str) -> list[DataFile]:
    try:
        with zipfile.ZipFile(archive) as opened:
            files = [DataFile(archive, member) for member in opened.namelist()]
    except zipfile.BadZipFile:
        raise BiomtdnnError(
            f"{archive} is not a whole zip file: it was cut off, or a login page was saved in its place. "
            "Download it again."
        ) from None
    except OSError as error:
        raise BiomtdnnError(f"Cannot read {archive}: {error.strerror}.") from None
    return [file for file in files if file.name.removesuffix(".gz") == PurePosixPath(name).name]


def _best(name: str, found: Sequence[DataFile]) -> DataFile | None:
    # Folders in the wanted name tell files apart (base/train.tsv, edit_other/train.tsv), so they must match.
    found = [file for file in found if f"/{file}".removesuffix(".gz").endswith(f"/{name}")]
    if len(found) > 1:
        raise BiomtdnnError(f"Both {found[0]} and {found[1]} could be {name}. Name the one folder or zip.")
    return found[0] if found else None
