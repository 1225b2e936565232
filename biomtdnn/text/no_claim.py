"""Recognises text in a summary that claims nothing about the patient.

Such text is not checked, so a mistake here would pass an error. Every word must therefore be accounted for.
"""

import re

from biomtdnn.text.layout.markup import without_emphasis
from biomtdnn.text.rules.rule_set import TextRules

HEADING = "This is only a heading or a number."
BLANK = "This is a blank, or a section with nothing filled in."
SIGNATURE = "This is a greeting or a signature."
ABOUT_THE_NOTE = "This is about the summary itself, and not about the patient."

_LONGEST = 400  # characters
_COLON = re.compile(r":(?!\d\d)")
_WORD = re.compile(r"[^\W_]+(?:'[a-z]+)?")
_MARKS = re.compile(r"[\s#*_=.\-\u2013\u2014]*")
_NUMBER = re.compile(r"[#\s]*(?:\(?\d{1,2}[.)]?|(?:section|part) \d)[\s.#-]*", re.IGNORECASE)
_BLANK = re.compile(
    r"(?:_{3,}(?:[/ ]_{2,})*|\*{3}|#+EMPTY#+|[\[<{]+(?P<hint>[a-z' /]+)[\]>}]+)\.?", re.IGNORECASE
)
_NAME = r"(?:[A-Z][\w'-]*\.? ){0,2}[A-Z][\w'-]+"
_DEGREE = r",? (?:M\.?D|D\.?O|NP|PA-C|RN|MBBS|APRN|FNP|DNP|FACP|FRCP)\b\.?"
_CLINICIAN = rf"(?:Dr\.? {_NAME}(?:{_DEGREE})*|{_NAME}(?:{_DEGREE})+)"
_SIGNER = rf"(?:{_CLINICIAN}|(?:Dr\.? )?(?:_{{3,}}|\[[\w' ]{{0,20}}(?i:name|signature)\]))"
_DATE = r"(?:\d{1,4}[/-]\d\d?[/-]\d{1,4}|[A-Z][a-z]{2,8}\.? \d\d?, \d{4}|\d\d? [A-Z][a-z]{2,8} \d{4})"
_WHEN = rf"(?:,? (?:on )?{_DATE})?(?:,? (?:at )?\d\d?:\d\d(?: ?[APap][Mm])?)?"
_CLOSING = r"(?i:(?:yours )?(?:sincerely|faithfully)|(?:(?:best|kind|warm) )?regards)"
_SIGNATURE = re.compile(
    rf"(?:(?i:(?:(?:electronically|digitally) signed|dictated|transcribed) by):? {_NAME}{_WHEN}"
    rf"|(?i:(?:(?:electronically |digitally |co-?)?signed|dictated|transcribed)(?: by)?|signature)[:,]? "
    rf"{_SIGNER}{_WHEN}"
    rf"|{_CLOSING},?(?: {_SIGNER})?"
    rf"|Dear (?:{_SIGNER}|(?i:colleagues?|doctor)),?)\.?"
)
_NAME_WITH_DEGREE = re.compile(rf"(?:Dr\.?|[A-Z][a-z]+) {_NAME}(?=,)(?:{_DEGREE})+")  # not "Notified RN"
_AFTER_CLOSING = re.compile(rf"(?:^|: ){_CLOSING},?$")
# The patient may be named only as a party to the visit: not as in "This note was given to the patient".
_OF_THE_PATIENT = re.compile(
    r"\b(?:to|with|by|for) (?:the )?patient(?!'s)"
    r"|\bpatient(?:'s)? (?!and the doctor|conversation|dialogue|visit|encounter|here)"
)


def why_no_claim(statement: str, rules: TextRules, previous: str = "") -> str | None:
    """Say why a statement, with any headings before it, claims nothing. Return None if it may."""
    if len(statement) > _LONGEST:
        return None
    own, text = rules.claim_words, without_emphasis(statement).replace("\u2019", "'")
    parts = [part.strip() for part in _COLON.split(text)]
    is_idle = True  # no heading so far could make a claim of what follows, as "Consults:" does of a name
    for place, part in enumerate(parts):
        if _SIGNATURE.fullmatch(": ".join(parts[place:])):
            return SIGNATURE
        if place == len(parts) - 1:
            break
        name = _name_of(part)
        if name in own.bare_headings or _NUMBER.fullmatch(part) or _is_about_the_note(part, rules):
            continue
        is_field = name in own.fields or rules.headings.listed_kind(part) in ("other", "part", "labs")
        if not is_field or name in own.signed_papers or re.search(r"[^a-z -]", name):
            return None
        is_idle = False
    if _AFTER_CLOSING.search(previous) and re.fullmatch(_SIGNER, parts[-1]):
        return SIGNATURE
    return _why_last(parts, is_idle, rules)


def _why_last(parts: list[str], is_idle: bool, rules: TextRules) -> str | None:
    own, last, name = rules.claim_words, parts[-1], _name_of(parts[-1])
    if blank := _BLANK.fullmatch(last):
        hint = (
            _name_of(blank["hint"] or "").removeprefix("insert ").removeprefix("enter ").removesuffix(" here")
        )
        if not hint or hint in own.fields or hint in own.not_filled_in:
            return BLANK
    if _is_about_the_note(last, rules) or (not last and any(_is_about_the_note(one, rules) for one in parts)):
        return ABOUT_THE_NOTE
    if _MARKS.fullmatch(last) and (len(parts) == 1 or not last):  # in "Rectal: -" the sign is a finding
        return HEADING
    if not is_idle:
        return None
    # "Plan: physical exam" orders one, and "RESULTS: 4" may be a value.
    is_alone = len(parts) == 1
    if (is_alone and name in own.bare_headings) or (_NUMBER.fullmatch(last) and (is_alone or ")" in last)):
        return HEADING
    if name in own.not_filled_in:
        return BLANK
    return SIGNATURE if is_alone and _NAME_WITH_DEGREE.fullmatch(last) else None


def _name_of(part: str) -> str:
    """Return the words alone. A sign that could be an answer, such as "+" or a tick, stays."""
    return " ".join(re.sub(r"[#*_.,/&]|'s\b|\band\b", " ", part.lower()).split())


def _is_about_the_note(part: str, rules: TextRules) -> bool:
    own, words = rules.claim_words, _WORD.findall(part.lower())
    while words[:1] in (["sure"], ["certainly"]):
        if not (words := words[1:]):
            return part.endswith("!")
    said = " ".join(words)
    opens = any(f"{said} ".startswith(f"{opening} ") for opening in own.note_openings)
    return opens and own.note_words.issuperset(words) and not _OF_THE_PATIENT.search(said)
