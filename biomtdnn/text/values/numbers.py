"""How numbers, ranges and limits are written. Every reader of values builds its patterns from these."""

import math
import re

_UNDER_TEN = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = dict(zip(f"{_UNDER_TEN} {_TEENS} {_TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True))
NUMBER_WORD = "(?:" + "|".join(sorted(_WORDS, key=len, reverse=True)) + r")\b"
FIGURES = r"(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)(?:\.\d{1,12})?|\d{0,12}\.\d{1,12}|\d{1,12})"
NUMBER = (  # in figures or in words
    rf"(?:{FIGURES}|(?:{NUMBER_WORD}|a(?= (?:hundred|thousand)))"
    rf"(?:[ -](?:{NUMBER_WORD}|(?:hundred|thousand)(?: and)?\b|point(?= {NUMBER_WORD}))){{0,7}})"
    r"(?: and a half|[ -]1/2)?"
)
DECADE = r"['\u2019]?s\b"  # after a number, as in "the 130s"
TO = r"(?:[-~\u2010-\u2014\u2212]|to)"  # between the ends of a range
BELOW = (
    r"(?:[<\u2264]=?|\b(?:below|under|(?:less|fewer|lower|younger|shorter|smaller|no more) than"
    r"|up to|at most|within))"
)
ABOVE = (
    r"(?:[>\u2265]=?|\b(?:above|over|exceed\w*|(?:more|greater|higher|older|longer|larger) than"
    r"|at least|beyond))"
)


def read_number(number: str) -> float:
    """Read figures, or words as they are written or spoken: "one twenty" is 120, "nineteen ninety" 1990."""
    number, halves = re.subn(" and a half$|[ -]1/2$", "", number.lower())
    if number[-1].isdigit():
        return float(number.replace(",", "")) + halves / 2
    whole, _, decimals = number.partition(" point ")
    total = group = 0
    for word in re.findall(r"\w+", whole):
        if word == "hundred":
            group = (group or 1) * 100
        elif word == "thousand":
            total, group = (group or 1) * 1000, 0
        elif word in _WORDS:
            value = _WORDS[word]
            room = 10 if value < 10 else 100
            group = group + value if group % room == 0 and group != 10 else group * room + value
    digits = "".join(str(_WORDS[word]) for word in re.findall(r"\w+", decimals) if word in _WORDS)
    return total + group + (int(digits) / math.pow(10, len(digits)) if digits else 0) + halves / 2


def read_ends(written: str) -> tuple[float, float]:
    """Return a number twice, or the ends of a decade: "130s" is 130 to 139."""
    figures, is_decade = re.subn(DECADE, "", written.lower())
    number = read_number(figures)
    return number, number + 9 if is_decade and number % 10 == 0 else number
