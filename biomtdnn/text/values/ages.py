"""Finds the patient's age in a note."""

import re

from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import cue_words
from biomtdnn.text.values.numbers import NUMBER, read_number

_YEARS = {"y": 1, "m": 1 / 12, "w": 1 / 52, "d": 1 / 365, "h": 1 / 8760}
_AGE = re.compile(
    rf"\b(?P<label>(?<!at )(?<!since )(?<!the )aged?:? +)?(?P<number>{NUMBER})[- ]?"
    r"(?P<unit>years?|yrs?|months?|mos?|weeks?|wks?|days?|hours?)?"
    r"(?(label)\b|(?(unit)[- ](?:old|of age)|y[/.]?o[mf]?)\b)",
    re.IGNORECASE,
)


def patient_age(text: str, rules: TextRules) -> float | None:
    """Return in years the first age that is not given of a relative, as in "born to a 28-year-old"."""
    for found in _AGE.finditer(text):
        before = re.split(r"[.;\n]", text[max(found.start() - 30, 0) : found.start()])[-1]
        after = re.split(r"[.;,\n]", text[found.end() : found.end() + 30])[0]
        words = [*cue_words(before)[-4:], *cue_words(after)[:1]]
        if "born" not in words and not rules.triggers.names_relative(words):
            return read_number(found["number"]) * _YEARS[(found["unit"] or "y")[0].lower()]
    return None
