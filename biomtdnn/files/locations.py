"""Says where the built-in files, the user's data and the cache are."""

import os
from pathlib import Path

import platformdirs

from biomtdnn.errors import BiomtdnnError

CHECKER = "checker"  # the name of the model that ships
SHIPPED_CHECKER = Path(__file__).parents[1] / "builtin" / CHECKER


def builtin_folder(name: str) -> Path:
    """Return the folder `example`, `tasks` or `configs`. A checkout has the last two beside the package."""
    package = Path(__file__).parents[1]
    shipped = package / "builtin" / name
    return shipped if shipped.is_dir() else package.parent / name


def model_path(model: str | Path) -> Path:
    """Return where a user's MODEL is. `checker` is the one that ships, unless a folder has that name."""
    if model != CHECKER or os.path.isdir(model):  # a Path is always a path
        return Path(os.path.expanduser(model))
    if not any(SHIPPED_CHECKER.glob("*.safetensors")):
        remedy = "Install biomtdnn again or, in a clone, run `make notes ship-checker`."
        raise BiomtdnnError(f"The trained checker is missing from {SHIPPED_CHECKER}.", remedy)
    return SHIPPED_CHECKER


def data_folder(given: str | Path | None = None) -> Path | None:
    """Return the folder given, else the one that $BIOMTDNN_DATA names, else None."""
    folder = given or os.environ.get("BIOMTDNN_DATA")
    return Path(folder).expanduser() if folder else None


def cache_folder() -> Path:
    """Return the folder for public downloads and built terminologies. It never holds users' text."""
    return Path(os.environ.get("BIOMTDNN_CACHE") or platformdirs.user_cache_dir("biomtdnn")).expanduser()
