"""Tells from a claim's wording what span of time it is about, where it names no day."""

import re
from enum import Enum, auto

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.record.timing.states import any_word


class Tense(Enum):
    """The span of time that a claim is about."""

    LASTING = auto()  # an allergy or a history, which no later note can outdate
    NOW = auto()
    THROUGHOUT = auto()
    EVER = auto()


_LASTING = any_word(
    r"allerg\w+|NKD?A|intoleran\w+|history|PMH\w?|never smok\w+|ex-\w+|former|at home|home med\w*"
)
_PRESENT = any_word(
    r"(?:is|are)(?! (?:a|an) )|(?:has|have)(?! (?:\w+ed|had|been|undergone|taken|given|shown|fallen|risen"
    r"|gone|grown)\b(?! \w+[.,]))|does|will|should"
    r"|takes|remains|continues|needs|requires|uses|receives|denies|reports|feels|weighs|walks|tolerates"
    r"|persists"
)
_PAST = any_word(r"was|were|had|did|showed|received|underwent|developed|presented|grew|revealed")
_NOW = any_word(r"now|current(?:ly)?|at present|today|still|no longer|latest|most recent")
_LEAVES = any_word(r"(?:discharged|(?:sent|went) home)\b.* (?:with|on|taking|off)")
_SETTLED = any_word(r"resolved|subsided")
_THROUGHOUT = any_word(
    r"throughout|never|remained|at (?:no|any) (?:time|point)|did(?: not|n't)|always"
    r"|(?:no|not|without)\b.* during (?:\w+ ){0,2}(?:stay|admission|hospitali[sz]ation)"
)
# One thing is set before or after another, or a change is told.
IN_SEQUENCE = any_word(r"after|before|later|then|subsequently|initially|until|improv\w+|worse\w*|recurred")


def tense_of(claim: AnalysedText) -> Tense:
    text = claim.document.text
    if _LASTING.search(text) or any(found.assertion.family for found in claim.terms):
        return Tense.LASTING
    if _THROUGHOUT.search(text):
        return Tense.THROUGHOUT
    present, past = _PRESENT.search(text), _PAST.search(text)
    if present and (not past or present.start() < past.start()):
        return Tense.NOW
    is_settled = _SETTLED.search(text) and not re.search(r"\b(?:and|but|after|with)\b", text)
    return Tense.NOW if is_settled or (_NOW.search(text) and not past) or _LEAVES.search(text) else Tense.EVER
