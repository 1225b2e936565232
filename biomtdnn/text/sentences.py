"""A note as sentences, each with its offsets and the heading that it stands under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import sentencex

from biomtdnn.text.cues import NEGATION

MAX_TEXT = 1_000_000  # characters
LONGEST = 800  # characters; a longer run without a full stop is read in overlapping parts
_FULL_LINE = 50  # characters; a line this long may have been wrapped
_INTRODUCTION = 160  # characters kept of a sentence that leads into a list
_LINE = re.compile(r"[^\r\n\f\u2028]*(?:(?:\r\n|[\r\n\f\u2028])\f?)?")  # a page break is no empty line
_BULLET = re.compile(r"(?:[-*+#\u2022\u2013]|\d{1,2}[.)])\s+")
_LABEL = re.compile(r"[*_]*([^\W\d_][\w /&(),'-]{0,58}?)[*_]*:[*_]*(?:\s+|$)")
_MARKDOWN_HEADING = re.compile(r"#{2,6} +(.{1,60})")  # a single # starts an entry of a problem list
_SECTION = re.compile(
    r"[a-z ]{0,40}\b(?:history|present illness|complaint|medications|meds|allergies|exam|examination"
    r"|vitals|labs|results|course|assessment|impression|plan|diagnos[ei]s|hpi|pmh|hx|ros)",
    re.IGNORECASE,
)
_FINDING = re.compile(
    r"\b(?:(?:ab)?normal|(?:un)?remarkable|(?:un)?complicated|(?:un)?eventful|(?:un)?stable|benign"
    r"|noncontributory|positive|elevated|pending|on|off|takes|taking|has|had|with)\b",
    re.IGNORECASE,
)
# The splitter takes these for a sentence's end, and would part "No C. diff." from "colitis".
_ABBREVIATED = re.compile(
    r"\b(?:(?i:vit|hep)\.\s+|(?i:diff|staph|strep|[dfhrst]x|neg|pos|approx|incl|susp|prev|poss|prob|abd"
    r"|bilat|[lr]t|ant|post|lat|sig|pulm|resp|inj|tabs?|caps?)\.\s+(?=[a-z\d]))"
)
_UNFINISHED = re.compile(r"(?:,|\b(?:of|for|to|with|without|and|or|nor|any|the))$")
# "Denies: fever. Reports cough." does not deny the cough.
_OWN_CLAIM = re.compile(
    r"\s*(?:s?he|they|(?:the )?patient|pt|reports|endorses|admits|complains|c/o|has|does|positive)\b",
    re.IGNORECASE,
)
_READABLE = re.compile(r"[^\W_]")
_SPACE = re.compile(r"\s")


@dataclass(frozen=True, slots=True)
class Passage:
    start: int
    end: int
    heading: str = ""  # "Diabetes" says something else under "Family history"

    def read(self, text: str) -> str:
        """What the model is shown."""
        words = " ".join(text[self.start : self.end].split())
        return f"{self.heading}: {words}" if self.heading else words

    def halves(self, text: str) -> list["Passage"]:
        """The first and the last three fifths, so that words near the middle keep their neighbours."""
        fifth = (self.end - self.start) // 5
        end, start = (_word_break(text, self.start + count * fifth, fifth // 2) for count in (3, 2))
        return [_trimmed(text, replace(self, end=end)), _trimmed(text, replace(self, start=start))]


def split_sentences(text: str, wrapped: bool = True) -> list[Passage]:
    """With `wrapped`, a sentence may go on over a line break."""
    sentences: list[Passage] = []
    heading, unused = "", None
    for start, end, after_blank in _paragraphs(text, wrapped):
        if after_blank and unused is None:
            heading = ""
        if title := _heading(text[start:end]):
            sentences += [unused] if unused else []
            heading, unused = title, Passage(start, end)
            continue
        bullet = _BULLET.match(text, start, end)
        start = bullet.end() if bullet else start
        label = _LABEL.match(text, start, end)
        if label and not bullet and unused is None and _SECTION.fullmatch(label[1]):
            heading = ""  # a new section, on one line
        under = heading
        for first, last in _sentence_spans(text[start:end]):
            if (first or not label) and _OWN_CLAIM.match(text, start + first, start + last):
                heading = "" if NEGATION.search(heading) else heading
                label = None if label and NEGATION.search(label[1]) else label
                under = ": ".join(filter(None, [heading, label and label[1]]))
            sentence = Passage(start + first, start + last, under)
            if _READABLE.search(text, sentence.start, sentence.end):
                sentences.append(_trimmed(text, sentence))
                under, unused = ": ".join(filter(None, [heading, label and label[1]])), None
        if text[end - 1] == ":" and sentences and sentences[-1].end == end:  # "…denies the following:"
            heading = sentences[-1].read(text)[-_INTRODUCTION:-1]
    return [*sentences, unused] if unused else sentences


def split_statements(text: str, wrapped: bool) -> list[str]:
    return [sentence.read(text) for sentence in split_sentences(text, wrapped)]


def within_limit(text: str, passage: Passage) -> Iterator[Passage]:
    """The passage, or overlapping parts of it that are at most LONGEST."""
    start, margin = passage.start, LONGEST // 8
    while passage.end - start > LONGEST:
        end = _word_break(text, start + LONGEST - margin, margin)
        if text[start:end].strip():
            yield _trimmed(text, replace(passage, start=start, end=end))
        start = _word_break(text, end - 2 * margin, margin)
    yield _trimmed(text, replace(passage, start=start))


def _sentence_spans(paragraph: str) -> list[tuple[int, int]]:
    goes_on = {match.end() for match in _ABBREVIATED.finditer(paragraph)}
    spans: list[tuple[int, int]] = []
    for span in sentencex.get_sentence_boundaries("en", paragraph):
        start, end = span["start_index"], span["end_index"]
        if spans and end - len(paragraph[start:end].lstrip()) in goes_on:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _paragraphs(text: str, wrapped: bool) -> Iterator[tuple[int, int, bool]]:
    """Runs of lines that belong together: their offsets, and whether an empty line comes before."""
    run: tuple[int, int, bool] | None = None
    previous = ""
    for match in _LINE.finditer(text):
        line = match[0].strip()
        if line:
            start = match.start() + match[0].index(line[0])
            if run and wrapped and previous and _continues(previous, line):
                run = (run[0], start + len(line), run[2])
            else:
                yield from [run] if run else []
                run = (start, start + len(line), not previous)
        previous = line
    yield from [run] if run else []


def _continues(previous: str, line: str) -> bool:
    """When in doubt it does: "chest pain" parted from "denies" would be false evidence."""
    if _heading(previous) or _heading(line) or _BULLET.match(line):
        return False
    if _LABEL.match(line):
        return line[0].islower() and len(previous) >= _FULL_LINE
    return line[0].islower() or len(previous) >= _FULL_LINE or bool(_UNFINISHED.search(previous))


def _heading(line: str) -> str | None:
    if match := _MARKDOWN_HEADING.fullmatch(line) or _LABEL.fullmatch(line):
        return match[1].strip(" *_:")
    # With no colon, only the name of a section is a heading, and "No Known Allergies" is none.
    bare = (line.isupper() or line.istitle()) and _SECTION.fullmatch(line)
    return line if bare and not (NEGATION.search(line) or _FINDING.search(line)) else None


def _word_break(text: str, place: int, reach: int) -> int:
    space = _SPACE.search(text, place, place + reach)
    return space.start() if space else place


def _trimmed(text: str, passage: Passage) -> Passage:
    part = text[passage.start : passage.end]
    start = passage.end - len(part.lstrip())
    return replace(passage, start=start, end=start + len(part.strip()))
