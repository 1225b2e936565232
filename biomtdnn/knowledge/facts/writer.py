"""Chooses the facts that are written into a premise: "diaphoretic (sweating)", "Ca 13.9 (high calcium)"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import zip_longest
from typing import NamedTuple
from weakref import WeakKeyDictionary

from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.facts.directions import FactDirection, directions
from biomtdnn.knowledge.facts.families import Families, is_implied
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.knowledge.facts.terms import Source, Term, TermFinder
from biomtdnn.knowledge.facts.wording import Stems
from biomtdnn.knowledge.linking.linker import mentions_in
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.text.document import Document
from biomtdnn.text.excerpts import Excerpt
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Tokens


@dataclass(frozen=True, slots=True)
class Fact:
    """A term of a premise, at its offsets, with the meaning that is written in brackets after it."""

    start: int
    end: int
    text: str
    meaning: str
    source: Source


class _Terms(NamedTuple):
    """The terms of a whole text, each with its direction, under the number of its first token."""

    tokens: Tokens
    by_token: dict[int, tuple[Term, FactDirection]]


@dataclass(frozen=True)
class FactWriter:
    """Finds the facts for pairs of texts. With `shuffled`, listed terms get meanings drawn at random."""

    terminology: Terminology
    linker: Linker
    lists: FactLists
    shuffled: bool = False
    rules: TextRules = field(default_factory=TextRules.built_in)
    # A note's terms are found once for all its excerpts, and are forgotten with it.
    _notes: WeakKeyDictionary[Document, _Terms] = field(default_factory=WeakKeyDictionary, compare=False)

    def facts(
        self,
        pairs: Sequence[tuple[str, str]],
        wanted: Sequence[bool] | None = None,
        excerpts: Sequence[Excerpt | None] = (),
    ) -> tuple[list[list[Fact]], dict[str, list[Mention]]]:
        """Return each pair's facts in order (none unless `wanted`), and each text's mentions.

        A premise with an excerpt is not parsed: its terms mean what they do in the whole note.
        """
        families, stems = Families(self.terminology, self.rules), Stems(self.rules)
        finder = TermFinder(families, self.lists, self.shuffled, self.rules)
        rows = list(zip_longest(pairs, excerpts))
        notes = {excerpt.document for excerpt in excerpts if excerpt}.difference(self._notes)
        texts = [text for pair, excerpt in rows for text in (pair[1:] if excerpt else pair)]
        texts = list(dict.fromkeys(texts))
        mentions = dict(zip(texts, self.linker.link(texts), strict=True))
        mentions |= {note.text: mentions_in(note, self.linker) for note in notes}

        def read(document: Document) -> _Terms:
            tokens = Tokens(document.unwrapped)
            terms = finder.find(document, tokens, mentions[document.text])
            directed = zip(terms, directions(document, tokens, terms, self.rules), strict=True)
            by_token = {tokens.within(term.start, term.end)[0]: (term, way) for term, way in directed}
            return _Terms(tokens, by_token)

        self._notes.update({note: read(note) for note in notes})
        terms_of = cache(lambda text: list(read(Document.parse(text, self.rules)).by_token.values()))
        found = []
        for row, ((premise, hypothesis), excerpt) in enumerate(rows):
            shown = list(_shown_in(excerpt, self._notes[excerpt.document])) if excerpt else []
            mentions.setdefault(premise, [term.mention for term, _ in shown if term.mention])
            facts: dict[tuple[str, str, FactDirection], Fact] = {}  # a repeated term is explained once
            if wanted is None or wanted[row]:
                asked = [term for term, _ in terms_of(hypothesis) if not term.denies_itself]
                for term, direction in shown if excerpt else terms_of(premise):
                    text = premise[term.start : term.end]
                    sources = _true_meanings(term, direction, asked, families)
                    if direction is not FactDirection.NARROWER:
                        sources = _without_added_words(sources, text, stems)
                    if meaning := _choose(sources, text, premise, hypothesis, stems):
                        fact = Fact(term.start, term.end, text, meaning, sources[meaning])
                        facts.setdefault((text.casefold(), meaning, direction), fact)
            found.append(list(facts.values()))
        return found, mentions


def _shown_in(excerpt: Excerpt, note: _Terms) -> Iterator[tuple[Term, FactDirection]]:
    """Yield the note's terms that an excerpt shows whole, each moved to its place in the premise."""
    for places, end in excerpt.alignments(note.tokens):
        for term, direction in (note.by_token[number] for number in places if number in note.by_token):
            own = range(*note.tokens.within(term.start, term.end))
            sentence = excerpt.document.sentence_at(term.start)
            if sentence and sentence.lab_row and "reference range" in term.meanings:
                # A table's row is reworded, with its value and its unit last.
                yield replace(term, start=places[own[0]][0], end=end), direction
            elif all(number in places for number in own):
                yield replace(term, start=places[own[0]][0], end=places[own[-1]][1]), direction


def _true_meanings(
    term: Term, direction: FactDirection, asked: list[Term], families: Families
) -> dict[str, Source]:
    """List what may stand for a term: its synonyms, and the broader or narrower names that follow from it."""
    widens = direction is FactDirection.BROADER
    # The concept of "afebrile" is fever, of which only a denial may be written.
    prefix, concept_widens = ("no ", False) if term.denies_itself else ("", widens)
    sources: dict[str, Source] = {}
    for source, meanings in term.meanings.items():
        is_concept = source == "terminology"
        for phrase in meanings.same + meanings.broader * (concept_widens if is_concept else widens):
            sources.setdefault(prefix * is_concept + phrase, source)
    for other in asked:
        if term.mention and other.mention:
            own, its = term.mention.id, other.mention.id
            is_same = (own == its or own in other.generics) and term.is_exact and other.is_exact
            is_above = own == its or its in families[own].ancestors
            is_broader = is_above and (
                other.is_exact or families.are_both_malignant(term.mention, other.mention)
            )
            is_narrower = term.is_exact and (own == its or own in families[its].ancestors)
            follows = is_broader if concept_widens else is_narrower and direction is FactDirection.NARROWER
            if is_same or (follows and is_implied(other.mention.text) and not term.denies_itself):
                sources.setdefault(prefix + other.mention.text, "terminology")
    return sources


def _without_added_words(sources: dict[str, Source], text: str, stems: Stems) -> dict[str, Source]:
    """Leave out a terminology's names that only add to the text: "incontinence" need not be urinary."""
    return {
        phrase: source
        for phrase, source in sources.items()
        if source != "terminology" or not (stems[text] and stems[phrase] > stems[text])
    }


def _choose(sources: dict[str, Source], text: str, premise: str, hypothesis: str, stems: Stems) -> str | None:
    """Return the meaning to write after `text`, unless none adds anything to it."""
    # A terminology's preferred name is seldom plainer than the text's own.
    plainest = next((phrase for phrase in sources if sources[phrase] != "terminology"), None)
    meaning = stems.closest(sources, plainest, premise, hypothesis)
    return meaning if meaning and not stems[meaning] <= stems[text] else None


def as_written(fact: Fact) -> str:
    return f" ({fact.meaning})"


def written(premise: str, facts: Sequence[Fact]) -> str:
    """Return the premise with each fact's meaning in brackets after its term."""
    parts, done = [], 0
    for fact in facts:
        parts += [premise[done : fact.end], as_written(fact)]
        done = fact.end
    return "".join([*parts, premise[done:]])
