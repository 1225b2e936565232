"""Finds the words by which a claim or a passage says when something held."""

import datetime
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from biomtdnn.checking.record.timing.dates import find_days
from biomtdnn.checking.record.timing.stay import DAY, Stay


class Time(Enum):
    """What a phrase makes of its day."""

    ADMISSION = auto()
    DISCHARGE = auto()
    ON = auto()
    BY = auto()
    AROUND = auto()  # as in "since 3 March", which names a day and is not about that day alone


class When(NamedTuple):
    """A phrase of time, with its place in the text."""

    time: Time
    start: int
    end: int
    day: datetime.date | None  # None if the record does not say which day is meant
    instead: str = ""  # what keeps the sentence whole without the phrase


_WHOSE = r"(?:(?:his|her|their|your|the|this|hospital|initial|first|(?-i:ED|ER)) )*"
_HOSPITAL = r"(?: (?:to|in|at|from) (?:the )?(?:hospital|(?-i:ED|ER|A&E)|emergency (?:department|room)))?"
_OPENS_PHRASE = r"(?:^|(?<=\bhis )|(?<=\bher )|(?<=\bthe )|(?<=\btheir )|(?<=\byour ))"
_BEFORE_NOUN = (
    r" (?=[a-z])(?!(?:\w+ed|was|is|were|has|had|will|to|for|from|with|and|of|on|in|home|date|plan\w*"
    r"|diagnos\w+|summary|note|instructions?|disposition|destination)\b)"
    r"(?=[\w -]{1,40}?(?::| (?:\d|(?:was|were|is|are|of|includes?|included|showed)\b)))"
)
_ENDS = {
    Time.ADMISSION: re.compile(
        rf"\b(?:on|at|upon) (?:the time of )?{_WHOSE}(?:admission|admit|arrival|presentation|triage)\b"
        rf"(?>{_HOSPITAL})(?! (?:to|in|at|for)\b)"
        r"|\bwhen (?:s?he|they|you) (?:first )?(?:arrived|presented|came in)\b"
        rf"(?! (?:to|in|at|with)\b)|{_OPENS_PHRASE}(?:admission|admitting|presenting){_BEFORE_NOUN}",
        re.IGNORECASE,
    ),
    Time.DISCHARGE: re.compile(
        r"\b(?:on|at|upon|by|before|prior to) (?:the )?(?:(?:time|day"
        rf"|morning) of )?{_WHOSE}discharge\b{_HOSPITAL}"
        rf"|\b(?:on|by) {_WHOSE}(?:last|final) (?:hospital )?day\b(?! of)"
        r"|\b(?:discharged(?: home)?|sent home)(?= on (?!\d|the\b|(?:hospital|post\S*|day|POD|HD)\b))"
        rf"|\b(?P<left>went home|left(?: the)? hospital)(?= on [a-z])|{_OPENS_PHRASE}discharge{_BEFORE_NOUN}",
        re.IGNORECASE,
    ),
}
_DAY_OF_ADMISSION = re.compile(rf"\b(?:on )?the (?:day|night) (?:of|(after)) {_WHOSE}admission\b", re.I)
_BEFORE_DAY = re.compile(
    r"\b(?:(?P<on>(?:on|dated)(?: the (?:morning|afternoon|evening|night) of)?)|(?P<by>by|as of)"
    r"|from|since|until|till|through|to|for|before|after|between|and|of) (?:[a-z]{3,6}day,? )?$",
    re.IGNORECASE,
)
_RELATIVE = re.compile(
    r"\b(?P<around>(?:since|from|than|until|to|by) )?"
    r"(?:(?P<back>yesterday)|(?P<ahead>tomorrow)|(?P<days>\d\d?) days ago|overnight|last night)\b",
    re.IGNORECASE,
)


def find_times(text: str, stay: Stay, today: datetime.date | None = None) -> list[When]:
    """Return a text's phrases of time in order. Only a note has a `today`, by which to read "yesterday"."""
    kept: list[When] = []
    for one in _candidates(text, stay, today):
        if all(one.end <= other.start or other.end <= one.start for other in kept):
            kept.append(one)
    return sorted(kept, key=lambda one: one.start)


def without(text: str, times: Sequence[When]) -> str:
    """Take phrases out of a sentence, with the commas and the brackets that set them off."""
    for one in reversed(times):
        before, after = text[: one.start], text[one.end :]
        if before.endswith("(") and after.startswith(")"):
            before, after = before[:-1], after[1:]
        if not before.strip() or before.endswith((", ", ": ")):
            after = after.lstrip(",:")
        text = f"{before} {one.instead} {after}"
    text = re.sub(r",? ?([.,;:])(?!\d)", r"\1", " ".join(text.split()))
    return text[:1].upper() + text[1:]


def _candidates(text: str, stay: Stay, today: datetime.date | None) -> Iterator[When]:
    days = find_days(text, stay)
    for start, end, day in days:
        found = _BEFORE_DAY.search(text, max(start - 40, 0), start)
        time = Time.ON if not found or found["on"] else Time.BY if found["by"] else Time.AROUND
        yield When(time, found.start() if found else start, end, day)
    for found in _DAY_OF_ADMISSION.finditer(text):
        yield When(Time.ON, *found.span(), stay.first_day + bool(found[1]) * DAY)
    for time, day in ((Time.ADMISSION, stay.first_day), (Time.DISCHARGE, stay.last_day)):
        for found in _ENDS[time].finditer(text):
            if all(start != found.end() + len(" on ") for start, _, _ in days):  # "discharged on March 3"
                yield When(time, *found.span(), day, "was" if found.lastgroup == "left" else "")
    for found in _RELATIVE.finditer(text) if today else ():
        assert today is not None
        is_whole_day = found["back"] or found["ahead"] or found["days"]
        time = Time.ON if is_whole_day and not found["around"] else Time.AROUND
        yield When(time, *found.span(), today + DAY * (1 if found["ahead"] else -int(found["days"] or 1)))
