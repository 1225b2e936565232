"""Which facts are written into a premise, and that none says more than the premise does."""

import random
import re

import networkx as nx
import pytest

import biomtdnn
from biomtdnn.knowledge.facts.glossary import entries
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.knowledge.facts.writer import FactWriter, written
from biomtdnn.knowledge.shuffling import ShuffledLinker
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Keys, Tokens

LISTS = FactLists.read()
# Invented words, so that the glossary has no say.
IS_A = [("blorpitis", "gland ailment"), ("wimple blorpitis", "blorpitis"), ("snarkosis", "gland ailment")]
IS_A += [("wimple carcinoma", "glum neoplasm"), ("wimple polyp", "glum neoplasm")]
IS_A += [("queasle", "queasle and retchum"), ("fever", "heat upset"), ("raised calcium", "fever")]


@pytest.fixture(scope="module")
def writer():
    graph = nx.MultiDiGraph()
    for child, parent in IS_A:
        graph.add_edge(child, parent, type="is_a")
    nx.set_node_attributes(graph, {node: node for node in graph}, "name")
    graph.add_node("blorpitis", synonyms=["swollen blorp", "acute blorpitis"])
    graph.add_node("glum neoplasm", synonyms=["glum cancer"])
    graph.add_node("blorpitis", related_terms=["glumrot"], categories=["C01.1"])
    graph.add_node("gland ailment", categories=["C01"])
    graph.add_node("snarkosis", synonyms=["SNK"], related_terms=["grumbles"])
    graph.add_node("nasal wuzzling", name="nasal wuzzling", synonyms=["wuzzling"])
    graph.add_node("acute pancreatitis", name="acute pancreatitis")
    graph.add_node("fever", synonyms=["hotness"])
    terminology = biomtdnn.open_terminology(graph)
    return FactWriter(terminology, biomtdnn.open_linker(terminology), LISTS)


def read(writer, premise, hypothesis):
    [facts], _ = writer.facts([(premise, hypothesis)])
    return written(premise, facts)


@pytest.mark.parametrize(
    ("expected", "hypothesis"),
    [
        ("Has blorpitis (swollen blorp).", "She has a swollen blorp."),
        ("Has blorpitis (swollen blorp).", "Her blorp is not swollen."),  # by its words, with no link
        ("Has wimple blorpitis (gland ailment).", "She has a gland ailment."),
        ("Has a gland ailment.", "She has blorpitis."),
        ("Has snarkosis.", "She has blorpitis."),
        ("Has blorpitis.", "She is tall."),
        ("Has blorpitis.", "She has blorpitis."),
        ("Denies blorpitis (swollen blorp).", "She has a swollen blorp."),
        ("Denies blorpitis.", "She has a gland ailment."),
        ("No gland ailment (snarkosis).", "She has snarkosis."),
        ("Has queasle.", "She has retchum."),
        ("She is afebrile (no hotness).", "She has hotness."),
        ("Has hotness.", "She is afebrile."),
        ("On apixaban (anticoagulant).", "She is tall."),
        ("On Eliquis (blood thinner).", "She takes a blood thinner."),
        ("Not on apixaban.", "She takes a blood thinner."),
        ("Denies dyspnea (shortness of breath).", "She is tall."),
        ("Ca 13.9 (high calcium) today.", "She is tall."),
        ("Ca 13.9 (hypercalcemia) today.", "She has hypercalcemia."),
        ("Raised calcium 13.9 (high calcium).", "She is tall."),
        ("Given K 40 mEq.", "She has hyperkalemia."),
        ("Dyspnea (shortness of breath) at rest, and dyspnea at night.", "She is tall."),
        ("No gland ailment of the neck.", "She has snarkosis."),
        ("No severe gland ailment.", "She has snarkosis."),
        ("Has queasle.", "She has queasle and retchum."),
        ("Heparin (anticoagulant) became warfarin (anticoagulant).", "She is tall."),
        ("Non-ischemic, non metastatic, blorpitis-free.", "She has a swollen blorp."),
        ("Dr. Foley gave the influenza vaccine.", "She is tall."),
        ("No STEMI.", "She had a heart attack."),
        ("", ""),
    ],
)
def test_what_is_written(writer, expected, hypothesis):
    assert read(writer, re.sub(r" \(.*?\)", "", expected), hypothesis) == expected


@pytest.mark.parametrize(
    ("expected", "hypothesis"),
    [
        # A class follows only from what someone has, had or takes.
        ("Femoral neck fracture (broken hip).", "She has a broken hip."),
        ("No femoral neck fracture.", "She has a broken hip."),
        ("No hip fracture (broken hip).", "She has a broken hip."),
        ("Her mother had blorpitis (gland ailment).", "She has a gland ailment."),
        ("History of blorpitis (gland ailment).", "She has a gland ailment."),
        ("No family history of blorpitis.", "She has a gland ailment."),
        ("Blorpitis is unlikely.", "She has a gland ailment."),
        ("Blorpitis (swollen blorp) is unlikely.", "She has a swollen blorp."),
        ("Return if you develop blorpitis.", "She has a gland ailment."),
        ("The blorpitis test was done.", "She has a gland ailment."),
        ("Warfarin was stopped. She takes apixaban (anticoagulant).", "She takes an anticoagulant."),
        ("Allergies:\nPenicillin", "She takes an antibiotic."),
        ("Allergic to thiamine (vitamin B1).", "She takes a vitamin."),
        ("Blorpitis: No", "She has a gland ailment."),
        ("Denies fever of 103.", "She has a high temperature."),
        # A denial reaches a narrower term only if nothing limits it.
        ("She denies any queasle or gland ailment (snarkosis).", "She has snarkosis."),
        ("Gland ailment (snarkosis) was ruled out.", "She has snarkosis."),
        ("No gland ailment or queasle in the arm.", "She has snarkosis."),
        ("No severe queasle or gland ailment.", "She has snarkosis."),
        ("Neck: no gland ailment.", "She has snarkosis."),
        # Words that are narrower than the concept that they link to.
        ("Has glumrot (blorpitis).", "She has blorpitis."),
        ("Gland ailment resolved.", "She has snarkosis."),
        ("Her knee was examined. No gland ailment.", "She has snarkosis."),
        ("No glumrot.", "She has blorpitis."),
        ("Has blorpitis.", "She has glumrot."),
        ("Has wimple blorpitis.", "She has glumrot."),
        ("No blorpitis (glumrot).", "She has glumrot."),
        ("Has blorpitis.", "She has acute blorpitis."),
        ("Has wimple polyp (glum neoplasm).", "She has glum cancer."),
        ("Has wimple carcinoma (glum cancer).", "She has glum cancer."),
        ("No acute pancreatitis.", "She has an inflamed pancreas."),
        ("Acute pancreatitis (inflamed pancreas).", "She has an inflamed pancreas."),
        # Words that may be broader than theirs, or have another sense.
        ("Has the grumbles.", "She has a gland ailment."),
        ("Has wuzzling.", "She has nasal wuzzling."),
        ("Has SNK.", "She has a gland ailment."),
        ("Lives in Lansing, MI.", "She had a heart attack."),
        ("Gout (uric acid crystal arthritis), MI (heart attack).", "She had a heart attack."),
        ("Calcium score of 12.", "She has hypercalcemia."),
        ("Seen by **NAME[AAA, RRR].", "She is tall."),
        ("Posterior tarsal xanthoma (PTX). The PTX grew.", "She has a collapsed lung."),
    ],
)
def test_nothing_false_is_written(writer, expected, hypothesis):
    assert read(writer, re.sub(r" \((?!PTX).*?\)", "", expected), hypothesis) == expected


def test_only_the_mesh_trees_of_kinds_are_followed():
    places = {
        "limb": ["A01"],
        "wuzzle": ["A01.1"],  # a part of the limb
        "nerve ailment": ["C10"],
        "general complaint": ["C23.888"],
        "twinge": ["C10.1", "C23.888.1"],
        "nerve rot": ["C10.2"],
    }
    graph = nx.DiGraph([("wuzzle", "limb"), ("twinge", "nerve ailment"), ("twinge", "general complaint")])
    graph.add_edge("nerve rot", "nerve ailment")
    graph.add_nodes_from((name, {"name": name, "categories": numbers}) for name, numbers in places.items())
    mesh = biomtdnn.open_terminology(graph)
    writer = FactWriter(mesh, biomtdnn.open_linker(mesh), LISTS)
    written_for = {
        (lower, upper)
        for lower, upper in graph.edges
        if "(" in read(writer, f"Has {lower}.", f"Has {upper}.")
    }
    assert written_for == {("twinge", "general complaint"), ("nerve rot", "nerve ailment")}


def test_a_mesh_concept_from_outside_medicine_gets_no_synonym():
    graph = nx.DiGraph()
    graph.add_node("bird", name="gobbler", synonyms=["wattle fowl"], categories=["B01.050"])
    graph.add_node("ill", name="wuzzle", synonyms=["nerve rot"], categories=["C10"])
    mesh = biomtdnn.open_terminology(graph)
    writer = FactWriter(mesh, biomtdnn.open_linker(mesh), LISTS)
    assert (
        read(writer, "Gobbler and wuzzle.", "Wattle fowl and nerve rot.") == "Gobbler and wuzzle (nerve rot)."
    )


def test_no_glossary_class_is_written_under_a_denial(writer):
    listed = list(entries(LISTS.glossary_text))
    pairs = [(f"No {term}.", " ".join(meanings.broader)) for term, meanings in listed]
    found, _ = writer.facts(pairs)
    assert sum(map(len, found)) > 500
    for (term, meanings), facts in zip(listed, found, strict=True):
        whole = [fact for fact in facts if fact.text == term and fact.source == "glossary"]
        assert {fact.meaning for fact in whole} <= set(meanings.same), term


def test_a_terminologys_facts_follow_from_its_graph():
    hpo, draw = biomtdnn.open_terminology("embedded"), random.Random(0)
    linker, concepts = biomtdnn.open_linker(hpo), list(hpo.concepts())
    pairs = []
    for concept in draw.sample(concepts, 400):
        other = draw.choice(hpo.parents(concept.id) + hpo.children(concept.id))
        opening = draw.choice(["Has", "Denies"])
        pairs.append((f"{opening} {concept.name}.", f"She has {hpo.concept(other).name}."))
    found, mentions = FactWriter(hpo, linker, LISTS).facts(pairs)
    checked = 0
    for (premise, hypothesis), facts in zip(pairs, found, strict=True):
        for fact in facts:
            own = [m for m in mentions[premise] if (m.start, m.end) == (fact.start, fact.end)]
            named = [m for m in mentions[hypothesis] if m.text == fact.meaning]
            if fact.source == "terminology" and own and named:
                ends = (named[0].id, own[0].id) if own[0].negated else (own[0].id, named[0].id)
                assert nx.has_path(hpo.graph, *ends), (premise, fact)
                checked += 1
    assert checked > 30


def test_the_premise_is_only_added_to(writer):
    draw = random.Random(0)
    words = [
        "no",
        "blorpitis",
        "Ca",
        "13.9",
        "apixaban",
        "acute",
        "MI",
        "(",
        ".",
        "\n",
        "µ",
        "HR",
        "130",
        "-",
    ]
    for _ in range(300):
        premise, hypothesis = (" ".join(draw.choices(words, k=draw.randrange(12))) for _ in range(2))
        [facts], _ = writer.facts([(premise, hypothesis)])
        text = written(premise, facts)
        for fact in facts:
            assert premise[fact.start : fact.end] == fact.text
            added = f" ({fact.meaning})"
            assert text[fact.end :].startswith(added)
            text = text[: fact.end] + text[fact.end + len(added) :]
        assert text == premise


def test_a_pairs_facts_do_not_depend_on_its_neighbours(writer):
    pairs = [("Has blorpitis.", text) for text in ("A swollen blorp.", "A gland ailment.", "Tall.")]
    assert writer.facts(pairs)[0] == [writer.facts([pair])[0][0] for pair in pairs]


def test_each_glossary_term_is_found_with_its_own_meanings():
    rules = TextRules.built_in()
    keys = Keys(rules.equivalents)
    for term, meanings in entries(LISTS.glossary_text):
        tokens = Tokens(term)
        assert list(LISTS.glossary(rules).find(tokens, keys)) == [(0, len(tokens.words), meanings)], term
        assert not set("()|,") & set("".join(meanings.same + meanings.broader)), term


def test_shuffling_keeps_the_words_and_loses_their_meaning():
    hpo = biomtdnn.open_terminology("embedded")
    linker, texts = biomtdnn.open_linker(hpo), ["Denies dyspnea.", "Shortness of breath.", "Dyspnea."]
    true, moved = (
        [mention for [mention] in one.link(texts)] for one in (linker, ShuffledLinker(hpo, linker))
    )
    assert [(m.start, m.text, m.negated) for m in moved] == [(m.start, m.text, m.negated) for m in true]
    assert true[0].id == true[1].id and moved[0].id != moved[1].id and moved[0].id == moved[2].id
    pair = [("Diaphoretic, on apixaban, Ca 13.9.", "She is sweating.")]
    [right], [wrong] = (
        one.facts(pair)[0]
        for one in (FactWriter(hpo, linker, LISTS), FactWriter(hpo, ShuffledLinker(hpo, linker), LISTS, True))
    )
    assert [fact.text for fact in wrong] == [fact.text for fact in right] and len(right) == 3
    assert not {fact.meaning for fact in wrong} & {fact.meaning for fact in right}
