"""Reads a networkx graph as a terminology."""

from typing import TYPE_CHECKING

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.readers.content import IS_A, Content, SourceInfo, as_texts

if TYPE_CHECKING:
    import networkx as nx

OPTIONAL_FIELDS = ("synonyms", "related_terms", "definitions", "categories", "xrefs")


def read_graph(graph: "nx.Graph") -> Content:
    """Read named nodes. An edge without a `type` is is-a (child to parent) if directed, else `related`."""
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        kind = type(graph).__name__
        raise BiomtdnnError(f"A terminology is a name, a path or a networkx graph, not {kind}.")
    concepts = {}
    for node, values in graph.nodes(data=True):
        id, name = str(node), values.get("name")
        if not isinstance(name, str) or not name.strip():
            raise BiomtdnnError(f"The graph's node {id} has no 'name'. Set one on every node.")
        if id in concepts:
            raise BiomtdnnError(f"Two of the graph's nodes are both written '{id}'. Relabel one.")
        concepts[id] = Concept(id, name, *(as_texts(values.get(field)) for field in OPTIONAL_FIELDS))

    usual = IS_A if graph.is_directed() else "related"
    edges = [(str(a), str(kind), str(b)) for a, b, kind in graph.edges(data="type", default=usual)]
    if not graph.is_directed():
        if any(kind == IS_A for _, kind, _ in edges):
            raise BiomtdnnError("Is-a edges need a directed graph, to tell child from parent.")
        edges = [(min(a, b), kind, max(a, b)) for a, kind, b in edges]
    release = str(graph.graph.get("release", "unknown"))
    return Content([SourceInfo(name=graph.name or "graph", release=release, credit="")], concepts, edges)
