import zipfile

import pytest

from biomtdnn import BiomtdnnError, build_terminology, open_linker, open_terminology
from biomtdnn.knowledge.readers.formats import read_sources
from biomtdnn.knowledge.readers.umls import UmlsFilter

CODES = [
    ("A00", 0, "Essential (primary) wobbles"),
    ("A000", 1, "Wobbles, unspecified organism"),
    ("A001", 1, "Other specified wobbles"),
    ("A10", 0, "Gastro-wimple bruise"),
    ("A100X1", 0, "Gastro-wimple bruise of left side"),
    ("A100X1A", 1, "Gastro-wimple bruise of left side, initial encounter"),
]
ORDER = "".join(
    f"{number:05} {code:7} {billable} {name[:9]:60} {name}\r\n"
    for number, (code, billable, name) in enumerate(CODES, 1)
)
TABULAR = """<?xml version="1.0" encoding="utf-8"?>
<ICD10CM.tabular><version>2031</version><chapter><name>1</name><desc>Invented ills (A00-A10)</desc>
<sectionIndex><sectionRef first="A00" last="A09" id="A00-A09">Shaky ills</sectionRef></sectionIndex>
<section id="A00-A09"><desc>Shaky ills (A00-A09)</desc>
  <diag><name>A00</name><desc>Essential (primary) wobbles</desc>
    <includes><note>jelly legs (acute) (chronic)</note><note>treacle</note></includes>
    <excludes1><note>false wobbles (A10)</note></excludes1>
    <diag><name>A00.0</name><desc>Wobbles, unspecified organism</desc></diag>
    <diag><name>A00.1</name><desc>Other specified wobbles</desc><inclusionTerm>
      <note>Snark's palsy</note><note>Grumbles</note><note>Any condition in A10.-</note>
    </inclusionTerm></diag>
  </diag></section>
<section id="A10"><desc>Bruises (A10)</desc>
  <diag><name>A10</name><desc>Gastro-wimple bruise</desc><inclusionTerm><note>Grumbles</note></inclusionTerm>
    <diag placeholder="true"><name>A10.0X</name><desc>Gastro-wimple bruise</desc>
      <diag><name>A10.0X1</name><desc>Gastro-wimple bruise of left side</desc></diag>
  </diag></diag></section>
</chapter></ICD10CM.tabular>"""
FILES = {"icd10cm-order-2031.txt": ORDER, "icd10cm-tabular-2031.xml": TABULAR}


def write(folder, files):
    with zipfile.ZipFile(folder / "icd.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return folder / "icd.zip"


def parents(terminology):
    return {a.removeprefix("ICD10CM:"): b.removeprefix("ICD10CM:") for a, b in terminology.graph.edges()}


def test_each_file_gives_its_part_of_the_hierarchy(tmp_path):
    shared = {"A00.0": "A00", "A00.1": "A00", "A10.0X1": "A10"}
    ranges = {"A00": "A00-A09", "A00-A09": "chapter-1", "A10": "chapter-1"}
    own_parts = [{"A10.0X1A": "A10.0X1"}, ranges]
    for (name, text), own in zip(FILES.items(), own_parts, strict=True):
        (tmp_path / name).write_bytes(text.encode())
        terminology = open_terminology(tmp_path / name)
        assert (parents(terminology), terminology.sources[0]["release"]) == (shared | own, "2031")
    assert parents(open_terminology(tmp_path)) == shared | own_parts[0] | ranges


def test_mentions_get_only_the_codes_that_their_words_settle(tmp_path):
    others = {"icd10cm-codes-2031.txt": "A000    Wobbles", "icd10cm-index-2031.xml": "<ICD10CM.index/>"}
    terminology = open_terminology(write(tmp_path, FILES | others))
    text = "Wobbles; essential wobbles; jelly legs; Snark's palsy; gastrowimple bruise; grumbles; treacle."
    [mentions] = open_linker(terminology).link([text + " Shaky ills. Any condition in A10.-"])
    assert [one.codes for one in mentions] == [
        (f"ICD10CM:{code}",) for code in ("A00.0", "A00", "A00", "A00.1", "A10")
    ]
    billable = [one.id for one in terminology.concepts() if "Billable" in one.categories]
    assert billable == ["ICD10CM:A00.0", "ICD10CM:A00.1", "ICD10CM:A10.0X1A"]


def test_a_code_merges_by_name_and_not_with_whatever_is_filed_under_it(tmp_path):
    terms = ["id: X:1\nname: Gastro-wimple bruise", "id: X:2\nname: Rare shakes\nxref: ICD10CM:A00.1"]
    (tmp_path / "x.obo").write_text("".join(f"[Term]\n{term}\n\n" for term in terms))
    merged = build_terminology([tmp_path / "x.obo", write(tmp_path, FILES)], tmp_path / "built")
    assert [merged.concept(f"ICD10CM:{code}").id for code in ("A10", "A00.1")] == ["X:1", "ICD10CM:A00.1"]
    assert [merged.concept(id).codes for id in ("X:1", "X:2")] == [("ICD10CM:A10",), ("ICD10CM:A00.1",)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"icd10cm-order-2031.txt": ORDER[:-70]}, "line 6: it is not in the columns"),
        ({"icd10cm-order-2031.txt": ORDER.replace("A001 ", "A002 ")}, "lacks 1 codes .* such as A00.1"),
        ({"icd10cm-order-2032.txt": ORDER}, "Give one release"),
        ({"icd10cm-tabular-2031.xml": TABULAR[:-30]}, "cut off"),
        ({"icd10cm-tabular-2031.xml": TABULAR.replace("<name>A00.0</name>", "")}, "lacks its code"),
        ({"icd10cm-tabular-2031.xml": TABULAR.replace("?>", '?><!DOCTYPE a [<!ENTITY a "b">]>')}, "entities"),
    ],
)
def test_bad_files_are_refused_with_their_cause(tmp_path, changes, message):
    with pytest.raises(BiomtdnnError, match=message):
        open_terminology(write(tmp_path, FILES | changes))


@pytest.mark.real_data
def test_the_release_of_2021_has_its_published_counts(real_data):
    [content] = read_sources([real_data / "icd10cm"], UmlsFilter())
    codes = [one for one in content.concepts.values() if "code range" not in one.categories]
    assert (len(codes), sum("Billable" in one.categories for one in codes)) == (95_358, 72_621)
    above = {child[8:]: parent[8:] for child, _, parent in content.edges}
    assert len(content.concepts) - len(above) == 22  # only the chapters have no parent
    path = ["S06.0X0A", "S06.0X0", "S06.0", "S06", "S00-S09", "chapter-19"]
    assert [above[code] for code in path[:-1]] == path[1:]
    assert "high blood pressure" in content.concepts["ICD10CM:I10"].related_terms
    assert "Pneumonia NOS" in content.concepts["ICD10CM:J18.9"].related_terms


def test_a_code_may_have_a_letter_in_second_place(tmp_path):
    lines = (f"00009 {code:7} 0 {'Quirks':60} Quirks of kind {code}\r\n" for code in ("QA0", "QA00101"))
    (order := tmp_path / "order.txt").write_bytes((ORDER + "".join(lines)).encode())
    assert parents(open_terminology(order))["QA0.0101"] == "QA0"
