"""Finds a text's drugs, by the glossary, the terminology and the look of their names."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from biomtdnn.checking.analysis import AnalysedText, TextAnalyser
from biomtdnn.knowledge.facts.glossary import Meanings, entries
from biomtdnn.knowledge.facts.terms import Term
from biomtdnn.knowledge.linking.categories import is_substance

# A drug that no list has is known by the ending of its name, or by a capital and the dose that follows it.
_UNLISTED = re.compile(
    r"\b(?:(?i:[a-z]{3,}(?:mab|[ai]nib|pril|sartan|olol|statin|azole|[iy]cin|cillin|oxacin|dipine"
    r"|parin|gliptin"
    r"|flozin|tidine|oxetine|triptan|az[ae]pam|semide|dronate|[io]vir|xaban|[ai]pine|[aio]done"
    r"|[oi]lone|sone))"
    r"|(?:[A-Z]|(?<=takes )|(?<=taking )|(?<= on ))[a-z]{4,}(?: acid)?(?= \d[\d.,]* ?(?:mg|mcg"
    r"|units)\b(?!/d?[lL])))\b"
)
_ORDINARY = re.compile(
    r"\w+(?:ed|ing|ly|crease)|start|reduce|continue|taper|total|maximum|about|a?round|another|extra", re.I
)
_SALT = re.compile(r"sodium|potassium|calcium|hydrochloride|hcl|\w+(?:ate|ide)", re.I)
_SAME_DRUG = re.compile(r" ?[ (/-] ?")


class NamedDrug(NamedTuple):
    """A drug's place in a text, with its names and those of the classes that it is in."""

    start: int
    end: int
    names: frozenset[str]
    classes: frozenset[str] = frozenset()

    def may_be(self, other: "NamedDrug") -> bool:
        """Say whether two mentions may be of one drug, as "Lantus" and "her insulin" may."""
        return bool(self.names & (other.names | other.classes) or other.names & self.classes)


def find_drugs(read: AnalysedText, analyser: TextAnalyser) -> list[NamedDrug]:
    """Return a text's drugs in order. Names side by side, as in "Lasix (furosemide)", are one drug."""
    text, drugs = read.document.text, list[NamedDrug]()
    for drug in sorted(_named(read, analyser), key=lambda one: one.start):
        last = drugs[-1] if drugs else None
        is_beside = last and _SAME_DRUG.fullmatch(text, last.end, drug.start)
        if last and is_beside and (last.may_be(drug) or text[last.end] in "/-"):
            classes = last.classes | drug.classes
            names = (last.names | drug.names) - classes or drug.names
            drugs[-1] = NamedDrug(last.start, drug.end, names, classes)
        elif not (is_beside and _SALT.fullmatch(text, drug.start, drug.end)):
            drugs.append(drug)
    return drugs


def _named(read: AnalysedText, analyser: TextAnalyser) -> Iterator[NamedDrug]:
    text, terms = read.document.text, [one.term for one in read.terms]
    for term in (term for term in terms if _is_drug(term, analyser)):
        same = [text[term.start : term.end], *(name for one in term.meanings.values() for name in one.same)]
        same += [term.mention.id] if term.mention else []
        broader = [name for one in term.meanings.values() for name in one.broader]
        names = frozenset(map(_key, same))
        yield NamedDrug(term.start, term.end, names, frozenset(map(_key, broader)) - names)
    verbs = analyser.rules.words.all_verbs
    for match in _UNLISTED.finditer(text):
        is_known = any(
            term.start < match.end() and match.start() < term.end and term.meanings for term in terms
        )
        if not is_known and match[0].lower() not in verbs and not _ORDINARY.fullmatch(match[0]):
            yield NamedDrug(*match.span(), frozenset([_key(match[0])]))


def _is_drug(term: Term, analyser: TextAnalyser) -> bool:
    if term.meanings.get("glossary") in _listed_drugs(analyser.lists.glossary_text):
        return True
    return term.mention is not None and is_substance(analyser.terminology.concept(term.mention.id).categories)


@lru_cache(maxsize=2)
def _listed_drugs(glossary: str) -> frozenset[Meanings]:
    section = glossary.partition("\n## Drugs")[2].partition("\n## ")[0]
    return frozenset(meanings for _, meanings in entries(section))


def _key(name: str) -> str:
    return name.lower().removesuffix("s")
