"""Finds the spans of a text that the terminology, the glossary or the reference ranges can explain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from biomtdnn.knowledge.concepts import Mention
from biomtdnn.knowledge.facts.families import Families
from biomtdnn.knowledge.facts.glossary import Meanings
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.knowledge.shuffling import drawn_for
from biomtdnn.text.document import Document
from biomtdnn.text.rule_set import TextRules
from biomtdnn.text.tokens import Keys, Tokens, word_set

Source = Literal["terminology", "glossary", "reference range"]

_TITLES = word_set("dr mr mrs prof")  # "Dr. Foley"
_PREFIXES = word_set("non anti pre pseudo")  # "non-ischemic"
# "Influenza vaccine" is not about having influenza.
_OTHER_THINGS = word_set(
    "vaccine vaccines vaccination antibody antibodies serology titer screen screening prophylaxis"
)
_HYPHEN_AND_WORD = re.compile(r"[-\u2010-\u2013][^\W\d]")  # brackets would part "pain" from "-free"
_BEFORE_A_WHOLE_DENIAL = word_set("no denies denied without any of for out excluded or nor and ,") | {"", "."}
_AFTER_A_WHOLE_DENIAL = word_set(". , ; or nor and but ruled excluded") | {"\n"}


@dataclass
class Term:
    """A span of characters, with what each source says that it means."""

    start: int
    end: int
    meanings: dict[Source, Meanings]
    mention: Mention | None = None
    negated: bool = False  # by the words around it
    unqualified: bool = False  # "no pain" denies every kind, and "no severe pain in the arm" does not

    @property
    def denies_itself(self) -> bool:
        """Say whether the word itself denies its concept, as "afebrile" denies fever."""
        return self.mention is not None and self.mention.negated and not self.negated


def find_terms(
    text: str,
    mentions: Sequence[Mention],
    families: Families,
    lists: FactLists,
    keys: Keys,
    shuffled: bool,
    rules: TextRules,
) -> list[Term]:
    """In order, none overlapping."""
    glossary = lists.glossary(rules)

    def listed(start: int, end: int, source: Source, meanings: Meanings) -> Term:
        wrong = drawn_for(text[start:end], glossary.meanings) if shuffled else None
        return Term(start, end, {source: wrong or meanings})

    tokens = Tokens(text)
    values = [
        listed(m.start, m.end, "reference range", Meanings(m.meanings)) for m in lists.ranges.read(text)
    ]
    words = [
        listed(tokens.starts[first], tokens.ends[stop - 1], "glossary", meanings)
        for first, stop, meanings in glossary.find(tokens, keys)
    ]
    words += [Term(m.start, m.end, {"terminology": families[m.id].names}, m) for m in mentions]
    # "Serum sodium 118" is about the value, whatever else its words name.
    measured = {place for value in values for place in range(value.start, value.end)}
    words = [word for word in words if measured.isdisjoint(range(word.start, word.end))]
    return _apply_context(_drop_overlaps(values + words, text, rules), tokens, rules)


def _drop_overlaps(terms: list[Term], text: str, rules: TextRules) -> list[Term]:
    """Of two that overlap, the earlier and longer stands. "Acute gout" keeps what is known of "gout"."""
    kept: list[Term] = []
    for term in sorted(terms, key=lambda term: (term.start, -term.end)):
        if not kept or term.start >= kept[-1].end:
            kept.append(term)
            continue
        outer = kept[-1]
        if term.end == outer.end and rules.general_words.issuperset(
            text[outer.start : term.start].lower().split()
        ):
            outer.meanings |= term.meanings
            outer.mention = outer.mention or term.mention
    return kept


def _apply_context(terms: list[Term], tokens: Tokens, rules: TextRules) -> list[Term]:
    """Marks what the words around each term do to it, and leaves out those whose sense they change."""
    first_at = {start: index for index, start in enumerate(tokens.starts)}
    stop_at = {end: index + 1 for index, end in enumerate(tokens.ends)}
    aligned = [term for term in terms if term.start in first_at and term.end in stop_at]
    spans = [(first_at[term.start], stop_at[term.end]) for term in aligned]
    text, words, kept = tokens.text, ["", "", *tokens.folded, "."], []
    assertions = Document.parse(text, rules).assertions([(term.start, term.end) for term in aligned])
    for term, (first, stop), assertion in zip(aligned, spans, assertions, strict=True):
        earlier, before, after = words[first], words[first + 1], words[stop + 2]
        is_name = (earlier if before == "." else before) in _TITLES
        is_part = before in _PREFIXES or after in _OTHER_THINGS or _HYPHEN_AND_WORD.match(text, term.end)
        if not (is_name or is_part):
            term.negated = assertion.negated
            term.unqualified = before in _BEFORE_A_WHOLE_DENIAL and after in _AFTER_A_WHOLE_DENIAL
            kept.append(term)
    return kept
