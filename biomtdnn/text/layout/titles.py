"""Recognises headings: on a line of their own, at the start of a sentence, or within a flattened note."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from biomtdnn.text.parts import Extent
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import cue_words

LABEL = re.compile(r"[*_]{0,3}([^\W\d_][\w \x1f/&(),'\u2019-]{0,58}?)[*_]{0,3} ?:(?!\d\d\b|//)[*_]{0,3}")
_MARKED_UP = re.compile(
    r"(?P<open>#{1,6} ?|(?:\d{1,2}|[IVX]{1,4}|[A-Z])[.)] +)?(?P<frame>[-=*_~<\[ ]{0,30}(?:[bu]>|h\d>)?)"
    r"(?P<title>[^\W\d_][\w /&(),'\u2019-]{0,70}?)(?P<close>(?:[-=*_~>\]#:;\u2013 ]|</\w\d?>){0,30})"
)
_DASHED = re.compile(r"[*_]{0,3}([^\W\d_][\w /&]{0,40}?)[*_]{0,3}(?: ?[-\u2013\u2014=] |(?<=\*\*) )")
# "Family History." and "F.H.:"
_DOTTED = re.compile(r"([A-Z]\w{1,20}(?: \w{1,20}){1,3})\.$|((?:[A-Z]\w{0,3}\. ?){1,4}[A-Z]\w{0,3})\.?:")
_TWO_STYLES = re.compile(r"\w  +\w|[a-z] [A-Z]{5}")
_CAPITALS = re.compile(r"[A-Z](?<!\S.)[A-Z/&]{1,20}(?:x\b|(?: [A-Z/&]{1,20}){0,5})(?=[\s,;]{1,3}\S)")
_WORD_START = re.compile(r"(?<!\S)[*_]{0,3}[^\W\d_]")
_LABEL_OPENING = re.compile(r"(?:^|:\** +)[*_]{0,3}((?:(?:[A-Z][a-z-]+|and) ){1,3})$")
_ORDERS = ("stop", "start", "continue", "change", "pause", "ask", "take")  # "STOP taking these medications"
_LOOK_BACK = 60  # characters before a colon


class Title(NamedTuple):
    """The words that head a section, such as "Past medical history:"."""

    words: Extent
    end: int  # after its colon or markup
    kind: str | None  # None for a heading that the rules do not list
    level: int = 0  # the number of # before it


def kind_of(title: str, rules: TextRules) -> str | None:
    """Return a title's kind. "No known allergies" and "Normal exam" are findings, and have none."""
    if kind := rules.headings.listed_kind(title):
        return kind
    kind, classes = rules.headings.likely_kind(title), rules.words
    if kind in (None, "stopped", "hypothetical"):
        return kind
    words = cue_words(title)
    if words[0] in classes.prepositions or not (classes.affirming | classes.auxiliaries).isdisjoint(words):
        return None
    return None if any("negated" in rules.triggers.get([word]) for word in words) else kind


def title_of_line(line: str, rules: TextRules, underlined: bool = False) -> Title | None:
    """Return the heading that a whole line is, with offsets into the line."""
    found = _MARKED_UP.fullmatch(line) if len(line) < 140 and line[-1] != "." else None
    if not found:
        return None
    title, level = found["title"], (found["open"] or "").count("#")
    framed = bool(found["frame"].strip() and found["close"].strip(": "))
    marked = underlined or framed or level > 1
    if found["frame"].strip() in ("-", "*") and not framed and ":" not in found["close"]:
        return None  # a list's item
    kind = kind_of(title, rules)
    if not (marked or level or ":" in found["close"]):
        is_listed = rules.headings.listed_kind(title) and len(title) > 1
        is_order = kind in ("stopped", "medications") and title.split()[0].lower() in _ORDERS
        if not (is_listed or (is_order and title[:2].isupper()) or title.isupper() or title.istitle()):
            kind = None
    if kind is None and (not marked or (framed and ":" in found["close"])):
        return None  # a single # starts an entry of a problem list, and a colon leads into a list
    return Title(Extent(*found.span("title")), len(line), kind, level)


def ends_longer_label(before: str, title: Title, rules: TextRules) -> bool:
    """Say whether a title is only the end of a label, as in "Medical Treatment:". `before` precedes it."""
    opening = _LABEL_OPENING.search(before)
    if not opening or title.kind not in ("other", "part", "labs") or title.end == title.words.end:
        return False
    return not opening.start() or rules.claim_words.plain_headings.issuperset(opening[1].lower().split())


def has_capitals(text: str) -> bool:
    """Say whether a sentence has words in capitals that may be a heading, and not only short acronyms."""
    return any(not one.start() or len(one[0]) > 5 or one[0] == "SHx" for one in _CAPITALS.finditer(text))


def inline_titles(flat: str, start: int, end: int, rules: TextRules) -> Iterator[tuple[int, Title]]:
    """Yield each listed heading within a sentence's span, with the place where its markup starts."""
    first = _opening_title(flat, start, end, rules)
    if first:
        yield start, first
    free = first.end if first else start
    found = [*_before_colons(flat, free, end, rules, bool(first)), *_in_capitals(flat, free, end, rules)]
    for place, title in sorted(found, key=lambda pair: (pair[0], -pair[1].end)):
        if place >= free:
            yield place, title
            free = title.end


def _opening_title(flat: str, start: int, end: int, rules: TextRules) -> Title | None:
    if label := _DOTTED.match(flat, start, end):
        name = label[1] or label[2].replace(".", "")
        if (name.isupper() or name.istitle()) and (kind := rules.headings.listed_kind(name)):
            return Title(Extent(*label.span(1 if label[1] else 2)), label.end(), kind)
    label = LABEL.match(flat, start, end)
    # In "Asthma  MEDICATIONS:" the heading starts later.
    if label and not _TWO_STYLES.search(label[1]) and (kind := kind_of(label[1], rules)):
        return Title(Extent(*label.span(1)), label.end(), kind)
    if (label := _DASHED.match(flat, start, end)) and len(label[1]) > 1:
        kind = rules.headings.listed_kind(label[1])
        return Title(Extent(*label.span(1)), label.end(), kind) if kind else None
    return None


def _before_colons(
    flat: str, start: int, end: int, rules: TextRules, after_title: bool
) -> Iterator[tuple[int, Title]]:
    previous = start
    while (colon := flat.find(":", previous, end)) >= 0:
        for word in _WORD_START.finditer(flat, max(previous, colon - _LOOK_BACK), colon):
            label = LABEL.match(flat, word.start(), end)
            kind = rules.headings.listed_kind(label[1]) if label and len(label[1]) > 1 else None
            if label and kind:
                before = flat[max(word.start() - 20, start) : word.start()]
                last = "".join(before.lower().split()[-1:])
                is_set_off = label[1][0].isupper() or after_title or before.endswith(("  ", "\t"))
                if is_set_off and last not in rules.words.dangling:
                    yield word.start(), Title(Extent(*label.span(1)), label.end(), kind)
                break
        previous = colon + 1


def _in_capitals(flat: str, start: int, end: int, rules: TextRules) -> Iterator[tuple[int, Title]]:
    """Yield headings with no colon: "FH asthma" at the start, or "FAMILY HISTORY" among lower-case words."""
    for found in _CAPITALS.finditer(flat, start, end):
        kind = rules.headings.listed_kind(found[0])
        following = flat[found.end() : min(found.end() + 30, end)].lstrip(" ,;\x1f")
        if not kind or following.isupper() or "".join(following.split()[:1]) in rules.words.dangling:
            continue
        opens = found.start() == start and kind in ("family", "history", "medications")
        is_dashed = following.startswith("- ") and flat[max(found.start() - 2, 0)] in ";|"
        if opens or is_dashed or len(found[0]) > 5 or found[0] == "SHx":
            last = "".join(flat[max(found.start() - 20, start) : found.start()].lower().split()[-1:])
            if last not in rules.words.dangling:
                yield found.start(), Title(Extent(*found.span()), found.end(), kind)
