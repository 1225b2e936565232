"""The output here is invented, in MetaMap's layouts."""

import io
import json

import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.knowledge.linking.metamap import write_metamap_input

TEXT = " Née Roy | no fever,\nchest pain, possible pneumonia; fever, syncope, rash"
LINE = "Nee Roy   no fever, chest pain, possible pneumonia; fever, syncope, rash"
# CUI, score, what was read, start and length of each piece, negated
FOUND = [
    ("C9900001", 900, "fever", [(13, 5)], 1),
    ("C9900003", 600, "pain", [(26, 4)], 0),
    ("C9900002", 900, "chest pain", [(20, 5), (26, 4)], 0),
    ("C9900004", 800, "pneumonia", [(41, 9)], 0),
    ("C9900001", 900, "fever", [(52, 5)], 0),
    ("C9900005", 900, "syncope", [(59, 7)], 0),
    ("C9999999", 900, "rash", [(68, 4)], 0),
]
EXPECTED = [
    (14, "fever", "fever", True, False),
    (21, "chest pain", "chest pain", False, False),
    (42, "pneumonia", "pneumonia", False, True),
    (53, "fever", "fever", False, False),
    (60, "syncope", "C9900005", False, False),
]


def input_for(*texts):
    stream = io.StringIO()
    write_metamap_input(texts, stream)
    return stream.getvalue()


def id_for(text):
    return input_for(text).partition("|")[0]


def mmi(id, found=FOUND, shift=0):
    lines = ["metamap20.BINARY.Linux (2020)"]
    for cui in dict.fromkeys(row[0] for row in found):
        rows = [row for row in found if row[0] == cui]
        triggers = ",".join(f'"A, b-c"-tx-1-"{words}"-noun-{negated}' for _, _, words, _, negated in rows)
        places = [",".join(f"{start + shift}/{size}" for start, size in row[3]) for row in rows]
        positions = ",".join(f"[{place}]" for place in places) if len(places) > 1 else places[0]
        lines.append(f"{id}|MMI|{rows[0][1] / 100}|Name|{cui}|[sosy]|[{triggers}]|TX|{positions}|")
    return "\r\n".join(lines) + "\r\n"


def as_json(id, shift=0):
    candidates = [
        {
            "CandidateScore": str(-score),
            "CandidateCUI": cui,
            "CandidatePreferred": "Name",
            "ConceptPIs": [{"StartPos": str(start + shift), "Length": str(size)} for start, size in pieces],
            "Negated": str(negated),
        }
        for cui, score, _, pieces, negated in FOUND
    ]
    phrases = [{"Mappings": []}, {"Mappings": [{"MappingCandidates": candidates}]}]
    utterance = {"PMID": id, "UttText": LINE, "UttStartPos": str(shift), "Phrases": phrases}
    return "a banner\n" + json.dumps({"AllDocuments": [{"Document": {"Utterances": [utterance]}}]}, indent=1)


@pytest.fixture
def link(terminology, tmp_path):
    def run(output, texts=(TEXT,)):
        (tmp_path / "metamap.out").write_text(output, encoding="utf-8", newline="")
        linked = open_linker(terminology, tmp_path / "metamap.out").link(texts)
        return [[(m.start, m.text, m.id, m.negated, m.uncertain) for m in mentions] for mentions in linked]

    return run


def test_input_is_one_ascii_line_for_each_distinct_text():
    assert input_for(TEXT, "", TEXT) == f"{id_for(TEXT)}|{LINE}\n"


@pytest.mark.parametrize(
    "output",
    [
        mmi(id_for(TEXT)),
        mmi(id_for(TEXT), shift=1),
        mmi("7") + f"7|{LINE}\n",
        as_json(id_for(TEXT)),
        as_json("00000000", shift=17) * 2,
    ],
    ids=["mmi", "mmi of quoted text", "mmi with own ids", "json", "json with own ids"],
)
def test_every_layout_gives_the_same_links(link, output, caplog):
    assert link(output, [TEXT, " "]) == [EXPECTED, []]
    assert "1 of 6 CUIs" in caplog.text


def test_words_apart_and_abbreviations(link):
    text = "chest wall pain (CWP)"
    found = [
        ("C9900002", 900, "chest pain", [(0, 5), (11, 4)], 0),
        ("C9900003", 500, "wall pain", [(17, 3)], 0),
    ]
    output = mmi(id_for(text), found) + f"{id_for(text)}|AA|CWP|chest wall pain|1|3|5|15|17:3\n"
    [mentions] = link(output, [text])
    assert [mention[1:3] for mention in mentions] == [
        ("chest", "chest pain"),
        ("pain", "chest pain"),
        ("CWP", "pain"),
    ]


def test_a_text_without_concepts_is_covered_by_its_input_line(link):
    assert link(mmi(id_for(TEXT)) + input_for(TEXT, "All well."), ["All well.", TEXT]) == [[], EXPECTED]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (mmi("other"), "does not cover text 1"),
        (mmi(id_for(TEXT), shift=3), "line 2: MetaMap's offsets do not fit text 1"),
        (as_json(id_for(TEXT)).replace("no fever", "fever no"), "offsets do not fit"),
        (mmi(id_for(TEXT))[:-12], "line 7 is cut off"),
        (as_json(id_for(TEXT))[:-20], "JSON is cut off"),
        (as_json(id_for(TEXT)).replace("ConceptPIs", "Other"), "document 1 lacks fields"),
        (mmi(id_for(TEXT), FOUND[-1:]), "none of MetaMap's CUIs"),
        (input_for(TEXT), "holds neither"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_output_is_refused_without_quoting_the_text(link, output, message):
    with pytest.raises(BiomtdnnError, match=message) as refusal:
        link(output)
    assert "fever" not in str(refusal.value)


@pytest.mark.parametrize("positions", ["14/5;3/5", "[3/5],[14/5]"])
def test_negation_goes_to_the_occurrence_in_the_triggers_utterance(positions, terminology, tmp_path):
    text = "No fever. Now fever."
    triggers = '["Fever"-tx-2-"fever"-noun-0,"Fever"-tx-1-"fever"-noun-1]'
    (tmp_path / "out.mmi").write_text(
        f"1|MMI|5.18|Fever|C9900001|[sosy]|{triggers}|TX|{positions}|\n1|{text}\n"
    )
    [mentions] = open_linker(terminology, tmp_path / "out.mmi").link([text])
    assert [(mention.start, mention.negated) for mention in mentions] == [(3, True), (14, False)]


@pytest.mark.parametrize("positions", ["3/5;30/5", "30/5;3/5", "[30/5],[3/5]", "3/5,30/5"])
@pytest.mark.parametrize("flags", ["10", "01", "110"])
def test_each_occurrence_in_one_utterance_gets_its_own_negation(positions, flags, terminology, tmp_path):
    text = "No fever on Monday, but had a fever today."
    triggers = ",".join(f'"Fever"-tx-1-"fever"-noun-{flag}' for flag in flags)
    line = f"1|MMI|5.18|Fever|C9900001|[sosy]|[{triggers}]|TX|{positions}|"
    (tmp_path / "out.mmi").write_text(f"{line}\n1|{text}\n")
    [mentions] = open_linker(terminology, tmp_path / "out.mmi").link([text])
    assert [(mention.start, mention.negated) for mention in mentions] == [(3, True), (30, False)]
