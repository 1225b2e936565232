"""Decides whether two runs are the same, by the settings that shape the result and the content of files."""

import functools
import hashlib
import json
import logging
import re
from pathlib import Path
from typing import Any

from biomtdnn.data.task_spec import UNLABELLED
from biomtdnn.errors import BiomtdnnError, DifferentRun
from biomtdnn.files.storage import file_version
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import flatten
from biomtdnn.training.setup.target_task import target_name
from biomtdnn.training.setup.task_data import TaskData
from biomtdnn.vectors.files import file_on_disk

log = logging.getLogger(__name__)

# These say where things are and how the work is divided, so they may change when a run resumes.
_OPERATIONAL = {"output", "data", "locations", "checkpoint_steps", "trackers", "keep_states"}
_OPERATIONAL |= {"accumulation", "compile", "packing", "gradient_checkpointing"}
_OPERATIONAL |= {"overlap"}  # what it changes shows in the data's fingerprints
_OPERATIONAL |= {"slice_by", "slice_terminology"}
# The first release did not record these, so they are compared only if the stored run has them.
_RECORDED_LATER = {"rules version", "text rules", "the linker's links"}
# These follow from the rules for reading text, which a new release may correct.
_FROM_TEXT_RULES = {*_RECORDED_LATER, "glossary and ranges", "word pieces", "links"}
_ENCODER_FILES = ("config.json", "model*.safetensors", "pytorch_model*.bin", "tokenizer.json", "vocab.*")
_FILES = ("word_vectors", "knowledge.linker", "knowledge.shorthand", "knowledge.rules")


def identify(config: TrainConfig, tasks: list[TaskData], **resolved: str | None) -> dict[str, Any]:
    """Describe a run. `resolved` replaces keys, such as a terminology's path, by what they hold."""
    identity = flatten(config.model_dump(mode="json", exclude=_OPERATIONAL | _unused_keys(config))) | resolved
    if vectors := config.vector_file():
        identity["word_vectors"] = str(vectors)
    identity["tasks"] = [task.spec.name for task in tasks]
    identity["target"] = target_name(config, [task.spec for task in tasks]) if len(tasks) > 1 else None
    for key in _FILES:
        if identity.get(key):
            identity[key] = _describe_file(key, Path(str(identity[key])).expanduser())
    for task in tasks:
        spec = task.spec
        identity[f"task {spec.name}"] = [spec.type, *spec.labels, *spec.metrics, spec.dropout]
        identity |= flatten(spec.options, f"options of {spec.name}.")
        for name, target in spec.targets.items():
            identity[f"target {spec.name}/{name}"] = [target.type, *target.labels, target.weight]
        if task.unlabelled:
            identity[f"data {spec.name}/{UNLABELLED}"] = task.unlabelled.fingerprint
        identity |= {f"data {spec.name}/{name}": split.fingerprint for name, split in task.splits.items()}
    return identity


def _unused_keys(config: TrainConfig) -> set[str]:
    """List the keys that change nothing in this run."""
    unused = {"accept_terminology"}
    if len(config.tasks) == 1:
        unused.add("task_balance")
    if not config.terminology:
        unused |= {"knowledge", "definitions"}
    if not config.reads_word_vectors:
        unused |= {"word_vectors", "max_words"}
    if not config.kind.has_hidden_size:
        unused.add("hidden_size")
    return unused


def identify_encoder(name: str) -> str:
    """Give a hub name, or a hash of a folder's content, since many folders share a name."""
    folder = Path(name)
    if not folder.is_dir():
        return name
    files = sorted(path for pattern in _ENCODER_FILES for path in folder.glob(pattern))
    contents = "".join(_describe_file("encoder", path) for path in files)
    return f"folder {hashlib.sha256(contents.encode()).hexdigest()[:16]}"


def experiment(identity: dict[str, Any], parent: str | None) -> str:
    """Give a hash that runs share if they differ only by their seeds, here or in an earlier stage."""
    # Defaults are left out, so that a release with a new key still averages its runs with earlier ones.
    chosen = {key: value for key, value in identity.items() if not _is_default(key, value)}
    content = json.dumps(chosen | {"seed": None, "init_from": parent}, sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _is_default(key: str, value: Any) -> bool:
    return key in _defaults() and _defaults()[key] == value


@functools.cache
def _defaults() -> dict[str, Any]:
    return flatten(TrainConfig(output="", tasks=("",), target=None).model_dump(mode="json"))


def require_same(stored: dict[str, Any], current: dict[str, Any], situation: str) -> None:
    """Refuse a run that differs from the stored one, and name what differs."""
    changed = [key for key in current | stored if stored.get(key) != current.get(key)]
    changed = [key for key in changed if key in stored or key not in _RECORDED_LATER]
    if stored.get("evaluate_test") != current.get("evaluate_test"):  # scoring a test split trains nothing
        lone_splits = {key for key in stored.keys() ^ current.keys() if re.match(r"data .*/.*test", key)}
        changed = [key for key in changed if key not in {"evaluate_test", *lone_splits}]
    other_rules = stored.get("rules version", 1) != current.get("rules version", 1)
    if other_rules and _FROM_TEXT_RULES.issuperset(changed):
        log.warning("%s, which read its text by the rules of another release.", situation)
    changed = [key for key in changed if not (other_rules and key in _FROM_TEXT_RULES)]
    # A run from before a key existed had that key's default.
    changed = [key for key in changed if key in stored or not _is_default(key, current[key])]
    # A key that only one side has follows from another change, such as a different task.
    changed = [key for key in changed if key in stored and key in current] or changed
    if changed:
        values = ((key, json.dumps(stored.get(key)), json.dumps(current.get(key))) for key in changed)
        changes = "; ".join(f"{key} was {old} and is now {new}" for key, old, new in values)
        raise DifferentRun(f"{situation}, and this one differs: {changes}.", "Set output= to a new folder.")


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
