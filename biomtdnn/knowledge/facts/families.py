"""Looks up a concept's synonyms, its ancestors and their names in a terminology."""

from dataclasses import dataclass

from biomtdnn.knowledge.facts.glossary import Meanings
from biomtdnn.knowledge.linking.variants import spellings
from biomtdnn.knowledge.terminology.terminology import Terminology

_NAMED_LEVELS = 3  # further up, names are too general to match by their words alone
_MAX_WORDS = 5


@dataclass(frozen=True, slots=True)
class Family:
    names: Meanings
    ancestors: frozenset[str]


class Families(dict[str, Family]):
    """Maps a concept's id to its `Family`, which is worked out on first use."""

    def __init__(self, terminology: Terminology) -> None:
        self._terminology = terminology
        self._names: dict[str, tuple[str, ...]] = {}

    def __missing__(self, id: str) -> Family:
        above: dict[str, int] = {}
        level, height = [id], 0
        while level:
            height += 1
            parents = dict.fromkeys(parent for child in level for parent in self._terminology.parents(child))
            level = [parent for parent in parents if parent not in above]
            above |= dict.fromkeys(level, height)
        near = (ancestor for ancestor, height in above.items() if height <= _NAMED_LEVELS)
        names = (name for ancestor in near for name in self._names_of(ancestor))
        broader = tuple(name for name in names if not is_conjunction(name) and "abnormal" not in name)
        family = self[id] = Family(Meanings(self._names_of(id), broader), frozenset(above))
        return family

    def _names_of(self, id: str) -> tuple[str, ...]:
        if id not in self._names:
            concept = self._terminology.concept(id)
            forms = (form for term in (concept.name, *concept.synonyms) for form in spellings(term))
            plain = (_lower_but_acronyms(form) for form in forms if "," not in form and "(" not in form)
            self._names[id] = tuple(dict.fromkeys(form for form in plain if len(form.split()) <= _MAX_WORDS))
        return self._names[id]


def is_conjunction(name: str) -> bool:
    """Say whether a name has "and" or "or". Nausea is under "nausea and vomiting", but does not imply it."""
    return not {"and", "or"}.isdisjoint(name.lower().split())


def _lower_but_acronyms(term: str) -> str:
    return " ".join(word.lower() if word[1:].islower() else word for word in term.split())  # "CT" stays
