"""Chooses the facts that are written into a premise: "diaphoretic (sweating)", "Ca 13.9 (high calcium)"."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.facts.families import Families, is_conjunction
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.knowledge.facts.terms import Source, Term, find_terms
from biomtdnn.knowledge.facts.wording import Stems
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.text.rule_set import TextRules
from biomtdnn.text.tokens import Keys


@dataclass(frozen=True, slots=True)
class Fact:
    """`meaning` goes in brackets after `text`, which is the premise from `start` to `end`."""

    start: int
    end: int
    text: str
    meaning: str
    source: Source


@dataclass(frozen=True)
class FactWriter:
    """Finds the facts for pairs of texts. With `shuffled`, listed terms get meanings drawn at random."""

    terminology: Terminology
    linker: Linker
    lists: FactLists
    shuffled: bool = False
    rules: TextRules = field(default_factory=TextRules.built_in)

    def facts(
        self, pairs: Sequence[tuple[str, str]], wanted: Sequence[bool] | None = None
    ) -> tuple[list[list[Fact]], dict[str, list[Mention]]]:
        """Return each pair's facts in order (none unless `wanted`), and each text's mentions."""
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        mentions = dict(zip(texts, self.linker.link(texts), strict=True))
        families, stems, keys = Families(self.terminology), Stems(self.rules), Keys(self.rules.equivalents)
        terms = {
            text: find_terms(text, mentions[text], families, self.lists, keys, self.shuffled, self.rules)
            for text in texts
        }
        found = []
        for row, (premise, hypothesis) in enumerate(pairs):
            asked = [term.mention for term in terms[hypothesis] if term.mention and not term.denies_itself]
            facts: dict[tuple[str, str, bool], Fact] = {}  # a repeated term is explained once
            for term in terms[premise] if wanted is None or wanted[row] else ():
                sources, text = _true_meanings(term, asked, families), premise[term.start : term.end]
                # A terminology's preferred name is seldom plainer than the text's own.
                plainest = next((phrase for phrase in sources if sources[phrase] != "terminology"), None)
                meaning = stems.closest(sources, plainest, premise, hypothesis)
                if meaning and not stems[meaning] <= stems[text]:
                    fact = Fact(term.start, term.end, text, meaning, sources[meaning])
                    facts.setdefault((text.casefold(), meaning, term.negated), fact)
            found.append(list(facts.values()))
        return found, mentions


def _true_meanings(term: Term, asked: list[Mention], families: Families) -> dict[str, Source]:
    """List what may stand for a term: its synonyms, and broader names or, if it is denied, narrower ones."""
    denied, prefix = term.negated or term.denies_itself, "no " if term.denies_itself else ""
    sources: dict[str, Source] = {}
    for source, meanings in term.meanings.items():
        for phrase in meanings.same if denied else meanings.same + meanings.broader:
            sources.setdefault(prefix + phrase if source == "terminology" else phrase, source)
    if own := term.mention:
        for other in asked:
            lower, upper = (other.id, own.id) if denied else (own.id, other.id)
            follows = upper in families[lower].ancestors and (term.unqualified or not denied)
            if lower == upper or (follows and not is_conjunction(other.text)):
                sources.setdefault(prefix + other.text, "terminology")
    return sources


def written(premise: str, facts: Sequence[Fact]) -> str:
    """Return the premise with each fact's meaning in brackets after its term."""
    parts, done = [], 0
    for fact in facts:
        parts += [premise[done : fact.end], f" ({fact.meaning})"]
        done = fact.end
    return "".join([*parts, premise[done:]])
