"""Opens a stock encoder for predicting without importing transformers, which has read it once before.

The first load leaves in the cache the config and the tokenizer just as transformers built them, provided
that the bare modules then give the stock ones' outputs. The weights are never copied there. A pack,
which needs no cache, holds that entry itself.
"""

import importlib.metadata
import json
import logging
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open

from biomtdnn.data.examples import Example
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.packing import pack
from biomtdnn.features.pieces.wordpieces import PAIR_TEMPLATE, WordPieces
from biomtdnn.files.cache import ENCODERS, entry_folder, read_or_write
from biomtdnn.files.checksums import new_checksum, record_checksums
from biomtdnn.files.packs import find_packed, model_entry
from biomtdnn.models.encoders.bare import BARE_FAMILIES
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.encoders.hub import require_reachable
from biomtdnn.models.encoders.pretrained import Pretrained, load_pretrained
from biomtdnn.models.specs import PoolerSpec

log = logging.getLogger(__name__)

_FORMAT = 1
_WEIGHTS, _ABOUT, _TOKENIZER = "model.safetensors", "about.json", "tokenizer.json"
_WORD_TABLE = "embeddings.word_embeddings.weight"
# The longer is past the distance at which DeBERTa's relative positions begin to share buckets.
_TRIALS = [Example("1", "She has no fever. " * 32, "It hurts."), Example("2", "Takes 5 mg.", "No.")]


@dataclass(frozen=True)
class PreparedTokenizer:
    """What `WordPieces` needs of a transformers tokenizer."""

    backend_json: str = field(repr=False)
    model_input_names: list[str]
    init_kwargs: dict[str, Any] = field(default_factory=dict)


def load_to_predict(name: str) -> Pretrained:
    """Give a stock model's bare encoder, or its stock one if it has no bare form. Its pooler is not read."""
    stock = cache(partial(load_pretrained, name))
    if (folder := require_reachable(name)) is None:
        stock()  # which downloads it
        folder = require_reachable(name)
    if folder and (folder / _WEIGHTS).is_file():
        # The cache may be read-only. A fault in the model itself shows again below.
        with suppress(BiomtdnnError, OSError):
            read, entry = partial(_read, folder), _entry(name, folder)
            if folder == find_packed(model_entry(name)):
                return read(folder / entry.name) or stock()
            return read_or_write(entry, read, lambda draft: _write(stock(), folder, draft)) or stock()
    return stock()


def prepare_in_pack(name: str, folder: Path) -> None:
    """Add its entry to a pack's copy of a stock model. Another release of transformers will not find it."""
    if (folder / _WEIGHTS).is_file() and not (entry := folder / _entry(name, folder).name).exists():
        entry.mkdir()
        _write(load_pretrained(name), folder, entry)


def _entry(name: str, folder: Path) -> Path:
    """Name the entry by all that decides what transformers makes of the model, but its weights' values."""
    texts = [path for path in folder.iterdir() if path.suffix in (".json", ".txt", ".model")]
    versions = [importlib.metadata.version(one) for one in ("transformers", "tokenizers")]
    size = (folder / _WEIGHTS).stat().st_size
    return entry_folder(ENCODERS, repr((_FORMAT, name, versions, size, record_checksums(folder, texts))))


def _write(stock: Pretrained, folder: Path, entry: Path) -> None:
    transformer, tokenizer = stock.encoder.transformer, stock.tokenizer
    backend, config = tokenizer.backend_tokenizer.to_str(), transformer.config
    about = {
        "config": json.loads(config.to_json_string(use_diff=False)),
        "prefix": transformer.base_model_prefix,
        "pooler": stock.encoder.pooler.spec.model_dump(),
        "inputs": list(tokenizer.model_input_names),
        "checksum": new_checksum(backend.encode()).hexdigest(),
    }
    is_plain = stock.encoder.can_pack and PAIR_TEMPLATE not in tokenizer.init_kwargs
    try:
        suits = is_plain and config.hidden_act == "gelu" and _agree(_bare(about, backend, folder), stock)
    except (AttributeError, KeyError, RuntimeError, SafetensorError) as error:  # another family or layout
        suits = False
        log.debug("This %s encoder has no bare form: %r", config.model_type, error)
    (entry / _ABOUT).write_text(json.dumps(about if suits else None), encoding="utf-8")
    if suits:
        (entry / _TOKENIZER).write_bytes(backend.encode())


@torch.no_grad()
def _agree(bare: Pretrained, stock: Pretrained) -> bool:
    pieces = WordPieces(stock.tokenizer, stock.encoder.max_length).encode(_TRIALS)
    packed = pack(pieces, np.arange(len(_TRIALS)), torch.device("cpu"))
    own, expected = (one.encoder.eval().tokens(packed) for one in (bare, stock))
    return torch.allclose(own, expected, atol=1e-4)


def _read(folder: Path, entry: Path) -> Pretrained | None:
    try:
        if (about := json.loads((entry / _ABOUT).read_bytes())) is None:
            return None
        backend = (entry / _TOKENIZER).read_bytes()
        if new_checksum(backend).hexdigest() != about["checksum"]:
            raise ValueError("the tokenizer has changed")
        return _bare(about, backend.decode(), folder)
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise BiomtdnnError(f"Cannot read {entry}: {error}") from None


def _bare(about: dict[str, Any], backend: str, folder: Path) -> Pretrained:
    config = SimpleNamespace(**about["config"], _attn_implementation=None)
    transformer = BARE_FAMILIES[config.model_type](config).eval()
    with safe_open(folder / _WEIGHTS, "pt") as file:
        prefix = "" if _WORD_TABLE in file.keys() else about["prefix"] + "."  # noqa: SIM118
    weights = {name: _weight(folder, prefix, name) for name in transformer.state_dict()}
    transformer.requires_grad_(False).load_state_dict(weights, assign=True)
    encoder = Encoder(transformer, PoolerSpec(**about["pooler"]))
    return Pretrained(encoder, PreparedTokenizer(backend, about["inputs"]), None)


def _weight(folder: Path, prefix: str, name: str) -> torch.Tensor:
    """Map one weight, so that all who open the file share its memory, and a converted one leaves no copy."""
    with safe_open(folder / _WEIGHTS, "pt") as file:
        weight = file.get_tensor(prefix + name)
    return weight if name == _WORD_TABLE else weight.float()
