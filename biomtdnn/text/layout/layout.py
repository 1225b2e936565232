"""Reads a note's lines into sentences: ordinary ones, a form's fields, a table's rows and the lead-ins."""

import re
from bisect import bisect_left
from itertools import zip_longest

from biomtdnn.text.layout.forms import read_answers, signed_lines
from biomtdnn.text.layout.labs import read_lab_rows
from biomtdnn.text.layout.lines import Line
from biomtdnn.text.layout.outline import Outline
from biomtdnn.text.layout.patterns import BULLET
from biomtdnn.text.layout.sentences import split_items, split_sentences, trimmed
from biomtdnn.text.layout.speakers import Turn, answer_questions, find_turns
from biomtdnn.text.layout.tables import Columns, column_titles, row_cells
from biomtdnn.text.layout.titles import (
    LABEL,
    Title,
    ends_longer_label,
    has_capitals,
    inline_titles,
    title_of_line,
)
from biomtdnn.text.parts import Answer, Extent, LabRow, Sentence
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.rules.word_classes import ClaimWords
from biomtdnn.text.tokens import cue_words, word_set

_READABLE = re.compile(r"[^\W_]")
# A character of a form, table or heading. A hyphen counts outside a word, and a bracket around a sign.
_LAYOUT = re.compile(
    r"[-:?=|\t_+\[(*\u2013-\u27bf](?:(?<![-(])|(?<=-)(?:(?<!\w-)|(?!\w)|(?=ve\b))|(?<=\()(?=.?\)|\s))"
)
_LEADING_ON = word_set("for of following include have to")
_LONGEST_LEAD = 240  # characters kept of a sentence that leads into a list
_LONGEST_BULLET = 6  # characters


class Layout:
    """A note's sections and sentences, and its `labels`: the lines that only head or introduce something."""

    def __init__(self, flat: str, lines: list[Line], rules: TextRules, is_summary: bool) -> None:
        self._summary_words = rules.claim_words if is_summary else None
        self._flat, self._rules, self._words = flat, rules, rules.words
        self._outline = Outline(flat, rules)
        self.sections = self._outline.sections
        self.sentences: list[Sentence] = []
        self.labels: list[Sentence] = []
        self._unused: Sentence | None = None  # the latest label, until something comes under it
        self._columns: Columns | None = None
        self._titles: list[Extent] = []  # of the columns of a summary's table
        self._turns = find_turns(flat, rules)
        self._turn_starts = [turn.start for turn in self._turns]
        self._turn: Turn | None = None
        self._listed = False
        signs = signed_lines([flat[line.start : line.end] for line in lines])
        for line, is_signed, following in zip_longest(lines, signs, lines[1:]):
            self._line, self._is_signed, self._next_line = line, is_signed, following
            self._read_line(line)
        self._settle_label(is_used=False)
        self.sentences = answer_questions(flat, self.sentences, rules.words)

    def _read_line(self, line: Line) -> None:
        bullet = None if self._is_signed else BULLET.match(self._flat, line.start, line.end)
        self._listed = line.bulleted = bool(bullet) or self._is_signed
        self._columns = None if line.after_blank else self._columns
        self._outline.start_line(line)
        first, stop = bisect_left(self._turn_starts, line.start), bisect_left(self._turn_starts, line.end)
        if self._summary_words and self._read_titled_row(line, self._summary_words):
            return
        if first == stop and (self._read_heading(line) or self._read_table(line)):
            return
        start = bullet.end() if bullet else line.start
        number = int("".join(filter(str.isdecimal, bullet[0])) or 0) if bullet else 0
        for turn in self._turns[first:stop]:
            self._read_text(start, max(turn.start, start), number)
            start, self._turn = min(turn.end, line.end), turn
            self._outline.start_turn()
        self._read_text(start, line.end, number)

    def _read_heading(self, line: Line) -> bool:
        text = self._flat[line.start : line.end]
        found = title_of_line(text, self._rules, line.underlined or self._stands_out(line))
        if found is None or (found.kind == "part" and text[-1] == ":"):
            return False
        self._outline.meet_heading(found._replace(words=Extent(*(line.start + one for one in found.words))))
        self._settle_label(is_used=False)
        self._unused = Sentence(line.start, line.end, line.start if found.kind is None else line.end)
        self._turn = self._columns = None
        return True

    def _stands_out(self, line: Line) -> bool:
        """Say whether a line is in capitals between lines that are not, in a section that sets a mark."""
        section, text = self._outline.section, self._flat[line.start : line.end]
        if not section or section.kind in ("other", "labs") or len(text) < 8 or not text.isupper():
            return False
        before = self._flat[max(line.start - 20, section.heading.end) : line.start]
        after = self._flat[line.end : line.end + 20]
        return text.replace(" ", "").isalpha() and before != before.upper() and after != after.upper()

    def _read_titled_row(self, line: Line, own: ClaimWords) -> bool:
        """Make one sentence of each row of a summary's table. The header only lends its titles."""
        span, following = Extent(line.start, line.end), self._next_line
        titles = column_titles(self._flat, span, own) if following and not following.after_blank else []
        if titles and len(row_cells(self._flat, Extent(following.start, following.end))) == len(titles):
            self._titles = titles
            return True
        cells = row_cells(self._flat, span)
        if not cells or line.after_blank:
            self._titles = []
        if not self._titles or len(cells) != len(self._titles):
            return False
        filled = [pair for pair in zip(self._titles, cells, strict=True) if pair[1].start < pair[1].end]
        self._add(span, span.start)
        self.sentences[-1] = self.sentences[-1]._replace(cells=tuple(filled))
        return True

    def _read_table(self, line: Line) -> bool:
        span = Extent(line.start, line.end)
        if columns := Columns.of_header(self._flat, span, line.indent, self._words):
            self._columns = columns
            return True
        read = self._columns.read(self._flat, span, line.indent, self._words) if self._columns else None
        if read:
            answer, row = (read, None) if isinstance(read, Answer) else (None, read)
            self._add(span, span.start, answer, row)
        return read is not None

    def _read_text(self, start: int, end: int, number: int) -> None:
        flat = self._flat
        items = [(Extent(start, end), False)] if self._is_signed else split_items(flat, start, end, number)
        for item, listed in items:
            self._listed = self._listed or listed
            for span in split_sentences(flat, *item, self._words, bool(self._turn), self._summary_words):
                if self._is_prose(flat[span.start : span.end]):
                    self._outline.meet_sentence(span)
                    self._add(span, span.start)
                    continue
                first, title = span.start, None
                for place, following in [] if self._turn else inline_titles(flat, *span, self._rules):
                    before = flat[max(first, place - _LONGEST_LEAD) : place]
                    if self._summary_words and ends_longer_label(before, following, self._rules):
                        continue
                    self._read_sentence(trimmed(flat, first, place), title)
                    first, title = place, following
                self._read_sentence(Extent(first, span.end), title)

    def _is_prose(self, text: str) -> bool:
        """Say quickly whether a sentence cannot hold a heading, an answer or a result, as most cannot."""
        if not text.endswith(".") or _LAYOUT.search(text) or "  " in text or ".." in text or self._is_signed:
            return False
        last = text[-20:-1].rpartition(" ")[2].rstrip(")")
        is_word = last.isalpha() and last.islower() and last not in self._words.field_endings
        return is_word and not has_capitals(text)

    def _read_sentence(self, span: Extent, title: Title | None) -> None:
        flat, (start, end) = self._flat, span
        if not _READABLE.search(flat, start, end):
            return
        label = LABEL.match(flat, start, end)
        rows = read_lab_rows(flat, start, end, self._words)
        rows = rows or (read_lab_rows(flat, label.end(), end, self._words) if label else [])
        answers = [] if rows else read_answers(flat, start, end, self._words, self._is_signed)
        if label and answers and answers[0].label.start < label.end():
            label = None  # it is the first field's own
        body = start
        if title and title.kind != "part":
            body = trimmed(flat, title.end, end).start
            self._outline.open_section(start, title, inline=body < end)
        elif label:
            self._outline.meet_label(label, end, starts_line=start - self._line.start < _LONGEST_BULLET)
        else:
            self._outline.meet_sentence(span)
        if answers or rows:
            self._add_fields(span, body, answers, rows)
        elif self._introduces(span):
            self._add_lead(span, body)
        else:
            self._add(span, body)
            if label and body == start:
                self._outline.lead_with(Extent(*label.span(1)), inline=True)

    def _introduces(self, span: Extent) -> bool:
        last = self._flat[max(span.start, span.end - 40) : span.end].rstrip("*_")
        if last.endswith((":", ":-")):
            return True
        if self._turn or span.end < self._line.end or not last[-1:].isalpha():
            return False
        return any(word in self._words.deniers or word in _LEADING_ON for word in cue_words(last)[-1:])

    def _add_lead(self, span: Extent, body: int) -> None:
        """Add a sentence that ends in a colon. Without a body, it is the heading of a new section."""
        if body < span.end:
            self._outline.leave_sibling_leads()
        if span.start - self._line.start < _LONGEST_BULLET and span.end == self._line.end:
            self._settle_label(is_used=body < span.end and self._is_under_label())
            self._unused = self._sentence(span, body)
        else:
            self._add(span, body)
        if words := self._flat[body : span.end].rstrip("*_:- "):
            first = max(span.end - _LONGEST_LEAD, body + len(words) - len(words.lstrip("*_")))
            self._outline.lead_with(Extent(first, body + len(words)), inline=False)

    def _add_fields(self, span: Extent, body: int, answers: list[Answer], rows: list[LabRow]) -> None:
        """Make a sentence of each field or row, and of any words before the first."""
        fields: list[tuple[int, Answer | None, LabRow | None]] = [
            *((min(answer.label.start, answer.given.start), answer, None) for answer in answers),
            *((row.name.start, None, row) for row in rows),
        ]
        before = trimmed(self._flat, span.start, fields[0][0])
        if _READABLE.search(self._flat, min(body, before.end), before.end):
            if self._flat[before.start : before.end].rstrip("*_").endswith(":"):
                self._outline.lead_with(Extent(body, before.end - 1), inline=True)
                self.labels.append(self._sentence(before, body))
            else:
                self._add(before, body)
        ends = [*(start for start, _, _ in fields[1:]), span.end]
        for (start, answer, row), end in zip(fields, ends, strict=True):
            end = start + len(self._flat[start:end].rstrip().rstrip(",;| \t"))
            self._add(Extent(start, end), start, answer, row)

    def _sentence(
        self, span: Extent, body: int, answer: Answer | None = None, row: LabRow | None = None
    ) -> Sentence:
        speaker, role = (self._turn.speaker, self._turn.role) if self._turn else (None, None)
        outline = self._outline
        return Sentence(*span, body, outline.section, outline.leads, speaker, role, self._listed, answer, row)

    def _add(self, span: Extent, body: int, answer: Answer | None = None, row: LabRow | None = None) -> None:
        if self._unused:
            self._settle_label(self._is_under_label())
        self.sentences.append(self._sentence(span, body, answer, row))
        self._outline.extend_section(self.sentences[-1])

    def _is_under_label(self) -> bool:
        label, section = self._unused, self._outline.section
        starts = [lead.start for lead in self._outline.leads] + ([section.start] if section else [])
        return label is not None and any(label.start <= start < label.end for start in starts)

    def _settle_label(self, is_used: bool) -> None:
        """A label with nothing under it is a sentence, since it may name a problem."""
        if self._unused:
            (self.labels if is_used else self.sentences).append(self._unused)
        self._unused = None
