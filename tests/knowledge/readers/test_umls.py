import gzip
import tracemalloc
import zipfile

import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.readers.formats import read_sources
from biomtdnn.knowledge.readers.umls import UmlsFilter
from biomtdnn.knowledge.terminology.sources import build_terminology, open_terminology
from tests.knowledge.invented import CUI, atom, relation, rrf_tables, write_obo, write_rrf


def split_into_parts(release):
    """Thirds by bytes, so that parts end inside lines."""
    for table in list(release.rglob("*.RRF")):
        content = table.read_bytes()
        size = len(content) // 3 + 1
        for number, part in enumerate(("aa", "ab", "ac")):
            piece = content[number * size : (number + 1) * size]
            table.with_name(f"{table.name}.{part}.gz").write_bytes(gzip.compress(piece))
        table.unlink()
    return release


def test_plain_tables_split_parts_and_the_nested_download_are_the_same(tmp_path):
    plain = open_terminology(write_rrf(tmp_path / "plain"))
    assert plain.sources[0]["release"] == "2025AA"
    parts = split_into_parts(write_rrf(tmp_path / "parts"))
    assert open_terminology(parts).fingerprint == plain.fingerprint

    files = sorted(parts.rglob("*.gz"))
    with zipfile.ZipFile(tmp_path / "umls-full.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for number in (0, 1):
            with zipfile.ZipFile(tmp_path / "inner", "w") as inner:
                for file in files[number::2]:
                    inner.write(file, file.relative_to(parts.parent))
            download.write(tmp_path / "inner", f"2025AA-full/2025aa-{number + 1}-meta.nlm")
    assert open_terminology(tmp_path / "umls-full.zip").fingerprint == plain.fingerprint


@pytest.mark.parametrize(
    ("filters", "size", "synonyms", "parents", "definitions"),
    [
        ({}, len(CUI), ("Febrile", "Pyrexia"), [CUI["Clinical finding"]], ("A raised temperature.",)),
        ({"vocabularies": ["msh"]}, 2, (), ["C8800001"], ("A raised temperature.",)),
        ({"vocabularies": "MSHSPA", "language": "SPA"}, 1, (), [], ("Temperatura alta.",)),
        (
            {"vocabularies": ["all"], "definition_vocabularies": ["SNOMEDCT_US"]},
            len(CUI) + 1,
            ("Febrile", "Hyperthermia", "Pyrexia"),
            ["C8800001", CUI["Clinical finding"]],
            (),
        ),
        (
            {"keep_suppressed": True, "semantic_types": ["sign or symptom", "T121"]},
            9,
            ("Ague", "Febrile", "Pyrexia"),
            [CUI["Clinical finding"], CUI["Drug"]],
            ("A raised temperature.",),
        ),
    ],
)
def test_filters(filters, size, synonyms, parents, definitions, tmp_path):
    umls = build_terminology(write_rrf(tmp_path), tmp_path / "built", **filters)
    fever = umls.concept(CUI["Fever"])
    assert (len(umls), fever.synonyms, fever.definitions) == (size, synonyms, definitions)
    assert umls.parents(fever.id) == parents


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"vocabularies": ["SNOMED"]}, "no vocabulary 'SNOMED'.*SNOMEDCT_US"),
        ({"language": "en"}, "language 'EN'"),
        ({"semantic_types": ["sign or sympton"]}, "Did you mean 'sign or symptom'"),
    ],
)
def test_a_filter_that_matches_nothing_is_refused(filters, message, tmp_path):
    with pytest.raises(BiomtdnnError, match=message):
        build_terminology(write_rrf(tmp_path), tmp_path / "built", **filters)


def test_filters_without_a_umls_are_refused(tmp_path):
    with pytest.raises(BiomtdnnError, match="apply to no source"):
        build_terminology(write_obo(tmp_path), tmp_path / "built", language="SPA")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (relation(CUI["Fever"], "PAR", "C0000404"), "unknown concept C0000404"),
        (relation("", "PAR", CUI["Fever"]), "no CUI"),
        (relation(CUI["Fever"], "PAR", CUI["Pain"])[:30], "cut off"),
    ],
)
def test_a_bad_row_is_named(row, message, tmp_path):
    tables = rrf_tables()
    tables["MRREL"].insert(2, row)
    with pytest.raises(BiomtdnnError, match=rf"MRREL\.RRF, line 3: .*{message}"):
        open_terminology(write_rrf(tmp_path, tables))


def test_an_edge_into_an_unselected_vocabulary_is_left_out(tmp_path):
    tables = rrf_tables()
    tables["MRREL"].append(relation(CUI["Fever"], "PAR", "C8800001"))
    assert open_terminology(write_rrf(tmp_path, tables)).parents(CUI["Fever"]) == [CUI["Clinical finding"]]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("MRREL*", r"MRREL\.RRF is missing"),
        ("MRCONSO*ab.gz", r"MRCONSO\.RRF\.ab is missing"),
        ("MRREL*ac.gz", "last part missing"),
    ],
)
def test_a_missing_table_or_part_is_named(pattern, message, tmp_path):
    release = split_into_parts(write_rrf(tmp_path))
    for file in list(release.rglob(pattern)):
        file.unlink()
    with pytest.raises(BiomtdnnError, match=message):
        open_terminology(release)


def test_memory_does_not_grow_with_unselected_rows(tmp_path):
    peaks = []
    for rows in (8_000, 40_000):
        tables = rrf_tables()
        for cui in (f"C{number:07}" for number in range(rows)):
            tables["MRCONSO"].append(atom(cui, f"Term {cui}", "NCI"))
            tables["MRREL"].append(relation(cui, "PAR", CUI["Fever"], vocabulary="NCI"))
        release = write_rrf(tmp_path / str(rows), tables)
        tracemalloc.start()
        read_sources([release], UmlsFilter())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 200_000  # keeping so much as the CUIs would take 2 MB more
