"""Lets a saved model name its unchanged stock encoder, its base, in place of holding a copy of it."""

import logging
from pathlib import Path
from typing import Any

import huggingface_hub.constants
import torch

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.checksums import new_checksum
from biomtdnn.files.packs import find_packed, model_entry
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.encoders.hub import is_pinned, require_reachable, split_revision
from biomtdnn.models.encoders.prepared import load_to_predict
from biomtdnn.models.encoders.pretrained import load_pretrained
from biomtdnn.models.manifest import BaseRecord

log = logging.getLogger(__name__)

_HASHED_AT_A_TIME = 1 << 18  # numbers, so that a table in half precision is never held whole in fp32


def record_base(name: str, encoder: Encoder) -> BaseRecord | None:
    """Describe a stock encoder as it was loaded. Give None unless its name always means these weights."""
    return BaseRecord(name=name, fingerprint=weights_fingerprint(encoder)) if is_pinned(name) else None


def is_unchanged(base: BaseRecord, encoder: Encoder) -> bool:
    return weights_fingerprint(encoder) == base.fingerprint


def _download_command(name: str) -> str:
    repository, revision = split_revision(name)
    return f"hf download {repository}" + f" --revision {revision}" * bool(revision)


def require_downloadable(name: str, role: str) -> None:
    """Refuse a stock model that a saved one needs, if it is neither on this machine nor on the hub."""
    repository, cache = split_revision(name)[0], huggingface_hub.constants.HF_HUB_CACHE
    try:
        if require_reachable(name) is None:
            log.info("Downloading this model's %s, %s, into %s.", role, repository, cache)
    except BiomtdnnError as error:
        raise BiomtdnnError(
            f"This model takes its {role} from the hub. {error.problem}",
            f"Run `{_download_command(name)}`. For a machine with no network, run "
            "`biomtdnn pack MODEL FOLDER` on another, and give that folder as the model here.",
        ) from None


def fetch(name: str, role: str) -> Path:
    """Give the folder of such a model, after putting it in the hub's cache if it is not on this machine."""
    require_downloadable(name, role)
    if folder := require_reachable(name):
        return folder
    load_pretrained(name, packing=False)
    repository, revision = split_revision(name)
    return Path(
        str(huggingface_hub.try_to_load_from_cache(repository, "config.json", revision=revision))
    ).parent


def load_base(base: BaseRecord, packing: bool, only_predicts: bool = False) -> tuple[Encoder, Any]:
    """Give the encoder and the tokenizer, read just as they were when the model was first trained."""
    require_downloadable(base.name, "encoder")
    packed = find_packed(model_entry(base.name))
    place = packed or huggingface_hub.constants.HF_HUB_CACHE
    fetching = f"Fetch it again with `{_download_command(base.name)} --force-download`."
    damaged = "Pack the model again." if packed else fetching
    try:
        stock = (
            load_to_predict(base.name) if only_predicts and packing else load_pretrained(base.name, packing)
        )
    except BiomtdnnError as error:
        raise BiomtdnnError(error.problem, damaged) from None
    if not is_unchanged(base, stock.encoder):
        problem = f"The copy of '{base.name}' in {place} has other weights than this model was trained on."
        raise BiomtdnnError(problem, damaged)
    return stock.encoder, stock.tokenizer


def weights_fingerprint(encoder: Encoder) -> str:
    """Hash every weight, but not their names or order, which a release of transformers may change."""
    return new_checksum(b"".join(sorted(map(_digest, encoder.transformer.parameters())))).hexdigest()


def _digest(weight: torch.Tensor) -> bytes:
    checksum = new_checksum()
    for part in weight.detach().flatten().split(_HASHED_AT_A_TIME):
        checksum.update(part.float().cpu().numpy())
    return checksum.digest()
