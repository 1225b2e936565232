"""Knows the substances whose amounts are given in moles, and finds the one that a number is an amount of."""

import re
from typing import NamedTuple


class Substance(NamedTuple):
    """An ion or a molecule, with what it takes to turn its moles into equivalents or grams."""

    names: str  # a pattern. Symbols match as written, since "Mg" is not "mg"
    charge: int | None = None  # equivalents in a mole
    grams: float | None = None  # in a mole


_SUBSTANCES = [
    Substance("(?:potassium|sodium|(?-i:K|Na))[ -]?phos[a-z]*"),  # its moles count the one ion, mEq the other
    Substance("sodium|(?-i:Na(?:Cl|HCO3)?|NA)", 1),
    Substance("potassium|kcl|klor-con|(?-i:K)", 1),
    Substance("chloride|(?-i:C[lL])", 1),
    Substance("bicarb(?:onate)?|hco3|t?co2", 1),
    Substance("lithium|(?-i:Li)", 1),
    Substance("anion gap|base (?:excess|deficit)", 1),
    Substance("lactate|lactic acid", 1, 90.08),
    Substance("calcium|(?-i:i?Ca(?:Cl2?)?)", 2, 40.08),
    Substance("magnesium|mag|mgso4|(?-i:Mg)", 2, 24.31),
    Substance("phos(?:phate|phorus)?|po4", grams=30.97),  # its charge varies with the pH
    Substance("glucose|sugars?", grams=180.16),
    Substance("creat(?:inine)?|(?-i:S?Cr)", grams=113.12),
    Substance("urea nitrogen|bun", grams=28.01),
    Substance("bili(?:rubin)?", grams=584.66),
    Substance("uric acid|urate", grams=168.11),
    Substance("cholesterol|[lh]dl", grams=386.65),
    Substance("triglycerides?", grams=885.7),
]
_NAME = re.compile(
    rf"\b(?:{'|'.join(f'({one.names})' for one in _SUBSTANCES)})\b(?: [a-z]{{3,12}}(?:ate|ide)\b)?", re.I
)
_OF = re.compile(r"(?: of)?(?: IV| PO| oral| intravenous| elemental)? ", re.I)
_OWN_VALUE = re.compile(r"\+?(?: was| is| of)?[\s:=]{0,9}\d")
_CLAUSE_END = re.compile(r"[.,;]\s|\n|\b(?:and|with|but|plus)\b")
_GOES_ON = re.compile(r"(?:\b(?:to|from|then|now)|[>(\u2192]) ?$")  # from an earlier value of the same thing


def substance_in(name: str) -> Substance | None:
    return _substance(_NAME.search(name))


def substance_at(text: str, start: int, end: int) -> Substance | None:
    """Return what the amount from `start` to `end` is of, if its clause leaves no doubt."""
    clause = _CLAUSE_END.split(text[max(start - 60, 0) : start])[-1]
    before = max(_NAME.finditer(clause), key=lambda name: name.start(), default=None)
    if before and re.search(r"\d", clause[before.end() :]) and not _GOES_ON.search(clause):
        before = None  # "Cr 1.0 Iron 60"
    after = _NAME.match(text, link.end()) if (link := _OF.match(text, end)) else None
    if after and _OWN_VALUE.match(text, after.end()):
        after = None  # "140 mEq/L K 4.1"
    named = {_substance(one) for one in (before, after) if one}
    return named.pop() if len(named) == 1 else None


def _substance(found: re.Match[str] | None) -> Substance | None:
    if not found or not found.lastindex:
        return None
    substance, is_salt = _SUBSTANCES[found.lastindex - 1], found.end() > found.end(found.lastindex)
    return substance._replace(grams=None) if is_salt else substance  # a salt weighs more than its ion
