"""Keeps a model that finds omissions inside the folder of the checker that it goes with."""

import shutil
from pathlib import Path

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import model_path
from biomtdnn.models.manifest import read_manifest

FOLDER = "omissions"
FACTS_TASK, COVERAGE_TASK = "source-facts", "fact-coverage"


def find(name: str) -> Path:
    """Give the folder of a model for omissions, or of the one inside a checker."""
    folder = model_path(name)
    folder = folder / FOLDER if (folder / FOLDER).is_dir() else folder
    if {FACTS_TASK, COVERAGE_TASK} - {head.name for head in read_manifest(folder).heads}:
        raise BiomtdnnError(f"omissions: {name} lacks the head {FACTS_TASK} or {COVERAGE_TASK}.")
    return folder


def copy_into(source: Path, model_folder: Path) -> None:
    shutil.copytree(source, model_folder / FOLDER, dirs_exist_ok=True)
