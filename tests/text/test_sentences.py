import random

import pytest

from biomtdnn.text.sentences import LONGEST, split_sentences, split_statements, within_limit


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
    assert split_statements(text.replace("\n", line_end), wrapped=True) == expected


def test_without_wrapping_a_line_ends_a_statement():
    assert split_statements("has a fever\nhas a cough. No rash.", wrapped=False) == [
        "has a fever",
        "has a cough.",
        "No rash.",
    ]


@pytest.mark.parametrize("seed", range(40))
def test_every_word_is_read_and_offsets_are_in_characters(seed):
    draw = random.Random(seed)
    breaks = [" "] * 8 + [
        ". ",
        "\n",
        "\r\n",
        "\n\n",
        ":\n",
        ": ",
        "\n- ",
        "\n1. ",
        " 😀 ",
        ", ",
        "\t",
        " (",
        ") ",
        '" ',
    ]
    words = [f"{draw.choice(['é', 'w', 'W'])}x{number}z" for number in range(draw.choice([5, 50, 600]))]
    gaps = breaks if seed % 4 else [" "]
    text = "".join(word + draw.choice(gaps) for word in words)
    parts = [part for sentence in split_sentences(text) for part in within_limit(text, sentence)]
    shown = " ".join(part.read(text) for part in parts)
    assert all(word in shown for word in words)
    assert [part.start for part in parts] == sorted(part.start for part in parts)
    for part in parts:
        assert 0 < part.end - part.start <= LONGEST
        assert text[part.start : part.end] == text[part.start : part.end].strip()
