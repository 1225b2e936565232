"""Recognises a summary that fails as a whole: it says nothing, or it breaks off. No model is needed."""

import re
from collections.abc import Sequence

from biomtdnn.checking.statements import Statement
from biomtdnn.text.tokens import WHOLE_WORD, word_set

EMPTY = "The summary is empty."
SAYS_NOTHING = "The summary says nothing about the patient."
REFUSAL = "The summary is a refusal to write one."
TEMPLATE = "The summary is a template that has not been filled in."
CUT_OFF = "The summary breaks off in the middle of a sentence."
NO_CONTENT = "The source has no clinical content to write a summary from."

# After a heading, "none" is a finding, as in "Allergies: none".
_NOT_APPLICABLE = re.compile(
    r"(?:\W*(?:none|nil|unknown|i do ?n[o']t know)|(?:.*:)?\W*(?:n/?a|null|tbd|todo))\W*", re.IGNORECASE
)
_REFUSES = re.compile(
    r"\bas an ai\b|\bI(?:'m| am)? (?:can ?not|can't|won't|will not|unable to|not able to) (?:\w+ ){0,2}?"
    r"(?:(?:help|assist)(?: you)? with|comply|fulfil+|summari[sz]e|(?:provide|generate|create|write|produce)"
    r" (?:\w+ ){0,3}(?:note|summary|documentation|medical advice))\b",
    re.IGNORECASE,
)
# De-identified notes have "___" and "[**Name**]" in many a sentence, so those are no sign.
_PLACEHOLDER = re.compile(
    r"\[[^\W\d_][\w' /,.-]{2,60}\]|\{\{?[\w ]{2,40}\}|<[a-z][\w ]{3,40}>|(?<!\S)\*{3}(?![\w*])"
)
_CLOSED = re.compile(r"[.!?)\]\"'\u201d\u2019*%]\s*$")
_STOP = re.compile(r"[.!?]\W*$")
_DANGLING = word_set(
    "a an the and but or because that which who whose if when while than of to with for from at into"
    " his their he she they is are was were has have had will would should denies reports"
)
_PARAGRAPH_GAP = 2  # characters between two sentences of one paragraph


def why_it_fails(statements: Sequence[Statement]) -> str | None:
    if not statements:
        return EMPTY
    claims = [one.text for one in statements if not (one.no_claim or _NOT_APPLICABLE.fullmatch(one.text))]
    if not claims:
        return SAYS_NOTHING
    if _REFUSES.search(" ".join(claims[:2]).replace("\u2019", "'")):
        return REFUSAL
    if sum(bool(_PLACEHOLDER.search(claim)) for claim in claims) * 2 > len(claims):
        return TEMPLATE
    return CUT_OFF if _breaks_off(statements) else None


def _breaks_off(statements: Sequence[Statement]) -> bool:
    """Many notes have no full stops, so the lack of one counts only where the rest have theirs."""
    *earlier, last = statements
    words = WHOLE_WORD.findall(last.text)
    if last.no_claim or last.start is None or not words or _CLOSED.search(last.text):
        return False
    # In lower case only, since "vitamin A" and "to the OR" are whole.
    if words[-1] in _DANGLING or last.text.endswith((",", "(")):
        return True
    sentences = [one for one in earlier if not one.no_claim]
    if len(sentences) < 3 or earlier[-1].section != last.section or not _STOP.search(earlier[-1].text):
        return False
    is_prose = sum(bool(_STOP.search(one.text)) for one in sentences) >= 0.8 * len(sentences)
    return is_prose and last.start - (earlier[-1].end or 0) <= _PARAGRAPH_GAP
