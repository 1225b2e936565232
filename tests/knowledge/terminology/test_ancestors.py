import random

import networkx as nx
import pytest

from biomtdnn.knowledge.terminology.sources import open_terminology


def mesh_like(places, other_edges=()):
    """Build a terminology whose edges follow its tree numbers, as MeSH's do, and add some more."""
    graph, owners = nx.DiGraph(), {number: id for id, numbers in places.items() for number in numbers}
    graph.add_nodes_from((id, {"name": id, "categories": numbers}) for id, numbers in places.items())
    graph.add_edges_from((id, owners[n.rpartition(".")[0]]) for n, id in owners.items() if "." in n)
    graph.add_edges_from(other_edges)
    return open_terminology(graph)


def test_ancestors_are_the_owners_of_a_tree_numbers_prefixes():
    draw, numbers = random.Random(0), ["C01", "C02", "C03"]
    for child in range(150):
        numbers.append(f"{draw.choice(numbers)}.{child}")
    places = {}
    for number in numbers:
        free = [f"D{n}" for n in range(80) if not any(number.startswith(x) for x in places.get(f"D{n}", ()))]
        places.setdefault(draw.choice(free), []).append(number)
    terminology, chained = mesh_like(places), 0
    for id, own in places.items():
        expected = {up for up, tops in places.items() for top in tops for n in own if n.startswith(f"{top}.")}
        assert set(terminology.ancestors(id)) == expected
        chained += len(nx.descendants(terminology.graph, id) - expected)
    assert chained > 100


def test_a_path_may_use_another_sources_edges_but_only_one_tree():
    places = {"a": ["C01"], "b": ["C02"], "both": ["C01.1", "C02.1"], "low": ["C01.1.1"], "x": [], "y": []}
    terminology = mesh_like(places, [("x", "low"), ("a", "y"), ("y", "both")])
    assert terminology.ancestors("x") == {"low": 1, "both": 2, "a": 3, "y": 4}
    assert terminology.ancestors("x", follows=bool) == {"low": 1, "both": 2, "a": 3}
    assert [terminology.relation(top, "low") for top in "ab"] == ["ancestor", "other"]
    assert terminology.distance("low", "b") == 2


@pytest.mark.real_data
def test_bacteremia_is_no_shock_and_syncope_no_mental_disorder(real_data):
    terminology = open_terminology("open", real_data)
    ids = {concept.name: concept.id for concept in terminology.concepts()}
    assert terminology.relation(ids["Shock"], ids["Bacteremia"]) == "other"
    assert terminology.relation(ids["Mental Disorders"], ids["Syncope"]) == "other"
    assert terminology.relation(ids["Infections"], ids["Bacteremia"]) == "ancestor"
    assert terminology.fingerprint == "58896ec3c1b43478"  # saved models record it
