"""Finds the stock models and terminologies that `biomtdnn pack` copied into a model's folder.

A model asks for these by name, from many places and long after it was opened. So a process remembers each
pack that it has opened, and looks in those before it looks in any cache.
"""

import re
from pathlib import Path

PACKED = "packed"
EMBEDDED = "embedded"  # in place of that terminology's fingerprint, since a stock model asks for it by name

_opened: list[Path] = []  # the latest first


def remember_pack(model: Path, manifest_name: str) -> None:
    """Note the pack of the saved model in this folder, and that of any saved model that holds it."""
    model = model.resolve()
    for folder in (*reversed(model.parents), model):
        if (pack := folder / PACKED).is_dir() and (folder / manifest_name).is_file():
            _opened[:] = [pack, *(other for other in _opened if other != pack)]


def model_entry(name: str) -> str:
    """Name the folder in which a pack keeps a stock model."""
    return "model-" + re.sub(r"[^\w.@-]+", "--", name)


def terminology_entry(fingerprint: str) -> str:
    """Name the folder in which a pack keeps a built terminology."""
    return f"terminology-{fingerprint}"


def find_packed(entry: str) -> Path | None:
    return next((pack / entry for pack in _opened if (pack / entry).is_dir()), None)
