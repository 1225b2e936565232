"""Says where the built-in files, the user's data and the cache are."""

import os
from pathlib import Path

import platformdirs


def builtin_folder(name: str) -> Path:
    """Return the folder `tasks` or `configs`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    shipped = package / "builtin" / name
    return shipped if shipped.is_dir() else package.parent / name


def data_folder(given: str | Path | None = None) -> Path | None:
    """Return the folder given, else the one that $BIOMTDNN_DATA names, else None."""
    folder = given or os.environ.get("BIOMTDNN_DATA")
    return Path(folder).expanduser() if folder else None


def cache_folder() -> Path:
    """Return the folder for public downloads and built terminologies. It never holds users' text."""
    return Path(os.environ.get("BIOMTDNN_CACHE") or platformdirs.user_cache_dir("biomtdnn")).expanduser()
