"""Finds where "left" and "right" name a side of the body, and not "right here" or "she left"."""

import re
from typing import NamedTuple

_SIDE = re.compile(
    r"\b(?:(?P<left>[Ll]eft|LEFT|L|Lt|L[UL][QLE])|(?P<right>[Rr]ight|RIGHT|R|Rt|R[ULM][QLE]))\b(?![/'.]\w)"
)
_POINTS = re.compile(r"\b(?:the|my|your|his|her|their|on|to) $", re.I)
_NO_SIDE_BEFORE = re.compile(
    r"(?:\b(?:all|that's|that is|that|you're|you are|not|quite|feels?|felt|sounds?|seems?|looks?|it"
    r"|i|he|she|we|they|you|has|have|had|patient|\d+(?:\.\d+)?)) $",
    re.I,
)
_NO_SIDE_AFTER = re.compile(
    r" (?:here|there|now|away|after|before|next|behind|over|in|into|on|at|up|down|off|out|around|about|under"
    r"|underneath|above|below|through|across|along|by|between|where|when|then|so|back to|to|from|with|for"
    r"|the|a|an|it|i|you|we|he|she|they|that|this|let|okay|ok|well|yeah|yes|right|and|but|my|your|his|her"
    r"|home|work|school|against|untreated|alone)\b",
    re.I,
)
_IS_CORRECT = re.compile(
    r" (?:things?|way|doses?|time|track|place|amount|answer|call|choice|direction|idea)\b", re.I
)
_ASKS_WHICH = re.compile(r"\b(?:which|what side|left or)\b[^.]*$", re.I)
_GOES_ON = re.compile(r"[ -][^\W\d]")


class Side(NamedTuple):
    """A word for a side of the body, and its place."""

    start: int
    end: int
    name: str  # left or right


def find_sides(text: str) -> list[Side]:
    return [Side(*one.span(), one.lastgroup or "") for one in _SIDE.finditer(text) if _is_side(text, one)]


def _is_side(text: str, found: re.Match[str]) -> bool:
    before, end = text[max(found.start() - 12, 0) : found.start()], found.end()
    if found[0].lower() not in ("left", "right"):
        return found[0] != "L" or not re.search(r"\d ?$|/$", before)  # litres
    if _IS_CORRECT.match(text, end):
        return False
    if _POINTS.search(before):  # "on the right now" is a side, though "right now" is none
        return True
    if re.match(r" (?:and|or|than|more|greater|worse) (?:than )?(?:the )?(?:left|right)\b", text[end:], re.I):
        return True
    if _GOES_ON.match(text, end):
        return not _NO_SIDE_AFTER.match(text, end) and not before.lower().endswith("all ")
    # Alone, "Right." more often agrees than answers.
    is_opening = found.lastgroup == "right" and re.search(r"(?:^|[.?!,\]] |(?:Doctor|Patient): )$", before)
    if _ASKS_WHICH.search(text, max(found.start() - 80, 0), found.start()):
        return True
    return not (is_opening or _NO_SIDE_BEFORE.search(before))
