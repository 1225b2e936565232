"""Finds a task's file by its name, in a folder or a zip."""

import glob
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile

SEARCH_DEPTH = 4  # wget leaves PhysioNet's files in physionet.org/files/mednli/1.0.0/


def find_beside(folder: Path, name: str) -> SourceFile | None:
    """Return the file at exactly `folder / name`, or else its gzipped form, or else None."""
    files = (SourceFile.at(f"{folder / Path(name).expanduser()}{suffix}") for suffix in ("", ".gz"))
    return next((file for file in files if file.path.is_file()), None)


def find_within(place: Path, name: str) -> SourceFile | None:
    """Search a zip or a folder for the file `name`, however the download was nested or unpacked."""
    if place.is_file():
        return _only_match(name, SourceFile(place).members())
    if found := find_beside(place, name):
        return found
    base = glob.escape(PurePosixPath(name).name)
    for depth in range(SEARCH_DEPTH + 1):
        level = "*/" * depth
        paths = sorted([*place.glob(level + base), *place.glob(f"{level}{base}.gz")])
        if found := _only_match(name, [SourceFile(path) for path in paths if path.is_file()]):
            return found
    archives = [path for path in sorted(place.glob("*.[zZ][iI][pP]")) if not path.name.startswith("._")]
    return _only_match(name, [file for archive in archives for file in SourceFile(archive).members()])


def _only_match(name: str, files: Sequence[SourceFile]) -> SourceFile | None:
    # Folders in the wanted name tell files apart (base/train.tsv, edit_other/train.tsv), so they must match.
    ending = f"/{name}"
    found = [file for file in files if f"/{file.full_path.as_posix()}".removesuffix(".gz").endswith(ending)]
    if len(found) > 1:
        raise BiomtdnnError(f"Both {found[0]} and {found[1]} could be {name}. Name the one folder or zip.")
    return found[0] if found else None
