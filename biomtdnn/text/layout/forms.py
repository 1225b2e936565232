"""Reads the answers on a form: words after a label, tick boxes, signs, and ticks in a table's columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from biomtdnn.text.layout.patterns import patterns_of
from biomtdnn.text.parts import Answer, Extent
from biomtdnn.text.rules.word_classes import WordClasses
from biomtdnn.text.tokens import cue_words

_TOLD = r": (?:pt |patient |s?he )?(?:says|said|states|reports|answered|answers)"
_SEPARATOR = re.compile(
    rf"(?:[:?=|\t\u2013\u2014\u2192>]|\.\.|__|  | -|-(?= )|(?<=\w)-|,$|{_TOLD} |(?:y/n|yes/no)[)\]]?)"
    r"[\s*_(\[]*$",
    re.IGNORECASE,
)
_AFTER_LABEL = re.compile(rf"[(\[]?\by(?:es)? ?/ ?no?\b|{_TOLD}$", re.IGNORECASE)
_PROMPT = re.compile(r"[(\[]?\by(?:es)? ?/ ?no?\b[)\]]?", re.IGNORECASE)
_CLOSED = re.compile(r"[*_]{0,20}(?:[ \x1f]{0,200}(?:$|[.,;|()\]\t!\[\u2610-\u2612]|- |/ )|  +(?![a-z ]))")
_NEXT_LABEL = re.compile(r"\s{1,200}(?:[A-Z][\w/-]{0,30}(?: [a-z][\w/-]{0,30}){0,4}|[\w/-]{1,30}) ?:")
_LABEL_ONLY = re.compile(r"\s{1,200}[A-Za-z][\w/'-]{0,30}(?:\s[\w/'-]{1,30}){0,5}[\s:?=.\u2013-]{0,200}")
_LABEL_START = re.compile(r"[:;|\t]|  |(?<=[a-z]) (?=[A-Z][a-z])")
_BARE_SIGN = re.compile(
    r"[-+](?:(?<![^\s,;:].)(?P<before>\+{0,2}\s?)(?=[A-Za-z]{2})(?!ve\b)"
    r"|(?:(?<=[A-Za-z]{3}.)|(?<=[A-Za-z][ :].)|(?<=: .))(?:\+{0,2}|-)(?=$|[,;.]|\s[A-Za-z]|  ))"
)
_EDGE_SIGN = re.compile(r"(?P<first>^[-+](?= ?[A-Za-z]))|(?P<letter>^[YN]\s+(?=[A-Za-z]))|(?P<last>[-+]+$)")
_SIGNED_LIST = re.compile(r"[-+](?<![^\s].) ?[A-Za-z][\w ]{1,30}, [-+] ?[A-Za-z]{3}")
_EDGES = " \t\x1f\r\n:?=|,;.>_*\u2013\u2014\u2192-"
_EXPECTED = ("negative", "neg", "nonreactive", "non-reactive", "non reactive", "not detected", "undetected")
_LABEL_LENGTH = 200  # characters
_TICKS = frozenset("xXyY*+\u2713\u2714\u221a\u2611\u2612\u25a0\u25fc\u2705")


class _Found(NamedTuple):
    start: int
    end: int
    value: str
    leads: bool = False  # its label comes after it


def read_answers(flat: str, start: int, end: int, words: WordClasses, signed: bool = False) -> list[Answer]:
    """Return a sentence's answers in order. With `signed`, a "-" at its start is a sign and no bullet."""
    found = _boxes_and_signs(flat, start, end, words, signed)
    taken = {place for one in found for place in range(one.start, one.end)}
    if not any(one.leads for one in found):
        found = sorted([*found, *(one for one in _worded(flat, start, end, words) if one.start not in taken)])
    answers, free = [], start
    for one, stop in zip(found, [*(one.start for one in found[1:]), end], strict=False):
        if one.leads:
            label = _stripped(flat, one.end, stop)
        else:
            label = _label_before(flat, max(free, one.start - _LABEL_LENGTH), one, words)
        if any(map(str.isalpha, flat[label.start : label.end])):
            answers.append(Answer(one.value, label, Extent(one.start, one.end)))
        free = one.end
    return answers


def answer_follows(flat: str, place: int, end: int, words: WordClasses) -> bool:
    """Say whether a form's answer comes next, as it does after the question mark of "Fever? No"."""
    patterns, stop = patterns_of(words), min(place + _LABEL_LENGTH, end)
    place = stop - len(flat[place:stop].lstrip(" \t\x1f\u2013\u2014>:-"))
    if patterns.options.match(flat, place, end) or _PROMPT.match(flat, place, end):
        return True
    found = patterns.answer.match(flat, place, end)
    return found is not None and _is_closed(flat, found.end(), end, asked=True)


def is_reference_value(word: str, before: Sequence[str], words: WordClasses) -> bool:
    """Say whether a "negative" is what a laboratory expects, and stands after what it found."""
    last = [one for one in before[-3:] if one not in ("|", ":")][-1:]
    is_labelled = not {"ref", "reference", "range"}.isdisjoint(last)
    return word in _EXPECTED and (is_labelled or (not words.results.isdisjoint(last) and before[-1] != ":"))


def signed_lines(lines: list[str]) -> list[bool]:
    """For each line, say whether it is in a run that has both "+" and "-", or "Y" and "N", at one edge."""
    signed: list[bool] = []
    found = [_EDGE_SIGN.match(line) or _EDGE_SIGN.search(line, max(len(line) - 2, 0)) for line in lines]
    for edge, run in groupby(found, key=lambda sign: sign and sign.lastgroup):
        signs = [sign[0][0] if sign else "" for sign in run]
        signed += [bool(edge) and len(set(signs)) == 2] * len(signs)
    return [in_run or bool(_SIGNED_LIST.search(line)) for in_run, line in zip(signed, lines, strict=True)]


def ends_in_answer(line: str, words: WordClasses) -> bool:
    tail = line[-_LABEL_LENGTH:]
    answers = read_answers(tail, 0, len(tail), words)
    return bool(answers) and answers[-1].given.end >= len(tail.rstrip(" |"))


def _value_of(answer: str, words: WordClasses) -> str:
    answer = " ".join(answer.lower().split())
    return "yes" if answer in words.yes else "no" if answer in words.no or answer == "not" else "unknown"


def _stripped(flat: str, start: int, end: int) -> Extent:
    part = flat[start:end]
    start = end - len(part.lstrip(_EDGES + ")]"))
    return Extent(start, start + len(flat[start:end].rstrip(_EDGES + "([")))


def _label_before(flat: str, free: int, found: _Found, words: WordClasses) -> Extent:
    start, end = _stripped(flat, free, found.start)
    if after := _AFTER_LABEL.search(flat, start, end):
        end = _stripped(flat, start, after.start()).end
    asks = "?" in flat[end : found.start]
    if asks and (question := patterns_of(words).question_start.search(flat, start, end)):
        return Extent(question.start(), end)  # without an opening such as "In the past week,"
    cuts = list(_LABEL_START.finditer(flat, start, end))
    # A capital starts a new label only after an earlier field's free text: "Cough: dry Fever: no".
    hard = [cut for cut in cuts if cut[0] != " "]
    if hard:
        start = (cuts if hard[-1][0] == ":" and not asks else hard)[-1].end()
    items = flat[start:end].split(",")
    is_result = flat[found.start : found.end].lower().startswith(("neg", "pos", "-", "+", "(", "["))
    is_list = " or " in items[-1] or " and " in items[-1] or all(len(item.split()) <= 2 for item in items)
    if not asks and (is_result or not is_list) and "(" not in flat[start:end]:
        start = end - len(items[-1])
    return _stripped(flat, start, end)


def _is_closed(flat: str, place: int, end: int, asked: bool = False) -> bool:
    """Say whether an answer stands alone, unlike the "no" of "Lungs: no wheezes"."""
    if _CLOSED.match(flat, place, end) or _NEXT_LABEL.match(flat, place, end):
        return True
    label = _LABEL_ONLY.match(flat, place, end) if asked else None
    return label is not None and "?" in label[0] and label[0].lstrip()[0].isupper()


def _worded(flat: str, start: int, end: int, words: WordClasses) -> Iterator[_Found]:
    """Yield the answers that are words, last first: one answer can show where the one before it ends."""
    matches = list(patterns_of(words).answer.finditer(flat, start, end))
    later: re.Match[str] | None = None  # the next answer, if it is sure enough to close this one
    for place in range(len(matches) - 1, -1, -1):
        match = matches[place]
        is_first = not place or _PROMPT.fullmatch(matches[place - 1][0])
        answer = (match["word"] or match["sign"]).lower()
        free = start if is_first else matches[place - 1].end()
        before = flat[max(free, match.start() - _LABEL_LENGTH) : match.start()]
        if is_reference_value(answer, cue_words(before[-30:]), words):
            continue
        closed = _is_closed(flat, match.end(), end, before.rstrip().endswith("?")) or (
            later is not None and _is_one_label(flat[match.end() : later.start()], words)
        )
        separator = _SEPARATOR.search(before[-30:]) if closed or answer == "yes" else None
        if _PROMPT.fullmatch(answer) and later:
            continue  # the "(Y/N)" before the answer
        if separator and (separator[0].strip() or separator[0][0] == "\t" or _is_label(before, words)):
            is_answer = separator[0] not in ("-", ",") or answer in ("no", "yes")
            is_answer = is_answer and (answer != "0" or separator[0][0] == ":")
        else:
            is_letter = len(answer) == 1 and (not match[0].isupper() or any(map(str.isdigit, before)))
            is_last = not flat[match.end() : min(match.end() + 9, end)].strip(" .") or later is not None
            is_answer = closed and is_last and not is_letter and _is_bare_label(before, words)
        if is_answer:
            yield _Found(match.start(), match.end(), _value_of(answer, words))
        later = match if is_answer and (separator or answer in ("yes", "no", "y", "n")) else None


def _is_one_label(text: str, words: WordClasses) -> bool:
    is_one = _LABEL_ONLY.fullmatch(text) and not re.search(r"[a-z] [A-Z][a-z]", text)
    return bool(is_one) and _is_label(text, words)


def _is_label(text: str, words: WordClasses) -> bool:
    found = [word for word in cue_words(text) if word.isalnum()]
    return bool(found) and found[-1] not in words.dangling and found[0] not in ("or", "and", "nor")


def _is_bare_label(text: str, words: WordClasses) -> bool:
    """Say whether words are a label though only a space follows them, as in "Chest pain No"."""
    found = cue_words(text.lstrip(",; "))
    if not _is_label(text, words):
        return False
    others = words.all_verbs | words.deniers | words.fillers | words.dangling - {"of"}
    return len(found) <= 4 and all(word == "/" or (word.isalnum() and word not in others) for word in found)


def _boxes_and_signs(flat: str, start: int, end: int, words: WordClasses, signed: bool) -> list[_Found]:
    patterns = patterns_of(words)
    markers = [_Found(*one.span(), _ticked(one[0])) for one in patterns.marker.finditer(flat, start, end)]
    if markers and (groups := list(patterns.options.finditer(flat, start, end))):
        leads = not flat[start : groups[0].start()].strip()
        return [_Found(*group.span(), _chosen(group[0], words), leads) for group in groups]
    markers = markers or _bare_signs(flat, start, end, signed)
    if not markers:
        return []
    opening = flat[start : markers[0].start].strip("| \t\x1f")
    stops = [*(one.start for one in markers[1:]), end]
    gaps = [flat[one.end : stop] for one, stop in zip(markers, stops, strict=True)]
    next_words = ["".join(cue_words(gap[:40])[:1]) for gap in gaps]
    trails = [not word.isalnum() or word in words.dangling or word.isdigit() for word in next_words]
    opens_list = opening.endswith(":") and not trails[0] and not trails[-1]
    leads = not opening or opening[-1] == "," or not any(trails) or opens_list
    return [one._replace(leads=True) for one in markers] if leads else markers


def _bare_signs(flat: str, start: int, end: int, signed: bool) -> list[_Found]:
    """Return the signs of "+cough -fever" or "cough +, fever -". A dash is a sign only where it must be."""
    if signed and flat[start] in "YN" and flat[start + 1 : end][:1].isspace():
        return [_Found(start, start + 1, _ticked(flat[start]))]
    signs = list(_BARE_SIGN.finditer(flat, start, end))
    for leading in (True, False):
        own = [sign for sign in signs if (sign["before"] is not None) == leading]
        minus = [sign for sign in own if sign[0][0] == "-"]
        if leading:
            is_sure = signed or any(sign["before"] == "" and sign.start() > start for sign in minus)
        else:
            is_sure = signed or any(
                flat[sign.end() : end][:1] in (",", ";")
                or (sign.end() == end and ": " in flat[sign.start() - 2 : end])
                for sign in minus
            )
        if minus and (is_sure or len(minus) < len(own)):
            return [_Found(one.start(), one.start() + len(one[0].rstrip()), _ticked(one[0])) for one in own]
    return []


def _ticked(marker: str) -> str:
    return "no" if _TICKS.isdisjoint(marker) else "yes"


def _chosen(group: str, words: WordClasses) -> str:
    """Return the answer whose box is ticked, in a group such as "[ ] Yes [x] No"."""
    patterns = patterns_of(words)
    options = patterns.option.findall(patterns.box.sub(" ", group))
    boxes = zip(patterns.box.findall(group), options, strict=False)
    ticked = [_value_of(option, words) for box, option in boxes if _ticked(box) == "yes"]
    return ticked[0] if len(ticked) == 1 else "unknown"
