"""Lists the terms that may take another's place: its synonyms, parents, children and siblings."""

import re
from typing import Literal, NamedTuple

from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.facts.families import is_implied
from biomtdnn.knowledge.relations import Relations
from biomtdnn.knowledge.swaps.sites import Site
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import word_set

SwapKind = Literal["synonym", "parent", "child", "sibling"]

_MAX_NAME_WORDS = 3
_STEM_LETTERS = 4
# These make headings that only hold a branch together, such as "disease attribute".
_FILING_WORDS = word_set(
    "attribute attributes general manifestation manifestations processes site type cluster"
)
_READ_BACK_AS = {"synonym": "synonym", "parent": "broader", "child": "narrower", "sibling": "sibling"}


class Swap(NamedTuple):
    """A concept, by one of its names, and what it is to the term whose place it takes."""

    kind: SwapKind
    id: str
    name: str

    def is_entailing(self, site: Site) -> bool:
        """Say whether the sentence with this name implies the real one. A denial turns is-a around."""
        return self.kind in ("synonym", "parent" if site.is_denied else "child")


class Relatives:
    """Gives the swaps that a site allows."""

    def __init__(self, terminology: Terminology, linker: Linker) -> None:
        self._terminology, self._linker = terminology, linker
        self._relations = Relations(terminology, TextRules.built_in())
        self._families = self._relations.families

    def has_swaps(self, term: Mention) -> bool:
        """Say whether a term means just its concept, and that is a kind of something."""
        family = self._families[term.id]
        return family.is_clinical and bool(family.ancestors) and self._families.is_exact(term)

    def concepts(self, id: str, kind: SwapKind) -> list[str]:
        if kind == "synonym":
            return [id]
        if kind == "child":
            return sorted(self._terminology.children(id))
        parents = sorted(self._relations.parents(id))
        if kind == "parent":
            return parents
        return sorted({child for parent in parents for child in self._terminology.children(parent)} - {id})

    def swap(self, site: Site, kind: SwapKind, id: str) -> Swap | None:
        """Name the concept in words that the term lacks. Give None if the label would be in doubt."""
        names = (name for name in self._families[id].names.same if _is_plain(name))
        # MeSH's headings are plurals, which suit a sentence about one patient less.
        for name in sorted(names, key=lambda name: name.endswith("s") and not name.endswith("is")):
            if _stems(name).isdisjoint(_stems(site.term.text)) and self._is_sure(site, kind, id, name):
                return Swap(kind, id, name)
        return None

    def _is_sure(self, site: Site, kind: SwapKind, id: str, name: str) -> bool:
        """The name must mean that concept there, and no other term of the sentence may settle the label."""
        [found] = self._linker.link([site.with_term(name)])
        place = (site.term.start, name, id)
        new = next((one for one in found if (one.start, one.text, one.id) == place), None)
        if new is None or self._relations.between(site.term, new) != _READ_BACK_AS[kind]:
            return False
        kinds = {self._relations.between(one, other) for one in (site.term, new) for other in site.others}
        return kinds <= {None, "sibling"}


def _is_plain(name: str) -> bool:
    words = name.lower().split()
    is_short = len(words) <= _MAX_NAME_WORDS and not name.isupper()
    return is_short and is_implied(name) and _FILING_WORDS.isdisjoint(words)


def _stems(term: str) -> set[str]:
    return {word[:_STEM_LETTERS] for word in re.findall(r"\w+", term.lower())}
