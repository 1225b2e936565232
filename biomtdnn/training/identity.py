"""What makes two runs the same run: the settings that shape the result, and the content behind each path."""

import functools
import hashlib
import json
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import file_version
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.setup.task_data import TaskData
from biomtdnn.vectors.files import file_on_disk

# These say where things are and how the work is divided, so they may change when a run resumes.
_OPERATIONAL = {"output", "data", "locations", "accumulation", "compile", "checkpoint_steps", "trackers"}
_ENCODER_FILES = ("config.json", "model*.safetensors", "pytorch_model*.bin", "tokenizer.json", "vocab.*")
_FILES = ("word_vectors", "knowledge.linker", "knowledge.shorthand")


def identify(config: TrainConfig, tasks: list[TaskData], **resolved: str | None) -> dict[str, Any]:
    """`resolved` replaces keys, such as a terminology's path, by what they turned out to hold."""
    identity = _flatten(config.model_dump(mode="json", exclude=_OPERATIONAL | _unused(config))) | resolved
    if vectors := config.vector_file():
        identity["word_vectors"] = str(vectors)
    identity["tasks"] = [task.spec.name for task in tasks]
    for key in _FILES:
        if identity.get(key):
            identity[key] = _describe_file(key, Path(str(identity[key])).expanduser())
    for task in tasks:
        spec = task.spec
        identity[f"task {spec.name}"] = [spec.type, *spec.labels, *spec.metrics, spec.dropout]
        identity |= {f"data {spec.name}/{name}": split.fingerprint for name, split in task.splits.items()}
    return identity


def _unused(config: TrainConfig) -> set[str]:
    """Keys that change nothing in this run."""
    unused = (
        {"accept_terminology"} if config.terminology else {"accept_terminology", "knowledge", "definitions"}
    )
    if not (config.reads_words or config.has_branch):
        unused |= {"word_vectors", "max_words"}
    if config.model not in ("infersent", "esim"):
        unused.add("hidden_size")
    return unused


def identify_encoder(name: str) -> str:
    """A hub name, or what a folder holds: many different folders are called "final"."""
    folder = Path(name)
    if not folder.is_dir():
        return name
    files = sorted(path for pattern in _ENCODER_FILES for path in folder.glob(pattern))
    contents = "".join(_describe_file("encoder", path) for path in files)
    return f"folder {hashlib.sha256(contents.encode()).hexdigest()[:16]}"


def experiment(identity: dict[str, Any], parent: str | None) -> str:
    """Shared by runs that differ in their seeds alone, here or in an earlier stage."""
    # Defaults are left out, so that a release with a new key still averages its runs with earlier ones.
    chosen = {key: value for key, value in identity.items() if not _is_default(key, value)}
    content = json.dumps(chosen | {"seed": None, "init_from": parent}, sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _is_default(key: str, value: Any) -> bool:
    return key in _defaults() and _defaults()[key] == value


@functools.cache
def _defaults() -> dict[str, Any]:
    return _flatten(TrainConfig(output="", tasks=("",)).model_dump(mode="json"))


def require_same(stored: dict[str, Any], current: dict[str, Any], situation: str) -> None:
    changed = [key for key in current | stored if stored.get(key) != current.get(key)]
    # A run from before a key existed had that key's default.
    changed = [key for key in changed if key in stored or not _is_default(key, current[key])]
    # A key that only one side has follows from another change, such as a different task.
    changed = [key for key in changed if key in stored and key in current] or changed
    if changed:
        changes = "; ".join(
            f"{key} was {json.dumps(stored.get(key))} and is now {json.dumps(current.get(key))}"
            for key in changed
        )
        raise BiomtdnnError(f"{situation}, and this one differs: {changes}. Set output= to a new folder.")


def _flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _describe_file(key: str, path: Path) -> str:
    file = file_on_disk(path)
    try:
        return f"{path.name} ({_digest(file.resolve(), file_version(file))})"
    except OSError as error:
        raise BiomtdnnError(f"{key}: cannot read {path}: {error.strerror}.") from None


@functools.lru_cache(maxsize=16)
def _digest(path: Path, version: tuple[int, int]) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
