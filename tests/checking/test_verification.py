"""The search and the verdict, around a reader whose answers are known; then the command itself."""

import json
import random
import re
from dataclasses import replace

import numpy as np
import pytest

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.checking.checker import Checker
from biomtdnn.checking.evidence.ranking import NoteIndex
from biomtdnn.checking.readers.nli import verifying_head
from biomtdnn.cli.main import main
from biomtdnn.features.input_stats import InputStats
from biomtdnn.inference.engines import Scored
from biomtdnn.models.specs import HeadSpec
from tests.checking.fakes import FILLER, HEAD, Believer, Reader, verify


def test_each_verdict_with_its_evidence_from_a_long_note():
    note = f"😀 {FILLER} Febrile overnight.\r\n\r\n{FILLER} No chest\r\npain today. {FILLER}"
    reader = Reader()
    verdicts = verify(note, "Febrile", "Chest pain", "Asthma", reader=reader)
    assert [v.label for v in verdicts] == ["supported", "contradicted", "not stated"]
    assert [[e.text for e in v.evidence] for v in verdicts[:2]] == [
        ["Febrile overnight."],
        ["No chest\r\npain today."],
    ]
    assert all(note[e.start : e.end] == e.text for v in verdicts for e in v.evidence)
    assert not any(v.conflicting or v.truncated for v in verdicts)
    assert len(reader.premises) < 8  # of 900 sentences, three times


def test_a_statement_is_supported_only_if_every_claim_is():
    note = f"She has gout. {FILLER} She has diabetes. {FILLER} She has no cough."
    both, one, denied = verify(
        note, "She has gout and diabetes.", "She has gout and asthma.", "She has gout, asthma and cough."
    )
    assert (both.label, [e.text for e in both.evidence]) == (
        "supported",
        ["She has gout.", "She has diabetes."],
    )
    assert (one.label, [e.label for e in one.evidence]) == ("not stated", ["not stated"])
    assert [(one.statement[c.start : c.end], c.label) for c in one.claims] == [
        ("gout", "supported"),
        ("asthma.", "not stated"),
    ]
    assert denied.label == "contradicted"
    assert both.probabilities == pytest.approx({"supported": 0.8, "contradicted": 0.1, "not stated": 0.1})


def test_one_claims_evidence_is_read_together():
    [verdict] = verify(
        f"{FILLER} Started vancomycin. {FILLER} It caused a rash. {FILLER}", "Vancomycin caused a rash"
    )
    assert {e.text for e in verdict.evidence} == {"Started vancomycin.", "It caused a rash."}


@pytest.mark.parametrize(
    ("evidence", "statement"),
    [
        ("Sodium 121.", "Hyponatremia."),
        ("Pyrexia.", "Fever."),
        ("Has pneumonia.", "A respiratory tract infection."),
        ("On Lasix.", "Furosemide."),
        ("Ten cigarettes.", "A smoker."),
    ],
)
def test_evidence_is_found_with_no_word_in_common(evidence, statement):
    [verdict] = verify(f"{FILLER} {evidence} {FILLER}", statement, reader=Believer())
    assert verdict.evidence[0].text == evidence


def test_a_transcript_is_read_in_its_speakers_own_words():
    reader = Reader(window=200)
    verify(
        "[doctor] any fevers ?\n[patient] no , i do n't think so .\n[doctor] good .", "Fevers", reader=reader
    )
    assert reader.premises[0].startswith("Doctor: any fevers? Patient: no, i don't think so.")


@pytest.mark.parametrize(
    ("note", "statement", "label", "check"),
    [
        ("Warfarin 2.5 mg daily.", "Warfarin 25 mg daily.", "contradicted", "quantity"),
        ("Warfarin 2.5 mg daily.", "Warfarin 2.5 g daily.", "contradicted", "quantity"),
        ("Metformin 500 mg BID.", "Metformin once a day.", "contradicted", "quantity"),
        ("Metformin 500 mg BID.", "Metformin 0.5 g every 12 hours.", "supported", None),
        ("Codeine every 6 to 8 hours.", "Codeine three to four times a day.", "supported", None),
        ("Levothyroxine 0.112 mg.", "Levothyroxine 120 mcg.", "contradicted", "quantity"),
        ("Weight 80 kg.", "Weight 188 lb.", "contradicted", "quantity"),
        ("Weight 80 kg.", "Weight 176 lb.", "supported", None),
        ("Creatinine 1.46.", "Creatinine was 1.5.", "supported", None),
        ("Hydrocortisone 50 mg q6h.", "Hydrocortisone 200 mg per day.", "supported", None),
        (
            "She gained 4 kg on cephalexin, or so she thinks, over the week.",
            "It took 4 days.",
            "supported",
            None,
        ),
        (
            "Platelets 64. Hold heparin for platelets < 50.",
            "Platelets are below 50.",
            "contradicted",
            "quantity",
        ),
        ("Warfarin was discontinued.", "She was taking warfarin on admission.", "supported", None),
        ("Stop apixaban 2 days before colonoscopy.", "She takes apixaban.", "supported", None),
        ("No further seizures.", "She had seizures.", "supported", None),
        ("Plan: d/c vanc.", "He is on vancomycin.", "contradicted", "assertion"),
        ("Cough for 3/7.", "Cough for three weeks.", "contradicted", "quantity"),
        ("Cough for 14 days.", "Cough for a fortnight.", "supported", None),
        ("Sodium 131, potassium 4.", "Sodium was below 130.", "contradicted", "quantity"),
        ("Sodium 131, potassium 4.", "Sodium was below 135.", "supported", None),
        ("Saturations were 93%, 84% and 96%.", "All saturations were above 90%.", "contradicted", "quantity"),
        ("Metformin 500 mg twice daily.", "A total of 1 g of metformin a day.", "supported", None),
        ("Swollen L knee.", "The right knee is swollen.", "contradicted", "side"),
        ("Swollen L knee. Right knee too.", "The right knee is swollen.", "supported", None),
        ("A 3-month-old. BP 80/50.", "He has hypotension.", "not stated", "level"),
        ("A 3-month-old. BP 50/30, so he is hypotensive.", "He has hypotension.", "supported", None),
        ("Potassium 3.5 - 5.0 mmol/L 6.8 (H)", "The potassium is normal.", "contradicted", "reading"),
        ("Na 118 (normal 135-145).", "Sodium level within normal limits.", "contradicted", "reading"),
        ("HR 140.", "Normal heart rate.", "contradicted", "reading"),
        ("Potassium 6.8. Repeat potassium 4.1.", "The potassium is normal.", "supported", None),
        ("Potassium 6.8. By Friday her K was normal.", "The potassium is normal.", "supported", None),
        ("Potassium 6.8.", "The goal is a normal potassium.", "supported", None),
        ("Potassium 6.8. Sodium 140.", "The sodium is normal.", "supported", None),
        ("A 3-month-old. Temp 39.5 C.", "He has a fever.", "supported", None),
        ("Age: 3 months\nBP 80/50.", "He has hypotension.", "not stated", "level"),
        ("He is two years old. HR 140.", "Heart rate was elevated.", "not stated", "level"),
        ("Born to a 28-year-old. 3 days of age. BP 70/40.", "He has hypotension.", "not stated", "level"),
        (
            "72 yo man. Asthma as a child. A 2-week-old wound. BP 70/40.",
            "He has hypotension.",
            "supported",
            None,
        ),
        ("Calcium 4 mEq/L. Potassium 4 mmol/L.", "Calcium was 4 mmol/L.", "contradicted", "quantity"),
        (
            "Gout, asthma, anemia, acne, eczema.",
            "Notably, she has gout, asthma, anemia, acne, eczema.",
            "supported",
            None,
        ),
        (
            "Gout, asthma, anemia, acne, eczema.",
            "PMH: gout/asthma/lupus/anemia/acne/eczema.",
            "not stated",
            "item",
        ),
        (
            "Back pain, chest tightness, acne, gout, rash.",
            "Back pain,chest pain,acne,gout,rash",
            "not stated",
            "item",
        ),
        (
            "Aspirin 5 mg, digoxin, insulin, Lasix.",
            "Aspirin 5 mg, Blorp 5 mg, digoxin, insulin, Lasix",
            "not stated",
            "item",
        ),
        ("A 60-year-old. BP 80/50.", "He has hypotension.", "supported", None),
        ("Her mother has asthma.", "She has asthma.", "not stated", "assertion"),
        ("Her mother has asthma.", "Her mother has asthma.", "supported", None),
        ("Return if you develop chest pain.", "She has chest pain.", "not stated", "assertion"),
        ("On enoxaparin for DVT prophylaxis.", "She has a DVT.", "not stated", "assertion"),
        ("Fever: No  Cough: Yes", "She has a fever.", "contradicted", "assertion"),
        ("Fever: No  Cough: Yes", "She has a cough.", "supported", None),
        ("Takes ramipril.\n\nRamipril was discontinued.", "She takes ramipril.", "contradicted", "assertion"),
    ],
)
def test_code_overrules_a_model_that_guesses(note, statement, label, check):
    [verdict] = verify(note, statement, reader=Believer())
    assert (verdict.label, verdict.claims[0].mismatch) == (label, check)
    assert sum(verdict.probabilities.values()) == pytest.approx(1)


def test_a_claim_about_discharge_does_not_meet_the_admission_list():
    note = "Medications on admission:\n- Furosemide 20 mg\n\nDischarge medications:\n- Torsemide 10 mg"
    verify(note, "Discharged on furosemide", "Furosemide on admission", reader=(reader := Reader()))
    assert [("furosemide" in one, "torsemide" in one) for one in reader.premises] == [
        (False, True),
        (True, False),
    ]


def test_the_next_section_is_no_context_for_a_line():
    verify("PMH: gout, diabetes\nROS: no fever", "She has gout", reader=(reader := Reader()))
    assert reader.premises == ["The patient has a history of gout, diabetes."]


def test_support_does_not_cite_a_denial():
    [verdict] = verify("Denies fever. On day 3 she had a high fever.", "Fever", reader=Believer())
    assert [item.text for item in verdict.evidence] == ["On day 3 she had a high fever."]


def test_in_prose_a_pronoun_is_read_with_the_sentence_before():
    checker, sentences = Checker(Reader()), ["She has gout.", "It is treated."]
    assert (
        list(checker.verify("Gout.", " ".join(sentences)))[1].claims[0].text == "She has gout. It is treated."
    )
    assert list(checker.verify("Gout.", sentences))[1].claims[0].text == "It is treated."


def test_a_reply_stays_with_its_question():
    talk = "Doctor: How is the garden?\nPatient: The roses are doing very well this year.\n" * 30
    note = f"{talk}Doctor: Do you smoke?\nPatient: Nope. I never have.\n{talk}"
    [verdict] = verify(note, "Smoke", reader=Believer(window=500))
    assert verdict.evidence[0].text == "Do you smoke?\nPatient: Nope. I never have."


def test_a_spoken_blood_pressure_is_given_in_figures():
    verify("It runs one twenty over seventy.", "It runs 120/70.", reader=(reader := Reader()))
    assert reader.premises == ["It runs one twenty over seventy (120/70)."]


def test_an_equal_quantity_is_given_in_the_claims_unit():
    verify("CT shows a 0.5 cm stone.", "CT shows a 5 mm stone.", reader=(reader := Reader()))
    assert reader.premises == ["CT shows a 0.5 cm (5 mm) stone."]


def test_unrelated_text_may_support_a_claim_but_contradicts_nothing():
    class Contrary(Reader):
        def answer(self, premise, hypothesis):
            return 1

    note, statements = "The patient broke a hip.", ("The patient has diabetes.", "The hip is intact.")
    assert [v.label for v in verify(note, *statements, reader=Contrary())] == ["not stated", "contradicted"]
    assert verify(note, statements[0], reader=Believer())[0].evidence[0].text == note


@pytest.mark.parametrize("between", ["", FILLER])
def test_a_note_that_affirms_and_denies_a_finding_is_conflicting(between):
    [verdict] = verify(f"No chest pain. {between} Chest pain at night.", "Chest pain")
    assert verdict.conflicting and verdict.label == verdict.evidence[0].label == "contradicted"
    assert {e.text: e.label for e in verdict.evidence} == {
        "No chest pain.": "contradicted",
        "Chest pain at night.": "supported",
    }
    assert not verify(f"No chest pain. {between} Her father has chest pain.", "Chest pain")[0].conflicting


@pytest.mark.parametrize("place", [0, 59, 130, 400, 999])
def test_a_sentence_longer_than_the_window_is_read_to_its_end(place):
    words = ["stable"] * 1000
    words[place] = "febrile overnight"
    [verdict] = verify(" ".join(words), "Febrile overnight", reader=Reader(window=60))
    assert (verdict.label, verdict.truncated) == ("supported", False)
    assert "febrile overnight" in verdict.evidence[0].text


def test_a_statement_that_was_cut_is_never_supported():
    [verdict] = verify("Febrile overnight.", "Febrile " * 50, reader=Believer())
    assert (verdict.truncated, verdict.label, verdict.flagged) == (True, "not stated", True)
    assert verdict.probabilities["supported"] == 0


@pytest.mark.parametrize(
    "note", ["No chest pain. Chest pain at night.", "Chest pain at night. Today there is no chest pain."]
)
def test_a_statement_that_the_note_both_affirms_and_denies_is_never_supported(note):
    class Hasty(Reader):
        def answer(self, premise, hypothesis):
            return 2 if "night" in premise else 1

    [verdict] = verify(note, "Chest pain", reader=Hasty())
    assert (verdict.conflicting, verdict.label, verdict.flagged) == (True, "contradicted", True)
    assert verdict.probabilities["supported"] < 0.5 and "both" in verdict.reason


@pytest.mark.parametrize(
    ("denial", "statement", "conflicting"),
    [
        ("No pain on supination.", "Pain on flexion", False),
        ("No pain on supination.", "Pain", True),
        ("Exam: No pain today.", "Pain on flexion", True),
    ],
)
def test_findings_that_are_each_qualified_in_their_own_way_do_not_conflict(denial, statement, conflicting):
    class Hasty(Reader):
        def answer(self, premise, hypothesis):
            return 2 if "flexion" in premise else 1

    assert verify(f"Pain on flexion. {denial}", statement, reader=Hasty())[0].conflicting == conflicting


FINDINGS = re.findall(
    r"\w+",
    "fever cough nausea vomiting diarrhea headache dizziness fatigue rash wheezing palpitations syncope "
    "dysuria hematuria constipation insomnia anxiety depression tremor seizures tinnitus vertigo dysphagia "
    "hemoptysis edema jaundice pruritus myalgia arthralgia chills dyspnea asthma",
)


@pytest.mark.parametrize("wording", ["She has {}, and gout.", "{}", "Symptoms were {}, all for a week."])
@pytest.mark.parametrize("place", [0, 20, 32])
def test_a_long_list_with_one_invented_item_does_not_pass(wording, place):
    class Skimmer(Reader):
        """Overlooks one wrong item among many, as real models do."""

        def answer(self, premise, hypothesis):
            return 2 if len(hypothesis) > 10 else super().answer(premise, hypothesis)

    note = " ".join(f"She has {item}." for item in [*FINDINGS, "gout"]) + " Symptoms began a week ago."
    lists = (FINDINGS, [*FINDINGS[:place], "pancreatitis", *FINDINGS[place:]])
    verdicts = verify(note, *(wording.format(", ".join(one)) for one in lists), reader=Skimmer(window=999))
    assert [one.label for one in verdicts] == ["supported", "not stated"]


@pytest.mark.parametrize(
    "heading",
    [
        "ASSESSMENT AND PLAN\n",
        "## Impression\n",
        "**Plan:** ",
        "HPI:\n- ",
        "History of Present Illness (HPI):\n",
        "ED COURSE\n",
        "Final Diagnosis: ",
        "Assessment/Plan - ",
        "RESULTS:\n: ",
    ],
)
def test_a_heading_that_only_names_a_part_of_the_note_changes_nothing(heading):
    note = "X-ray done. Fracture cannot be excluded. Denies fever. She has gout and asthma."
    for sentence in ("Fracture cannot be excluded.", "She has a fever.", "She has gout and asthma."):
        readers = Believer(), Believer()
        [alone], [under] = map(
            Checker.verify, map(Checker, readers), [note] * 2, [sentence, heading + sentence]
        )
        assert [(c.text, c.label) for c in under.claims] == [(c.text, c.label) for c in alone.claims]
        assert readers[0].premises == readers[1].premises


@pytest.mark.parametrize(
    "statement",
    [
        "Family history: She has gout.",
        "Left knee: There is swelling.",
        "Plan: MRI.",
        "Plan: Ice, crutches and walking as tolerated.",
        "Physical exam: Normal.",
    ],
)
def test_a_heading_that_says_whose_where_or_when_stays_in_the_claim(statement):
    assert verify("Gout.", statement)[0].claims[0].text == statement


def test_the_work_on_a_long_denial_grows_with_its_length(monkeypatch):
    class Counted(list):
        def __getitem__(self, place):
            taken.append(len(found := super().__getitem__(place)))
            return found

    index = NoteIndex.__init__
    monkeypatch.setattr(
        NoteIndex,
        "__init__",
        lambda self, note, *rest: index(self, replace(note, terms=Counted(note.terms)), *rest),
    )
    taken = []
    [verdict] = verify(f"She denies {', '.join(FINDINGS * 10)}.", "She has a rash.", reader=Believer())
    assert verdict.label == "contradicted" and sum(taken) < 3 * 320


def test_an_oversized_statement_is_refused_before_the_note_is_read(monkeypatch):
    monkeypatch.setattr(Checker, "read", pytest.fail)
    with pytest.raises(BiomtdnnError, match="Statement 2 has over 2,000"):
        verify(FILLER, "Gout.", "gout " * 500)


def test_a_verdict_does_not_depend_on_the_other_statements():
    statements = [f"Walked {number} metres" for number in range(0, 600, 4)]
    together = verify(FILLER, *statements)
    assert [v.label == "supported" for v in together] == [True] * 75 + [False] * 75
    assert together[::10] == verify(FILLER, *statements[::10])


class Fixed(Reader):
    """Gives each claim the probabilities of neutral, contradiction and entailment that it was told to."""

    def __init__(self, **shares):
        super().__init__()
        self.shares = shares

    def score(self, task, examples):
        self.premises += [example.second for example in examples]
        scores = np.log([self.shares[example.second] for example in examples])
        return Scored(scores, InputStats(np.zeros(len(examples), bool)))


def test_only_a_doubtful_claim_goes_to_the_second_reader():
    first = Fixed(Gout=[0.05, 0.05, 0.9], Asthma=[0.64, 0.2, 0.16], Cough=[0.98, 0.01, 0.01])
    second = Fixed(Asthma=[0.01, 0.05, 0.94])
    first.second_reader = lambda: second
    verdicts = verify("Gout. Asthma. Cough.", "Gout", "Asthma", "Cough", reader=first)
    assert second.premises == ["Asthma"]
    assert [v.label for v in verdicts] == ["supported", "supported", "not stated"]
    assert verdicts[1].probabilities["supported"] == pytest.approx(0.3878 / (0.3878 + 0.08 + 0.1), abs=1e-3)


def test_a_stock_model_is_made_less_sure():
    reader = Fixed(Gout=[0.01, 0.01, 0.98])
    reader.manifest = reader.manifest.model_copy(update={"stages": ()})
    assert verify("Gout.", "Gout", reader=reader)[0].probabilities["supported"] == pytest.approx(
        0.832, abs=1e-3
    )


def test_weak_evidence_is_shown_without_a_label():
    reader = Reader()
    reader.manifest = reader.manifest.model_copy(update={"abstain_below": 0.9})
    [verdict] = verify("Febrile.", "Febrile", reader=reader)
    assert (verdict.label, len(verdict.evidence), verdict.flagged) == (None, 1, True)


def test_any_text_gets_a_verdict_whose_offsets_hold():
    pieces = [
        "no",
        "fever",
        ", ",
        "and ",
        "; ",
        "left knee ",
        "5 mg ",
        "[doctor] ",
        "\n",
        "Plan: ",
        "she has ",
        "(",
        ")",
        "twenty ",
        "3/7 ",
        ". ",
        "? ",
        "or ",
        "é",
        "😀",
        "but ",
    ]
    draw = random.Random(0)
    for _ in range(150):
        note, statement = (
            "".join(draw.choices(pieces, k=draw.randrange(1, size))) + " x" for size in (60, 14)
        )
        [verdict] = verify(note, statement, reader=Believer(window=500))
        assert sum(verdict.probabilities.values()) == pytest.approx(1)
        assert all(0 <= claim.start < claim.end <= len(statement) for claim in verdict.claims)
        assert all(e.text and note[e.start : e.end] == e.text for e in verdict.evidence)


def test_a_head_with_three_verdicts_goes_before_one_with_two():
    binary = HeadSpec(name="rte", type="pair", labels=("entailment", "not_entailment"))
    assert verifying_head([binary, HEAD], None) == HEAD
    assert verifying_head([binary], None) == binary
    with pytest.raises(BiomtdnnError, match="has none"):
        verifying_head([binary.model_copy(update={"labels": ("same", "other")})], None)
    with pytest.raises(BiomtdnnError, match="from: nli, other"):
        verifying_head([HEAD, HEAD.model_copy(update={"name": "other"})], None)


@pytest.fixture(scope="module")
def model(settings, snomed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    biomtdnn.train("finetune-open", **settings | {"terminology": snomed}, output=folder)
    return folder / "model"


@pytest.fixture
def command(model, tmp_path, capsys):
    def run(note, statements, *flags):
        (tmp_path / "note.txt").write_bytes(note)
        (tmp_path / "statements.txt").write_bytes(statements)
        status = main(
            ["verify", str(model), str(tmp_path / "note.txt"), str(tmp_path / "statements.txt"), *flags]
        )
        out, err = capsys.readouterr()
        return err if status else [json.loads(line) for line in out.splitlines()]

    return run


def test_the_command_prints_what_python_gets(command, model):
    note = "Caf\xe9 worker.\r\nHas a fever. Denies cough.\r\n\r\nCXR showed pneumonia. Has asthma."
    statements = [
        f"The patient has {what}." for what in ("a fever", "a cough", "no cough", "pneumonia", "asthma")
    ]
    lines = command(note.encode("utf-8-sig"), "\r\n\r\n".join(statements).encode())
    predictor = biomtdnn.load(model)
    assert [line["statement"] for line in lines] == statements
    assert [line["label"] for line in lines] == [v.label for v in predictor.verify(note, statements)]
    for line, verdict in zip(lines, predictor.verify(note, statements), strict=True):
        assert line["probabilities"] == pytest.approx(verdict.probabilities, abs=1e-5)
    cited = [item for line in lines for item in line["evidence"]]
    assert cited and all(note[item["start"] : item["end"]] == item["text"] for item in cited)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_every_unicode_encoding_gives_the_same_verdicts(command, encoding):
    texts = "Caf\xe9 worker \U0001f600.\r\nHas a fever. Denies cough.", "Has a fever.\r\nHas a cough."
    expected = command(*(text.encode() for text in texts))
    assert len(expected) == 2
    assert command(*(text.encode(encoding) for text in texts)) == expected


def test_the_command_joins_a_wrapped_sentence_and_keeps_other_lines_apart(command, model):
    summary = "She takes\naspirin.\nShe has gout\nCT shows a stone."
    expected = ["She takes aspirin.", "She has gout", "CT shows a stone."]
    assert [line["statement"] for line in command(b"Fever.", summary.encode())] == expected
    assert [verdict.statement for verdict in biomtdnn.load(model).verify("Fever.", summary)] == expected


def test_another_encoding_can_be_named(command):
    note, statement = "Caf\xe9 worker.", "She works in a caf\xe9."
    expected = command(note.encode(), statement.encode())
    assert command(note.encode("cp1252"), statement.encode("cp1252"), "--encoding=cp1252") == expected


@pytest.mark.parametrize(
    ("note", "statements", "message"),
    [
        ("Caf\xe9.".encode("cp1252"), b"Fever.", "note.txt is not UTF-8"),
        (b"Fever.", "Fever.".encode("utf-16")[:-1], "statements.txt is not UTF-8"),
        (b" \n", b"Fever.", "note.txt has no text"),
        (b"a " * 500_001, b"Fever.", "over 1,000,000 characters"),
        (b"Fever.", b"Fever.\n" + b"fever " * 400, "Statement 2 has over 2,000"),
    ],
    ids=["cp1252", "cut off", "empty", "long note", "long statement"],
)
def test_a_bad_file_is_named(command, note, statements, message):
    assert message in command(note, statements)


@pytest.mark.parametrize(
    ("note", "statements"),
    [
        (None, ["a"]),
        ("a", [""]),
        ("a", [3]),
        ("a", None),
        ("a\ud800", ["a"]),
        ("a", ["a\ud800"]),
        ("a", "--"),
    ],
)
def test_bad_arguments_in_python(model, note, statements):
    with pytest.raises(BiomtdnnError):
        biomtdnn.load(model).verify(note, statements)
