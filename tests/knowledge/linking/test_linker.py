import pickle
import random
from itertools import pairwise

import pytest

from benchmarks.accuracy.linker import evaluate
from biomtdnn.knowledge.linking.linker import DictionaryLinker
from biomtdnn.knowledge.terminology.sources import open_terminology


def links(linker, text):
    return [(mention.text, mention.id) for mention in linker.link([text])[0]]


@pytest.mark.parametrize(
    ("written", "id"),
    [
        ("CHEST PAIN", "chest pain"),
        ("chest  pains", "chest pain"),
        ("chest\r\npain", "chest pain"),
        ("chest-pain", "chest pain"),
        ("arteries", "artery"),
        ("metastases", "metastasis"),
        ("shingles", "shingles"),
        ("pre-eclampsia", "preeclampsia"),
        ("Meniere disease", "meniere"),
        ("Me\u0301nie\u0300re\u2019s disease", "meniere"),
        ("anaemia", "anemia"),
        ("oedema", "edema"),
        ("diarrhoea", "diarrhea"),
        ("lumbar puncture", "lumbar puncture"),
        ("type II diabetes mellitus", "type 2 diabetes"),
        ("diabetes mellitus type 2", "type 2 diabetes"),
        ("diabetes mellitus, type 2", "type 2 diabetes"),
        ("hip fracture", "hip fracture"),
        ("fracture of the hip", "hip fracture"),
        ("cardiac failure", "heart failure"),
        ("hypotensive", "hypotension"),
        ("nephropathy", "kidney disease"),
        ("covid19", "covid"),
        ("gouty arthritis", "gout"),
        ("podagra", "gout"),
        ("PGA", "gout"),
        ("AIDS", "aids"),
        ("WAS", "wiskott"),
        ("RASH", "rash"),
        ("chills", "chills"),  # a name beats another concept's related term
        ("ulcer", "ulcer as a disorder"),
        ("CABG", "coronary artery bypass"),
        ("LP", "lumbar puncture"),  # the ward's meaning beats the terminology's acronym
        ("UTIs", "urinary tract infection"),
        ("abd pain", "abdominal pain"),
        ("acute MI", "acute myocardial infarction"),
    ],
)
def test_a_term_is_found_however_it_is_written(linker, written, id):
    assert links(linker, f"Seen for {written} today.") == [(written, id)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "He was given hearing aids.",
        "HE WAS SEEN",
        "History of PD.",  # two diseases claim it
        "A PET scan, 3 mi away.",
        "The patient has a severe, annular family history of turkey.",
        "Sent to [**Fever Hospital 12**] by [ * * Dr. Pain * * ] from <STROKE_UNIT>.",
        "Gene MI5 and 4-aspirin.",
        "On PE he has a painter's hands.",
        "It has an analgesic effect.",
    ],
)
def test_no_link_is_better_than_a_weak_one(linker, text):
    assert links(linker, text) == []


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("fever, pain, back stiffness", ["fever", "pain"]),
        ("Diagnosis: pain, back.", ["back pain"]),
        ("in the chest. Pain too", ["pain"]),
        ("hepatitis a year ago, hepatitis A now", ["hepatitis", "hepatitis A"]),
        ("aspirin-induced labor", ["aspirin", "labor"]),
        ("no chest pain", ["chest pain"]),
        ("s/p CABG c/o n/v", ["coronary artery bypass", "nausea", "vomiting"]),
        ("Isoniazid-induced hepatitis. The hepatitis", ["isoniazid", *["drug-induced hepatitis"] * 2]),
        ("exercise-induced hepatitis", ["exercise", "hepatitis"]),
    ],
)
def test_neighbouring_words_decide_the_reading(linker, text, ids):
    assert [id for _, id in links(linker, text)] == ids


@pytest.mark.parametrize(
    ("text", "uses"),
    [
        ("Parkinson disease (PD) is slow. PD and PDs.", ["parkinson"] * 3),
        ("PD (panic disorder) began. PD again.", ["panic"] * 2),
        ("Severe Parkinson disease (SPD); SPD.", ["parkinson"] * 2),
        ("Lichen planus (LP) itches. LP spreads.", ["lichen"] * 2),
        ("Coronary artery bypass graft (CABG).", ["coronary artery bypass"]),
        ("Mean intensity (MI) fell. MI rose.", []),
        ("Aspirin (XYZ) and XYZ.", []),
    ],
)
def test_a_text_defines_its_own_abbreviations(linker, text, uses):
    assert [id for written, id in links(linker, text) if written[:2].isupper()] == uses


def test_a_definition_holds_for_its_own_text_only(linker):
    _, [mention] = linker.link(["Lichen planus (LP).", "LP done."])
    assert (mention.id, mention.name) == ("lumbar puncture", "Puncture, Lumbar")


def test_mentions_are_ordered_slices_of_any_text(linker):
    pieces = "fever|no|chest|pain|CP|n/v|(|)|,|.|-|?|:|\n| | | |"
    pieces += "ß|İ|\u0301|😷|[**|**]|'s|n't|5|mother|pre|ruled out"
    generator = random.Random(0)
    texts = ["".join(generator.choices(pieces.split("|"), k=generator.randrange(25))) for _ in range(3000)]
    linked = linker.link(texts)
    assert sum(map(len, linked)) > 300
    for text, mentions in zip(texts, linked, strict=True):
        assert all(text[mention.start : mention.end] == mention.text != "" for mention in mentions)
        assert all(first.end <= second.start for first, second in pairwise(mentions))
    assert linked[:200] == [linker.link([text])[0] for text in texts[:200]]


def test_a_linker_can_be_sent_to_a_worker_process(linker):
    assert links(pickle.loads(pickle.dumps(linker)), "CP") == [("CP", "chest pain")]


def test_one_text_is_not_taken_for_a_list_of_letters(linker):
    with pytest.raises(TypeError, match="list of texts"):
        linker.link("fever")


@pytest.mark.real_data
def test_bc5cdr_development_set(real_data):
    scores = evaluate(real_data, ["dev"])["splits"]["dev"]
    assert scores["mentions"] == 9591
    assert scores["dictionary_linker"]["f1"] >= 0.75 > scores["plain_longest_match"]["f1"]


@pytest.mark.real_data
def test_a_note_links_to_the_open_terminology(real_data):
    linker = DictionaryLinker(open_terminology("open", real_data))
    [mentions] = linker.link(["Pt s/p CABG, c/o SOB, denies CP. LP was done."])
    assert [(mention.id, mention.negated) for mention in mentions] == [
        ("D001026", False),
        ("D004417", False),
        ("D002637", True),
        ("D013129", False),
    ]
