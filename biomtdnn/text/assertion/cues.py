"""Surface cues in a text. They need no terminology, so every system counts them alike."""

import re

NEGATION = re.compile(
    r"\b(?:no|not|never|none|nor|neither|nothing|nobody|cannot|without|w/o|den(?:y|ies|ied|ying)"
    r"|negative|absent|absence)\b|n['\u2019]t\b",
    re.IGNORECASE,
)
# Not the digits of a name, such as COVID-19 or B12.
NUMBER = re.compile(r"(?<!\w)(?<![^\W\d]-)\d")
