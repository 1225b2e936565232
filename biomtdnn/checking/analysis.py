"""Reads a note or a claim for what can be looked up: its words, terms, quantities and their assertions."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial

from biomtdnn.checking.memo import Memo
from biomtdnn.knowledge.concepts import Linker
from biomtdnn.knowledge.facts.families import Families
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.knowledge.facts.terms import Term, TermFinder
from biomtdnn.knowledge.linking.linker import DictionaryLinker, mentions_in
from biomtdnn.knowledge.terminology.sources import open_terminology
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.assertion.marks import Assertion
from biomtdnn.text.document import Document
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import SEARCH_WORD, Keys, Tokens
from biomtdnn.text.values.quantities import Quantity, find_quantities

_ENDING = re.compile(r"(?<=...)(?:ing|ed|ly|ness|ies|e|y)$")
_STEM_LETTERS = 6  # "infected" meets "infection"


@dataclass(frozen=True)
class AssertedTerm:
    """A term of a text, with what the text asserts about it and the keys by which it is looked up."""

    term: Term
    assertion: Assertion
    stems: tuple[str, ...]
    concepts: frozenset[str]  # its own and its ancestors
    synonyms: frozenset[tuple[str, ...]]  # the stems of each of the glossary's


@dataclass(frozen=True)
class AnalysedText:
    """A note or a claim that has been parsed, with its terms in order."""

    document: Document
    terms: list[AssertedTerm]

    @cached_property
    def quantities(self) -> list[Quantity]:
        return find_quantities(self.document.text)


class TextAnalyser:
    """Finds the terms and stems of one note and its claims. It keeps their words, so it lives for one job."""

    def __init__(self, terminology: Terminology, linker: Linker, lists: FactLists, rules: TextRules) -> None:
        self._linker, self.rules = linker, rules
        self.terminology, self.lists = terminology, lists
        self._families = Families(terminology, rules)
        self._finder = TermFinder(self._families, lists, False, rules)
        # A cached method would make a cycle, and keep a note's words until the next collection.
        self.stem = cache(partial(_stem, rules, Keys(rules.equivalents)))
        self._lately = Memo[str, AnalysedText]()
        self.related: dict[str, set[str]] = {}
        for group in rules.related_words:
            stems = {stem for word in group for stem in self.stems(word)}
            for stem in stems:
                self.related.setdefault(stem, set()).update(stems - {stem})

    def read(self, text: str) -> AnalysedText:
        """Read a note, of which each gets a reading of its own."""
        document = Document.parse(text, self.rules)
        terms = self._finder.find(document, Tokens(document.unwrapped), mentions_in(document, self._linker))
        assertions = document.assertions([(term.start, term.end) for term in terms])
        return AnalysedText(document, list(map(partial(self._asserted, document), terms, assertions)))

    def read_sentence(self, text: str) -> AnalysedText:
        """Read some words of a summary, which several steps ask about, and again after each edit."""
        return self._lately.each([text], partial(map, self.read))[0]

    def names_something(self, words: str) -> bool:
        """Say whether the words hold a finding, a drug or a procedure, and not only a part of the body."""
        for term in (found.term for found in self.read_sentence(words).terms):
            listed = term.meanings.get("glossary")
            is_place = listed is not None and any(name.startswith("of the ") for name in listed.same)
            if self._families[term.mention.id].is_clinical if term.mention else not is_place:
                return True
        return False

    def stems(self, text: str) -> list[str]:
        """Return the stems of a text's content words."""
        return [stem for word in SEARCH_WORD.findall(text) if (stem := self.stem(word))]

    def _asserted(self, document: Document, term: Term, assertion: Assertion) -> AssertedTerm:
        stems = tuple(self.stems(document.text[term.start : term.end]))
        # The glossary knows "DVT prophylaxis" as one term, but it does not affirm a DVT.
        if not term.mention and (inner := document.assertion(term.start, term.start + 1)).hypothetical:
            assertion = inner
        id = term.mention.id if term.mention else None
        concepts = self._families[id].ancestors | {id} if id else frozenset[str]()
        same = term.meanings["glossary"].same if "glossary" in term.meanings else ()
        # "Afebrile" means "no fever", whose stems are those of its opposite.
        synonyms = frozenset(tuple(self.stems(name)) for name in same if not NEGATION.search(name)) - {()}
        return AssertedTerm(term, assertion, stems, concepts, synonyms)


def _stem(rules: TextRules, keys: Keys, word: str) -> str:
    key = keys[word].strip()
    if word[0].isdigit() or not rules.function_words.isdisjoint((key, word.lower())):
        return ""
    stem = _ENDING.sub("", key)[:_STEM_LETTERS]
    return "" if not rules.claim_words.uninformative.isdisjoint((key, stem)) else stem


def open_analyser(method: KnowledgeMethod | None = None, linking: Linking | None = None) -> TextAnalyser:
    """Read by a model's own lists, and by its terminology if its links can be trusted, or else by ours."""
    rules, lists = (method.rules, method.lists) if method else (TextRules.built_in(), FactLists.read())
    if linking is None or not isinstance(linking.linker, DictionaryLinker):
        linking = _embedded_linking(rules)
    return TextAnalyser(linking.terminology, linking.linker, lists, rules)


@lru_cache(maxsize=2)
def _embedded_linking(rules: TextRules) -> Linking:
    terminology = open_terminology("embedded")
    return Linking(terminology, DictionaryLinker(terminology, None, rules), rules=rules)
