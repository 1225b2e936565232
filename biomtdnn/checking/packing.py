"""Copies a saved model and all that it needs into one folder, for a machine with no network."""

import json
import logging
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from biomtdnn.checking.config import checker_settings
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.checksums import record_checksums
from biomtdnn.files.locations import model_path
from biomtdnn.files.packs import EMBEDDED, PACKED, model_entry, terminology_entry
from biomtdnn.files.storage import replacing
from biomtdnn.inference.describing import describe_model
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.inference.terminology_check import find_terminology, open_embedded
from biomtdnn.models import second_reader
from biomtdnn.models.encoders.base_model import fetch
from biomtdnn.models.encoders.prepared import prepare_in_pack
from biomtdnn.models.manifest import MANIFEST, Manifest, read_manifest
from biomtdnn.models.stock import is_stock

log = logging.getLogger(__name__)

# A hub repository may hold its weights again for other frameworks, and scripts that are never run.
_STOCK_FILES = ("*.json", "*.txt", "*.model", "*.codes", "*.safetensors", "README.md", "LICENSE*")
_OLDER_WEIGHTS = "pytorch_model*.bin"


def pack_model(model: str | Path, folder: Path, options: Options) -> None:
    """Write the new `folder`: the model with its subfolders, and its stock models and terminologies."""
    if is_stock(model):
        remedy = "A stock model needs no network once it is in a folder: use `hf download --local-dir`."
        raise BiomtdnnError(f"pack takes a saved model, and {model} is a stock one.", remedy)
    source = model_path(model)
    read_manifest(source)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BiomtdnnError(f"{folder} already exists, and nothing is overwritten.", "Choose another folder.")
    if folder.resolve().is_relative_to(source.resolve()):
        raise BiomtdnnError(f"{folder} is inside the model.", "Choose another folder.")
    models = {path.parent: read_manifest(path.parent) for path in sorted(source.rglob(MANIFEST))}
    if any(one.knowledge and one.knowledge.external_linker for one in models.values()):
        options = replace(options, linker="dictionary")  # no text is linked here
    describe_model(load_engine(source, options))  # a fault must show here, where it can still be mended

    files = {path.relative_to(source): path for path in source.rglob("*") if path.is_file()}
    for place, manifest in models.items():
        manifest.require_intact(place)
        for entry, needed in (*_stock_models(place, manifest), *_terminologies(manifest, options)):
            files |= {Path(PACKED, entry, path.name): path for path in needed}
    with replacing(folder.resolve()) as draft:
        for name, path in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, draft / name)  # with no links, and none of a cache's private permissions
        for one in models.values():
            base = one.base.name if one.base else None
            for stock in filter(None, (base, checker_settings(one).sentence_encoder)):
                prepare_in_pack(stock, draft / PACKED / model_entry(stock))
        _add_checksums(draft)
    size = sum(path.stat().st_size for path in files.values())
    log.info("Packed %s MB into %s. Give that folder as the model.", f"{size / 1e6:,.0f}", folder)


def _stock_models(place: Path, manifest: Manifest) -> Iterator[tuple[str, list[Path]]]:
    """Yield each stock model that the saved one in `place` names and does not hold, with its files."""
    reader = manifest.second_reader and second_reader.place_of(manifest.second_reader, place)
    names = {
        "encoder": manifest.base and manifest.base.name,
        "second reader": reader,
        "sentence encoder": checker_settings(manifest).sentence_encoder,
    }
    for role, name in names.items():
        if isinstance(name, str):
            stock = fetch(name, role)
            older = () if any(stock.glob("*.safetensors")) else (_OLDER_WEIGHTS,)
            yield (
                model_entry(name),
                [path for pattern in (*_STOCK_FILES, *older) for path in stock.glob(pattern)],
            )


def _terminologies(manifest: Manifest, options: Options) -> Iterator[tuple[str, list[Path]]]:
    if manifest.knowledge is None:
        return
    own = find_terminology(manifest.knowledge, options.terminology, False, options.data)
    if own.fingerprint != manifest.knowledge.fingerprint:
        remedy = "Pack without --terminology, take those files across too, and give it at each load there."
        raise BiomtdnnError(f"A pack holds the model's own terminology, and {own.name} adds to that.", remedy)
    wanted = {own.fingerprint: own}
    if manifest.second_reader:  # it writes its facts from the embedded terminology, whatever the model's is
        embedded = wanted[EMBEDDED] = open_embedded()
        wanted.pop(embedded.fingerprint, None)
    for key, terminology in wanted.items():
        log.info("The folder gets a copy of %s, to which its own licence applies.", terminology.name)
        yield terminology_entry(key), [path for path in terminology.folder.iterdir() if path.is_file()]


def _add_checksums(folder: Path) -> None:
    """Have each load check the packed files too. The rest of the manifest stays as its release wrote it."""
    values = json.loads((folder / MANIFEST).read_bytes())
    values["checksums"] = values.get("checksums", {}) | record_checksums(folder, (folder / PACKED).rglob("*"))
    (folder / MANIFEST).write_text(json.dumps(values, indent=2) + "\n", encoding="utf-8")
