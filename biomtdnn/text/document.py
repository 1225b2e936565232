"""A note, read once: its sections, sentences, lists, forms, tables and turns, and what it asserts."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest
from operator import attrgetter

from biomtdnn.text.assertion.context import Context
from biomtdnn.text.assertion.marks import AFFIRMED, Assertion, Cue
from biomtdnn.text.layout.layout import Layout
from biomtdnn.text.layout.lines import read_lines
from biomtdnn.text.layout.markup import first_word, with_plain_breaks, without_emphasis
from biomtdnn.text.layout.patterns import WRAP
from biomtdnn.text.parts import Extent, LabRow, Passage, Section, Sentence
from biomtdnn.text.plain import Rewriter
from biomtdnn.text.rules.rule_set import TextRules

MAX_TEXT = 1_000_000  # characters


class Document:
    """A text that has been read into its parts. Every offset counts characters of the user's own `text`."""

    def __init__(self, text: str, rules: TextRules, is_summary: bool) -> None:
        self.text, self._rules, self._is_summary = text, rules, is_summary
        self._flat, self._lines = read_lines(
            with_plain_breaks(text) if is_summary else text, rules, is_summary
        )

    @classmethod
    def parse(cls, text: str, rules: TextRules | None = None, is_summary: bool = False) -> "Document":
        """Read a text by the given rules, or the built-in ones. A summary's lines more often stand alone."""
        return cls(text, rules or TextRules.built_in(), is_summary)

    def was_read_by(self, rules: TextRules) -> bool:
        """Say whether `Document.parse(self.text, rules)` would give just this."""
        return type(self) is Document and not self._is_summary and self._rules == rules

    @property
    def sections(self) -> list[Section]:
        return self._layout.sections

    @cached_property
    def sentences(self) -> list[Sentence]:
        sentences = self._layout.sentences
        if not self._is_summary:
            return sentences
        return [
            one._replace(
                start=(start := first_word(self._flat, one.start, one.end)), body=max(one.body, start)
            )
            for one, following in zip_longest(sentences, sentences[1:])
            if not self._heads_list(one, following)
        ]

    @property
    def list_items(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.listed]

    @property
    def lab_rows(self) -> list[LabRow]:
        return [sentence.lab_row for sentence in self.sentences if sentence.lab_row]

    @cached_property
    def unwrapped(self) -> str:
        """The text with spaces in place of wraps and page furniture, so that offsets stay the same."""
        return self._flat.replace(WRAP, " ")

    def sentence_at(self, offset: int) -> Sentence | None:
        """Return the sentence, or the line that only heads or introduces others, that holds a character."""
        place = self._place_of(offset)
        return None if place is None else self._parts[place]

    def headings_of(self, offset: int) -> list[Extent]:
        """Return the heading and the lead-ins that stand above the sentence which holds a character."""
        if (sentence := self.sentence_at(offset)) is None:
            return []
        spans = [sentence.section.heading, *sentence.leads] if sentence.section else sentence.leads
        return [span for span in spans if span.end <= sentence.start]

    def assertion(self, start: int, end: int) -> Assertion:
        """Return what the note asserts about a span. A trigger inside the span does not mark it."""
        if (place := self._place_of(start)) is None:
            return AFFIRMED
        return self._assertion(self._context.cues(place, [Extent(start, end)])[0])

    def assertions(self, terms: Sequence[tuple[int, int]]) -> list[Assertion]:
        """Do as `assertion` does for terms in order, and let no word inside one act as a trigger.

        In "migraine without aura and nausea", the nausea is then not denied.
        """
        found: list[Assertion] = []
        while len(found) < len(terms):
            first = len(found)
            if (place := self._place_of(terms[first][0])) is None:
                found.append(AFFIRMED)
                continue
            stop, end = first + 1, self._parts[place].end
            while stop < len(terms) and terms[stop][0] < end:
                stop += 1
            found += map(self._assertion, self._context.cues(place, terms[first:stop], are_terms=True))
        return found

    def passages(self) -> list[Passage]:
        """Return the note as short, ordinary sentences, for a model to read."""
        sentences = set(map(id, self.sentences))
        placed = [(place, part) for place, part in enumerate(self._parts) if id(part) in sentences]
        return [passage for place, part in placed for passage in self._rewriter.passages(place, part)]

    def statements(self) -> list[str]:
        """Return each sentence in its own words, after its heading and what introduces it."""
        texts = map(self._rewriter.with_heading, self.sentences)
        return list(map(without_emphasis, texts) if self._is_summary else texts)

    def _heads_list(self, line: Sentence, following: Sentence | None) -> bool:
        """Say whether a line such as "Neck" only stands above a list whose items have their own labels."""
        is_heading = line.body == line.end and following is not None and following.listed
        return is_heading and self._rules.headings.listed_kind(self._flat[line.start : line.end]) == "part"

    @cached_property
    def _layout(self) -> Layout:
        """Read the layout on first use, since the linker needs none for a text without a concept."""
        return Layout(self._flat, self._lines, self._rules, self._is_summary)

    @cached_property
    def _parts(self) -> list[Sentence]:
        return sorted([*self.sentences, *self._layout.labels], key=attrgetter("start"))

    @cached_property
    def _context(self) -> Context:
        return Context(self._flat, self._parts, self._rules)

    @cached_property
    def _rewriter(self) -> Rewriter:
        return Rewriter(self._flat, self._context, self._rules)

    def _place_of(self, offset: int) -> int | None:
        place = bisect_right(self._parts, offset, key=attrgetter("start")) - 1
        return place if place >= 0 and offset < self._parts[place].end else None

    def _assertion(self, cues: list[Cue]) -> Assertion:
        return Assertion.of(cues, self._flat) if cues else AFFIRMED
