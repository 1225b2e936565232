"""Reads a note's lines into sections and sentences, and tells each sentence what it stands under."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from biomtdnn.text.forms import read_answers, signed_lines
from biomtdnn.text.labs import read_lab_rows
from biomtdnn.text.lines import Line
from biomtdnn.text.parts import Answer, LabRow, Section, Sentence, Span
from biomtdnn.text.patterns import BULLET
from biomtdnn.text.rule_set import TextRules
from biomtdnn.text.sentences import split_items, split_sentences, trimmed
from biomtdnn.text.speakers import Turn, answer_questions, find_turns
from biomtdnn.text.tables import Columns
from biomtdnn.text.titles import LABEL, Title, has_capitals, inline_titles, title_of_line
from biomtdnn.text.tokens import cue_words
from biomtdnn.text.triggers import STOPS

_READABLE = re.compile(r"[^\W_]")
_LAYOUT = re.compile(
    r"[-:?=|\t_+\[(*\u2013-\u27bf](?:(?<![-(])|(?<=-)(?:(?<!\w-)|(?!\w)|(?=ve\b))|(?<=\()(?=.?\)|\s))"
)
_MOST_LEADS = 3
_LONGEST_LEAD = 240  # characters kept of a sentence that leads into a list


@dataclass(slots=True)
class _Lead:
    span: Span
    indent: int
    bulleted: bool
    inline: bool = False  # a label with words after it, which holds for the rest of its line
    items: tuple[bool, int] | None = None  # whether its first item has a bullet, and that item's indent


@dataclass(slots=True)
class _Opened:
    """A section, and how its heading was written."""

    section: Section
    line: Line
    bulleted: bool
    level: int
    inline: bool
    spaced: bool | None  # whether a blank line follows the heading; None until the next line


class Layout:
    """`labels` are the lines that only head or introduce something. They are none of the `sentences`."""

    def __init__(self, flat: str, lines: list[Line], rules: TextRules) -> None:
        self._flat, self._rules, self._words = flat, rules, rules.words
        self.sections: list[Section] = []
        self.sentences: list[Sentence] = []
        self.labels: list[Sentence] = []
        self._opened: _Opened | None = None
        self._leads: list[_Lead] = []
        self._unused: Sentence | None = None  # the latest label, until something comes under it
        self._columns: Columns | None = None
        self._turns = find_turns(flat, rules.words)
        self._turn_starts = [turn.start for turn in self._turns]
        self._turn: Turn | None = None
        self._listed = False
        for line, signed in zip(
            lines, signed_lines([flat[one.start : one.end] for one in lines]), strict=True
        ):
            self._line, self._is_signed = line, signed
            self._read_line(line)
        self._keep_unused()
        self.sentences = answer_questions(flat, self.sentences, rules.words)

    def _read_line(self, line: Line) -> None:
        flat, start = self._flat, line.start
        bullet = None if self._is_signed else BULLET.match(flat, start, line.end)
        self._listed = self._bulleted = bool(bullet) or self._is_signed
        self._leave_what_has_ended(line)
        turns = self._turns[bisect_left(self._turn_starts, start) : bisect_left(self._turn_starts, line.end)]
        if not turns and (self._read_heading(line) or self._read_table(line)):
            return
        start = bullet.end() if bullet else start
        number = int("".join(filter(str.isdecimal, bullet[0])) or 0) if bullet else 0
        self._at_line_start = True
        for turn in turns:
            self._read_text(start, max(turn.start, start), number)
            start, self._turn, self._leads, self._opened = min(turn.end, line.end), turn, [], None
        self._read_text(start, line.end, number)

    def _leave_what_has_ended(self, line: Line) -> None:
        opened = self._opened
        if opened and opened.spaced is None:
            opened.spaced = line.after_blank
        elif opened and line.after_blank and not (opened.spaced or opened.level or self._bulleted):
            self._opened = None  # a blank line ends a section that is written without them
        elif opened and opened.inline and opened.bulleted and line.indent <= opened.line.indent:
            self._opened = None
        elif opened and opened.inline and opened.section.kind == "family" and not self._adds_to(opened, line):
            self._opened = None
        if line.after_blank:
            self._columns = None
        while self._leads and self._has_ended(self._leads[-1], line):
            self._leads.pop()
        if self._leads and self._leads[-1].items is None:
            self._leads[-1].items = self._bulleted, line.indent

    def _adds_to(self, opened: _Opened, line: Line) -> bool:
        """Say whether a line goes on with a family history that was written on its heading's line."""
        section = opened.section
        if self._bulleted or line.indent > opened.line.indent or self._flat[section.end - 1] in ".:":
            return True
        if self._names_kin(Span(line.start, min(line.start + 40, line.end))):
            return True
        so_far = Span(section.heading.end, min(section.heading.end + 80, section.end))
        is_item = len(self._flat[line.start : line.end].split(maxsplit=3)) <= 2
        return is_item and not self._names_kin(so_far) and "," not in self._flat[so_far.start : so_far.end]

    def _has_ended(self, lead: _Lead, line: Line) -> bool:
        if lead.inline:
            return True
        if lead.items is None:
            is_sibling = lead.bulleted and self._bulleted and line.indent <= lead.indent
            return is_sibling and self._flat[line.start] == self._flat[self._line_of_lead]
        bulleted, indent = lead.items
        if line.indent < indent and line.indent <= lead.indent:
            return True
        if bulleted:
            return not self._bulleted and line.indent <= indent
        return line.after_blank and not (self._opened and self._opened.spaced and self._lead_was_spaced)

    def _read_heading(self, line: Line) -> bool:
        marked = line.underlined or self._stands_out(line)
        found = title_of_line(self._flat[line.start : line.end], self._rules, marked)
        if found is None or (found.kind == "part" and self._flat[line.end - 1] == ":"):
            return False
        title = found._replace(words=Span(*(line.start + place for place in found.words)))
        opened = self._opened
        is_inside = title.kind == "part" or (
            title.kind is None and opened and (title.level > opened.level > 0 or self._names_kin(title.words))
        )
        label = Sentence(line.start, line.end, line.end, self._section())
        if is_inside and not (opened and self._is_in_capitals(title.words) and title.kind == "part"):
            self._leads = [_Lead(title.words, line.indent, False)]
            self._line_of_lead, self._lead_was_spaced = line.start, True
        else:
            self._open(line.start, title, inline=False)
        self._keep_unused()
        self._unused = label._replace(section=None, body=line.start if title.kind is None else line.end)
        return True

    def _stands_out(self, line: Line) -> bool:
        """Say whether a line is in capitals between lines that are not, in a section that marks its content."""
        section, words = self._section(), self._flat[line.start : line.end]
        if not section or section.kind in ("other", "labs") or len(words) < 8 or not words.isupper():
            return False
        around = (
            self._flat[max(line.start - 20, section.heading.end) : line.start],
            self._flat[line.end : line.end + 20],
        )
        return words.replace(" ", "").isalpha() and all(text != text.upper() for text in around)

    def _read_table(self, line: Line) -> bool:
        span = Span(line.start, line.end)
        if columns := Columns.of_header(self._flat, span, line.indent, self._words):
            self._columns = columns
            return True
        read = self._columns.read(self._flat, span, line.indent, self._words) if self._columns else None
        if read:
            answer, row = (read, None) if isinstance(read, Answer) else (None, read)
            self._add(span, span.start, answer, row)
        return read is not None

    def _open(self, start: int, title: Title, inline: bool) -> None:
        name = " ".join(self._flat[title.words.start : title.words.end].split())
        kind = title.kind if title.kind and title.kind != "part" else "other"
        self.sections.append(Section(start, title.words.end, name, kind, title.words))
        spaced = False if inline else None
        self._opened = _Opened(self.sections[-1], self._line, self._bulleted, title.level, inline, spaced)
        self._leads, self._columns = [], None
        self._turn = self._turn if inline and self._turn and self._turn.start >= self._line.start else None

    def _section(self) -> Section | None:
        return self._opened.section if self._opened else None

    def _is_in_capitals(self, span: Span) -> bool:
        return self._flat[span.start : span.end].isupper() and span.end - span.start > 3

    def _names_kin(self, span: Span) -> bool:
        words = cue_words(self._flat[span.start : span.end])
        return any("relative" in self._rules.triggers.get([word]) for word in words)

    def _read_text(self, start: int, end: int, number: int) -> None:
        flat = self._flat
        for item, listed in (
            [(Span(start, end), False)] if self._is_signed else split_items(flat, start, end, number)
        ):
            self._listed = self._listed or listed
            for first, last in split_sentences(flat, *item, self._words, bool(self._turn)):
                if self._is_prose(first, last):
                    self._add_prose(Span(first, last))
                    continue
                title = None
                for place, following in [] if self._turn else inline_titles(flat, first, last, self._rules):
                    self._read_sentence(trimmed(flat, first, place), title)
                    first, title = place, following
                self._read_sentence(Span(first, last), title)

    def _is_prose(self, start: int, end: int) -> bool:
        """Say quickly whether a sentence cannot hold a heading, an answer or a result, as most cannot."""
        text = self._flat[start:end]
        if not text.endswith(".") or _LAYOUT.search(text) or "  " in text or ".." in text or self._is_signed:
            return False
        last = text[-20:-1].rpartition(" ")[2].rstrip(")")
        is_word = last.isalpha() and last.islower() and last not in self._words.field_endings
        return is_word and not has_capitals(text)

    def _add_prose(self, span: Span) -> None:
        if self._leads and self._is_own_claim(*span):
            self._leads = [lead for lead in self._leads if self._names_kin(lead.span)]
        self._at_line_start = False
        self._add(span, span.start)

    def _read_sentence(self, span: Span, title: Title | None) -> None:
        flat, (start, end) = self._flat, span
        if not _READABLE.search(flat, start, end):
            return
        label = LABEL.match(flat, start, end)
        rows = read_lab_rows(flat, start, end, self._words)
        rows = rows or (read_lab_rows(flat, label.end(), end, self._words) if label else [])
        answers = [] if rows else read_answers(flat, start, end, self._words, self._is_signed)
        is_field = bool(answers) and answers[0].label.start < (label.end() if label else start)
        body = start
        if title and title.kind != "part":
            self._open(start, title, inline=True)
            body = trimmed(flat, title.end, end).start
            if body == end and self._opened:
                self._opened.inline, self._opened.spaced = False, None
        elif label and not is_field:
            self._meet_label(label, end)
        elif self._leads and self._is_own_claim(start, end):
            self._leads = [lead for lead in self._leads if self._names_kin(lead.span)]
        self._at_line_start = False
        if answers or rows:
            self._add_fields(span, body, answers, rows)
        elif self._introduces(span):
            self._lead_in(span, body)
        else:
            self._add(span, body)
        if label and body == start and label.end() < end and not is_field and not rows:
            self._push(_Lead(Span(*label.span(1)), self._line.indent, self._bulleted, inline=True))

    def _meet_label(self, label: re.Match[str], end: int) -> None:
        """A label that the rules do not list ends what was written in the same way as itself."""
        words, opened = Span(*label.span(1)), self._opened
        while self._leads and (self._leads[-1].inline or not self._is_under(self._leads[-1], words)):
            self._leads.pop()
        if not opened or self._names_kin(Span(words.start, min(end, words.end + 40))):
            return
        found = cue_words(label[1])
        goes_on = found[-1] in self._words.dangling or any(self._rules.triggers.get([one]) for one in found)
        is_part = self._rules.headings.listed_kind(label[1]) == "part" and not opened.inline
        is_deeper = self._at_line_start and (self._bulleted or self._line.indent > opened.line.indent)
        is_alike = (opened.inline and opened.section.kind != "allergies") or label.end() == end
        if goes_on or is_deeper or opened.level:
            return
        if (is_alike and not is_part) or (self._is_in_capitals(words) and opened.section.title.isupper()):
            self._opened = None

    def _is_under(self, lead: _Lead, label: Span) -> bool:
        if self._bulleted or self._line.indent > lead.indent:
            return True
        marks = {
            mark
            for word in cue_words(self._flat[slice(*lead.span)])
            for mark in self._rules.triggers.get([word])
        }
        return not marks and self._flat[self._line.end - 1] != ":" and not self._is_own_claim(*label)

    def _is_own_claim(self, start: int, end: int) -> bool:
        """Say whether a sentence has its own subject or verb: "Denies: fever. Reports cough." """
        words = cue_words(self._flat[start : min(start + 40, end)])
        words = words[1:] if words[:1] == ("the",) else words
        found = self._rules.triggers.longest_at(words, 0)
        opens = bool(found and found[0].keys() & set(STOPS)) or "".join(words[:1]) in self._words.all_verbs
        return opens and not self._listed and "you" not in words[:1]

    def _introduces(self, span: Span) -> bool:
        last = self._flat[max(span.start, span.end - 40) : span.end].rstrip("*_")
        if last.endswith((":", ":-")):
            return True
        words = cue_words(last) if span.end == self._line.end and last[-1:].isalpha() else ()
        return bool(words) and not self._turn and (
            words[-1] in self._words.deniers | {"for", "of", "following", "include", "have", "to"}
        )  # fmt: skip

    def _lead_in(self, span: Span, body: int) -> None:
        if body < span.end:
            while self._leads and not (self._bulleted and self._leads[-1].items == (True, self._line.indent)):
                if self._line.indent > self._leads[-1].indent or self._leads[-1].items is None:
                    break
                self._leads.pop()
        is_label = span.start - self._line.start < 6 and span.end == self._line.end
        if is_label and (self._unused or body == span.end):
            self._keep_unused() if body == span.end else self._use()
        if is_label:
            self._unused = self._sentence(span, body)
        else:
            self._add(span, body)
        if body < span.end:
            words = self._flat[body : span.end].rstrip("*_:- ")
            first = max(span.end - _LONGEST_LEAD, body + len(words) - len(words.lstrip("*_")))
            self._push(_Lead(Span(first, body + len(words)), self._line.indent, self._bulleted))
            self._line_of_lead, self._lead_was_spaced = self._line.start, False

    def _push(self, lead: _Lead) -> None:
        self._leads = [*self._leads[1 - _MOST_LEADS :], lead]

    def _add_fields(self, span: Span, body: int, answers: list[Answer], rows: list[LabRow]) -> None:
        """Make a sentence of each field or row, and of any words before the first."""
        fields = [(min(one.label.start, one.given.start), one, None) for one in answers]
        starts = [*fields, *((row.name.start, None, row) for row in rows)]
        before = trimmed(self._flat, span.start, starts[0][0])
        is_label = self._flat[before.start : before.end].rstrip("*_").endswith(":")
        if _READABLE.search(self._flat, min(body, before.end), before.end):
            if is_label:
                self._push(_Lead(Span(body, before.end - 1), self._line.indent, self._bulleted, inline=True))
                self.labels.append(self._sentence(before, body))
            else:
                self._add(before, body)
        for (start, answer, row), end in zip(
            starts, [*(one[0] for one in starts[1:]), span.end], strict=True
        ):
            end = start + len(self._flat[start:end].rstrip().rstrip(",;| \t"))
            self._add(Span(start, end), start, answer, row)

    def _sentence(
        self, span: Span, body: int, answer: Answer | None = None, row: LabRow | None = None
    ) -> Sentence:
        speaker, role = (self._turn.speaker, self._turn.role) if self._turn else (None, None)
        leads = tuple([lead.span for lead in self._leads])
        return Sentence(*span, body, self._section(), leads, speaker, role, self._listed, answer, row)

    def _add(self, span: Span, body: int, answer: Answer | None = None, row: LabRow | None = None) -> None:
        sentence = self._sentence(span, body, answer, row)
        unused = self._unused
        heads = unused and sentence.section and unused.start <= sentence.section.start < unused.end
        if unused and (heads or any(unused.start <= lead.start < unused.end for lead in sentence.leads)):
            self._use()
        if unused:
            self._keep_unused()
        self.sentences.append(sentence)
        if section := sentence.section:
            section.end = sentence.end
            if sentence.start < section.heading.end and self._leaves_nothing_to_say(sentence):
                self._opened = None

    def _leaves_nothing_to_say(self, sentence: Sentence) -> bool:
        """Say whether a heading's own sentence completes its section, as "Family history: none" does."""
        if sentence.answer:
            return sentence.answer.value != "yes"
        words = self._flat[sentence.body : min(sentence.body + 40, sentence.end)]
        return " ".join(words.lower().rstrip(".").split()) in self._words.nothing_to_report

    def _use(self) -> None:
        self.labels += [self._unused] if self._unused else []
        self._unused = None

    def _keep_unused(self) -> None:
        """A label with nothing under it is a sentence: it may name a problem."""
        self.sentences += [self._unused] if self._unused else []
        self._unused = None
