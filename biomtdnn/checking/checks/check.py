"""What every comparison in code is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

from biomtdnn.checking.analysis import AnalysedText, TextAnalyser
from biomtdnn.checking.findings import CONTRADICTED
from biomtdnn.checking.mentions import NoteMentions
from biomtdnn.text.parts import Passage


class Mismatch(NamedTuple):
    """A check's objection to a claim, with the place of the note's words that disagree with it."""

    verdict: str  # contradicted or not stated
    check: str
    reason: str
    start: int
    end: int


class Check(ABC):
    """One way of comparing claims with a note. It can count against a claim, and never for it."""

    name: ClassVar[str]
    reason: ClassVar[str]  # one plain sentence for a clinician

    def __init__(self, mentions: NoteMentions, passages: Sequence[Passage], analyser: TextAnalyser) -> None:
        self.mentions, self.passages, self.analyser = mentions, passages, analyser

    @abstractmethod
    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        """Yield where the evidence disagrees with the claim, unless the note agrees with it elsewhere."""

    def at(self, start: int, end: int, verdict: str = CONTRADICTED) -> Mismatch:
        return Mismatch(verdict, self.name, self.reason, start, end)
