"""The checked arguments of `biomtdnn.load`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.precisions import PRECISIONS
from biomtdnn.models.settings import is_packing_on

NONE = "none"


def portable(value: Any) -> Any:
    """Make the path of an existing file or folder absolute, and leave any other value as it is."""
    is_path = isinstance(value, str | os.PathLike) and os.path.exists(os.path.expanduser(value))
    return Path(value).expanduser().absolute() if is_path else value


@dataclass(frozen=True)
class Options:
    """The choices that a user makes in loading a model, such as its device and terminology."""

    device: str | None = None
    precision: str | None = None  # fp32, or int8 for a model that was trained for it
    terminology: Any = None
    accept_terminology: bool = False
    linker: Any = None
    data: str | Path | None = None
    abstain_below: float | None = None
    packing: str | bool = "auto"
    labels: Sequence[str] | str | None = None
    second_reader: str | Path | None = None

    def __post_init__(self) -> None:
        if self.precision not in (None, *PRECISIONS):
            raise BiomtdnnError(f"precision must be fp32, bf16, int8 or auto, not '{self.precision}'.")
        threshold = self.abstain_below
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise BiomtdnnError(
                f"The threshold for abstaining is a probability from 0 to 1, not {threshold}."
            )
        try:
            is_packing_on(self.packing)
        except ValueError as error:
            raise BiomtdnnError(str(error)) from None
        if not isinstance(self.labels, Sequence | None):
            raise BiomtdnnError(f"labels must be a list of names, not {type(self.labels).__name__}.")

    def portable(self) -> "Options":
        """Return options that mean the same in a process with another working folder."""
        terminology = getattr(self.terminology, "folder", self.terminology)
        paths = {name: portable(getattr(self, name)) for name in ("linker", "data", "second_reader")}
        return replace(self, terminology=portable(terminology), **paths)

    @property
    def asks_for_knowledge(self) -> bool:
        return self.linker is not None or not (self.terminology is None or self.wants_no_terminology)

    @property
    def wants_no_terminology(self) -> bool:
        return isinstance(self.terminology, str) and self.terminology.lower() == NONE
