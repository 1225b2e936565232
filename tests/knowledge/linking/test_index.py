import json

import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.linking.index import INDEX_VERSION, TermIndex, open_term_index, write_term_index
from biomtdnn.text.rules.rule_set import TextRules


def test_an_index_may_be_empty(tmp_path):
    write_term_index([], tmp_path)
    assert TermIndex(tmp_path).keys_at("fever ", [0]) == [[]]


def test_rival_concepts_rank_the_same_in_any_order(tmp_path):
    concepts = [Concept("1", "Viral croup", ("Croup",)), Concept("2", "Laryngotracheitis", ("Croup",))]
    for name, ordered in (("forward", concepts), ("backward", concepts[::-1])):
        (tmp_path / name).mkdir()
        write_term_index(ordered, tmp_path / name)
        assert [ordered[sense.concept].id for sense in TermIndex(tmp_path / name).senses("croup ")] == [
            "1",
            "2",
        ]


def test_another_version_is_refused(tmp_path):
    write_term_index([Concept("1", "Fever")], tmp_path)
    (tmp_path / "terms.json").write_text(json.dumps({"version": INDEX_VERSION + 1}))
    with pytest.raises(BiomtdnnError, match=f"has version {INDEX_VERSION + 1}"):
        TermIndex(tmp_path)


@pytest.mark.parametrize("name", ["terms.json", "terms.marisa", "term_senses.npy", "term_starts.npy"])
def test_a_damaged_index_is_refused(tmp_path, name):
    write_term_index([Concept("1", "Fever")], tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:10])
    with pytest.raises(BiomtdnnError, match=f"{name} is missing or damaged"):
        TermIndex(tmp_path)


def open_with(rules, folder, concepts):
    return open_term_index(folder, "a fingerprint", lambda: concepts, rules)


def test_an_index_of_the_first_version_is_made_anew_without_dose_forms(tmp_path):
    write_term_index([Concept("1", "Fever"), Concept("2", "Lozenge")], tmp_path)
    (tmp_path / "terms.json").write_text('{"version": 1}')
    concepts = [Concept("1", "Fever"), Concept("2", "Lozenge", categories=("basic dose form",))]
    index = open_with(TextRules.built_in(), tmp_path, concepts)
    assert index.senses("fever ") and not index.senses("lozenge ")


@pytest.mark.parametrize("name", ["terms.json", "terms.marisa", "term_senses.npy", "term_starts.npy"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_other_equivalents_get_a_cached_index_that_is_rebuilt_if_damaged(tmp_path, monkeypatch, name, kept):
    monkeypatch.setenv("BIOMTDNN_CACHE", str(tmp_path / "cache"))
    concepts = [Concept(str(number), f"Pyrexia {number}") for number in range(5, 300)]
    write_term_index(concepts, tmp_path)
    (tmp_path / "equivalents.txt").write_text("fever pyrexia\n")
    rules = TextRules.read(tmp_path)
    assert not open_with(TextRules.built_in(), tmp_path, concepts).senses("fever 299 ")
    senses = open_with(rules, tmp_path, concepts).senses("fever 299 ")
    assert [sense.concept for sense in senses] == [294]

    (path,) = (tmp_path / "cache").rglob(name)
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * kept)].ljust(len(content), b"\0"))
    assert open_with(rules, tmp_path, concepts).senses("fever 299 ") == senses
