"""Says what RxNorm adds to a drug's name: the generic name that a brand stands for, and its ingredients."""

from typing import NamedTuple

from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.linking.categories import BRAND, DRUG_KINDS
from biomtdnn.knowledge.readers.content import HAS_INGREDIENT
from biomtdnn.knowledge.terminology.terminology import Terminology


class Drug(NamedTuple):
    """The concepts that a drug's name stands for or contains, by their ids."""

    generics: tuple[str, ...]  # of a brand, the plainest first: metoprolol, then metoprolol succinate
    ingredients: tuple[str, ...]  # of a combination


def drug_of(concept: Concept, terminology: Terminology) -> Drug | None:
    if DRUG_KINDS.isdisjoint(concept.categories):
        return None
    generics = terminology.parents(concept.id) if BRAND in concept.categories else []
    generics.sort(key=lambda id: len(terminology.concept(id).name))
    return Drug(tuple(generics), tuple(terminology.targets(concept.id, HAS_INGREDIENT)))
