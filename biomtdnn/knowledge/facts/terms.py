"""Finds the spans of a text that the terminology, the glossary or the reference ranges can explain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from biomtdnn.knowledge.concepts import Mention
from biomtdnn.knowledge.facts.drugs import Drug
from biomtdnn.knowledge.facts.families import Families
from biomtdnn.knowledge.facts.glossary import Meanings
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.knowledge.linking.abbreviations import find_definitions
from biomtdnn.knowledge.linking.senses import unsupported_words
from biomtdnn.knowledge.shuffling import drawn_for
from biomtdnn.text.document import Document
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Keys, Tokens, split_tokens, word_set

Source = Literal["terminology", "glossary", "reference range"]

_TITLES = word_set("dr mr mrs prof")  # "Dr. Foley"
_PREFIXES = word_set("non anti pre pseudo")  # "non-ischemic"
# "Influenza vaccine" is not about having influenza.
_OTHER_THINGS = word_set(
    "vaccine vaccines vaccination antibody antibodies serology titer screen screening prophylaxis"
)
_HYPHEN_AND_WORD = re.compile(r"[-\u2010-\u2013][^\W\d]")  # brackets would part "pain" from "-free"
_MASK = re.compile(r"\*\*[A-Z-]{2,20}\[[^\[\]]{0,80}\]")  # a de-identified name, as in "**NAME[AAA]"
_SHORT_ACRONYM = re.compile(r"[A-Z]{2,3}")


@dataclass
class Term:
    """A span of characters, with what each source says that it means."""

    start: int
    end: int
    meanings: dict[Source, Meanings]
    mention: Mention | None = None
    is_exact: bool = False  # the span means its mention's concept, and nothing narrower
    drug: Drug | None = None  # what RxNorm says of its mention

    @property
    def generics(self) -> tuple[str, ...]:
        """The ids of the concepts that it stands for, if it is a brand."""
        return self.drug.generics if self.drug else ()

    @property
    def denies_itself(self) -> bool:
        """Say whether the word itself denies its concept, as "afebrile" denies fever."""
        return self.mention is not None and self.mention.negated and self.mention.trigger == self.mention.text


class TermFinder:
    """Finds the terms of one batch of texts. With `shuffled`, listed terms get meanings drawn at random."""

    def __init__(self, families: Families, lists: FactLists, shuffled: bool, rules: TextRules) -> None:
        self._families, self._shuffled, self._rules = families, shuffled, rules
        self._glossary, self._ranges = lists.glossary(rules), lists.ranges
        self._keys = Keys(rules.equivalents)

    def find(self, document: Document, tokens: Tokens, mentions: Sequence[Mention]) -> list[Term]:
        """Return the terms in order, none overlapping. `tokens` are those of the unwrapped document."""
        text = tokens.text
        # A text that spells out a short form may mean something else by it than the glossary does.
        defined = {"".join(definition.short) for definition in find_definitions(tokens, self._rules)}
        values = [
            self._listed(text, value.start, value.end, "reference range", Meanings(broader=value.meanings))
            for value in self._ranges.read(document, self._rules)
        ]
        words = [
            self._listed(text, tokens.starts[first], tokens.ends[stop - 1], "glossary", meanings)
            for first, stop, meanings in self._glossary.find(tokens, self._keys)
            if "".join(tokens.words[first:stop]) not in defined
        ]
        doubtful = self._doubtful_words(tokens, words, mentions)
        values = [value for value in values if value.start not in doubtful]
        words = [word for word in words if doubtful.get(word.start) != word.end]
        words += [self._linked(mention, defined) for mention in mentions]
        # "Serum sodium 118" is about the value, whatever else its words name.
        spans = [(value.start, value.end) for value in values]
        spans += [mask.span() for mask in _MASK.finditer(text)]
        taken = {place for span in spans for place in range(*span)}
        words = [word for word in words if taken.isdisjoint(range(word.start, word.end))]
        return self._standing_alone(self._drop_overlaps(values + words, text), tokens)

    def _listed(self, text: str, start: int, end: int, source: Source, meanings: Meanings) -> Term:
        wrong = drawn_for(text[start:end], self._glossary.meanings) if self._shuffled else None
        return Term(start, end, {source: wrong or meanings})

    def _linked(self, mention: Mention, defined: set[str]) -> Term:
        if not self._is_sure(mention, defined):
            return Term(mention.start, mention.end, {})  # it still hides the shorter terms within it
        family = self._families[mention.id]
        names = self._with_classes(family.names) if family.drug else family.names
        is_exact = self._shuffled or self._families.is_exact(mention)
        meanings = names if is_exact else names.widened()
        return Term(mention.start, mention.end, {"terminology": meanings}, mention, is_exact, family.drug)

    def _with_classes(self, names: Meanings) -> Meanings:
        """Give a drug the classes that the glossary has for its ingredients, which are plainer than ATC's."""
        keys = (self._keys.join(split_tokens(name)) for name in names.same + names.broader)
        listed = filter(None, map(self._glossary.in_any_case.get, keys))
        classes = (name for meanings in listed for name in meanings.broader)
        return Meanings(names.same, tuple(dict.fromkeys([*names.broader, *classes])))

    def _is_sure(self, mention: Mention, defined: set[str]) -> bool:
        """A terminology's short acronym, which neither the text nor the shorthand bears out, is not."""
        short = mention.text
        if _SHORT_ACRONYM.fullmatch(short) and short not in defined:
            return not self._rules.shorthand.keys().isdisjoint([(short,), (short.lower(),)])
        return self._families.is_medical(mention.id) and not self._families.is_loose(mention)

    def _doubtful_words(
        self, tokens: Tokens, words: list[Term], mentions: Sequence[Mention]
    ) -> dict[int, int]:
        """Return the start and end of each ambiguous word that its context does not support."""
        spans = [(word.start, word.end) for word in words]
        spans += [(m.start, m.end) for m in mentions if self._families[m.id].is_clinical]
        found = unsupported_words(tokens, (tokens.within(*span) for span in spans), self._rules)
        return {tokens.starts[position]: tokens.ends[position] for position in found}

    def _drop_overlaps(self, terms: list[Term], text: str) -> list[Term]:
        """Of two that overlap, the earlier and longer stands. "Acute gout" is all that "gout" is."""
        kept: list[Term] = []
        for term in sorted(terms, key=lambda term: (term.start, -term.end)):
            if not kept or term.start >= kept[-1].end:
                kept.append(term)
                continue
            outer = kept[-1]
            qualifiers = text[outer.start : term.start].lower().split()
            if term.end == outer.end and self._rules.general_words.issuperset(qualifiers):
                for source, meanings in term.meanings.items():
                    outer.meanings.setdefault(source, meanings.widened() if qualifiers else meanings)
                if term.mention and not outer.mention:
                    outer.mention, outer.is_exact = term.mention, term.is_exact and not qualifiers
                    outer.drug = term.drug
            elif outer.drug and term.start == outer.start and "glossary" in term.meanings:
                # RxNorm's longer name must not cost "metoprolol succinate" what the glossary says of it.
                outer.meanings = {"glossary": term.meanings["glossary"].widened(), **outer.meanings}
        return kept

    def _standing_alone(self, terms: list[Term], tokens: Tokens) -> list[Term]:
        """Leave out each term that is part of a person's name or of a word for something else."""
        words, kept = ["", "", *tokens.folded, "."], []
        for term in terms:
            first, stop = tokens.within(term.start, term.end)
            earlier, before, after = words[first], words[first + 1], words[stop + 2]
            is_name = (earlier if before == "." else before) in _TITLES
            is_part = before in _PREFIXES or after in _OTHER_THINGS
            if not (is_name or is_part or _HYPHEN_AND_WORD.match(tokens.text, term.end)):
                kept.append(term)
        return kept
