"""The knowledge branch against its equations, worked word by word with networkx's path lengths."""

import math

import networkx as nx
import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

import biomtdnn
from biomtdnn.data.examples import Example
from biomtdnn.features.knowledge.interaction import attention
from biomtdnn.features.knowledge.path_attention import PathFeaturizer
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.models.methods.branch import KnowledgeBranch

GRAPH = nx.DiGraph([("pneumonia", "lung disease"), ("asthma", "lung disease"), ("bronchitis", "pneumonia")])
GRAPH.add_node("gout")
nx.set_node_attributes(GRAPH, {node: node for node in GRAPH}, "name")
CONCEPT = {word: node for node in GRAPH for word in node.split()}
WORDS = [*CONCEPT, "with", "and"]
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 5)).astype(np.float16)


@pytest.fixture
def attend(encoder):
    terminology = biomtdnn.open_terminology(GRAPH)
    pieces = WordPieces(AutoTokenizer.from_pretrained(encoder()), 64)

    def run(pairs, vectors=None, temperature=1.0):
        linker = biomtdnn.open_linker(terminology)
        featurizer = PathFeaturizer(
            pieces, terminology, linker, vectors or WordVectors(TABLE, WORDS), temperature
        )
        return featurizer([Example("", *pair) for pair in pairs])

    run.pieces = pieces
    return run


def mean_attended(own, other, temperature):
    attended = []
    for word in own:
        lengths = nx.shortest_path_length(GRAPH.to_undirected(), CONCEPT[word]) if word in CONCEPT else {}
        weights = [
            math.exp(-lengths[CONCEPT[w]] / temperature) if CONCEPT.get(w) in lengths else 0 for w in other
        ]
        if sum(weights):
            attended.append(np.average(TABLE[[WORDS.index(w) for w in other]].astype(float), 0, weights))
    return np.mean(attended, axis=0) if attended else np.zeros(5)


@pytest.mark.parametrize("temperature", [0.5, 1.0, 3.0])
def test_attended_vectors_follow_the_equations(attend, temperature):
    draw = np.random.default_rng(1)
    phrases = [*GRAPH, "with", "and"]
    pairs = [[" and ".join(draw.choice(phrases, draw.integers(1, 5))) for _ in "ph"] for _ in range(60)]
    rows = draw.permutation(len(pairs))
    vectors = attend(pairs, temperature=temperature).knowledge.vectors(rows)
    assert 0 < int((vectors == 0).all(2).all(1).sum()) < len(pairs)
    for row, (premise, hypothesis) in zip(rows, vectors, strict=True):
        first, second = (text.split() for text in pairs[row])
        np.testing.assert_allclose(premise, mean_attended(first, second, temperature), atol=1e-5)
        np.testing.assert_allclose(hypothesis, mean_attended(second, first, temperature), atol=1e-5)


def test_shorter_paths_weigh_more_and_no_path_weighs_nothing():
    weights = attention(np.array([[0, 1, -1], [-1, -1, -1], [900, 901, -1]]), 1.0)
    near = 1 / (1 + math.exp(-1))
    np.testing.assert_allclose(weights, [[near, 1 - near, 0], [0, 0, 0], [near, 1 - near, 0]])


def test_coverage_counts_concepts_paths_and_missing_vectors(attend):
    pairs = [("Asthma", "pneumonia"), ("gout", "asthma"), ("well", "fine")]
    coverage = attend(pairs, WordVectors(TABLE[:1], ["asthma"])).stats.coverage
    assert (coverage.pairs, coverage.pairs_with_concept, coverage.pairs_with_path) == (3, 2, 1)
    assert (coverage.linked_words, coverage.words_without_vector) == (4, 2)


def test_an_overlong_text_gives_no_more_words_than_the_encoder_reads(attend):
    assert attend([("asthma and " * 5000, "gout and " * 5000)]).stats.coverage.linked_words == 2 * 64


def test_the_encoders_vector_for_a_word_is_the_mean_of_its_pieces(attend):
    tokenizer = attend.pieces.tokenizer
    vectors = WordVectors.from_embeddings(np.random.default_rng(0).normal(3, 9, size=(len(tokenizer), 4)))
    ids = tokenizer("bronchitis", add_special_tokens=False).input_ids
    assert len(ids) > 1
    premise = attend([("asthma", "bronchitis")], vectors).knowledge.vectors(np.array([0]))[0, 0]
    np.testing.assert_allclose(premise, vectors.table[ids].astype(float).mean(0), atol=1e-6)


def test_composition_is_concatenation_product_and_difference_through_one_layer():
    branch = KnowledgeBranch(1, 2)
    state = {"weight": torch.tensor([[1.0, 10, 100, 1000], [-1, 0, 0, 0]]), "bias": torch.tensor([0.5, 0])}
    branch.feed_forward.load_state_dict(state)
    assert branch(torch.tensor([[[3.0], [2.0]]])).tolist() == [[3 + 20 + 600 + 1000 + 0.5, 0]]
