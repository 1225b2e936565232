"""Reads whether a passage has something going on or over, such as a drug, a tube or a finding."""

import re
from enum import Enum, auto

from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.document import Document
from biomtdnn.text.parts import Extent


class State(Enum):
    """What one mention says of its subject."""

    BEGUN = auto()
    PRESENT = auto()
    ENDED = auto()
    STILL_OFF = auto()
    ABSENT = auto()
    RULED_OUT = auto()
    OPEN = auto()  # suspected, planned, or someone else's


GOING_ON, OVER = frozenset({State.BEGUN, State.PRESENT}), frozenset({State.ENDED, State.STILL_OFF})


def any_word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


BEGINS = any_word(
    r"(?:re-?)?(?:start|commenc|initiat|introduc|insert)(?:e?d?|ing)|beg[aiu]n|resum(?:e|ed|ing)|placed"
    r"|add(?:ed)?"
    r"|(?:switch|chang|transition|convert|narrow|broaden)\w* to|develop(?:ed|s)|detected|diagnosed"
    r"|new(?:-onset)?"
)
ENDS = any_word(
    r"stop(?:ped)?|discontinued?|ceased|held|hold|withheld|paused|suspended|removed|pulled|taken out|off"
    r"|resolved"
    r"|cleared|gone|subsided|settled|completed|finished|ended|no longer|free|switched|changed|replaced"
)
_ENDS_AFTER = re.compile(
    r"(?: (?:drip|gtt|infusion|tube|catheter|line))?(?: (?:has|have|was|were|is|are|been|now|turned|since"
    r"|fully|remains|still|being))*"
    r" (?:on hold|held|removed|pulled|out|taken out|off|cleared|gone|subsided|settled|finished"
    r"|resolved)\b(?! (?:for|to|of)\b)",
    re.IGNORECASE,
)
# "Changed to ciprofloxacin" ends a drug, and "changed to oral" or "to 40 mg" does not.
_REPLACED = re.compile(
    r"(?: was| has been)?(?P<verb> (?:changed|switched|narrowed|broadened|(?:de-?)?escalated|transitioned))?"
    r" to (?:(?:oral|PO|IV) )?(?!intraven|subcut|twice|three|every|night|tablet|contin|compl)[a-z]{6,}",
    re.IGNORECASE,
)
_REPLACES = re.compile(r"\b(?:switch|change)\w* (?:IV )?$", re.IGNORECASE)
_AGAIN = re.compile(r"\bre-?(?:start|sum)", re.IGNORECASE)
_ENDS_BEFORE = re.compile(r"\b(?:removed?|pull(?:ed)?|off)(?: (?:the|his|her))?(?: \w+)? $", re.IGNORECASE)
NOT_YET = any_word(
    r"if|unless|when|once(?! (?:a|daily|per|weekly)\b)|tomorrow|will|plan\w*(?!:)|consider\w*|(?-i:may)"
    r"|can|should|after \d|in \d|until(?= \d)"
    r"|ran out|run out|avoid\w*|today's|this morning's|tonight's|booked|scheduled|requested|ordered"
    r"|due(?! to)"
)
# A start or a stop that is refused, only wished for, or still to come.
_NOT_DONE = re.compile(
    r"(?:\b(?:not|never|cannot|declin\w+|refus\w+|unable|reluctant|too (?:early|soon)|wants?|recommend\w*)"
    r"|n['\u2019]t)(?: +(?:yet|been|be|safe|to))* +(?:re-?)?"
    r"(?:start|commenc|initiat|resum|beg[iu]n|add|insert|plac|stop|discontinu|remov)"
    r"|(?<!until )\bnext (?:week|month|visit)\b|\b(?:days?|weeks?) before\b",
    re.IGNORECASE,
)
# The adverbs that add nothing to "resolved" or "improved", unlike "partially" and "hardly".
IDLE_ADVERB = r"(?:(?:gradual|steadi|progressive|subsequent|eventual|ultimate|final|ful|complete)ly)"
_STILL = any_word(r"still|remains?|remained|continues?|continued|keep|stay|ongoing")
RULES_OUT = any_word(r"ruled out|rules out|r/o'd|exclude[ds]|disproved|refuted|not confirmed")
CLAUSE_END = re.compile(r"[,;.](?!\d)|\n|\bbut\b|\bthen\b")
_REACH = 80  # characters


def state_at(document: Document, place: Extent) -> State:
    text, assertion = document.unwrapped, document.assertion(*place)
    before = CLAUSE_END.split(text[max(place.start - _REACH, 0) : place.start])[-1]
    after = CLAUSE_END.split(text[place.end : place.end + _REACH])[0]
    clause, trigger = f"{before} {after}", assertion.trigger or ""
    if assertion.family or assertion.hypothetical or assertion.uncertain or NOT_YET.search(clause):
        return State.OPEN
    if assertion.negated and RULES_OUT.search(trigger):
        return State.RULED_OUT
    is_over = assertion.drug_status == "stopped" or bool(
        _ENDS_AFTER.match(after) or _ENDS_BEFORE.search(before)
    )
    if (replaced := _REPLACED.match(after)) and text[slice(*place)].lower() not in replaced[0].lower():
        is_over = is_over or bool(replaced["verb"] or _REPLACES.search(before))
    if is_over and not NEGATION.search(before) and not _AGAIN.search(after):
        if _STILL.search(clause):
            return State.STILL_OFF
        return State.OPEN if _NOT_DONE.search(clause) else State.ENDED
    if assertion.negated:
        return State.ENDED if ENDS.search(trigger) and "free" not in trigger else State.ABSENT
    if not BEGINS.search(clause):
        return State.PRESENT
    return State.OPEN if _NOT_DONE.search(clause) else State.BEGUN
