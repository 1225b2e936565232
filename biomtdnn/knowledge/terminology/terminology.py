"""Gives access to a built terminology's concepts, its graph and the exact distances in it."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Literal

import marisa_trie
import numpy as np

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.readers.content import Content, Edge, SourceInfo
from biomtdnn.knowledge.terminology.ancestors import find_ancestors
from biomtdnn.knowledge.terminology.damage import require_undamaged
from biomtdnn.knowledge.terminology.store import ID_TRIE, StoredTexts, map_array, read_manifest

if TYPE_CHECKING:
    import networkx as nx

Relation = Literal["same", "ancestor", "descendant", "sibling", "other"]

_TO_PARENT, _TO_CHILD = 1, -1  # is-a is the first edge type


class Terminology:
    """A built terminology's concepts and the edges between them. A merged or retired id works as well."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).absolute()
        manifest = read_manifest(self.folder)
        if "checksums" not in manifest:
            require_undamaged(self.folder, manifest)
        self.fingerprint: str = manifest["fingerprint"]
        self.extends: str | None = manifest.get("extends")  # the fingerprint of one that it adds RxNorm to
        self.sources: list[SourceInfo] = manifest["sources"]
        self.name = "+".join(dict.fromkeys(source["name"] for source in self.sources))
        if manifest["relations"] == "is-a":
            self.name += " (is-a)"
        self._edge_types: list[str] = manifest["edge_types"]
        self._trie = marisa_trie.Trie().mmap(str(self.folder / ID_TRIE))
        self._indexes = map_array(self.folder, "id_indexes").data
        self._ids, self._names = StoredTexts(self.folder, "ids"), StoredTexts(self.folder, "names")
        self._details = StoredTexts(self.folder, "details")
        edges = [map_array(self.folder, name) for name in ("edge_offsets", "edge_ends", "edge_kinds")]
        self._offsets, self._ends, self._kinds = edges

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """Pickle only the folder, so that a worker process maps the same files instead of copying them."""
        return Terminology, (self.folder,)

    def __repr__(self) -> str:
        return f"<Terminology {self.name}: {len(self):,} concepts>"

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and id in self._trie

    def index(self, id: str) -> int:
        """Return the concept's number, from 0 to `len(self) - 1`."""
        try:
            return self._indexes[self._trie.key_id(id)]
        except (KeyError, TypeError):
            raise BiomtdnnError(
                f"{self.name} has no concept {id!r}. Its ids are spelt like {self.id_at(0)!r}."
            ) from None

    def id_at(self, index: int) -> str:
        return self._ids[index]

    def name_at(self, index: int) -> str:
        return self._names[index]

    def concept(self, id: str) -> Concept:
        return self._concept_at(self.index(id))

    def concepts(self) -> Iterator[Concept]:
        """Yield every concept, in the order of their numbers."""
        return map(self._concept_at, range(len(self)))

    def parents(self, id: str) -> list[str]:
        return [self._ids[index] for index in self._neighbours(self.index(id), _TO_PARENT)]

    def children(self, id: str) -> list[str]:
        return [self._ids[index] for index in self._neighbours(self.index(id), _TO_CHILD)]

    def targets(self, id: str, edge_type: str) -> list[str]:
        """Return the ids that a concept's edges of one type lead to, such as those of `has_ingredient`."""
        kind = self._edge_types.index(edge_type) + 1 if edge_type in self._edge_types else 0
        return [self._ids[index] for index in self._neighbours(self.index(id), kind)]

    def content(self) -> Content:
        """Load the whole of it into memory, as a reader would give it, to merge it with another."""
        concepts = {concept.id: concept for concept in self.concepts()}
        aliases = {old: self._ids[self.index(old)] for old in self._trie.iterkeys() if old not in concepts}
        return Content(list(self.sources), concepts, list(self._edges()), aliases=aliases)

    def ancestors(self, id: str, follows: Callable[[str], bool] | None = None) -> dict[str, int]:
        """Return the ids above a concept, each with its height. A path keeps to one of MeSH's trees.

        With `follows`, a path leaves a MeSH descriptor only by the tree numbers for which it is true.
        """
        own = self._ids[self.index(id)]
        return find_ancestors(own, self.parents, lambda other: self.concept(other).categories, follows)

    @cached_property
    def graph(self) -> "nx.MultiDiGraph":
        """Build a frozen graph. Nodes are ids with a `name`, edges have a `type`, and `is_a` points up."""
        import networkx as nx

        graph = nx.MultiDiGraph(name=self.name)
        graph.add_nodes_from((self._ids[index], {"name": self._names[index]}) for index in range(len(self)))
        for source, name, target in self._edges():
            graph.add_edge(source, target, key=name, type=name)
        return nx.freeze(graph)

    def distance(self, a: str, b: str) -> int | None:
        """Count the edges on a shortest path, whichever way they point. Return None if there is no path."""
        length = self._kernels.distance(self.index(a), self.index(b), *self._distance_index)
        return None if length < 0 else length

    def distance_matrix(self, first_ids: Iterable[str], second_ids: Iterable[str]) -> np.ndarray:
        """Return the distances as int16, of shape [first ids, second ids], with -1 for no path."""
        first = np.fromiter(map(self.index, first_ids), np.int64)
        second = np.fromiter(map(self.index, second_ids), np.int64)
        return self._kernels.distance_matrix(first, second, *self._distance_index)

    def path(self, a: str, b: str) -> list[str] | None:
        """Return the ids along one shortest path, both ends included, or None if there is no path."""
        length = self.distance(a, b)
        if length is None:
            return None
        steps, goal = [self.index(a)], self.index(b)
        for left in reversed(range(length)):
            ends, kinds = self._edges_at(steps[-1])
            is_a_first = ends[np.argsort(np.abs(kinds) != _TO_PARENT, kind="stable")].astype(np.int64)
            steps.append(self._kernels.first_at_distance(is_a_first, goal, left, *self._distance_index))
        return [self._ids[index] for index in steps]

    def describe_path(self, a: str, b: str) -> str | None:
        """Put `path` into words, as in "Pneumonia → is a → Lung disease ← is a ← Asthma"."""
        path = self.path(a, b)
        if path is None:
            return None
        words = self._names[self.index(a)]
        for here, there in pairwise(map(self.index, path)):
            ends, kinds = self._edges_at(here)
            kind = min(kinds[ends == there].tolist(), key=lambda kind: (abs(kind), -kind))
            arrow, link = "→" if kind > 0 else "←", self._edge_types[abs(kind) - 1].replace("_", " ")
            words += f" {arrow} {link} {arrow} {self._names[there]}"
        return words

    def relation(self, a: str, b: str) -> Relation:
        """Say what `a` is to `b`, by `ancestors`. Two concepts on a cycle are each other's ancestor."""
        first, second = self.index(a), self.index(b)
        if first == second:
            return "same"
        if self._ids[first] in self.ancestors(b):
            return "ancestor"
        if self._ids[second] in self.ancestors(a):
            return "descendant"
        shared = set(self._neighbours(first, _TO_PARENT)) & set(self._neighbours(second, _TO_PARENT))
        return "sibling" if shared else "other"

    def _concept_at(self, index: int) -> Concept:
        return Concept(self._ids[index], self._names[index], *map(tuple, json.loads(self._details[index])))

    def _edges(self) -> Iterator[Edge]:
        ids = [self._ids[index] for index in range(len(self))]
        owners = np.repeat(np.arange(len(self)), np.diff(self._offsets))
        for source, target, kind in np.c_[owners, self._ends, self._kinds][self._kinds > 0].tolist():
            yield ids[source], self._edge_types[kind - 1], ids[target]

    def _edges_at(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(self._offsets[index], self._offsets[index + 1])
        return self._ends[span], self._kinds[span]

    def _neighbours(self, index: int, kind: int) -> list[int]:
        ends, kinds = self._edges_at(index)
        return ends[kinds == kind].tolist()

    @cached_property
    def _kernels(self) -> ModuleType:
        # Imported late, because numba is slow to import and linking does not need it.
        from biomtdnn.knowledge.terminology import distances

        return distances

    @cached_property
    def _distance_index(self) -> tuple[np.ndarray, ...]:
        names = ("label_offsets", "labels", "rest_offsets", "rest_neighbours")
        scratch = np.zeros(len(self), np.uint8), np.empty((2, len(self)), np.uint32)
        return *(map_array(self.folder, name) for name in names), *scratch
