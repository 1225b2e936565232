"""Cuts a whole line into sentences and into the items of a list that runs within it."""

import re
from collections.abc import Iterator

from biomtdnn.text.layout.forms import answer_follows
from biomtdnn.text.parts import Extent
from biomtdnn.text.rules.word_classes import ClaimWords, WordClasses
from biomtdnn.text.values.numbers import SPOKEN_POINT

_STOP = re.compile(r"[.!?](?<![.!?]{2})[.!?]*+[\"')\]*_\u201d\u2019]*+(?=\s|$|(?<=[a-z]{2}\.)[A-Z][a-z])")
_LAST_WORD = re.compile(r"(?<![\w.])[\w.]*$")
_INITIAL = re.compile(r"\b(?:Dr|Mrs?|Ms|Prof)\.? (?:[A-Z][a-z]+ |[A-Z]\. ?)?[A-Z]$")
_LATIN = re.compile(r"[a-z]{3,}(?:ae|ii|ensis|atis|idis|alis)")  # a species that is not listed
_CLAUSE = 80  # characters on each side of a full stop
_NEXT_WORD = re.compile(r"\s*+(\w{0,20})")
_NUMBERED = re.compile(r"[(\d](?<!\S.)\d{0,2}(?<=\d)[.)]\s++(?=[^\W\d])")
_BULLETED = re.compile(
    r"[-*\u2022\u25aa\u25cf\u25e6\uf0b7](?:(?<![-*])|(?:(?<=[.:] .)|(?<=  .)) (?=[^\W\d]))"
)


def trimmed(text: str, start: int, end: int) -> Extent:
    part = text[start:end]
    start = end - len(part.lstrip())
    return Extent(start, start + len(part.strip()))


def split_items(flat: str, start: int, end: int, number: int) -> Iterator[tuple[Extent, bool]]:
    """Yield the parts of a line, and whether each follows a bullet. `number` is the line's own, or 0."""
    bullets = [found.span() for found in _BULLETED.finditer(flat, start, end)]
    if sum(flat[first] == "-" for first, _ in bullets) == 1:  # a lone dash only joins two phrases
        bullets = [(first, stop) for first, stop in bullets if flat[first] != "-" or flat[first - 2] in ".:"]
    numbers = [(found, int(found[0].strip().strip("(.)"))) for found in _NUMBERED.finditer(flat, start, end)]
    has_second, inline = any(own == 2 for _, own in numbers), False
    for found, own in numbers:
        before = flat[max(found.start() - 4, start) : found.start()]
        is_set_off = before.rstrip().endswith((".", ":", ";", ",")) or before.endswith("  ") or not before
        is_next = number > 0 and own == number + 1
        if (is_next and (is_set_off or inline)) or (own == 1 and has_second and is_set_off):
            bullets.append(found.span())
            number, inline = own, inline or own == 1
    listed = False
    for first, stop in sorted(bullets):
        if first >= start:
            yield Extent(start, first), listed
            start, listed = stop, True
    yield Extent(start, end), listed


def split_sentences(
    flat: str, start: int, end: int, words: WordClasses, spoken: bool, summary: ClaimWords | None = None
) -> Iterator[Extent]:
    """A transcript, which is `spoken`, may set its question marks off by spaces. A summary has more lists."""
    for stop in _STOP.finditer(flat, start, end):
        if summary and stop[0] == "." and _goes_on(flat, start, stop.start(), end, words, summary):
            continue
        if stop.end() < end and _ends_sentence(flat, start, stop, end, words, spoken):
            yield trimmed(flat, start, stop.end())
            start = stop.end()
    yield trimmed(flat, start, end)


def _goes_on(flat: str, start: int, stop: int, end: int, words: WordClasses, own: ClaimWords) -> bool:
    """Say whether a summary's full stop only shortens a word. Half a sentence cannot be checked."""
    before = flat[max(stop - _CLAUSE, start) : stop]
    last = _LAST_WORD.search(before[-20:])
    following = flat[stop + 1 : min(stop + _CLAUSE, end)].split()[:2]
    if not last or not last[0] or not following:
        return False
    word, after = last[0].lower(), following[0].rstrip(".,;")
    if after[:1].isdigit():
        return word in own.summary_abbreviations or (last[0] == "No" and before.strip() != "No")
    if after[:1].islower():
        joins = after in words.prepositions or after in ("of", "and", "or")
        return word in own.summary_abbreviations or (
            joins and before.lstrip()[:1].isupper() and len(word) > 1
        )
    if not after[:1].isupper() or after.lower() in own.sentence_openers or after.endswith(":"):
        return False
    if _INITIAL.search(before) or (last[0] == "Ms" and "ms" in own.before_names):
        return True
    if word not in own.before_names or last[0] in ("ms", "MS", "PT", "ST", "RT", "SR"):
        return False
    # In "He was given 1 g i.v. Cultures were drawn", each side has its verb.
    verbs = own.finite_verbs | own.finite_auxiliaries
    return verbs.isdisjoint(following[1:]) or verbs.isdisjoint(before.lower().split())


def _ends_sentence(
    flat: str, start: int, stop: re.Match[str], end: int, words: WordClasses, spoken: bool
) -> bool:
    before = flat[max(stop.start() - 20, start) : stop.start()]
    following = _NEXT_WORD.match(flat, stop.end(), end)
    after = following[1] if following else ""
    if stop[0][0] == "?":
        is_query = not before.strip() or before.rstrip()[-1] in ":,(" or (before[-1] == " " and not spoken)
        return not answer_follows(flat, stop.end(), end, words) and not is_query
    if stop[0].startswith(".."):
        return not answer_follows(flat, stop.end(), end, words)
    if before.endswith(" ") and _is_decimal_point(flat, stop.start()):
        return False
    last = _LAST_WORD.search(before)
    word = last[0].lower() if last else ""
    if last and last[0] == "MR" and after[1:].islower() and before[-4:-3].islower():
        return True  # among small letters it is mitral regurgitation, and no title
    if stop[0] != "." or not word:
        return True
    if word in words.titles or (last and last[0] == "Ms"):  # "ms" and "MS" do end sentences
        return False
    if len(word) == 1 and word.isalpha() and (after.lower() in words.species or _LATIN.fullmatch(after)):
        return False
    is_initial = len(word) == 1 and word.isalpha() and word not in "yn"
    if is_initial or word in words.abbreviations or ("." in word and not word[-1].isdigit()):
        return after[:1].isupper() and not (after.isupper() and after.lower() in words.dangling - {"no"})
    return True


def _is_decimal_point(flat: str, stop: int) -> bool:
    """A recogniser writes "ninety eight point one" as "ninety eight . one"."""
    found = SPOKEN_POINT.search(flat, max(stop - 12, 0), stop + 20)
    return found is not None and found.start() < stop < found.end()
