"""Sorts pairs of texts by what a terminology could add to them."""

from collections.abc import Sequence

from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.knowledge.relations import Relations, linked_pairs
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.text.rules.rule_set import TextRules

CONCEPT_SLICES = RELATED, SYNONYMS, SAME, UNRELATED, UNLINKED = (
    "related concepts",  # by is-a in either direction, by a shared parent or class, or as brand and generic
    "same concept, other words",
    "same concept, same words",
    "unrelated concepts",
    "no linked concept",  # in one text or in both
)


def concept_slices(
    pairs: Sequence[tuple[str, str]], terminology: Terminology, linker: Linker | None = None
) -> list[str]:
    """Give each pair the first of `CONCEPT_SLICES` that fits a term of its second text.

    A term counts by its closest relation only, so one that the first text repeats makes no pair related.
    """
    relations = Relations(terminology, TextRules.built_in())
    linked = linked_pairs(pairs, linker or open_linker(terminology))
    return [_slice_of(first, second, relations) for first, second in linked]


def _slice_of(first: Sequence[Mention], second: Sequence[Mention], relations: Relations) -> str:
    if not (first and second):
        return UNLINKED
    kinds = {join.kind for join in relations.joins(first, second) if join.kind}
    if kinds - {"repeated", "synonym"}:
        return RELATED
    return SYNONYMS if "synonym" in kinds else SAME if kinds else UNRELATED
