"""Finds how the concepts of a pair's second text are related to those of its first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.facts.families import Families
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Keys, split_tokens

# What a term of the second text is to one of the first, from the closest to the loosest.
Kind = Literal["repeated", "synonym", "brand", "broader", "narrower", "sibling"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True, slots=True)
class TermJoin:
    """A term of the second text, with the term of the first that is closest to it, if any is related."""

    second: Mention
    first: Mention | None = None
    kind: Kind | None = None


class Relations:
    """Relates terms by the edges that mean "is a kind of". It remembers their words, so it is for one job."""

    def __init__(self, terminology: Terminology, rules: TextRules) -> None:
        self.families = Families(terminology, rules)
        self._terminology, self._keys = terminology, Keys(rules.equivalents)
        self._parents: dict[str, frozenset[str]] = {}

    def parents(self, id: str) -> frozenset[str]:
        if id not in self._parents:
            self._parents[id] = self.families[id].ancestors.intersection(self._terminology.parents(id))
        return self._parents[id]

    def between(self, first: Mention, second: Mention) -> Kind | None:
        """Say what `second` is to `first`."""
        if first.id == second.id:
            own, other = (self._keys.join(split_tokens(one.text)) for one in (first, second))
            return "repeated" if own == other else "synonym"
        if first.id in self._generics(second.id) or second.id in self._generics(first.id):
            return "brand"
        if second.id in self.families[first.id].ancestors:
            return "broader"
        if first.id in self.families[second.id].ancestors:
            return "narrower"
        return None if self.parents(first.id).isdisjoint(self.parents(second.id)) else "sibling"

    def joins(self, first: Sequence[Mention], second: Sequence[Mention]) -> list[TermJoin]:
        """Give each term of the second text its join. Of equally close terms, the first text's last wins."""
        return [self._closest(first, mention) for mention in second]

    def _closest(self, first: Sequence[Mention], second: Mention) -> TermJoin:
        found = [
            TermJoin(second, one, kind) for one in reversed(first) if (kind := self.between(one, second))
        ]
        return min(found, key=lambda join: KINDS.index(join.kind), default=TermJoin(second))

    def _generics(self, id: str) -> tuple[str, ...]:
        drug = self.families[id].drug
        return drug.generics if drug else ()


def linked_pairs(
    pairs: Sequence[tuple[str, str]], linker: Linker
) -> Iterator[tuple[list[Mention], list[Mention]]]:
    """Yield the mentions of each pair's two texts. A text that recurs is linked once."""
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    mentions = dict(zip(texts, linker.link(texts), strict=True))
    return ((mentions[first], mentions[second]) for first, second in pairs)
