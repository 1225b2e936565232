"""Finds the page numbers, headers, footers and ruled lines that printing puts into a note."""

import re
from collections.abc import Sequence

from biomtdnn.text.layout.patterns import patterns_of
from biomtdnn.text.rules.word_classes import WordClasses

PAGE_MARK = re.compile(
    r"[-\[(]{0,4} ?\b(?:(?:page|pg\.?):? ?\d{1,3} ?(?:of|/) ?\d{1,3}|page break|continued (?:on|from) "
    r"(?:the )?(?:next|previous|following) page)\b ?[-\])]{0,4}",
    re.IGNORECASE,
)
RULE = re.compile(r"[-=_*~+|:\u2500-\u257f\u2014 ]{3,}")
# "8 of 10" may be a score, so these need brackets, or another sign of a page's edge.
_IN_NOTES_TOO = r"\d{1,3} of \d{1,3}|continued|cont'd"
_PAGE_LINE = re.compile(
    r"[-\[(=* ]{0,20}(?:(?:page|pg\.?|p\.) ?\d{1,3}|(?<=- )\d{1,3}(?= -)|continued overleaf"
    rf"|(?<=[-\[(=* ])(?:{_IN_NOTES_TOO}))[-\]).=* ]{{0,20}}",
    re.IGNORECASE,
)
_NOTICE = re.compile(r"(?:printed|confidential)\b", re.IGNORECASE)
_DOUBTFUL_LINE = re.compile(rf"(?:{_IN_NOTES_TOO})\.{{0,3}}", re.IGNORECASE)
_LOWER_WORD = re.compile(r"\b[a-z]{3,}\b")
_LONGEST = 140  # characters in a header or footer
_MOST_LINES = 4  # in a header or footer


def page_furniture(lines: Sequence[str], feeds: set[int], words: WordClasses) -> set[int]:
    """Return the places of the lines that belong to the page. `feeds` are those after a form feed."""
    names = patterns_of(words).furniture
    found = {place for place, line in enumerate(lines) if _is_page_line(line, words)}
    for place, line in enumerate(lines):
        if _DOUBTFUL_LINE.fullmatch(line):
            near = [*lines[max(place - 1, 0) : place], *lines[place + 1 : place + 2]]
            if any(names.search(one) and _is_label(one, words) for one in near) or {place, place + 1} & feeds:
                found.add(place)
    starts = [(place + step, step) for place in found for step in (-1, 1)]
    for first, step in [*starts, *((place, 1) for place in feeds), *((place - 1, -1) for place in feeds)]:
        for place in range(first, first + step * _MOST_LINES, step):
            line = lines[place] if 0 <= place < len(lines) else ""
            is_number = (line.isdigit() and len(line) < 4) or _DOUBTFUL_LINE.fullmatch(line)
            if not (is_number or (len(line) <= _LONGEST and names.search(line) and _is_label(line, words))):
                break
            found.add(place)
    return found


def has_page_word(text: str) -> bool:
    """Say quickly whether PAGE_MARK may match."""
    lowered = text.lower()
    return "page" in lowered or "pg" in lowered


def _is_page_line(line: str, words: WordClasses) -> bool:
    if len(line) > _LONGEST:
        return False
    if _PAGE_LINE.fullmatch(line) or (_NOTICE.match(line) and not _has_claim(line, words)):
        return True
    return has_page_word(line) and bool(PAGE_MARK.search(line)) and _is_label(PAGE_MARK.sub("", line), words)


def _is_label(line: str, words: WordClasses) -> bool:
    """Say whether a line holds names and numbers, and no part of a sentence."""
    rest = patterns_of(words).furniture.sub("", line)
    is_open = _has_claim(rest, words) or line.endswith(":")
    return not is_open and words.dangling.issuperset(_LOWER_WORD.findall(rest))


def _has_claim(line: str, words: WordClasses) -> bool:
    claims = words.all_verbs | words.deniers | words.results | {"no", "negative"}
    return not claims.isdisjoint(line.lower().split())
