"""Keeps track, line by line, of the section and the lead-ins that a note's next sentence stands under."""

import re
from dataclasses import dataclass

from biomtdnn.text.layout.lines import Line
from biomtdnn.text.layout.titles import Title
from biomtdnn.text.parts import Extent, Section, Sentence
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.rules.triggers import STOPS
from biomtdnn.text.tokens import cue_words

_MOST_LEADS = 3
_PRESCRIPTION = re.compile(
    r"\d ?(?:mg|mcg|g|units?)\b[\w ]{0,20}\b(?:daily|nightly|bid|tid|qid|qd|qhs|od|bd|tds|prn)\.?$",
    re.IGNORECASE,
)
_OPENING = 40  # characters that show what a line or sentence is about


@dataclass(slots=True)
class _Lead:
    span: Extent
    line: Line
    inline: bool = False  # a label with words after it, which holds for the rest of its line
    is_subheading: bool = False
    first_item: Line | None = None


@dataclass(slots=True)
class _Opened:
    """A section, and how its heading was written."""

    section: Section
    line: Line
    level: int
    inline: bool  # words follow the heading on its line
    spaced: bool | None  # whether a blank line follows the heading; None until the next line


class Outline:
    """The sections found so far in a note, and the lead-ins that its next sentence stands under."""

    def __init__(self, flat: str, rules: TextRules) -> None:
        self._flat, self._rules, self._words = flat, rules, rules.words
        self._deniers = tuple(rules.words.deniers)
        self.sections: list[Section] = []
        self._opened: _Opened | None = None
        self._leads: list[_Lead] = []
        self._line = Line(0, 0, 0, False)

    @property
    def section(self) -> Section | None:
        return self._opened.section if self._opened else None

    @property
    def leads(self) -> tuple[Extent, ...]:
        return tuple([lead.span for lead in self._leads])

    def start_line(self, line: Line) -> None:
        self._line = line
        if self._opened and self._opened.spaced is None:
            self._opened.spaced = line.after_blank
        elif self._opened and self._section_has_ended(self._opened):
            self._opened = None
        while self._leads and self._lead_has_ended(self._leads[-1]):
            self._leads.pop()
        if self._leads and self._leads[-1].first_item is None:
            self._leads[-1].first_item = line

    def start_turn(self) -> None:
        self._opened, self._leads = None, []

    def open_section(self, start: int, title: Title, inline: bool) -> None:
        kind = title.kind if title.kind and title.kind != "part" else "other"
        name = " ".join(self._text(title.words).split())
        self.sections.append(Section(start, title.words.end, name, kind, title.words))
        self._opened = _Opened(self.sections[-1], self._line, title.level, inline, False if inline else None)
        self._leads = []

    def meet_heading(self, title: Title) -> None:
        """Open a section for a line that is a heading, unless it only heads a part of the open one."""
        opened = self._opened
        if title.kind == "part":
            is_inside = not (opened and self._is_in_capitals(title.words))
        else:
            is_deeper = opened is not None and title.level > opened.level > 0
            is_inside = title.kind is None and (is_deeper or bool(opened and self._names_kin(title.words)))
            is_inside |= title.kind is None and self._text(title.words).lower().endswith(self._deniers)
        if is_inside:
            self._leads = [_Lead(title.words, self._line, is_subheading=True)]
        else:
            self.open_section(self._line.start, title, inline=False)

    def meet_label(self, label: re.Match[str], end: int, starts_line: bool) -> None:
        """Let a label that the rules do not list end what was written in the same way as itself."""
        span, opened, line = Extent(*label.span(1)), self._opened, self._line
        while self._leads and (self._leads[-1].inline or not self._is_under(self._leads[-1], span)):
            self._leads.pop()
        if not opened or opened.level or self._names_kin(Extent(span.start, min(end, span.end + _OPENING))):
            return
        words = cue_words(label[1])
        goes_on = words[-1] in self._words.dangling or self._has_trigger(span)  # "Positive for:"
        if goes_on or (starts_line and (line.bulleted or line.indent > opened.line.indent)):
            return
        is_part = self._rules.headings.listed_kind(label[1]) == "part" and not opened.inline
        is_alike = (opened.inline and opened.section.kind != "allergies") or label.end() == end
        if (is_alike and not is_part) or (self._is_in_capitals(span) and opened.section.title.isupper()):
            self._opened = None

    def meet_sentence(self, span: Extent) -> None:
        """Let a sentence with its own subject or verb leave a list, as in "Denies: fever. Has a cough"."""
        if self._leads and not self._line.bulleted and self._is_own_claim(span):
            self._leads = [lead for lead in self._leads if self._names_kin(lead.span)]

    def leave_sibling_leads(self) -> None:
        """Leave the leads that a new one replaces, and keep those in whose list it is an item."""
        line = self._line
        while self._leads and (item := self._leads[-1].first_item):
            is_item = line.bulleted and item.bulleted and item.indent == line.indent
            if is_item or line.indent > self._leads[-1].line.indent:
                return
            self._leads.pop()

    def lead_with(self, span: Extent, inline: bool) -> None:
        self._leads = [*self._leads[1 - _MOST_LEADS :], _Lead(span, self._line, inline)]

    def extend_section(self, sentence: Sentence) -> None:
        """Add a sentence to its section. One such as "Family history: none" also completes it."""
        if not (section := sentence.section):
            return
        section.end = sentence.end
        if sentence.start < section.heading.end:
            body = self._text(Extent(sentence.body, min(sentence.body + _OPENING, sentence.end)))
            is_empty = " ".join(body.lower().rstrip(".").split()) in self._words.nothing_to_report
            if is_empty or (sentence.answer and sentence.answer.value != "yes"):
                self._opened = None

    def _section_has_ended(self, opened: _Opened) -> bool:
        line = self._line
        if line.after_blank and not (opened.spaced or opened.level or line.bulleted):
            return True  # a blank line ends a section that is written without them
        if opened.section.kind == "allergies" and _PRESCRIPTION.search(self._flat, line.start, line.end):
            return True
        if not opened.inline or line.indent > opened.line.indent:
            return False
        return opened.line.bulleted or (opened.section.kind == "family" and not self._adds_to(opened.section))

    def _adds_to(self, section: Section) -> bool:
        """Say whether the line goes on with a family history that was written on its heading's line."""
        line = self._line
        opening = Extent(line.start, min(line.start + _OPENING, line.end))
        if line.bulleted or self._flat[section.end - 1] in ".:" or self._names_kin(opening):
            return True
        so_far = Extent(section.heading.end, min(section.heading.end + 2 * _OPENING, section.end))
        is_item = len(self._text(opening).split()) <= 2
        return is_item and not self._names_kin(so_far) and "," not in self._text(so_far)

    def _lead_has_ended(self, lead: _Lead) -> bool:
        line, item = self._line, lead.first_item
        if lead.inline:
            return True
        if item is None:
            has_same_bullet = lead.line.bulleted and self._flat[line.start] == self._flat[lead.line.start]
            return has_same_bullet and line.indent <= lead.line.indent
        if line.indent < item.indent and line.indent <= lead.line.indent:
            return True
        if item.bulleted:
            return not line.bulleted and line.indent <= item.indent
        is_spaced = item.after_blank and not lead.line.bulleted and line.end - line.start < _OPENING
        return line.after_blank and not is_spaced and not (lead.is_subheading and item.after_blank)

    def _is_under(self, lead: _Lead, label: Extent) -> bool:
        line = self._line
        if line.bulleted or line.indent > lead.line.indent:
            return True
        is_lead = self._flat[line.end - 1] == ":"
        return not (is_lead or self._has_trigger(lead.span) or self._is_own_claim(label))

    def _is_own_claim(self, span: Extent) -> bool:
        words = cue_words(self._text(Extent(span.start, min(span.start + _OPENING, span.end))))
        words = words[1:] if words[:1] == ("the",) else words
        if not words or words[0] == "you":  # "Call us if:" goes on with "You have a fever."
            return False
        found = self._rules.triggers.longest_at(words, 0)
        return bool(found and found[0].keys() & set(STOPS)) or words[0] in self._words.all_verbs

    def _text(self, span: Extent) -> str:
        return self._flat[span.start : span.end]

    def _is_in_capitals(self, span: Extent) -> bool:
        return self._text(span).isupper() and span.end - span.start > 3

    def _has_trigger(self, span: Extent) -> bool:
        return any(self._rules.triggers.get([word]) for word in cue_words(self._text(span)))

    def _names_kin(self, span: Extent) -> bool:
        return self._rules.triggers.names_relative(cue_words(self._text(span)))
