"""Finds the parts of a prescription in a text: doses, how often, how long, by which route, and when."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from biomtdnn.text.values.frequencies import WEEKDAY, named_days
from biomtdnn.text.values.numbers import NUMBER, TO, read_number
from biomtdnn.text.values.quantities import Quantity, find_quantities

Kind = Literal["dose", "limit", "count", "frequency", "duration", "route", "need", "time", "weekday"]

_DOSED = ("mass", "volume", "units", "moles", "equivalents")
# A word may leave several meanings open: an injection goes into a vein, into a muscle or under the skin.
_WORDINGS: dict[Kind, dict[str, str]] = {
    "route": {
        "oral": r"p\.?o|orally|oral(?! (?:intake|thrush|cavity|fluids))|by mouth",
        "vein": r"i\.?v|ivp|ivpb|intravenous(?:ly)?|(?:through|into|via|in) (?:a|the|your) (?:vein|drip)",
        "muscle": r"(?-i:IM)|i\.m|intramuscular(?:ly)?|into (?:a|the|your) muscle",
        "fat": r"s[./]?c|sq|sub-?(?:q|cut)|subcutaneous(?:ly)?|under (?:the|your) skin",
        "vein muscle fat other": r"(?:by |as an? )?injections?|injected|(?:as )?a (?:shot|jab)",
        "tongue": r"s[./]?l|sublingual(?:ly)?|under (?:the|your) tongue",
        "rectum": r"(?-i:PR)|rectal(?:ly)?|per rectum|suppositor(?:y|ies)",
        "lungs": r"inhaled|inhalers?|nebs?|nebuli[sz](?:ed|ers?)",
        "skin": r"topical(?:ly)?|transdermal(?:ly)?|patch(?:es)?",
        "nose": r"intranasal(?:ly)?|nasal spray|(?:each|per) nostril",
        "eye": r"eye ?drops?|ophthalmic",
        "ear": r"ear ?drops?|otic",
        "vagina": r"(?:intra)?vaginally|pessary",
        "other": r"intrathecal(?:ly)?|intra-?articular(?:ly)?",
    },
    "need": {
        "as needed": r"p\.?r\.?n|(?:only )?(?:as|when|whenever|if) (?:and when )?"
        r"(?:needed|required|necessary|(?:you|i|she|he) needs? (?:it|them|to|one))|as-needed"
        r"|only (?:if|when)|for breakthrough",
        "regular": r"regularly|regular(?= \w+(?: \d|$|\.))|(?<!as )scheduled(?! (?:for|to|an?)\b)"
        r"|a?round[ -]the[ -]clock|on a (?:regular|fixed|set) (?:basis|schedule)|standing(?= dose| order)",
    },
    "time": {
        "morning": r"(?:(?:in the|every|each) )?(?<!this )(?<!that )(?<!good )(?<!tomorrow )mornings?|mane"
        r"|q\.? ?a\.?m|(?:in the |(?-i:(?<!\d )(?=AM)))a\.?m|(?:with|before|after|at) breakfast"
        r"|(?-i:(?<=g )OM)",
        "noon": r"(?:at )?(?:noon|midday)|(?:(?:with|before|after|at) )?lunch(?:time)?|in the afternoon",
        "night": r"(?:(?:in the|every|each|at) )?(?<!this )(?<!last )(?<!that )(?:evenings?"
        r"|night(?:time|ly)?)"
        r"|(?:at )?bedtime|before (?:going to )?bed|nocte|q?\.?h\.?s|q\.? ?p\.?m|(?-i:(?<=g )ON)"
        r"|(?:in the |(?-i:(?<!\d )(?=PM)))p\.?m|(?:with|before|after|at|and) (?:dinner|supper|teatime)",
    },
}
_PATTERNS = {
    kind: re.compile(rf"(?<![\w.])(?:{'|'.join(f'({one})' for one in wordings.values())})\b", re.I)
    for kind, wordings in _WORDINGS.items()
}
_FORM = r"(?:tab(?:let)?s?|pills?|cap(?:sule)?s?|puffs?|drops?|sprays?|sachets?)\b"
_COUNT = re.compile(
    rf"(?<![\w./])(?:(?P<half>(?:an? |one[ -])?half(?: of)?(?: an?)?|1/2)|(?P<low>{NUMBER})"
    rf"(?: ?(?:{TO}|or) ?(?P<high>{NUMBER}))?)"
    # The form may come after the strength, or be left out: "two 500 mg tablets", "one at night".
    rf"(?: ?{_FORM}|(?= (?:x |of (?:the|your|those) )?(?:[a-z]+ )?\d[\d.]*[ -]?\w+ {_FORM})"
    rf"|(?<=two)(?= [a-z]+ {NUMBER} ?(?:mg|milligram))"
    r"|(?P<bare>)(?= (?:in the (?:morning|evening)|at (?:night|bedtime|lunch|noon)|before bed)))",
    re.I,
)
_SINGLE = re.compile(
    r"\b(?:(?:single|one[ -]time|one[ -]off)(?=(?: \S+){0,3} (?:dose|injection))|one dose(?= of| only|\.|$)"
    r"|x ?1(?: dose)?(?= ?[.,;]|$)|(?:just )?once(?= ?[.,;]|$| only))",
    re.I,
)
_DIVIDED = re.compile(
    rf"\b(?:(?:divided|split) (?:equally )?)?(?:in(?:to)?|over|between) ({NUMBER}) (?:equal(?:ly)? )?"
    r"(?:divided |separate |daily )?doses\b",
    re.I,
)
_MEALS = re.compile(r"\b(?:with|before|after) (?:each|every) meal\b", re.I)
_FIRST_DAY = re.compile(r"\bon (?:day (?:1|one)|the first day)\b", re.I)
_ON_DAYS = re.compile(rf"\bon {WEEKDAY}\b", re.I)
_PER = re.compile(
    r"(?: of [\w-]+| total| in total)?(?: ?/ ?| (?:per|an?|each|in (?:a|any|one)|in) )"
    r"(?:(?P<day>d|day|24 ?h\w*|twenty[ -]four hours)|(?P<dose>dose)|(?P<hour>h|hr|hour)"
    r"|(?P<minute>min|minute)|(?P<week>wk|week))\b",
    re.I,
)
_PER_BEFORE = re.compile(
    r"\b(?:(?P<day>daily (?:\w+ )?(?:dose|total)|total daily)|(?P<dose>(?:each|per|every) (?:\w+ )?dose)"
    r"|(?P<course>total|cumulative))\b(?: [a-z]+){0,4}:? $",
    re.I,
)
_LIMIT = re.compile(
    r"(?:\bmax(?:imum)?\.?|\bexceed(?:ing)?|(?:\bno|\bnot|n't|\bnever)(?: \w+){0,2} (?:more than|over|above))"
    r"(?: (?:daily|total|dose|of|is))*:? $",
    re.I,
)
_LASTS = re.compile(
    r"(?:\b(?:for|over|x|course of|complete)|\u00d7)(?: (?:an?|the|next|first|last|further|another"
    r"|full|total|of"
    r"|about|around|just|only|up to|at least))* ?$",
    re.I,
)
_IS_COURSE = re.compile(
    r"(?: more| further)?(?:'s?)? (?:of\b|(?:[\w-]+ ){0,2}(?:course|taper|burst)\b)", re.I
)
_REFUSED = re.compile(
    r"(?:\b(?:not|never|rather than|instead of)|n't)(?: (?:take|use|it|them|be|taken))* $", re.I
)


class DrugDirection(NamedTuple):
    """One part of a prescription. It has an amount, or else the meanings that its words leave open."""

    start: int
    end: int
    kind: Kind
    amount: Quantity | None = None
    meanings: frozenset[str] = frozenset()
    per: str | None = None  # of an amount: dose, minute, hour, day, week or course

    def agrees_with(self, claimed: "DrugDirection") -> bool:
        """Say whether this could be what `claimed`, a direction of the same kind, reports."""
        if not (self.amount and claimed.amount):
            return not self.meanings.isdisjoint(claimed.meanings)
        own, other = self.amount, claimed.amount
        if other.is_loose:
            return own.high >= 1
        if self.kind == "frequency" and own.low < own.high and other.low < other.high:
            return own.low <= other.low and other.high <= own.high
        return own.agrees_with(other)


def find_directions(text: str) -> list[DrugDirection]:
    """Return the directions in order, without those that are refused, as in "weekly, not daily"."""
    quantities = find_quantities(text)
    found = [*_worded(text), *_counts(text), *_doses_a_day(text)]
    counted = {one.start for one in found if one.kind in ("count", "limit")}
    for quantity in quantities:
        if quantity.start not in counted and not any(_is_inside(quantity, one) for one in found):
            found += _measured(text, quantity)
    kept = (one for one in found if not _REFUSED.search(text[max(one.start - 30, 0) : one.start]))
    return sorted(kept, key=lambda one: one.start)


def frequency(start: int, end: int, times_a_day: float, is_loose: bool = False) -> DrugDirection:
    amount = Quantity(start, end, times_a_day, times_a_day, "frequency", is_loose=is_loose)
    return DrugDirection(start, end, "frequency", amount)


def _is_inside(quantity: Quantity, found: DrugDirection) -> bool:
    """The "24 hours" of "4 g in 24 hours" is no duration."""
    return found.amount is not None and found.start < quantity.start < found.end


def _worded(text: str) -> Iterator[DrugDirection]:
    for kind, pattern in _PATTERNS.items():
        meanings = list(_WORDINGS[kind])
        for match in pattern.finditer(text):
            meaning = meanings[(match.lastindex or 1) - 1]
            yield DrugDirection(
                *match.span(), kind, None, frozenset(meaning.split() if kind == "route" else [meaning])
            )
    for match in _FIRST_DAY.finditer(text):
        yield DrugDirection(*match.span(), "duration", Quantity(*match.span(), 1, 1, "time", 86_400))
    for match in _ON_DAYS.finditer(text):
        yield DrugDirection(*match.span(), "weekday", None, named_days(match[0]))


def _counts(text: str) -> Iterator[DrugDirection]:
    for match in _COUNT.finditer(text):
        low, high = (
            0.5 if match["half"] else read_number(match[end] or match["low"]) for end in ("low", "high")
        )
        if match["bare"] is None or high <= 3:  # more than that is a dose whose unit is left out
            yield _with_basis(
                text, Quantity(*match.span(), low, high, "pieces", number=f"{low:.2f}"), "count"
            )


def _doses_a_day(text: str) -> Iterator[DrugDirection]:
    """Read the ways of saying how often that hold only of a drug. A single dose is none a day."""
    for pattern, times in ((_SINGLE, 0), (_MEALS, 3), (_DIVIDED, None)):
        for match in pattern.finditer(text):
            count = read_number(match[1]) if times is None else times
            yield frequency(*match.span(), count)


def _measured(text: str, quantity: Quantity) -> Iterator[DrugDirection]:
    start, end, dimension = quantity.start, quantity.end, quantity.dimension or ""
    before = text[max(start - 50, 0) : start]
    if dimension == "frequency":
        yield DrugDirection(start, end, "frequency", quantity)
        if not quantity.is_loose and (days := named_days(text[start:end])):
            yield DrugDirection(start, end, "weekday", None, days)
    elif dimension == "time" and not quantity.is_age:
        if (_LASTS.search(before) or _IS_COURSE.match(text, end)) and not text.startswith(" ago", end):
            yield DrugDirection(start, end, "duration", quantity)
    elif dimension.removesuffix(" per kg").removesuffix(" per m2") in _DOSED and not quantity.is_weight:
        yield _with_basis(text, replace(quantity, bound=None), "dose")


def _with_basis(text: str, amount: Quantity, kind: Kind) -> DrugDirection:
    before = text[max(amount.start - 50, 0) : amount.start]
    after = _PER.match(text, amount.end)
    per = found.lastgroup if (found := after or _PER_BEFORE.search(before)) else None
    end = after.end() if after and not after[0].startswith(" of ") else amount.end
    is_limit = _LIMIT.search(before) or (
        per == "day" and before.endswith((", up to ", "(up to ", "take up to "))
    )
    return DrugDirection(amount.start, end, "limit" if is_limit else kind, amount, per=per)
