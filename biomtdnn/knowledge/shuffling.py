"""The control for any use of knowledge: the same words are found, but each leads to a random concept.

Shuffling edges alone would leave synonyms intact, as they share a node. So the terms are shuffled instead.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.terminology.terminology import Terminology

_Item = TypeVar("_Item")


def drawn_for(term: str, items: Sequence[_Item]) -> _Item:
    """Draw an item by the term's hash, so that a term gets the same one in every text, run and process."""
    return items[zlib.crc32(term.casefold().encode(errors="replace")) % len(items)]


@dataclass(frozen=True)
class ShuffledLinker:
    """Finds what `linker` finds, and gives each mention a concept drawn for its words."""

    terminology: Terminology
    linker: Linker

    def link(self, texts: Sequence[str]) -> list[list[Mention]]:
        return [list(map(self._with_random_concept, found)) for found in self.linker.link(texts)]

    def _with_random_concept(self, mention: Mention) -> Mention:
        index = drawn_for(mention.text, range(len(self.terminology)))
        return replace(mention, id=self.terminology.id_at(index), name=self.terminology.name_at(index))
