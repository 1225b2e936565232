"""Checks texts in which each span of interest is written as {marks:words}."""

import re

from biomtdnn.text.document import Document

SIGNS = {"-": "negated", "?": "uncertain", "@": "family", "!": "hypothetical"}
_MARKED = re.compile(r"\{([-?@!]*|past|current|stopped|allergy|no drug):([^{}]+)\}")


def unmarked(marked):
    """Return the plain text, and each marked span with its expected marks."""
    text, spans = "", []
    for place, part in enumerate(_MARKED.split(marked)):
        if place % 3 == 1:
            marks = part
        else:
            spans += [(len(text), len(text) + len(part), marks)] if place % 3 else []
            text += part
    return text, spans


def marks_of(assertion, expected):
    """Return an assertion's marks, of the sort that `expected` is."""
    if expected == "past":
        return "past" * assertion.historical
    if expected[:1].isalpha():
        return assertion.drug_status or "no drug"
    return "".join(sign for sign, name in SIGNS.items() if getattr(assertion, name))


def check(marked, rules=None):
    text, spans = unmarked(marked)
    assert spans
    document = Document.parse(text, rules)
    found = [
        (text[start:end], marks_of(document.assertion(start, end), marks)) for start, end, marks in spans
    ]
    assert found == [(text[start:end], marks) for start, end, marks in spans]
