"""What every reader of claims is given, and what it gives back."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from biomtdnn.checking.evidence.windows import Window


class ClaimAnswer(NamedTuple):
    """A reader's probability of each verdict on one claim, and whether it had to cut the text."""

    probabilities: dict[str, float]
    truncated: bool


class ClaimReader(Protocol):
    """Anything that judges claims by their evidence. One answer must not depend on the other claims."""

    def answer(self, windows: Sequence[Window]) -> list[ClaimAnswer]: ...
