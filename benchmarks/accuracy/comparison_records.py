"""This module replaces the comparison's folder of records as a whole.

A folder cannot be replaced in one step. So the new one is made beside it, and the two change places in two
renames. If the process dies between those, `restore` puts the old one back.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from biomtdnn.errors import BiomtdnnError

RECORD = "results.json"


def finished_runs(folder: Path) -> set[Path]:
    """Return the runs that have a record under `folder`, as relative paths such as mqp/facts/seed-1."""
    return {path.parent.relative_to(folder) for path in folder.rglob(RECORD) if _is_visible(path, folder)}


def _is_visible(path: Path, folder: Path) -> bool:
    # A run that was killed while it wrote its record leaves a draft in a hidden folder.
    return not any(part.startswith(".") for part in path.relative_to(folder).parts)


def replace(records: Path, runs_folder: Path, runs: Iterable[Path]) -> None:
    """Copy the records of `runs` from `runs_folder` into `records`: all of them, or none."""
    draft, previous = _beside(records, "new"), _beside(records, "old")
    try:
        restore(records)
        for leftover in (draft, previous):
            shutil.rmtree(leftover, ignore_errors=True)
        if records.exists():
            shutil.copytree(records, draft)  # to keep any other files in there
        for run in runs:
            (draft / run).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(runs_folder / run / RECORD, draft / run / RECORD)
        if records.exists():
            records.rename(previous)
        draft.rename(records)
        shutil.rmtree(previous, ignore_errors=True)
    except OSError as error:
        raise BiomtdnnError(f"Cannot write {records}: {error}. The records are unchanged.") from None
    finally:
        restore(records)
        shutil.rmtree(draft, ignore_errors=True)


def restore(records: Path) -> None:
    """Put the old records back if a replacement was stopped between its two renames."""
    if not records.exists() and _beside(records, "old").exists():
        _beside(records, "old").rename(records)


def _beside(records: Path, suffix: str) -> Path:
    return records.with_name(f".{records.name}.{suffix}")
