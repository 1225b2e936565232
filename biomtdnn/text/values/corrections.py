"""Finds what a speaker says and then takes back, as in "the left, sorry, the right knee"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from biomtdnn.text.values.directions import find_directions
from biomtdnn.text.values.frequencies import WEEKDAY
from biomtdnn.text.values.quantities import Quantity, find_quantities
from biomtdnn.text.values.sides import find_sides

_SURE = (
    r"sorry|i meant?|or rather|(?:scratch|strike|cancel|make) that|correction|my (?:mistake|bad|apologies)"
    r"|(?:that's|that is) (?:wrong|not right)|i misspoke|tell a lie|beg your pardon|excuse me"
    r"|on second thoughts?"
    r"|(?:no|oh) ?,? wait|(?:wait|actually|hang on|hold on) ?[,.]? no|no ?,? (?:actually|hang on"
    r"|hold on)|oops"
    r"|what am i (?:saying|talking about)|(?:getting|got|get) (?:(?:them|that|it) )?(?:muddled"
    r"|mixed up|confused|wrong)"
)
CUE = re.compile(rf"\b(?:(?P<sure>{_SURE})|actually|wait|hang on|make it|no(?= ?[,.]))\b", re.I)
_TURN = re.compile(r"\[\w+\]|\b[A-Z]\w+:")
_WORD = re.compile(r"[\w']+")
# What may stand between a cue and the value that it brings.
_LEADS_IN = re.compile(
    rf"{_SURE}|actually|wait|hang on|hold on|no|not|oh|um+|uh+|er+m?|well|okay|yes|i'm|i|it|it's"
    r"|its|that|that's|is|was|were"
    r"|the|my|your|his|her|a|an|about|more|like|nearer|closer|to|for|on|in|at|since|of|let's|we'll"
    r"|i'll|make|do|go"
    r"|with|say|says|said|should|be|been|has|take|use|give|you|only|just|think|now|must|have"
    r"|they're|she's|he's"
    r"|patient|doctor",
    re.I,
)
_AS_WELL = re.compile(r"[^.?!,]{0,25}\b(?:too|as well|also)\b", re.I)
_DATE_WORD = re.compile(
    rf"\b(?:(?P<weekday>{WEEKDAY}|yesterday)|(?P<month>january|february|(?-i:March|May)|april|june"
    r"|july|august"
    r"|september|october|november|december))\b",
    re.I,
)
_MOST_BEFORE, _MOST_AFTER = 5, 60  # words from a value to its cue, and characters from there to the next


class SpokenValue(NamedTuple):
    """Something that a speaker may get wrong: an amount, a side, a day or a name."""

    start: int
    end: int
    kind: str
    amount: Quantity | None = None
    names: frozenset[str] = frozenset()

    def is_same(self, other: "SpokenValue") -> bool:
        if self.amount and other.amount:
            return self.kind == other.kind and self.amount.agrees_with(other.amount)
        return self.kind == other.kind and not self.names.isdisjoint(other.names)


class SelfCorrection(NamedTuple):
    """A value that was taken back, where the words that take it back start, and the value that stands."""

    wrong: SpokenValue
    cue: int
    right: SpokenValue


def find_values(text: str) -> list[SpokenValue]:
    values = [
        SpokenValue(one.start, one.end, "frequency" if one.dimension == "frequency" else "amount", one)
        for one in find_quantities(text)
    ]
    values += [
        SpokenValue(one.start, one.end, "side", None, frozenset([one.name])) for one in find_sides(text)
    ]
    values += [
        SpokenValue(*one.span(), one.lastgroup or "", None, frozenset([one[0].lower()]))
        for one in _DATE_WORD.finditer(text)
    ]
    worded = (one for one in find_directions(text) if one.kind in ("route", "time"))
    return values + [SpokenValue(one.start, one.end, one.kind, None, one.meanings) for one in worded]


def find_corrections(text: str, names: Sequence[SpokenValue] = ()) -> Iterator[SelfCorrection]:
    """Yield each correction in order. `names` are further values, such as the text's drugs."""
    cues = list(CUE.finditer(text))
    values, done = sorted([*find_values(text), *names], key=lambda one: one.start) if cues else [], 0
    for cue in (cue for cue in cues if cue.start() >= done):
        later = (one for one in values if cue.end() <= one.start <= cue.end() + _MOST_AFTER)
        for right in later:
            wrong = _taken_back(text, values, cue, right)
            if wrong and _only_leads_in(text, cue, wrong, right):
                done = right.end
                yield SelfCorrection(wrong, cue.start(), right)
                break


def corrected(text: str) -> str:
    """Write a text as its speaker meant it. Line breaks stay where they are."""
    done, parts = 0, []
    for wrong, cue, right in find_corrections(text):
        between = text[wrong.end : right.end]
        if wrong.start < done or _TURN.search(between):  # a model follows one speaker correcting another
            continue
        words, tail = text[right.start : right.end], text[wrong.end : cue].rstrip(" ,.-\u2013\u2014\u2026")
        if wrong.amount and right.amount and not right.amount.dimension:  # "ten milligrams, no, twenty"
            words += text[wrong.start + len(wrong.amount.number) : wrong.end]
        is_said_again = set(_WORD.findall(tail)) & set(_WORD.findall(text[right.end : right.end + 20]))
        parts += [text[done : wrong.start], words]
        parts += [between] if "\n" in between else [] if is_said_again else [tail]
        done = right.end
    return "".join([*parts, text[done:]])


def _taken_back(
    text: str, values: list[SpokenValue], cue: re.Match[str], right: SpokenValue
) -> SpokenValue | None:
    """Return the last value before a cue that is of the same kind as the one after it, if they differ."""
    for one in reversed([one for one in values if one.end <= cue.start() and one.kind == right.kind]):
        between = text[one.end : cue.start()]
        if len(_WORD.findall(_TURN.sub("", between))) > _MOST_BEFORE + 3 * bool(cue["sure"]):
            return None
        if one.amount and right.amount and one.amount.converted(right.amount) is None:
            continue
        # In "any pain in the left knee? No, the right", nobody said that there was.
        is_asked = "?" in between and not _TURN.search(between)
        return None if one.is_same(right) or is_asked else one
    return None


def _only_leads_in(text: str, cue: re.Match[str], wrong: SpokenValue, right: SpokenValue) -> bool:
    """Say whether the words after a cue do no more than bring the new value, or repeat the old one's."""
    before = set(_WORD.findall(text[max(wrong.start - 40, 0) : cue.start()].lower()))
    between = text[cue.end() : right.start]
    words = _WORD.findall(re.sub(rf"\b(?:{_SURE})\b", "", between.lower()))
    is_denied = re.search(r"\bnot (?:the |my )?$", between)
    is_plain = all(word in before or _LEADS_IN.fullmatch(word) for word in words)
    return is_plain and not is_denied and not _AS_WELL.match(text, right.end)
