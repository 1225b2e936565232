"""Joins a note's wrapped lines, across blank lines and page breaks too, and keeps a list's lines apart."""

import re
from dataclasses import dataclass
from itertools import pairwise

from biomtdnn.text.layout.forms import ends_in_answer
from biomtdnn.text.layout.labs import read_lab_rows
from biomtdnn.text.layout.pages import PAGE_MARK, RULE, has_page_word, page_furniture
from biomtdnn.text.layout.patterns import BULLET, WRAP, patterns_of
from biomtdnn.text.layout.sentences import trimmed
from biomtdnn.text.layout.titles import LABEL, title_of_line
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.rules.triggers import Direction
from biomtdnn.text.tokens import cue_words, word_set

_LINE = re.compile(r"([^\r\n\f\v\x85\u2028\u2029]*)(?:(?:\r\n|[\r\n\f\v\x85\u2028\u2029])\f?|$)")
_FULL_STOP = re.compile(r"[.!?][\"')\]*]{0,3}$")
_ANY_STOP = re.compile(r"[.!?](?:\s|$)")
_CELLS = re.compile(r"[\t|]|  [xX\u2713]$")
_RARE_SIGNS = {
    **dict.fromkeys("\u00a0\u202f\u200b\ufeff", " "),
    **dict.fromkeys("\u25ef\u25a2\u274f\u2751", "\u2610"),  # an empty box
    **dict.fromkeys("\u25c9\u25a3", "\u2611"),  # a ticked box
    "\u2295": "\u2713",
    "\u2296": "\u2717",
    "\u2212": "-",
    "\uff1a": ":",
}
_RARE_SIGN = re.compile(f"[{''.join(_RARE_SIGNS)}]")
_CIRCLES = re.compile(r"[\u25cb\u25cf](?:[^\r\n\u25cb\u25cf]{1,80}[\u25cb\u25cf])++")
_DATED = re.compile(r"\d{1,4}[/-]\d\d?(?:[/-]\d{1,4})?\b")  # a row of one day's results
_PEOPLE = word_set("she he they patient pt")
_SUBJECTS = word_set("she he they the there her his no")  # with a capital, one of these starts a sentence
_JOINERS = word_set("and or but that which who")
_WIDE = 50  # characters; a full line of this length was wrapped by a program
_NARROWEST = 30  # characters; in a narrower block, a line's length says nothing
_SLACK = 0.9  # of the block's width that a wrapped line fills, for fonts whose letters differ in width


@dataclass(slots=True)
class Line:
    """One line of a note, after wrapped lines are joined, with its indent and its list marks."""

    start: int
    end: int
    indent: int
    after_blank: bool
    underlined: bool = False
    bulleted: bool = False


def read_lines(text: str, rules: TextRules, is_summary: bool) -> tuple[str, list[Line]]:
    """Return the whole lines, and the text with WRAP for each character of a wrap or of page furniture."""
    flat = text if text.isascii() else _usual_signs(text)
    if has_page_word(flat):
        flat = PAGE_MARK.sub(lambda mark: WRAP * len(mark[0]), flat)
    elif flat.isprintable() and not RULE.fullmatch(flat):  # one line, as a premise mostly is
        start, end = trimmed(flat, 0, len(flat))
        return flat, [Line(start, end, start, False)] * (start < end)
    lines, dropped = _printed_lines(text, flat, rules)
    whole: list[Line] = []
    for line, joins in zip(lines, _joins(flat, lines, rules, is_summary), strict=True):
        if not joins:
            whole.append(line)
            continue
        # The break after a hyphen stays, since terms match across it.
        dropped.append((whole[-1].end + (text[whole[-1].end - 1] == "-"), line.start))
        whole[-1].end = line.end
    pieces, place = [], 0
    for start, end in sorted(dropped):
        if end > (start := max(start, place)):
            pieces += [flat[place:start], WRAP * (end - start)]
            place = end
    return "".join([*pieces, flat[place:]]), whole


def _usual_signs(text: str) -> str:
    """Replace rare spaces, signs and boxes. Circles and squares are boxes only where they are no bullets."""
    text = _RARE_SIGN.sub(lambda sign: _RARE_SIGNS[sign[0]], text).replace("\u2013ve", "-ve")
    if "\u25a1" in text:
        text = text.replace("\u25a0", "\u2611")
    return _CIRCLES.sub(lambda line: line[0].replace("\u25cb", "\u2610").replace("\u25cf", "\u2611"), text)


def _printed_lines(text: str, flat: str, rules: TextRules) -> tuple[list[Line], list[tuple[int, int]]]:
    """Return the lines that say something, and the spans of those that belong to the page."""
    found: list[Line] = []
    feeds, blank = set(), False
    for match in _LINE.finditer(text):
        line = match[1].strip().lstrip("\ufeff")
        if line and RULE.fullmatch(line):
            if found and not blank and set(line) <= set("-=~"):
                found[-1].underlined = True
            blank = blank or "|" not in line
        elif line:
            start = match.start() + match[1].index(line[0])
            found.append(Line(start, start + len(line), start - match.start(), blank))
            blank = False
        else:
            blank = True
        if "\f" in match[0]:
            feeds.add(len(found))
    furniture = page_furniture([text[line.start : line.end] for line in found], feeds, rules.words)
    if len(furniture) == len(found):
        furniture = set()
    kept = []
    for place, line in enumerate(found):
        line.after_blank = line.after_blank and place not in feeds and place - 1 not in furniture
        words = flat[line.start : line.end]
        if place not in furniture and words.strip():
            line.start, line.end = line.end - len(words.lstrip()), line.start + len(words.rstrip())
            kept.append(line)
    return kept, [(found[place].start, found[place].end) for place in furniture]


def _joins(flat: str, lines: list[Line], rules: TextRules, is_summary: bool) -> list[bool]:
    """For each line, say whether it goes on with the sentence of the line before."""
    texts = [flat[line.start : line.end] for line in lines]
    double_spaced = all(line.after_blank for line in lines[1:]) and any(
        text[0].islower() and not _FULL_STOP.search(before) for before, text in pairwise(texts)
    )
    joins: list[bool] = []
    firsts = [
        place for place, line in enumerate(lines) if not place or (line.after_blank and not double_spaced)
    ]
    for first, stop in zip(firsts, [*firsts[1:], len(lines)], strict=False):
        if stop == first + 1 and (not first or texts[first - 1][-1] in ".:"):
            joins.append(False)
            continue
        block = (_SummaryBlock if is_summary else _Block)(texts[first:stop], rules)
        joins.append(first > 0 and block.follows_blank(texts[first - 1]))
        joins += [
            not lines[place - 1].underlined and not lines[place].underlined and block.continues(place - first)
            for place in range(first + 1, stop)
        ]
    return joins


class _Block:
    """Lines with no blank line between them. Their widths show whether a program has wrapped them."""

    def __init__(self, lines: list[str], rules: TextRules) -> None:
        self._lines, self._rules, self._words = lines, rules, rules.words
        self._width = max(map(len, lines))
        self._is_wrapped = any(
            self._is_full(place - 1) and lines[place][0].islower() for place in range(1, len(lines))
        )
        # Prose ends in a full stop, and a list seldom does.
        self._reaches_stop = [False] * (len(lines) + 1)
        for place in range(len(lines) - 1, -1, -1):
            goes_on = place + 1 < len(lines) and not BULLET.match(lines[place + 1])
            self._reaches_stop[place] = bool(_ANY_STOP.search(lines[place])) or (
                goes_on and self._reaches_stop[place + 1] and not lines[place + 1].istitle()
            )

    def _is_full(self, place: int) -> bool:
        next_word = self._lines[place + 1].split(maxsplit=1)[0]
        return self._width >= _NARROWEST and len(self._lines[place]) + len(next_word) >= _SLACK * self._width

    def follows_blank(self, before: str) -> bool:
        line = self._lines[0]
        if _FULL_STOP.search(before[-4:]) or before[-1] == ":":
            return False
        is_rest = line[0].islower() and self._reaches_stop[0] and len(before) >= _NARROWEST
        goes_on = is_rest or (self._dangles(before) and (line[0].islower() or self._reaches_stop[0]))
        return goes_on and not self._stands_alone(before, line)

    def continues(self, place: int) -> bool:
        """When in doubt it does: "chest pain" parted from "denies" would be false evidence."""
        before, line = self._lines[place - 1], self._lines[place]
        first_word, full = line.split(maxsplit=1)[0], self._is_full(place - 1)
        if patterns_of(self._words).options.fullmatch(line) or self._is_answer(line, before):
            return not _FULL_STOP.search(before[-4:]) or before[-1] == "?"
        if _FULL_STOP.search(before[-4:]):
            is_title = before.rsplit(maxsplit=1)[-1].lower().rstrip(".") in self._words.titles
            goes_on = is_title or line[0].islower() or (full and self._is_wrapped)
            return goes_on and not self._stands_alone(before, line)
        if before[-1] == ":" or self._stands_alone(before, line):
            return False
        if self._dangles(before):
            is_lead = self._rules.triggers.get(cue_words(before[-40:])) and before.lower() != "no"
            return not is_lead or self._reaches_stop[place] or "," in line
        if first_word.lower() in ("or", "nor", "and", "of") and not first_word.istitle():
            return True
        if read_lab_rows(line, 0, len(line), self._words) or read_lab_rows(
            before, 0, len(before), self._words
        ):
            return False
        if before[-1] in ",/(&" and (not first_word.istitle() or full or line[-1] in ",."):
            return True
        if first_word.istitle() and len(first_word) > 1:
            is_common = first_word.lower() in self._rules.function_words | self._rules.triggers.first_words
            return full and self._is_wrapped and not is_common
        if first_word.isupper() and first_word.lower() in self._words.openers and not self._is_wrapped:
            return False
        if line[0].islower():
            words = cue_words(before[-80:])
            is_prose = (
                len(words) > 2 and before[0].isupper() and not self._words.deniers.isdisjoint(words[1:])
            )
            is_list = "," in line and len(before) + len(first_word) >= _SLACK * self._width
            return (
                is_prose
                or is_list
                or self._reaches_stop[place]
                or (full and (len(before) >= 50 or before[-1] == "-"))
            )
        return (self._reaches_stop[place] and (full or before.count(" ") > 1)) or (full and self._is_wrapped)

    def _is_answer(self, line: str, before: str) -> bool:
        """Say whether the line is only the answer to a label on the line before."""
        answer = patterns_of(self._words).answer.fullmatch(line.rstrip("."))
        return bool(answer) and not ends_in_answer(before, self._words) and not _CELLS.search(before)

    def _stands_alone(self, before: str, line: str) -> bool:
        """Say whether the layout parts two lines, whatever their words."""
        patterns = patterns_of(self._words)
        bullet = BULLET.match(before)
        if BULLET.match(line) or patterns.marker.match(line) or line[0] in "#+" or before.startswith("##"):
            return True
        if _DATED.match(line) and _DATED.match(before):
            return True
        if line.rstrip(".") in ("NKDA", "NKA") and not self._dangles(before):
            return True
        if (line[0] == "-" and line[1:2].isalpha() and line[:3] != "-ve") or line[0] == "[":
            return not line.startswith("[**")
        if _CELLS.search(line) or (
            _CELLS.search(before, bullet.end() if bullet else 0) and "  " not in before
        ):
            return True
        if LABEL.match(line) and (line[0].isupper() or line[0] == "*" or not self._dangles(before)):
            return not (line[0].islower() and len(before) >= 50 and not ends_in_answer(before, self._words))
        if ends_in_answer(before, self._words) and (
            not line[0].islower() or ends_in_answer(line, self._words) or not _ANY_STOP.search(line)
        ):
            return not (len(before) >= 50 and line[0].islower()) or ends_in_answer(line, self._words)
        if title_of_line(line, self._rules) and not line[0].islower():
            return not (self._dangles(before) and before.isupper())
        return bool(title_of_line(before, self._rules)) and not (line[0].islower() and self._leads_on(line))

    def _leads_on(self, line: str) -> bool:
        return line.split(maxsplit=1)[0] in self._words.dangling

    def _dangles(self, line: str) -> bool:
        """Say whether a line ends in a word that cannot end a sentence, such as "of" or "denies"."""
        words = cue_words(line[-40:])
        if not words or not line[-1].isalpha():
            return False
        if words[-1] in self._words.dangling:
            return len(words[-1]) > 1 or line[-1].islower()
        ways = (self._rules.triggers.get(words[-length:]) for length in (1, 2, 3))
        return any(
            way.get(mark) in (Direction.FORWARD, Direction.CLAUSE)
            for way in ways
            for mark in ("negated", "uncertain", "hypothetical")
        )


class _SummaryBlock(_Block):
    """Lines of a summary, where people often write a statement on each and leave out the full stops."""

    def continues(self, place: int) -> bool:
        before, line = self._lines[place - 1], self._lines[place]
        if not before[-1].isalnum() or self._dangles(before) or self._stands_alone(before, line):
            return super().continues(place)
        own, words = self._rules.claim_words, cue_words(line[:60]) or ("",)
        verbs = own.finite_verbs | own.finite_auxiliaries | {"no"}
        is_full = self._is_full(place - 1) and (self._is_wrapped or len(before) >= _WIDE)
        is_joined = words[0] in _JOINERS or words[0] in self._words.prepositions
        is_clause = not is_joined and not verbs.isdisjoint(words[:5])
        if line[0].isupper() and words[0] in _SUBJECTS:
            return False
        if self._is_unfinished(cue_words(_ANY_STOP.split(before)[-1][-200:]) or ("",), before, words):
            return True
        if line[0].isupper():  # a name or an acronym goes on with a sentence only where a program wrapped it
            return is_full and self._reaches_stop[place] and (self._is_wrapped or not is_clause)
        # Wrapped prose starts with a capital, so lines that all start without one may each be a clause.
        is_list = self._lines[0][0].islower() and not (is_full and len(before) >= _WIDE)
        is_apart = is_list and is_clause and not verbs.isdisjoint(cue_words(before[-200:]))
        return not is_apart and super().continues(place)

    def _is_unfinished(self, words: tuple[str, ...], before: str, following: tuple[str, ...]) -> bool:
        """Say whether a line ends as "She takes", "on oral", "the patient's" or the "5" of "5 mg" does."""
        own, has_subject = self._rules.claim_words, not _PEOPLE.isdisjoint(words[:2])
        if before[-1].isdigit():
            return not self._words.doses.union(self._words.time_units).isdisjoint(following[:1])
        # "Severe" ends a sentence in "the pain is severe", but not in "she has severe".
        is_predicate = {"is", "are", "was", "were", "the"} & set(words[-3:-1])
        needs_noun = before.endswith(("'s", "\u2019s")) or (
            words[-1] in own.needing_nouns and not is_predicate
        )
        return needs_noun or (has_subject and words[-1] in own.needing_objects)
