"""Finds a claim that rests on a speaker's slip."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.checking.drugs.names import find_drugs
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.parts import Passage
from biomtdnn.text.values.corrections import CUE, SpokenValue, find_corrections, find_values
from biomtdnn.text.values.sides import find_sides

_SENTENCE = re.compile(r"(?:[^.?!\n]|\.(?=\d))+")


class CorrectionCheck(Check):
    """Finds an amount, a side, a day or a drug that the source says and then takes back."""

    name = "correction"
    reason = "The source says this at first, and then corrects it."

    @cached_property
    def _numbers(self) -> dict[Passage, int]:
        return {passage: number for number, passage in enumerate(self.passages)}

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        text = claim.document.text
        runs = [run for run in map(self._with_next, evidence) if any(CUE.search(one.text) for one in run)]
        if not runs or NEGATION.search(text):
            return
        claimed = [*find_values(text), *(drugs := self._drugs(claim))]
        for run in runs if claimed else ():
            passage = run[0]
            said = "\n".join(one.text for one in run)
            names = self._drugs(self.analyser.read(said)) if drugs else []
            for wrong, _, right in find_corrections(said, names):
                is_claimed = any(map(wrong.is_same, claimed)) and not any(map(right.is_same, claimed))
                if is_claimed and wrong.start < len(passage.text):
                    rest = [said[right.end :], *(one.text for one in evidence if one not in run)]
                    context = f"{self._before(passage)} {said[: right.end + 15]}"
                    if not self._is_borne_out(text, wrong, context, [said[: wrong.start], *rest]):
                        last = run[-1] if right.end > len(passage.text) else passage
                        yield self.at(passage.start, last.end)

    def _drugs(self, read: AnalysedText) -> list[SpokenValue]:
        return [
            SpokenValue(one.start, one.end, "drug", None, one.names)
            for one in find_drugs(read, self.analyser)
        ]

    def _with_next(self, passage: Passage) -> Sequence[Passage]:
        number = self._numbers.get(passage)
        return [passage] if number is None else self.passages[number : number + 2]

    def _before(self, passage: Passage) -> str:
        number = self._numbers.get(passage)
        return self.passages[number - 1].text if number else ""

    def _is_borne_out(self, claim: str, wrong: SpokenValue, context: str, others: list[str]) -> bool:
        """Say whether the claim is about something else, or another sentence gives the value for it."""
        words = self.analyser.stems(claim)
        stems = set(words).union(*(self.analyser.related.get(word, ()) for word in words))

        def shared(text: str) -> int:
            for value in find_values(text):
                text = text[: value.start] + " " * (value.end - value.start) + text[value.end :]
            return len(stems.intersection(self.analyser.stems(text)))

        for sentence in (one for text in others for one in _SENTENCE.findall(text)):
            drugs = self._drugs(self.analyser.read(sentence)) if wrong.kind == "drug" else []
            is_given = any(map(wrong.is_same, [*find_values(sentence), *drugs])) and not NEGATION.search(
                sentence
            )
            if wrong.kind == "side":  # "my left wrist" says nothing for the left knee
                parts = (sentence[one.end :].split()[:1] for one in find_sides(sentence))
                is_given &= any(stems.issuperset(self.analyser.stems("".join(part))) for part in parts)
            if is_given and shared(sentence) >= shared(context):
                return True
        return not shared(context)
