import shutil
import zipfile

import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files import archives as files
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.knowledge.readers import rf2
from biomtdnn.knowledge.terminology.sources import build_terminology, open_terminology
from tests.knowledge.invented import (
    FULL_NAME,
    SCTID,
    concept_row,
    description_row,
    relationship_row,
    rf2_tables,
    write_rf2_zip,
)


def unpacked(folder):
    shutil.unpack_archive(write_rf2_zip(folder), folder / "unpacked")
    return folder / "unpacked"


def test_a_zip_and_a_resaved_folder_are_the_same(tmp_path):
    zipped = open_terminology(write_rf2_zip(tmp_path))
    assert zipped.sources[0]["release"] == "INT 20250701"
    assert zipped.concept(SCTID["Fever"]).categories == ("finding",)
    folder = unpacked(tmp_path)
    for file in list(folder.rglob("*.txt")):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\r\n", b"\n") + b"\n")
        file.with_name(f"._{file.name}").write_bytes(b"\0")
    assert open_terminology(folder).fingerprint == zipped.fingerprint


def test_three_tables_are_enough(tmp_path):
    tables = {name: rf2_tables()[name] for name in ("concept", "description", "relationship")}
    fever = open_terminology(write_rf2_zip(tmp_path, tables)).concept(SCTID["Fever"])
    assert (fever.name, fever.synonyms) == ("Fever", ("Febrile", "Pyrexia"))


def test_the_preferred_term_is_the_name(tmp_path):
    tables = rf2_tables()
    tables["description"][0][7] = "Finding in a clinic (finding)"
    concept = open_terminology(write_rf2_zip(tmp_path, tables)).concept(SCTID["Clinical finding"])
    assert (concept.name, concept.synonyms) == ("Clinical finding", ("Finding in a clinic",))


def test_a_full_release_takes_the_newest_row_before_it_asks_what_is_active(tmp_path):
    tables = rf2_tables()
    tables["concept"] += [
        concept_row("77000001", date="20020131"),
        concept_row(SCTID["Fever"], "0", "20020131"),
    ]
    tables["description"] += [
        description_row("11", SCTID["Cough"], 'Smoker"s hack', date="20240101"),
        description_row("11", SCTID["Cough"], "Old spelling", date="20020131"),
    ]
    full = open_terminology(write_rf2_zip(tmp_path, tables, "Full"))
    assert "77000001" not in full
    assert SCTID["Fever"] in full
    assert full.concept(SCTID["Cough"]).synonyms == ('Smoker"s hack',)


def test_an_extension_adds_and_retires_concepts(tmp_path):
    tables = {
        "concept": [concept_row("5551000"), concept_row(SCTID["Asthma"], "0", "20251001")],
        "description": [description_row("5552011", "5551000", "Croup")],
        "relationship": [relationship_row("5553021", "5551000", SCTID["Lung disease"])],
    }
    extension = write_rf2_zip(tmp_path / "both", tables, "XExtensionSnapshot", "Extension", "XX")
    with pytest.raises(BiomtdnnError, match=r"Relationship.*line 2: .*unknown concept.*International"):
        open_terminology(extension)
    both = build_terminology([extension, write_rf2_zip(tmp_path / "both")], tmp_path / "built")
    assert sorted(both.children(SCTID["Lung disease"])) == ["5551000", SCTID["Pneumonia"]]
    assert {source["release"] for source in both.sources} == {"XX 20250701", "INT 20250701"}
    assert open_terminology(tmp_path / "both").fingerprint == both.fingerprint


def test_a_delta_is_refused_alone_and_ignored_beside_a_snapshot(tmp_path):
    delta = write_rf2_zip(tmp_path / "delta", {"concept": [concept_row("5551000")]}, "Delta")
    with pytest.raises(BiomtdnnError, match="is a Delta release"):
        open_terminology(delta)
    release = write_rf2_zip(tmp_path)
    with zipfile.ZipFile(delta) as changes, zipfile.ZipFile(release, "a") as archive:
        archive.writestr(changes.namelist()[0], changes.read(changes.namelist()[0]))
    assert len(open_terminology(release)) == len(SCTID)


@pytest.mark.parametrize("table", ["concept", "description", "relationship"])
def test_a_missing_table_is_named(table, tmp_path):
    tables = rf2_tables()
    del tables[table]
    with pytest.raises(BiomtdnnError, match=rf"\.zip.*the {table} table .* is missing"):
        open_terminology(write_rf2_zip(tmp_path, tables))


@pytest.mark.parametrize("table", ["description", "relationship"])
def test_an_extension_does_not_hide_a_missing_table(table, tmp_path):
    tables = rf2_tables()
    extension = write_rf2_zip(tmp_path, tables, "XExtensionSnapshot", "Extension", "XX")
    del tables[table]
    with pytest.raises(BiomtdnnError, match=rf"International.*the {table} table .* is missing"):
        build_terminology([write_rf2_zip(tmp_path, tables), extension], tmp_path / "built")


def test_a_zip_beside_its_unpacked_copy_is_one_release(tmp_path):
    with zipfile.ZipFile(write_rf2_zip(tmp_path)) as archive:
        archive.extractall(tmp_path)
    assert [source["release"] for source in open_terminology(tmp_path).sources] == ["INT 20250701"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda old: old[:-45], r"line 28: 2 columns where the header has 5"),
        (lambda old: old.replace(b"\t", b","), "line 1: .*no column 'id'"),
        (lambda old: old.replace(b"\t1\t", b"\tTRUE\t"), "line 2: 'active' must be"),
        (lambda old: old.decode().encode("utf-16"), "not UTF-8"),
        (lambda old: old + b"0" * 2_000_000, "line 29: longer than"),
    ],
)
def test_a_broken_table_is_named(change, message, tmp_path):
    file = next(unpacked(tmp_path).rglob("sct2_Concept*"))
    file.write_bytes(change(file.read_bytes()))
    with pytest.raises(BiomtdnnError, match=f"{file.name}.*{message}"):
        open_terminology(tmp_path / "unpacked")


def test_a_cut_off_or_oversized_archive_is_refused(tmp_path, monkeypatch):
    release = write_rf2_zip(tmp_path)
    monkeypatch.setattr(rf2, "MAX_BYTES", 1000)
    with pytest.raises(BiomtdnnError, match=r"\.zip/.*sct2_Concept.* holds more than"):
        open_terminology(release)
    monkeypatch.setattr(files, "MAX_ARCHIVE", 1000)
    with pytest.raises(BiomtdnnError, match=r"\.zip unpacks to more than"):
        open_terminology(release)
    release.write_bytes(release.read_bytes()[:-200])
    with pytest.raises(BiomtdnnError, match=r"\.zip is not a whole zip"):
        open_terminology(release)


@pytest.mark.real_data
def test_the_makers_dummy_release(real_data):
    dummy = open_terminology(next((real_data / "terminology" / "rf2-dummy").glob("*.zip")))
    assert [concept.id for concept in dummy.concepts()] == ["13995008"]


@pytest.mark.parametrize(
    ("term", "tag"),
    [
        ("Oral", "intended site"),
        ("Intravenous route", "qualifier value"),
        ("Conventional release oral tablet", "dose form"),
        ("Lozenge", "basic dose form"),
        ("Blister", "unit of presentation"),
        ("Swallow", "administration method"),
        ("Prolonged-release", "release characteristic"),
        ("Dissolve", "transformation"),
        ("Liquid", "state of matter"),
        ("Bag", "physical object"),
    ],
)
def test_how_a_drug_is_given_is_kept_but_not_linked(tmp_path, term, tag):
    tables, id = rf2_tables(), "66000001"
    tables["concept"].append(concept_row(id))
    tables["description"].append(description_row("66000011", id, f"{term} ({tag})", FULL_NAME))
    tables["description"].append(description_row("66000111", id, term))
    terminology = open_terminology(write_rf2_zip(tmp_path, tables))
    assert terminology.concept(id).categories == (tag,)
    [mentions] = open_linker(terminology).link([f"Aspirin, {term.lower()}, for fever."])
    assert [mention.name for mention in mentions] == ["Aspirin", "Fever"]
