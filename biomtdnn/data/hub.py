"""Reads public datasets from the Hugging Face hub. Users' own files never pass through it or its cache."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from biomtdnn.data.task_spec import Hub
from biomtdnn.errors import BiomtdnnError

PROBE_SECONDS = 5


def hub_source(hub: Hub, split: str) -> str:
    return " ".join(part for part in (hub.path, hub.name, hub.revision, split) if part)


def read_hub(hub: Hub, split: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Return each record with its place, for messages. Class numbers are turned into names."""
    import datasets

    dataset = _load(hub, split)
    features = dataset.features.items()
    names = {column: one.names for column, one in features if isinstance(one, datasets.ClassLabel)}
    source = hub_source(hub, split)

    def records() -> Iterator[tuple[str, dict[str, Any]]]:
        batches = dataset.data.to_batches(max_chunksize=4096)
        for number, record in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            for column, labels in names.items():
                # The hub writes -1 where SNLI's and MultiNLI's own files have "-".
                record[column] = "-" if record[column] in (-1, None) else labels[record[column]]
            yield f"{source}, row {number}", record

    return records()


def _load(hub: Hub, split: str) -> Any:
    import datasets

    if Path(hub.path).exists():
        raise BiomtdnnError(f"A local folder, {hub.path}, hides the hub's dataset of that name.")
    # `datasets` retries a silent hub for minutes, so ask once first; if it fails, only its cache can help.
    trouble = _why_unavailable(hub)
    offline = datasets.config.HF_HUB_OFFLINE
    datasets.config.HF_HUB_OFFLINE = offline or bool(trouble)
    try:
        return datasets.load_dataset(hub.path, hub.name, split=split, revision=hub.revision)
    except Exception as error:  # its own, the hub client's and the HTTP library's share no base class
        cause = trouble or _first_line(error)
        raise BiomtdnnError(f"Cannot get {hub.path} from the Hugging Face hub: {cause}.") from None
    finally:
        datasets.config.HF_HUB_OFFLINE = offline


def _why_unavailable(hub: Hub) -> str | None:
    """Say why the hub cannot serve the dataset, or return None if it can."""
    from huggingface_hub import HfApi

    try:
        HfApi().dataset_info(hub.path, revision=hub.revision, timeout=PROBE_SECONDS)
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        return f"it answered with status {status}" if status else _first_line(error)
    return None


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
