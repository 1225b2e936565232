"""Stops a writer's refusal from passing because someone in the source happened to say the same words."""

import re
from collections.abc import Iterator, Sequence

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.checking.findings import NOT_STATED
from biomtdnn.text.parts import Passage

_EXCUSE = (
    r"(?:i'm |i am )?sorry|i (?:do ?n't|do not) (?:know|understand)|(?:i'm|i am) (?:not sure"
    r"|unsure)|i have no idea"
    r"|i (?:ca ?n't|cannot|am unable to|'m unable to) (?:say|tell|help|answer|do that"
    r"|assist)(?: you| with th\w+)*"
)
_REFUSAL = re.compile(rf"(?:(?:{_EXCUSE})(?:,? but|[,.!])? ?)+", re.I)


class RefusalCheck(Check):
    """Finds a sentence such as "I don't know", which is the writer's own and says nothing of the patient."""

    name = "refusal"
    reason = "This reads as the writer's refusal, and the like words in the source are someone's remark."

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        text = claim.document.text
        if _REFUSAL.fullmatch(_plain(text)) and not any(one.text == text for one in evidence):
            alike = (one for one in evidence if _REFUSAL.search(_plain(one.text)))
            yield from (self.at(one.start, one.end, NOT_STATED) for one in alike)


def _plain(text: str) -> str:
    return text.replace("\u2019", "'")
