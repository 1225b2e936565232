"""The control for any use of knowledge: the same words are found, but each leads somewhere at random.

Moving edges alone would leave synonyms intact, as they share a node. So the terms are dealt out afresh.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.terminology.terminology import Terminology

_Item = TypeVar("_Item")


def drawn_for(term: str, items: Sequence[_Item]) -> _Item:
    """The same for one term in every text, run and process."""
    return items[zlib.crc32(term.casefold().encode(errors="replace")) % len(items)]


@dataclass(frozen=True)
class ShuffledLinker:
    terminology: Terminology
    linker: Linker

    def link(self, texts: Sequence[str]) -> list[list[Mention]]:
        return [[self._moved(mention) for mention in found] for found in self.linker.link(texts)]

    def _moved(self, mention: Mention) -> Mention:
        index = drawn_for(mention.text, range(len(self.terminology)))
        return replace(mention, id=self.terminology.id_at(index), name=self.terminology.name_at(index))
