"""Finds a diagnosis that was only feared. It needs no term, since speech names many that no list has."""

import re
from collections.abc import Iterator, Sequence

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.checking.findings import NOT_STATED
from biomtdnn.checking.mentions import HEDGE
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.parts import Passage

_FEARED = re.compile(
    r"\b(?:(?:concerned|worried) (?:that|you|this|it)|wonder(?:ing)? (?:if|whether)|(?:could|might"
    r"|may) (?:be|have)"
    r"|rule out|make sure (?:it's|it is|this is|there's|there is) not?)\b"
    r"(?P<what>(?: (?!(?:so|but|and|because|then)\b)[\w'-]+){1,8})",
    re.I,
)
_DOUBTS = re.compile(
    r"\b(?:concern\w*|worr\w+|suspic\w+|rule|differential|versus|vs|evaluat\w+|or)\b|\?", re.I
)
_FRAMING = "patient has diagnosed diagnosis assessment impression confirmed sustained suffered"


class SuspicionCheck(Check):
    """Finds a plain statement of what the source only raises, as in "I'm worried that you have torn it"."""

    name = "suspicion"
    reason = "The source only raises this as a possibility."

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        text, stems = claim.document.text, self.analyser.stems
        claimed = set(stems(text)).difference(stems(_FRAMING))
        for passage in evidence if claimed else ():
            if any(claimed.issubset(stems(found["what"])) for found in _FEARED.finditer(passage.text)):
                is_doubted = any(one.search(text) for one in (HEDGE, NEGATION, _DOUBTS, _FEARED))
                elsewhere = (stems(_FEARED.sub("", one.text)) for one in self.passages)
                if not is_doubted and not any(map(claimed.issubset, elsewhere)):
                    yield self.at(passage.start, passage.end, NOT_STATED)
