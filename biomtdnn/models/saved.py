"""Saves and loads a model as JSON and safetensors, with no pickle, terminology or training text."""

import hashlib
import shutil
from pathlib import Path

import safetensors.torch
import torch

from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.encoders.hub import quiet_transformers
from biomtdnn.models.encoders.pretrained import explaining_load_errors
from biomtdnn.models.kinds import KINDS, ModelKind
from biomtdnn.models.manifest import MANIFEST, MEMBERS, Manifest, read_manifest
from biomtdnn.models.methods import load_method

_WEIGHTS = "heads.safetensors"  # all but the transformer's, which are in the stock layout
_TRANSFORMER = "encoder.transformer."


def save_model(manifest: Manifest, system: ModelKind, folder: Path) -> None:
    """Write the model into an empty folder."""
    folder.mkdir(exist_ok=True)
    with quiet_transformers():
        system.save(folder)
    system.method.save(folder)
    state = {name: value.cpu().contiguous() for name, value in system.model.state_dict().items()}
    # Copies, because on a GPU an LSTM's weights share one block of memory, which safetensors refuses.
    own = {name: value.clone() for name, value in state.items() if not name.startswith(_TRANSFORMER)}
    safetensors.torch.save_file(own, folder / _WEIGHTS)
    manifest.model_copy(update={"fingerprint": fingerprint(*state.values())}).write(folder)
    follow_umask(folder, like=folder / MANIFEST)


def follow_umask(folder: Path, like: Path) -> None:
    """Give weight files the permissions of `like`, since safetensors lets only their owner read them."""
    for weights in folder.rglob("*.safetensors"):
        shutil.copymode(like, weights)


def load_model(folder: Path, packing: bool = True, only_predicts: bool = False) -> ModelKind:
    """Open a saved model. One that `only_predicts` opens sooner, and cannot be trained, saved or exported."""
    manifest = read_manifest(folder)
    if manifest.members:
        raise BiomtdnnError(f"{folder} is an ensemble. Give one of its members, in {folder / MEMBERS}.")
    if manifest.onnx:
        raise BiomtdnnError(f"{folder} is an ONNX export, which only predicts. Give the model it came from.")
    manifest.require_intact(folder)
    with explaining_load_errors(f"the model {folder}"):
        kind = KINDS[manifest.model]
        load = kind.load_to_predict if only_predicts else kind.load
        system = load(manifest, folder, load_method(manifest, folder), packing)
        state = safetensors.torch.load_file(folder / _WEIGHTS)
        if system.model.encoder:
            state |= system.model.encoder.transformer.state_dict(prefix=_TRANSFORMER)
        # Strict loading, so that a missing head is an error and never a random one.
        system.model.load_state_dict(state)
    system.model.eval()
    return system


def fingerprint(*tensors: torch.Tensor) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(tensor.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()[:16]
