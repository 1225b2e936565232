"""The checked arguments of `biomtdnn.load`."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.settings import is_packing_on

NONE = "none"


@dataclass(frozen=True)
class Options:
    device: str | None = None
    precision: str = "fp32"
    terminology: Any = None
    accept_terminology: bool = False
    linker: Any = None
    data: str | Path | None = None
    abstain_below: float | None = None
    packing: str | bool = "auto"
    labels: Sequence[str] | str | None = None
    second_reader: str | Path | None = None

    def __post_init__(self) -> None:
        if self.precision not in ("fp32", "bf16"):
            raise BiomtdnnError(f"precision must be fp32 or bf16, not '{self.precision}'.")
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

    @property
    def wants_no_terminology(self) -> bool:
        return isinstance(self.terminology, str) and self.terminology.lower() == NONE
