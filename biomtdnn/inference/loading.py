"""Opens whatever a user gives as a model: a saved one, an ONNX export, an ensemble or a stock classifier."""

import functools
import os
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import model_path
from biomtdnn.inference.engines import Engine, Ensemble, OnnxEngine, TorchEngine
from biomtdnn.inference.options import NONE, Options
from biomtdnn.inference.stock_engine import StockEngine
from biomtdnn.inference.stock_models import convert_stock
from biomtdnn.models import omissions_model, second_reader, stock
from biomtdnn.models.encoders.base_model import fetch
from biomtdnn.models.encoders.pretrained import ENCODER_FAMILIES
from biomtdnn.models.manifest import MEMBERS, read_manifest
from biomtdnn.models.saved import load_model
from biomtdnn.models.settings import is_packing_on


def load_engine(model: str | Path, options: Options) -> Engine:
    """Open the model that a user named. Its manifest holds the threshold for abstaining that is in force."""
    if not isinstance(model, str | os.PathLike):
        raise BiomtdnnError(f"Give a model's folder or its hub name, not {type(model).__name__}.")
    if stock.is_stock(model):
        engine = _open_stock(os.path.expanduser(model), options)
    elif options.labels is not None:
        raise BiomtdnnError(f"labels is for a stock model, and {model} is a saved one, which has its own.")
    else:
        engine = open_engine(model_path(model), options)
    if engine.linking is None and options.asks_for_knowledge:
        raise BiomtdnnError(f"{model} has no knowledge branch, so it takes no terminology or linker.")
    if options.abstain_below is not None:
        engine.manifest = engine.manifest.model_copy(update={"abstain_below": options.abstain_below})
    engine.second_reader = _second_reader(engine, model, options)
    return engine


def _second_reader(first: Engine, model: str | Path, options: Options) -> Callable[[], Engine] | None:
    name = first.manifest.second_reader
    chosen = options.second_reader or (
        second_reader.place_of(name, model_path(model).absolute()) if name else NONE
    )
    if not options.second_reader and chosen == name:  # fetched now, so that no later call downloads anything
        fetch(name, "second reader")
    if isinstance(chosen, str) and chosen.lower() == NONE:
        return None
    if not isinstance(chosen, str | os.PathLike):
        raise BiomtdnnError(f"second_reader is a model's folder or hub name, not {type(chosen).__name__}.")
    own = Options(options.device, options.precision, data=options.data, packing=options.packing)
    try:
        is_stock = stock.is_stock(chosen)
        terminology = _second_readers_terminology(first) if is_stock else None
        own = replace(own, terminology=terminology, second_reader=NONE)
        reader = functools.cache(lambda: load_engine(chosen, own))
        if options.second_reader:
            if is_stock:
                second_reader.require_usable(os.path.expanduser(chosen))
            reader()
    except BiomtdnnError as error:
        # The remedy for unnamed outputs is `labels`, and those are the first model's.
        cause = error.problem if isinstance(error, stock.UnnamedOutputs) else error
        raise BiomtdnnError(f"Cannot use the second reader. {cause}") from None
    return reader


def _second_readers_terminology(first: Engine) -> Path | str | None:
    """A stock reader gets no facts if the first gets none, and RxNorm's if they were added to the first's."""
    if first.linking is None:
        return NONE
    return first.linking.terminology.folder if first.linking.terminology.extends else None


def open_engine(folder: Path, options: Options) -> Engine:
    """Open a folder that this package wrote."""
    manifest = read_manifest(folder)
    if manifest.members:
        manifest.require_intact(folder)
        members = [folder / MEMBERS / str(number + 1) for number in range(manifest.members)]
        return Ensemble(manifest, [open_engine(member, options) for member in members])
    if manifest.onnx:
        return OnnxEngine(manifest, folder, options)
    system = load_model(folder, is_packing_on(options.packing), only_predicts=True)
    engine = TorchEngine(manifest, system, options)
    if (inner := folder / omissions_model.FOLDER).is_dir():
        own = Options(options.device, options.precision, packing=options.packing)
        engine.omissions = cast(Engine, _OpenedWhenUsed(inner.absolute(), own))
    return engine


class _OpenedWhenUsed:
    """Stands for the engine of a saved model that may never be needed, as `verify` needs no omissions."""

    def __init__(self, folder: Path, options: Options) -> None:
        self.manifest, self._folder, self._options = read_manifest(folder), folder, options
        self._lock, self._engine = threading.Lock(), cast(Engine | None, None)
        self.manifest.require_intact(folder)
        if self.manifest.base:  # now, so that no later call downloads anything
            fetch(self.manifest.base.name, "encoder")

    def __getattr__(self, name: str) -> Any:
        with self._lock:
            if self._engine is None:
                if read_manifest(self._folder) != self.manifest:
                    raise BiomtdnnError(f"{self._folder} has changed since it was loaded.", "Load it again.")
                self._engine = open_engine(self._folder, self._options)
        return getattr(self._engine, name)


def _open_stock(name: str, options: Options) -> Engine:
    if stock.read_config(name).model_type in ENCODER_FAMILIES:
        return TorchEngine(*convert_stock(name, options), options)
    return StockEngine(name, options)
