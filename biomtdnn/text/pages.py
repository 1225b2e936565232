"""Finds the page numbers, headers, footers and ruled lines that printing puts into a note."""

import re
from collections.abc import Sequence

from biomtdnn.text.patterns import patterns_of
from biomtdnn.text.word_classes import WordClasses

PAGE_MARK = re.compile(
    r"[-\[(]{0,4} ?\b(?:(?:page|pg\.?):? ?\d{1,3} ?(?:of|/) ?\d{1,3}|page break|continued (?:on|from) "
    r"(?:the )?(?:next|previous|following) page)\b ?[-\])]{0,4}",
    re.IGNORECASE,
)
RULE = re.compile(r"[-=_*~+|:\u2500-\u257f\u2014 ]{3,}")
_PAGE_LINE = re.compile(
    r"[-\[(=* ]{0,20}(?:(?:page|pg\.?|p\.) ?\d{1,3}|\d{1,3} of \d{1,3}|(?<=- )\d{1,3}(?= -)"
    r"|continued|cont'd|continued overleaf)[-\]).=* ]{0,20}|(?:printed|confidential)\b.{0,100}",
    re.IGNORECASE,
)
_LOWER_WORD = re.compile(r"\b[a-z]{3,}\b")
_LONGEST = 140  # characters in a header or footer
_MOST_LINES = 4  # in a header or footer


def page_furniture(lines: Sequence[str], feeds: set[int], words: WordClasses) -> set[int]:
    """Return the places of the lines that belong to the page. `feeds` are those after a form feed."""
    names = patterns_of(words).furniture
    found = {place for place, line in enumerate(lines) if _is_page_line(line, words)}
    starts = [(place + step, step) for place in found for step in (-1, 1)]
    for first, step in [*starts, *((place, 1) for place in feeds), *((place - 1, -1) for place in feeds)]:
        for place in range(first, first + step * _MOST_LINES, step):
            line = lines[place] if 0 <= place < len(lines) else ""
            is_number = line.isdigit() and len(line) < 4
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
    if _PAGE_LINE.fullmatch(line):
        return True
    return has_page_word(line) and bool(PAGE_MARK.search(line)) and _is_label(PAGE_MARK.sub("", line), words)


def _is_label(line: str, words: WordClasses) -> bool:
    """Say whether a line holds names and numbers, and no part of a sentence."""
    rest = patterns_of(words).furniture.sub("", line)
    lowered = rest.lower().split()
    has_claim = "no" in lowered or not (words.all_verbs | words.deniers).isdisjoint(lowered)
    return not has_claim and not line.endswith(":") and words.dangling.issuperset(_LOWER_WORD.findall(rest))
