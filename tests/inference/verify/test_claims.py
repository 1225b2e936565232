import pytest

from biomtdnn.inference.verify.claims import split_claims


@pytest.mark.parametrize(
    ("statement", "claims"),
    [
        ("She has hypertension, gout and diabetes.", "She has hypertension|She has gout|She has diabetes"),
        ("He has a cough and takes metformin.", "He has a cough|He takes metformin"),
        ("The chest was clear, but the knee is swollen.", "The chest was clear|The knee is swollen"),
        ("Plan: start aspirin; repeat the ECG.", "Plan: Start aspirin|Plan: Repeat the ECG"),
        ("She denies fever, chills or cough.", "She denies fever|She denies chills|She denies cough"),
        (
            "He takes insulin (glargine and lispro) and aspirin.",
            "He takes insulin (glargine and lispro)|He takes aspirin",
        ),
    ],
)
def test_clauses_and_items_become_claims_that_stand_alone(statement, claims):
    found = split_claims(statement)
    assert [claim.text for claim in found] == [f"{text}." for text in claims.split("|")]
    assert all(statement[c.start : c.end].strip(".").lower() in c.text.lower() for c in found)


@pytest.mark.parametrize(
    "statement",
    [
        "There is no cervical or axillary lymphadenopathy.",
        "There is no swelling or pain in the knee.",
        "She takes ibuprofen or naproxen.",
        "If he has a fever and feels unwell, he should call.",
        "She uses a cream, and it has helped.",
        "Venous flow was heard, but arterial flow was not.",
        "Eating and drinking are unaffected.",
        "She has pain between the second and third toes.",
    ],
)
def test_a_statement_stays_whole_where_a_part_would_mean_something_else(statement):
    assert split_claims(statement) == [(statement, 0, len(statement))]
