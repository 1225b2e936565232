import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import biomtdnn
from biomtdnn.knowledge.terminology import distances
from biomtdnn.knowledge.terminology.sources import build_terminology

GRAPHS = {
    "sparse, in many parts": lambda seed: nx.gnm_random_graph(120, 110, seed),
    "dense": lambda seed: nx.gnm_random_graph(80, 400, seed),
    "hubs": lambda seed: nx.barabasi_albert_graph(120, 2, seed),
    "tree": lambda seed: nx.random_labeled_tree(100, seed=seed),
    "ring with shortcuts": lambda seed: nx.newman_watts_strogatz_graph(100, 2, 0.05, seed),
    "directed cycles and loops": lambda seed: nx.scale_free_graph(100, seed=seed),
    "no edges": lambda seed: nx.empty_graph(3),
}


def built(graph, folder):
    graph = nx.relabel_nodes(graph, str)
    nx.set_node_attributes(graph, {node: f"name {node}" for node in graph}, "name")
    return graph, build_terminology(graph, folder / "built")


# Small labels leave the work to the search, as a graph of SNOMED CT's size does.
@pytest.mark.parametrize("label_size", [1, 4, 128])
@pytest.mark.parametrize("kind", GRAPHS)
def test_every_distance_is_that_of_networkx(kind, label_size, tmp_path, monkeypatch):
    monkeypatch.setattr(distances, "LABEL_SIZE", label_size)
    for seed in range(3):
        graph, terminology = built(GRAPHS[kind](seed), tmp_path / str(seed))
        graph, ids = graph.to_undirected(), list(graph)
        lengths = dict(nx.all_pairs_shortest_path_length(graph))
        matrix = terminology.distance_matrix(ids, ids)
        assert matrix.dtype == np.int16
        assert matrix.tolist() == [[lengths[a].get(b, -1) for b in ids] for a in ids]

        rng = random.Random(seed)
        for a, b in (rng.choices(ids, k=2) for _ in range(20)):
            assert terminology.distance(a, b) == lengths[a].get(b)
            path = terminology.path(a, b)
            if b in lengths[a]:
                assert (path[0], path[-1], len(path)) == (a, b, lengths[a][b] + 1)
                assert nx.is_path(graph, path)
            else:
                assert path is None


def test_repeated_and_absent_ids_in_a_matrix(tmp_path):
    _, chain = built(nx.path_graph(600), tmp_path)
    assert chain.distance_matrix(["0", "0", "5"], ["599", "599", "1"]).tolist() == [
        [599, 599, 1],
        [599, 599, 1],
        [594, 594, 4],
    ]
    assert chain.distance_matrix([], ["1", "2"]).shape == (0, 2)


def test_relations_are_those_of_networkx(tmp_path):
    graph, terminology = built(nx.gnm_random_graph(40, 65, seed=1, directed=True), tmp_path)
    assert not nx.is_directed_acyclic_graph(graph)
    seen = set()
    for a in graph:
        assert set(terminology.parents(a)) == set(graph.successors(a))
        assert set(terminology.children(a)) == set(graph.predecessors(a))
        for b in graph:
            holds = {
                "same": a == b,
                "ancestor": nx.has_path(graph, b, a),
                "descendant": nx.has_path(graph, a, b),
                "sibling": set(graph[a]) & set(graph[b]),
                "other": True,
            }
            seen.add(expected := next(name for name in holds if holds[name]))
            assert terminology.relation(a, b) == expected
    assert len(seen) == 5


@pytest.mark.real_data
def test_mesh_distances_are_those_of_networkx(real_data, tmp_path):
    mesh = build_terminology(max((real_data / "terminology" / "mesh").glob("desc2024*")), tmp_path / "mesh")
    assert (len(mesh), mesh.graph.number_of_edges()) == (30_764, 42_021)
    graph = nx.Graph(mesh.graph)
    ids = list(graph)
    for start in random.Random(0).sample(ids, 8):
        lengths = nx.single_source_shortest_path_length(graph, start)
        assert mesh.distance_matrix([start], ids)[0].tolist() == [lengths.get(id, -1) for id in ids]


def test_distances_need_no_folder_for_compiled_code(tmp_path):
    built(nx.path_graph(4), tmp_path)
    # A file in a folder's place stops even root from writing there.
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(biomtdnn.__file__).parent, tmp_path / "biomtdnn", ignore=ignored)
    (blocked := package / "knowledge/terminology/__pycache__").touch()
    environment = os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    code = "import biomtdnn; print(biomtdnn.__path__[0], *biomtdnn.open_terminology('built').path('0', '3'))"
    child = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (child.stdout, child.stderr) == (f"{package} 0 1 2 3\n", "")
