"""Finds the labels of speakers whose role is not given: "SPEAKER_00:", "Speaker A:" or a person's name."""

import re
from collections.abc import Iterator
from itertools import pairwise

from biomtdnn.text.layout.patterns import TIME_STAMP, patterns_of
from biomtdnn.text.rules.rule_set import TextRules

_LABEL = r"{time}(?:(?P<open>\[)|\*\*)?(?P<label>{name})(?(open)\]:?|(?: ?\([^()\n]{{1,20}}\))?\**:\**)[ \t]*"
_NUMBER = r"(?:speaker|spk|participant|voice)(?:[ _-]?\d{1,3}|[ _-][a-z])|(?:unknown|unidentified) speaker"
_NUMBERED = re.compile(r"(?<!\S)" + _LABEL.format(time=TIME_STAMP, name=_NUMBER), re.IGNORECASE)
_NAME = r"[^\W\d_][\w'\u2019-]{0,24}(?:(?:\.|,)? [^\W\d_][\w'\u2019-]{0,24}){0,3}"
_NAMED = re.compile(r"(?<![^\r\n\x1f])" + _LABEL.format(time=TIME_STAMP, name=_NAME))
_PARTICLES = frozenset(("de", "del", "da", "di", "van", "von", "der", "bin", "al"))
_YOU = re.compile(r"\byour?\b", re.IGNORECASE)
_ME = re.compile(r"\b(?:I|i|[Mm]y|me|[Ww]e)\b")
_LINE_END = re.compile(r"[\r\n]|$")


def numbered_labels(text: str) -> Iterator[re.Match[str]]:
    for found in _NUMBERED.finditer(text):
        before = text[max(found.start() - 9, 0) : found.start()]
        if found["open"] or before.rstrip(" \t")[-1:] in "\r\n\x1f.?!]":
            yield found


def named_labels(text: str, rules: TextRules) -> list[re.Match[str]]:
    """Return the labels of people who talk to each other. A form's labels recur too, but get no replies."""
    labels = [found for found in _NAMED.finditer(text) if _may_be_name(found["label"], rules)]
    if len(labels) < 2:
        return []
    stops = [*(found.start() for found in labels[1:]), len(text)]
    said = [
        (found["label"], _LINE_END.split(text[found.end() : stop].strip(), maxsplit=1)[0])
        for found, stop in zip(labels, stops, strict=True)
    ]
    patterns, speakers = patterns_of(rules.words), set[str]()
    for place, ((asker, question), (other, reply)) in enumerate(pairwise(said)):
        opening = patterns.question_start.match(question)
        asks = question.endswith("?") or (opening and "?" not in question and _YOU.search(opening[0]))
        if not asks or asker == other or reply.endswith("?"):
            continue
        is_short, is_personal = bool(patterns.reply.match(reply)), bool(_ME.search(reply))
        takes_turns = asker in dict(said[place + 2 : place + 3])
        if _YOU.search(question):
            is_talk = is_short or is_personal or takes_turns
        else:  # "Pain: worse at night?" above "Fever: No" is a form
            is_talk = (takes_turns or (" " in asker and " " in other)) and (
                is_personal or (is_short and bool(opening))
            )
        if is_talk:
            speakers |= {asker, other}
    if speakers:
        speakers |= {name for name, words in said if _ME.search(words) or _YOU.search(words)}
    return [found for found in labels if found["label"] in speakers]


def _may_be_name(label: str, rules: TextRules) -> bool:
    if label.lower() in rules.words.clinicians | rules.words.patients | rules.words.companions:
        return len(label) > 1  # one side may have a role, and the other a name
    is_capitalised = all(word[0].isupper() or word in _PARTICLES for word in label.split())
    return is_capitalised and not (rules.headings.listed_kind(label) or rules.headings.likely_kind(label))
