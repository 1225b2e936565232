"""What every reader of claims is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from biomtdnn.checking.evidence.windows import Window
from biomtdnn.data.targets import PartScores
from biomtdnn.text.parts import Passage

# The names of the targets that a checker's task may have beside its verdict.
WRONG_WORDS, EVIDENCE, KIND, SEVERITY = "wrong words", "evidence", "kind", "severity"


class ClaimAnswer(NamedTuple):
    """A reader's probability of each verdict on one claim, and what its further heads say, if it has them."""

    probabilities: dict[str, float]
    truncated: bool  # whether it had to cut the text
    words: PartScores | None = None  # that each word of the claim is wrong
    evidence: Mapping[Passage, float] = {}  # that each passage bears on the claim
    kinds: Mapping[str, float] = {}  # if the claim is an error
    severities: Mapping[str, float] = {}
    vector: np.ndarray = np.zeros(0)  # an adapter's, on which a correction may have weights


class ClaimReader(Protocol):
    """Anything that judges claims by their evidence. One answer must not depend on the other claims."""

    def answer(self, windows: Sequence[Window]) -> list[ClaimAnswer]: ...
