"""Finds a stock model in a folder, a pack, the cache or the hub, and loads it without running its code."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.errors import EntryNotFoundError, GatedRepoError, RevisionNotFoundError

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import model_path
from biomtdnn.files.packs import find_packed, model_entry

ADAPTER = "adapter_config.json"
_TIMEOUT_SECONDS = 10  # transformers itself retries an unreachable hub for minutes
_taken_as_whole: set[Path] = set()  # cached models about which the hub could not be asked


def split_revision(name: str) -> tuple[str, str | None]:
    """Split OWNER/NAME@REVISION. A folder's name may hold an @ of its own."""
    repository, mark, revision = name.partition("@")
    return (repository, revision) if mark and not Path(name).is_dir() else (name, None)


def is_pinned(name: str) -> bool:
    """Say whether a name always means the same weights. A branch or a tag can move, and a commit cannot."""
    return bool(re.fullmatch(r"[0-9a-f]{40}", split_revision(name)[1] or ""))


def load_part(reader: Any, name: str | Path, **options: Any) -> Any:
    """Load a config, a tokenizer or weights with transformers' class `reader`."""
    # Left unsaid, transformers asks on standard input whether to run the model's code.
    with quiet_transformers():
        return reader.from_pretrained(**hub_arguments(name), **options, trust_remote_code=False)


@contextlib.contextmanager
def quiet_transformers() -> Iterator[None]:
    """Silence transformers' report of missing and unused heads, which the callers handle and check."""
    from transformers.utils import logging as logs

    verbosity, bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    finally:
        logs.set_verbosity(verbosity)
        if bars:
            logs.enable_progress_bar()


def hub_arguments(name: str | Path) -> dict[str, Any]:
    """Say where a model is, in transformers' terms. A Path is always a folder."""
    if isinstance(name, Path) and not name.is_dir():
        raise OSError(f"{name} is missing.")
    if folder := require_reachable(str(name)):  # by its hub name, some files would be asked for even so
        return {"pretrained_model_name_or_path": str(folder), "local_files_only": True}
    repository, revision = split_revision(str(name))
    return {"pretrained_model_name_or_path": repository, "revision": revision}


def require_reachable(name: str) -> Path | None:
    """Give the model's folder if all of it is on this machine. Refuse one that the hub cannot supply."""
    if (model_path(name) / "biomtdnn.json").exists():
        problem = f"{name} is a saved biomtdnn model, not a stock one."
        raise BiomtdnnError(problem, "To train it, use init_from.")
    if Path(name).is_dir():
        if (Path(name) / ADAPTER).exists():
            raise _adapter_refusal(name)
        return Path(name)
    if packed := find_packed(model_entry(name)):
        return packed
    (repository, revision), snapshot = split_revision(name), None
    try:
        # Each is a file's path, a note that the hub has no such file, or None if it was never asked for.
        config, *tokenizer = (
            huggingface_hub.try_to_load_from_cache(repository, file, revision=revision)
            for file in ("config.json", "tokenizer.json", "tokenizer_config.json")
        )
        snapshot = Path(config).parent if isinstance(config, str) else None
        if snapshot and _can_load(snapshot) and (None not in tokenizer or snapshot in _taken_as_whole):
            return snapshot
        with contextlib.suppress(EntryNotFoundError):
            _ask_for(name, "config.json")
    except GatedRepoError:
        remedy = "Ask for it on its page on the Hugging Face hub, then run `hf auth login` or set HF_TOKEN."
        raise BiomtdnnError(f"'{name}' is gated: its makers must grant you access.", remedy) from None
    except RevisionNotFoundError:
        raise BiomtdnnError(f"'{repository}' has no revision '{revision}' on the Hugging Face hub.") from None
    except Exception as error:  # the hub client lets its HTTP library's own errors through
        if snapshot and _can_load(snapshot):  # an old model may have neither of the tokenizer's files
            _taken_as_whole.add(snapshot)
            return snapshot
        state = "is only partly downloaded" if snapshot else "is not a folder or in the cache"
        raise BiomtdnnError(
            f"'{name}' {state}, and the Hugging Face hub did not supply it ({type(error).__name__}).",
            "Check the name and the network, or give a folder (to train, set encoder=FOLDER). "
            "A private model needs `hf auth login`.",
        ) from None
    try:
        _ask_for(name, ADAPTER)
    except Exception:  # mirrors say in many ways that a file is missing
        return None
    raise _adapter_refusal(name)


def _ask_for(name: str, file: str) -> None:
    repository, revision = split_revision(name)
    address = huggingface_hub.hf_hub_url(repository, file, revision=revision)
    huggingface_hub.get_hf_file_metadata(address, timeout=_TIMEOUT_SECONDS)


def _can_load(snapshot: Path) -> bool:
    """Say whether a cached model has a vocabulary, and its weights in one file or in all of their shards."""
    has_vocabulary = any(any(snapshot.glob(file)) for file in ("tokenizer.json", "vocab.*", "*.model"))
    for file in ("model.safetensors", "pytorch_model.bin"):  # transformers takes the first that it finds
        if (snapshot / file).exists():
            return has_vocabulary
        if (index := snapshot / f"{file}.index.json").exists():
            shards = set(json.loads(index.read_bytes())["weight_map"].values())
            return has_vocabulary and all((snapshot / shard).exists() for shard in shards)
    return False


def _adapter_refusal(name: str) -> BiomtdnnError:
    return BiomtdnnError(
        f"'{name}' holds a peft adapter, not a whole model. "
        "Merge it into its base model with peft's merge_and_unload(), save that and its tokenizer "
        "in a new folder with save_pretrained(), and give that folder.",
    )
