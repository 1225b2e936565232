import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.terminology.sources import build_terminology
from tests.knowledge.invented import CUI, SCTID, write_rf2_zip, write_rrf


def obo(folder, name, *terms):
    path = folder / f"{name}.obo"
    path.write_text("".join("[Term]\n" + term.replace("; ", "\n") + "\n\n" for term in terms))
    return path


def test_a_cross_reference_joins_two_concepts_in_either_order(tmp_path):
    snomed = write_rf2_zip(tmp_path)
    extra = obo(
        tmp_path,
        "extra",
        f'id: X:1; name: tussis; def: "A sudden breath." []; xref: SNOMEDCT_US_2023_03_01:{SCTID["Cough"]}',
        "id: X:2; name: dry cough; is_a: X:1",
    )
    merged = build_terminology([snomed, extra], tmp_path / "a")
    cough = merged.concept("X:1")
    assert (cough.id, cough.name, cough.synonyms) == (SCTID["Cough"], "Cough", ("tussis",))
    assert cough.definitions == ("A sudden breath.",)
    assert (len(merged), merged.name) == (len(SCTID) + 1, "SNOMED CT+extra")
    assert merged.relation("X:2", SCTID["Clinical finding"]) == "descendant"
    assert build_terminology([extra, snomed], tmp_path / "b").concept(SCTID["Cough"]).id == "X:1"


def test_subtypes_that_cite_one_concept_do_not_become_synonyms(tmp_path):
    def citing(id, name, cited):
        return f"id: {id}; name: {name}; xref: SCTID:{SCTID[cited]}"

    extra = obo(
        tmp_path,
        "extra",
        citing("X:1", "diabetes", "Diabetes mellitus"),
        citing("X:2", "type 1 diabetes", "Diabetes mellitus"),
        citing("X:3", "allergic asthma", "Asthma"),
        citing("X:4", "intrinsic asthma", "Asthma"),
    )
    merged = build_terminology([write_rf2_zip(tmp_path), extra], tmp_path / "built")
    assert merged.concept("X:1").id == SCTID["Diabetes mellitus"]
    assert merged.distance("X:2", "X:1") == 1
    assert merged.describe_path("X:3", "X:4") == (
        "allergic asthma → cross reference → Asthma ← cross reference ← intrinsic asthma"
    )


def test_only_identifying_third_party_ids_merge(tmp_path):
    first = obo(tmp_path, "a", "id: A:1; name: one; xref: UMLS:C1", "id: A:2; name: two; xref: ICD10:R5")
    second = obo(
        tmp_path,
        "b",
        "id: B:1; name: uno; xref: UMLS_CUI:C1",
        "id: B:2; name: dos; xref: ICD10:R5",
        "id: B:3; name: Two",
    )
    merged = build_terminology([first, second], tmp_path / "built")
    assert [merged.distance(*pair) for pair in (("A:1", "B:1"), ("A:2", "B:2"), ("A:2", "B:3"))] == [
        0,
        None,
        1,
    ]


def test_the_umls_and_snomed_ct_merge_whole(tmp_path):
    merged = build_terminology([write_rrf(tmp_path), write_rf2_zip(tmp_path)], tmp_path / "built")
    assert {name: merged.concept(id).id for name, id in SCTID.items()} == CUI


def test_an_edge_may_end_in_another_source(tmp_path, caplog):
    child = obo(tmp_path, "a", "id: A:1; name: child; is_a: B:1; relationship: part_of C:1")
    with pytest.raises(BiomtdnnError, match=r"a\.obo, line 4: .*unknown concept B:1"):
        build_terminology(child, tmp_path / "built")
    merged = build_terminology([child, obo(tmp_path, "b", "id: B:1; name: parent")], tmp_path / "built")
    assert merged.parents("A:1") == ["B:1"]
    assert "Left out 1 edges" in caplog.text
