"""Defines what the reader of each terminology format returns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from biomtdnn.knowledge.concepts import Concept

IS_A, HAS_INGREDIENT = "is_a", "has_ingredient"

Edge = tuple[str, str, str]  # from, type, to; an is-a edge runs from child to parent


class SourceInfo(TypedDict):
    """The name, release and credit of one source of a terminology."""

    name: str
    release: str  # "unknown" where the files do not say
    credit: str


class OutsideEdge(NamedTuple):
    """An edge to a concept that only another source can supply, with the file and line that state it."""

    edge: Edge
    where: str


@dataclass
class Content:
    """A source's concepts and edges, held in memory. Both ends of each of `edges` are in `concepts`."""

    sources: list[SourceInfo]
    concepts: dict[str, Concept]
    edges: list[Edge]
    prefix: str = ""  # how others cite its ids, where they carry no prefix: "MESH:" for D011014
    aliases: dict[str, str] = field(default_factory=dict)  # retired or merged id -> current id
    outside_edges: list[OutsideEdge] = field(default_factory=list)


def as_texts(value: Any) -> tuple[str, ...]:
    """Return a user's one string, several values or None as a tuple of strings."""
    return (value,) if isinstance(value, str) else tuple(map(str, value or ()))
