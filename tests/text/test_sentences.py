import textwrap

import pytest

from biomtdnn.text.document import Document


def statements(text):
    return Document.parse(text, is_summary=True).statements()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Seen by Dr. Lee at 10:30. Temp 98.6. no cough.",
            ["Seen by Dr. Lee at 10:30.", "Temp 98.6.", "no cough."],
        ),
        ("He denies\nchest pain.", ["He denies chest pain."]),
        (
            "He came in after three days of cough, and has never had\nCOPD or asthma.",
            ["He came in after three days of cough, and has never had COPD or asthma."],
        ),
        ("No evidence of\nCOPD. Denies fever or\nSOB.", ["No evidence of COPD.", "Denies fever or SOB."]),
        ("There is no\n\fpneumonia.", ["There is no pneumonia."]),
        ("Tobacco: denies\nAsthma", ["Tobacco: denies", "Asthma"]),
        ("He denies: fever. Chills.", ["He denies: fever.", "He denies: Chills."]),
        ("Denies: fever. Reports cough. Rash.", ["Denies: fever.", "Reports cough.", "Rash."]),
        (
            "Family history:\nDenies: cancer. She has gout.",
            ["Family history: Denies: cancer.", "Family history: She has gout."],
        ),
        ("Negative for:\n- fever\nHe has a cough.", ["Negative for: fever", "He has a cough."]),
        ("Family history:\nShe has gout.", ["Family history: She has gout."]),
        ("Hypertension\nDiabetes", ["Hypertension", "Diabetes"]),
        ("1. Sepsis. Resolved.\n2) asthma\n- gout\n-----", ["Sepsis.", "Resolved.", "asthma", "gout"]),
        ("-5 degrees of extension", ["-5 degrees of extension"]),
        ("Family history:\nDiabetes\n\nAsthma", ["Family history: Diabetes", "Asthma"]),
        ("FAMILY HISTORY\n\nDiabetes", ["FAMILY HISTORY: Diabetes"]),
        ("**Family history:**\n- Diabetes", ["Family history: Diabetes"]),
        ("## Allergies\nPenicillin", ["Allergies: Penicillin"]),
        ("Family history: gout. Diabetes.", ["Family history: gout.", "Family history: Diabetes."]),
        ("Family history:\nMother: gout\nStroke", ["Family history: Mother: gout", "Family history: Stroke"]),
        ("Allergies:\nLatex\nMedications: aspirin", ["Allergies: Latex", "Medications: aspirin"]),
        ("No Known Allergies\nAspirin daily", ["No Known Allergies", "Aspirin daily"]),
        ("Normal Physical Exam\nAsthma", ["Normal Physical Exam", "Asthma"]),
        ("ON CARDIAC MEDICATIONS\nAsthma", ["ON CARDIAC MEDICATIONS", "Asthma"]),
        ("No C. diff. colitis. No Vit. D deficiency.", ["No C. diff. colitis.", "No Vit. D deficiency."]),
        ("Denies hx. of stroke. CT neg. for bleed.", ["Denies hx. of stroke.", "CT neg. for bleed."]),
        ("Had C. diff. He is well.", ["Had C. diff.", "He is well."]),
        ("Allergies:\nPlan:", ["Allergies:", "Plan:"]),
        ("Well. He denies:\n- fever", ["Well.", "He denies:", "He denies: fever"]),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_the_model_is_shown(text, expected, line_end):
    assert statements(text.replace("\n", line_end)) == expected


@pytest.mark.parametrize(
    "lines",
    [
        "has a fever|has a cough.",
        "she has gout|she takes aspirin|no fever.",
        "She has gout|CT shows a stone.",
        "She has had gout for ten years|MRI was normal|She smokes|No rash.",
        "the patient has type 2 diabetes|the patient takes metformin daily|the patient denies chest pain",
        "No chest pain|COPD exacerbation.",
        "Heparin started|Aspirin stopped",
        "No mass felt|Tenderness in the right lower quadrant",
        "The pain is severe|MRI of the knee.",
        "Pain on the left|Lasix 40 mg daily.",
        "Gout|Type 2 diabetes|Metformin 500 mg",
    ],
)
def test_lines_that_are_statements_of_their_own_stay_apart(lines):
    assert statements(lines.replace("|", "\n")) == lines.split("|")


@pytest.mark.parametrize(
    "lines",
    [
        "She was started on oral|Lasix for her edema.",
        "She stopped|Eliquis last week.",
        "She continues|Lasix 40 mg daily.",
        "She takes warfarin 5|mg daily",
        "It is unlikely that the patient's|MRI shows a tumor.",
        "She came in with a week of cough and fever and had an urgent chest|CT yesterday.",
        "the patient has had chest|pain for two days.",
    ],
)
def test_a_line_that_cannot_end_a_sentence_goes_on(lines):
    assert statements(lines.replace("|", "\n")) == [lines.replace("|", " ")]


@pytest.mark.parametrize("width", range(15, 80, 3))
def test_a_summary_that_is_wrapped_at_any_width_has_the_same_statements(width):
    sentences = [
        "She takes Lasix 40 mg and metformin 500 mg twice daily.",
        "The CT that was done on admission shows a stone in the left ureter.",
        "She was told last week that she has COPD, and her MRI was normal.",
        "There is no chest pain.",
    ]
    assert statements(textwrap.fill(" ".join(sentences), width)) == sentences
