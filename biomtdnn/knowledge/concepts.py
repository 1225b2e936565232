"""The records that every terminology reader and every linker produce."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

_TREE_NUMBER = re.compile(r"[A-Z]\d\d(?:\.\d+)*")

# These ids carry their system's name, as in the UMLS, since a bare RxCUI may also be a SNOMED CT id.
CODE_SYSTEMS = RXNORM, ATC, ICD10CM = "RXNORM:", "ATC:", "ICD10CM:"


def tree_numbers(categories: Iterable[str]) -> tuple[str, ...]:
    """Return those of a concept's categories that are places in MeSH's trees, such as C01.757."""
    return tuple(filter(_TREE_NUMBER.fullmatch, categories))


@dataclass(frozen=True, slots=True)
class Concept:
    """One entry of a terminology, such as a disease or a drug, with all of its names."""

    id: str  # spelt as in the source
    name: str
    synonyms: tuple[str, ...] = ()  # other names for the same thing
    related_terms: tuple[str, ...] = ()  # broader, narrower or loosely related names
    definitions: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()  # MeSH tree numbers, SNOMED CT semantic tags, UMLS semantic types
    xrefs: tuple[str, ...] = ()

    @property
    def codes(self) -> tuple[str, ...]:
        """Its own id and those that it cites, where they are of RxNorm, ATC or ICD-10-CM."""
        return tuple(id for id in (self.id, *self.xrefs) if id.startswith(CODE_SYSTEMS))


@dataclass(frozen=True, slots=True)
class Mention:
    """A concept found in a text: `text` is the slice from `start` to `end`, in characters."""

    start: int
    end: int
    text: str
    id: str
    name: str
    negated: bool = False  # also for a drug that is stopped or an allergy
    uncertain: bool = False  # also for what is hypothetical
    relative: bool = False  # about a family member or someone else, not the patient
    hypothetical: bool = False  # a risk, or a thing to watch for or prevent
    historical: bool = False
    trigger: str | None = None  # the words that set a mark
    drug_status: str | None = None  # current, stopped or allergy
    codes: tuple[str, ...] = ()  # the concept's in RxNorm, ATC and ICD-10-CM, such as "ICD10CM:I10"


class Linker(Protocol):
    """Anything that finds a terminology's concepts in texts."""

    def link(self, texts: Sequence[str]) -> list[list[Mention]]:
        """For each text, its mentions in order, none overlapping."""
        ...
