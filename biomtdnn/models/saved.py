"""The saved model: versioned JSON, safetensors and a tokenizer. No pickle, terminology or training text."""

import hashlib
import inspect
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import transformers

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.knowledge.facts.sources import IN_A_MODEL, FactLists
from biomtdnn.models.baselines.logistic import FeatureModel, load_embedder
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.encoders.pretrained import load_tokenizer, quiet_transformers, reading, without_pooler
from biomtdnn.models.kinds.base import WORD_NETWORKS, System
from biomtdnn.models.manifest import MANIFEST, MEMBERS, Manifest, read_manifest
from biomtdnn.models.methods.branch import KnowledgeBranch
from biomtdnn.models.multitask import MultiTaskModel

SHORTHAND = "shorthand"
_ENCODER, _WEIGHTS = "encoder", "heads.safetensors"
_TRANSFORMER = "encoder.transformer."


@dataclass(frozen=True)
class Saved:
    manifest: Manifest
    system: System
    shorthand: Path | None
    lists: FactLists | None = None


def save_model(saved: Saved, folder: Path) -> None:
    """Write into an empty folder."""
    system = saved.system
    folder.mkdir(exist_ok=True)
    with quiet_transformers():
        if isinstance(system.model, MultiTaskModel):
            system.model.encoder.transformer.save_pretrained(folder / _ENCODER)
        if system.tokenizer is not None:
            system.tokenizer.save_pretrained(folder / _ENCODER)
        if system.embedder is not None:
            system.embedder.save(str(folder / _ENCODER), create_model_card=False)
    state = {name: value.cpu().contiguous() for name, value in system.model.state_dict().items()}
    # Copies, because on a GPU an LSTM's weights share one block of memory, which safetensors refuses.
    own = {name: value.clone() for name, value in state.items() if not name.startswith(_TRANSFORMER)}
    safetensors.torch.save_file(own, folder / _WEIGHTS)
    if system.vectors is not None:
        system.vectors.save(folder)
    if saved.shorthand is not None:
        (folder / (SHORTHAND + saved.shorthand.suffix)).write_bytes(saved.shorthand.read_bytes())
    if saved.lists is not None:
        saved.lists.write(folder / IN_A_MODEL)
    saved.manifest.model_copy(update={"fingerprint": fingerprint(*state.values())}).write(folder)
    follow_umask(folder, like=folder / MANIFEST)


def follow_umask(folder: Path, like: Path) -> None:
    """safetensors ignores the umask, and lets only us read its files."""
    for weights in folder.rglob("*.safetensors"):
        shutil.copymode(like, weights)


def load_model(folder: Path) -> Saved:
    manifest = read_manifest(folder)
    if manifest.members:
        raise BiomtdnnError(f"{folder} is an ensemble. Give one of its members, in {folder / MEMBERS}.")
    if manifest.onnx:
        raise BiomtdnnError(f"{folder} is an ONNX export, which only predicts. Give the model it came from.")
    with reading(f"the model {folder}"):
        system = _untrained(manifest, folder)
        state = safetensors.torch.load_file(folder / _WEIGHTS)
        if isinstance(system.model, MultiTaskModel):
            state |= system.model.encoder.transformer.state_dict(prefix=_TRANSFORMER)
        # Strict loading, so that a missing head is an error and never a random one.
        system.model.load_state_dict(state)
    system.model.eval()
    shorthand = manifest.knowledge and manifest.knowledge.shorthand
    lists = FactLists.read(folder / IN_A_MODEL) if manifest.knowledge and not manifest.has_branch else None
    return Saved(manifest, system, folder / shorthand if shorthand else None, lists)


def _untrained(manifest: Manifest, folder: Path) -> System:
    """All but the weights in `heads.safetensors`."""
    reads = (manifest.max_length, manifest.hypothesis_only)
    if manifest.model == "features":
        return System(FeatureModel(manifest.heads), *reads, embedder=load_embedder(folder / _ENCODER))
    if manifest.model in WORD_NETWORKS and manifest.network:
        words = WordVectors.load(folder)
        tokenizer = load_tokenizer(present(folder / _ENCODER)) if words.words is None else None
        return System(
            WORD_NETWORKS[manifest.model](manifest.network, manifest.heads), *reads, tokenizer, words
        )
    if manifest.pooler is None:
        raise ValueError(f"{MANIFEST} describes no network.")
    encoder = Encoder(_load_transformer(present(folder / _ENCODER)), manifest.pooler)
    vectors = branch = None
    if manifest.knowledge and manifest.has_branch:
        vectors = WordVectors.load(folder)
        branch = KnowledgeBranch(vectors.dimension, manifest.knowledge.width)
    model = MultiTaskModel(encoder, manifest.heads, branch)
    return System(model, *reads, load_tokenizer(folder / _ENCODER), vectors)


def present(folder: Path) -> Path:
    if not folder.is_dir():  # transformers would take the path for a hub name
        raise OSError(f"{folder} is missing.")
    return folder


def _load_transformer(folder: Path) -> Any:
    family: Any = transformers.MODEL_MAPPING[type(transformers.AutoConfig.from_pretrained(folder))]
    options = (
        {"add_pooling_layer": False} if "add_pooling_layer" in inspect.signature(family).parameters else {}
    )
    transformer, report = family.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True, **options
    )
    if report["missing_keys"]:
        raise ValueError(f"the encoder lacks {min(report['missing_keys'])}.")
    return without_pooler(transformer)


def fingerprint(*tensors: torch.Tensor) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(tensor.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()[:16]
