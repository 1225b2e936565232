"""Copy a trained model into the package, where the name `checker` finds it. `make ship-checker` runs this.

The model card there, README.md, stays. A model that is refused changes nothing.
"""

import argparse
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from biomtdnn.cli.main import guarded
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files import locations
from biomtdnn.files.storage import replacing
from biomtdnn.inference.terminology_check import BUILT_IN
from biomtdnn.models.kinds.base import ENCODER_FOLDER
from biomtdnn.models.manifest import MODEL_CARD, Manifest, read_manifest

MOST_BYTES = 10_000_000


def ship(model: Path) -> None:
    manifest, target = read_manifest(model), locations.SHIPPED_CHECKER
    if manifest.base is None or (model / ENCODER_FOLDER).exists():
        remedy = "Train it with encoder=OWNER/NAME@COMMIT, and with freeze covering every layer."
        raise BiomtdnnError(f"{model} has an encoder of its own.", remedy)
    if (size := sum(file.stat().st_size for file in _files(model))) > MOST_BYTES:
        raise BiomtdnnError(f"{model} has {size:,} bytes, and the package takes at most {MOST_BYTES:,}.")
    manifest.require_intact(model)
    manifest = _without_cached_terminology(manifest)
    with replacing(target) as draft:
        shutil.copytree(model, draft)
        if (target / MODEL_CARD).exists():
            shutil.copy(target / MODEL_CARD, draft)
        manifest.write(draft)
        _require_no_local_path(manifest, draft)
        shutil.rmtree(target, ignore_errors=True)
    print(f"Copied {model} ({size / 1e6:.1f} MB) to {target}.")


def _without_cached_terminology(manifest: Manifest) -> Manifest:
    """Forget where a built-in terminology was cached, since every installation builds its own."""
    knowledge = manifest.knowledge
    if knowledge and (places := tuple(place for place in knowledge.places if place in BUILT_IN)):
        return manifest.model_copy(update={"knowledge": knowledge.model_copy(update={"places": places})})
    return manifest


def _require_no_local_path(manifest: Manifest, folder: Path) -> None:
    remedy = "A model that ships can name only hub models and a built-in terminology."
    for text in _texts(manifest.model_dump(mode="json")):
        if PurePosixPath(text).is_absolute() or PureWindowsPath(text).is_absolute():
            raise BiomtdnnError(f"The model's manifest holds a path of this machine, {text}.", remedy)
    roots = (Path.home(), Path.cwd(), locations.cache_folder(), locations.data_folder())
    paths = [f"{root.as_posix()}/" for root in roots if root and root.is_absolute() and root != root.parent]
    for file in _files(folder):
        content = file.read_bytes()
        if found := next((path for path in paths if path.encode() in content), None):
            raise BiomtdnnError(f"{file.relative_to(folder)} holds a path of this machine, in {found}.")


def _files(folder: Path) -> Iterator[Path]:
    return filter(Path.is_file, folder.rglob("*"))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default="runs/notes/model", help="default: %(default)s")
    arguments = parser.parse_args()
    return guarded(lambda: ship(arguments.model.expanduser()))


if __name__ == "__main__":
    sys.exit(main())
