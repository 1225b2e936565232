"""Term swaps have the labels that logic gives, no shortcut, and no concept in two splits."""

import itertools
from collections import Counter

import networkx as nx
import pytest

from biomtdnn import BiomtdnnError, open_linker, open_terminology
from biomtdnn.knowledge.swaps.sites import find_sites
from biomtdnn.knowledge.swaps.task import swap_split, swapped_pairs

SYLLABLES = ["ba", "do", "fi", "gu", "ke", "lo", "mu", "ni", "po", "ru", "ta", "vo"]
WORDS = [first + second + "xia" for first, second in itertools.product(SYLLABLES, repeat=2)]


@pytest.fixture(scope="module")
def graph():
    """Ten families of invented diseases, each with two generations of two children."""
    graph, words = nx.DiGraph(), iter(WORDS)
    for family, place in itertools.product(range(10), range(1, 8)):
        graph.add_node(f"{family}.{place}", name=next(words), synonyms=[next(words)])
        if place > 1:
            graph.add_edge(f"{family}.{place}", f"{family}.{place // 2}")
    return graph


@pytest.fixture(scope="module")
def concept_of(graph):
    return {word: id for id, node in graph.nodes(data=True) for word in (node["name"], *node["synonyms"])}


@pytest.fixture(scope="module")
def splits(graph):
    names = [name for _, name in graph.nodes(data="name")]
    notes = [f"She has {name}. He denies any {name}." for name in names]
    notes += [f"She reports {one} and {other}." for one, other in zip(names, names[9:], strict=False)]
    return swapped_pairs(notes, open_terminology(graph))


def named(text, concept_of):
    return [concept_of[word] for word in text.rstrip(".").split() if word in concept_of]


def test_a_label_says_whether_the_hypothesis_holds_for_every_patient_who_fits_the_premise(
    splits, graph, concept_of
):
    # A patient has some concepts, and with each of them all those above it.
    has = {id: {id} | nx.descendants(graph, id) for id in graph}
    examples = [example for split in splits.values() for example in split]
    for example in examples:
        premise, hypothesis = (set(named(text, concept_of)) for text in (example.first, example.second))
        if "denies" in example.first:
            follows = not any(hypothesis & own for own in has.values() if not premise & own)
        else:
            follows = hypothesis <= set().union(*(has[id] for id in premise))
        assert (example.label == "entailment") == follows, example
    assert len({example.carried for example in examples}) == 8  # four swaps, affirmed and denied


def test_a_hypothesis_has_both_labels_equally_often(splits):
    for examples in splits.values():
        by_label = {
            label: Counter(one.second for one in examples if one.label == label)
            for label in ("entailment", "not_entailment")
        }
        assert by_label["entailment"] and by_label["entailment"] == by_label["not_entailment"]


def test_training_names_no_concept_that_dev_or_test_swaps(splits, concept_of):
    seen = {id for one in splits["train"] for id in named(f"{one.first} {one.second}", concept_of)}
    swapped = {}
    for split in ("dev", "test"):
        differing = (set(one.first[:-1].split()) ^ set(one.second[:-1].split()) for one in splits[split])
        swapped[split] = {concept_of[word] for words in differing for word in words}
        assert swapped[split] and seen.isdisjoint(swapped[split])
    assert swapped["dev"].isdisjoint(swapped["test"])


def test_a_name_that_shares_a_word_with_the_term_is_never_swapped_in():
    def premises(child):
        graph = nx.DiGraph([("child", "term"), ("term", "parent")])
        nx.set_node_attributes(graph, {"child": child, "term": "badoxia", "parent": "figuxia"}, "name")
        found = swapped_pairs(["She has badoxia."], open_terminology(graph))
        return {example.first for split in found.values() for example in split}

    assert premises("keloxia") == {"She has keloxia.", "She has figuxia."}
    assert premises("lunar badoxia") == set()


def test_only_a_plain_statement_or_a_plain_denial_is_used(snomed):
    sentences = {
        "She has pneumonia.": [("pneumonia", False)],
        "History of asthma, cough and fever.": [("asthma", False), ("cough", False), ("fever", False)],
        "He denies any fever or cough.": [("fever", True), ("cough", True)],
        "She has asthma or pneumonia.": [],
        "She has no fever and cough.": [],
        "Call if you have fever.": [],
        "She doesn't have asthma.": [],
        "She is not without pain.": [],
        "No pain in the arm.": [],
        "Every child has fever.": [],
        "Pneumonia causes fever.": [],
    }
    found = {sentence: [] for sentence in sentences}
    for site in find_sites(sentences, open_linker(open_terminology(snomed))):
        found[site.sentence].append((site.term.text, site.is_denied))
    assert found == sentences


def test_another_split_is_refused_before_anything_is_read():
    with pytest.raises(BiomtdnnError, match="only train, dev and test"):
        swap_split("unlabelled", None)
