"""The parts that a document finds, and the sentences that it gives a model."""

import pytest

from biomtdnn.text.document import Document


def words_at(text, span):
    return text[span.start : span.end] if span else None


def test_sections_and_list_items():
    text = "Seen today.\n\n## Allergies\n- Latex\n- Iodine\n\nPLAN: 1) Rest 2) Fluids  MEDICATIONS: Aspirin."
    document = Document.parse(text)
    assert [(one.title, one.kind, words_at(text, one)) for one in document.sections] == [
        ("Allergies", "allergies", "## Allergies\n- Latex\n- Iodine"),
        ("PLAN", "other", "PLAN: 1) Rest 2) Fluids"),
        ("MEDICATIONS", "medications", "MEDICATIONS: Aspirin."),
    ]
    assert [words_at(text, item) for item in document.list_items][:4] == ["Latex", "Iodine", "Rest", "Fluids"]
    assert document.sentences[0].section is None
    assert words_at(text, document.sentence_at(text.index("Iodine") + 2)) == "Iodine"


def test_speakers():
    text = "[00:01] Dr. Lee: How are you? Sit down.\nMother: He coughs.\nIt is bad.\nPatient: I am tired."
    assert [(one.speaker, one.role, words_at(text, one)) for one in Document.parse(text).sentences] == [
        ("Dr. Lee", "clinician", "How are you?"),
        ("Dr. Lee", "clinician", "Sit down."),
        ("Mother", "companion", "He coughs."),
        ("Mother", "companion", "It is bad."),
        ("Patient", "patient", "I am tired."),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Potassium 3.5 - 5.0 mmol/L 6.8 (H)", ("Potassium", "6.8", "mmol/L", "3.5 - 5.0", "H", "high")),
        ("Potassium\t6.8\tmmol/L\t3.5-5.0", ("Potassium", "6.8", "mmol/L", "3.5-5.0", None, "high")),
        (
            "| Sodium | 140 | 135\u2013145 | mEq/L |",
            ("Sodium", "140", "mEq/L", "135\u2013145", None, "normal"),
        ),
        ("Platelet count: 38,000/mm3 L", ("Platelet count", "38,000", "/mm3", None, "L", "low")),
        ("WBC   14.2*  x10^9/L  [4.0 to 11.0]", ("WBC", "14.2", "x10^9/L", "4.0 to 11.0", "*", "high")),
        ("Vitamin B12 150 pg/mL (ref: 200-900)", ("Vitamin B12", "150", "pg/mL", "200-900", None, "low")),
        ("Troponin I 0.52 ng/mL <0.04", ("Troponin I", "0.52", "ng/mL", "<0.04", None, "high")),
        ("CRP <5 mg/L (N = 0-10)", ("CRP", "<5", "mg/L", "0-10", None, "normal")),
        ("eGFR >60 (90-120)", ("eGFR", ">60", None, "90-120", None, None)),
        ("Base excess: -6 mmol/L", ("Base excess", "-6", "mmol/L", None, None, None)),
        ("HbA1c 03/04/2021 9.1 % High", ("HbA1c", "9.1", "%", None, "High", "high")),
        (
            "Test | Low | High | Result\nUrea | 2.5 | 7.8 | 12",
            ("Urea", "12", None, "2.5 | 7.8", None, "high"),
        ),
    ],
)
def test_a_lab_row(text, expected):
    [row] = Document.parse(text).lab_rows
    spans = row.name, row.value, row.unit, row.printed_range, row.flag
    assert (*(words_at(text, span) for span in spans), row.level) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Metformin 500 mg",
        "Room 12",
        "Sodium  131  135  138",
        "BP 120/80 mmHg",
        "Fasted 8 h",
        "RBC 1-2/hpf",
        "Cr 1.0 -> 3.4",
        "Cr 1.0 mg/dL => 3.4",
        "Cr 1.0 > 3.4",
        "Output 3.1 L",
        "Given ceftriaxone 1 g, normal saline 2 L.",
        "Sats 92%, now on oxygen 2 L.",
    ],
)
def test_what_is_no_lab_row(text):
    assert not Document.parse(text).lab_rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fever: No  Cough: Yes", ["The patient has no fever.", "The patient has cough."]),
        ("HIV -ve.", ["The patient is negative for HIV."]),
        ("Gout: unknown", ["It is not known whether the patient has gout."]),
        ("Do you smoke? No.", ["The patient does not smoke."]),
        (
            "Doctor: So you said that the knee locks?\nPatient: Yes.",
            ["So you said that the knee locks? Patient: Yes."],
        ),
        ("Doctor: Have you had any falls?\nPatient: Um, yes.", ["The patient has had falls."]),
        ("FAMILY HISTORY\n\nGout.", ["A family member, not the patient, has gout."]),
        ("Family history:\nGout: no", ["No relative of the patient has gout."]),
        ("Family history: Mother had gout.", ["Family history: Mother had gout."]),
        ("Allergies:\n- Codeine", ["The patient is allergic to codeine."]),
        ("Allergies: NKDA", ["Allergies: NKDA"]),
        ("Meds:\nMetformin\nNKDA", ["The patient takes metformin.", "Meds: NKDA"]),
        ("Discharge meds:\nWarfarin", ["Discharge meds: The patient takes warfarin."]),
        ("Meds (held):\nWarfarin", ["The patient no longer takes warfarin."]),
        ("STOP taking these medications\nibuprofen", ["The patient no longer takes ibuprofen."]),
        ("Meds:\nWarfarin - ran out", ["Meds: Warfarin - ran out"]),
        (
            "Allergies: Latex. Tolerates nitrile.",
            ["The patient is allergic to latex.", "Allergies: Tolerates nitrile."],
        ),
        (
            "Allergies: Latex\nRamipril 5 mg daily",
            ["The patient is allergic to latex.", "Ramipril 5 mg daily"],
        ),
        ("PMH: gout, asthma", ["The patient has a history of gout, asthma."]),
        ("Vaccines: tetanus", ["Vaccines: tetanus"]),
        ("CSF:\nGlucose 40 mg/dL", ["CSF: Glucose is 40 mg/dL."]),
        ("Left eye: [x] Cataract [ ] Glaucoma", ["Left eye: Cataract.", "Left eye: No glaucoma."]),
        ("Asthma: Yes, mother", ["Asthma: Yes, mother"]),
        ("Mother HIV positive.", ["Mother HIV positive."]),
        ("Pregnant: No  Smoker: Yes", ["The patient is not pregnant.", "The patient is a smoker."]),
        ("Pain free: Yes", ["Pain free: Yes"]),
        ("Ketones | Positive | Negative", ["The patient is positive for ketones."]),
        ("Doctor: Any fever?\nPatient: Yeah, no.", ["Any fever? Patient: Yeah, no."]),
        ("Pain:\n8 of 10", ["Pain: 8 of 10"]),
        ("Confidential - HIV positive\nGout.", ["Confidential - HIV positive", "Gout."]),
        (
            "No pain, heat, redness, or edema in the left knee.",
            ["No pain, heat, redness, or edema in the left knee."],
        ),
        (
            "Denies gout, rash, loss of bowel or bladder control.",
            [
                "Denies gout, rash, loss of bowel or bladder control.",
                *(
                    f"The patient has no {one}."
                    for one in ("gout", "rash", "loss of bowel or bladder control")
                ),
            ],
        ),
        ("STOP taking:\nAspirin 81 mg", ["The patient no longer takes aspirin 81 mg."]),
        ("She denies:\n- fever", ["The patient has no fever."]),
        (
            "Na 118 (135-145) K 4.1 (3.5-5.1)",
            ["Na is low at 118 (reference range 135-145).", "K is normal at 4.1 (reference range 3.5-5.1)."],
        ),
        (
            "She denies fever, rash, gout or pain but has a cough.",
            [
                "She denies fever, rash, gout or pain but has a cough.",
                *(f"The patient has no {item}." for item in ("fever", "rash", "gout", "pain")),
                "but has a cough.",
            ],
        ),
        ("There is no\n\nPage 1 of 2\n\feffusion.", ["There is no effusion."]),
    ],
)
def test_what_the_model_reads(text, expected):
    assert [passage.text for passage in Document.parse(text).passages()] == expected
