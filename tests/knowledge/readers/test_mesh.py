import gzip

import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.readers import mesh
from biomtdnn.knowledge.terminology.sources import open_terminology


def record(id, name, *numbers):
    trees = "".join(f"<TreeNumber>{number}</TreeNumber>" for number in numbers)
    return f"""<DescriptorRecord>
<SeeRelatedList><DescriptorReferredTo><DescriptorUI>D404</DescriptorUI></DescriptorReferredTo></SeeRelatedList>
<DescriptorUI>{id}</DescriptorUI><DescriptorName><String>{name}</String></DescriptorName>
<TreeNumberList>{trees}</TreeNumberList>
<ConceptList>
<Concept PreferredConceptYN="N"><ScopeNote>Narrower.</ScopeNote>
<TermList><Term><String>Acute {name}</String></Term></TermList></Concept>
<Concept PreferredConceptYN="Y"><ScopeNote>About {name}.
</ScopeNote><TermList><Term><String>{name}</String></Term><Term><String>{name}s</String></Term></TermList></Concept>
</ConceptList></DescriptorRecord>"""


RECORDS = record("D1", "Illness", "C01") + record("D2", "Ache", "C01.1", "C02") + record("D3", "Male")
XML = (
    '<?xml version="1.0"?><!DOCTYPE DescriptorRecordSet SYSTEM "absent.dtd">'
    f"<DescriptorRecordSet>{RECORDS}</DescriptorRecordSet>"
).encode()


def test_descriptors_terms_and_parents(tmp_path):
    (tmp_path / "desc2026.gz").write_bytes(gzip.compress(XML))
    terminology = open_terminology(tmp_path / "desc2026.gz")
    assert terminology.sources[0]["release"] == "2026"
    assert terminology.concept("D2") == Concept(
        "D2", "Ache", ("Aches",), ("Acute Ache",), ("About Ache.",), ("C01.1", "C02")
    )
    assert list(terminology.graph.edges()) == [("D2", "D1")]
    assert terminology.distance("D2", "D3") is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (XML[:-30], "cut off"),
        (gzip.compress(XML, mtime=0)[:-30], "cut off"),
        (XML.replace(b'SYSTEM "absent.dtd"', b'[<!ENTITY a "b">]'), "declares XML entities"),
        (XML + b" " * 100_000, "holds more than"),
        (gzip.compress(XML + b" " * 1_000_000, mtime=0), "holds more than"),
    ],
    ids=["cut", "cut gzip", "entities", "large", "large once unpacked"],
)
def test_bad_files_are_named(content, message, tmp_path, monkeypatch):
    monkeypatch.setattr(mesh, "MAX_BYTES", 50_000)
    (tmp_path / "desc.xml").write_bytes(content)
    with pytest.raises(BiomtdnnError, match=rf"desc\.xml .*{message}"):
        open_terminology(tmp_path / "desc.xml")


@pytest.mark.real_data
def test_records_as_nlm_writes_them(real_data, tmp_path):
    sample = real_data / "terminology" / "mesh" / "desc2015-three-records.xml.gz"
    with pytest.raises(BiomtdnnError, match="cut off"):
        open_terminology(sample)
    # The sample is the first 1,000 lines of NLM's file, and ends inside the third record's concept.
    closing = b"</Concept></ConceptList></DescriptorRecord></DescriptorRecordSet>"
    (tmp_path / "desc.xml").write_bytes(gzip.decompress(sample.read_bytes()) + closing)
    terminology = open_terminology(tmp_path / "desc.xml")
    calcimycin, temefos, abattoirs = terminology.concepts()
    assert [(one.id, one.name) for one in (calcimycin, temefos, abattoirs)] == [
        ("D000001", "Calcimycin"),
        ("D000002", "Temefos"),
        ("D000003", "Abattoirs"),
    ]
    assert "D000900" not in terminology  # a DescriptorUI nested in the first record
    assert "A23187" in calcimycin.related_terms
    assert temefos.definitions == ("An organothiophosphate insecticide.",)
    assert abattoirs.definitions == ("Places where animals are slaughtered and dressed for market.",)
