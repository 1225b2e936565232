"""An ambiguous word is linked only where the words around it support its medical sense."""

import networkx as nx
import pytest

import biomtdnn
from biomtdnn.knowledge.linking.linker import DictionaryLinker
from biomtdnn.text.rules.rule_set import TextRules

NAMES = (
    "pulmonary embolism, suicidal ideation, cancer, myocardial infarction, stroke, coma, shock, aspirin, "
    "headache, asthma, depression, pneumonia, heat stroke, calcium, hemodialysis, blorp, snark"
)


@pytest.fixture(scope="module")
def ambiguous():
    graph = nx.DiGraph()
    graph.add_nodes_from((name, {"name": name}) for name in NAMES.split(", "))
    graph.add_node("pleural effusion", name="Pleural effusion", synonyms=["PE"])
    graph.add_node("city", name="Los Angeles", categories=["Z01.107"])
    return biomtdnn.open_terminology(graph)


def linked(linker, marked):
    """Return the id given to the words between braces, or None."""
    start, text = marked.index("{"), marked.replace("{", "").replace("}", "")
    return next((mention.id for mention in linker.link([text])[0] if mention.start == start), None)


@pytest.mark.parametrize(
    ("marked", "id"),
    [
        ("History of {PE}.", "pulmonary embolism"),
        ("Remains on apixaban since the {PE} in May.", "pulmonary embolism"),
        ("Asthma, {PE}.", "pulmonary embolism"),
        ("Denies {SI}.", "suicidal ideation"),
        ("Low mood, and {SI} last night.", "suicidal ideation"),
        ("Breast {CA}.", "cancer"),
        ("Asthma, {MI}.", "myocardial infarction"),
        ("Father, {MI}.", "myocardial infarction"),
        ("Takes {ASA} 81 mg.", "aspirin"),
        ("She had a {stroke}.", "stroke"),
        ("She had {heat stroke}.", "heat stroke"),
        ("On {HD}.", "hemodialysis"),
        ("A pulmonary embolism (PE) was seen. The {PE} was normal in shape.", "pulmonary embolism"),
    ],
)
def test_a_supported_sense_is_linked(ambiguous, marked, id):
    assert linked(DictionaryLinker(ambiguous), marked) == id


@pytest.mark.parametrize(
    "marked",
    [
        "{PE} was unremarkable.",
        "We went on to the {PE}.",  # nor does the terminology's own acronym take its place
        "On heparin. {PE} reveals a soft abdomen.",
        "No {SI} joint tenderness.",
        "Fresno, {CA}",
        "Born in Los Angeles, {CA}, with asthma.",
        "Flint {MI} 48502",
        "{Stroke} volume is 60 mL.",
        "{STROKE} VOLUME",
        "{ASA} III.",
        "ST {depression} in V5.",
        "Brisk {CAP} REFILL, no pneumonia.",
        "On {HD} 3 she went home.",
    ],
)
def test_another_sense_or_an_unsupported_one_is_not(ambiguous, marked):
    assert linked(DictionaryLinker(ambiguous), marked) is None


def test_a_users_own_shorthand_needs_no_support(ambiguous, tmp_path):
    (tmp_path / "ward.txt").write_text("PE = pleural effusion\n")
    assert linked(DictionaryLinker(ambiguous, tmp_path / "ward.txt"), "The {PE} grew.") == "pleural effusion"


def test_the_cues_are_data(ambiguous, tmp_path):
    (tmp_path / "senses.txt").write_text(
        "blorp only with: glan* | _ , <term>\nblorp never with: <number> _\n"
    )
    linker = DictionaryLinker(ambiguous, rules=TextRules.read(tmp_path))
    supported = ["Glands show a {blorp}.", "{Blorp}, snark."]
    others = ["A {blorp}.", "{Blorp}, tea.", "Glands show 3 {blorp}.", "Glands" + " and" * 20 + " {blorp}"]
    assert [linked(linker, text) for text in supported + others] == ["blorp"] * 2 + [None] * 4
