import pytest

from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.claims import ClaimSplitter


def split_claims(statement):
    return ClaimSplitter(open_analyser()).claims(statement)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("She has hypertension, gout and diabetes.", "She has hypertension|She has gout|She has diabetes"),
        ("He has a cough and takes metformin.", "He has a cough|He takes metformin"),
        ("The chest was clear, but the knee is swollen.", "The chest was clear|The knee is swollen"),
        ("**Day 2:** he takes aspirin; ECG is due.", "Day 2: He takes aspirin|Day 2: ECG is due"),
        (
            "On admission, she was well, and she had gout.",
            "On admission, she was well|On admission, she had gout",
        ),
        ("She had pallor and no tenderness.", "She had pallor|She had no tenderness"),
        ("She denies fever, chills or cough.", "She denies fever|She denies chills|She denies cough"),
        (
            "He takes insulin (glargine and lispro) and aspirin.",
            "He takes insulin (glargine and lispro)|He takes aspirin",
        ),
    ],
)
def test_clauses_and_items_become_claims_that_stand_alone(statement, expected):
    found = split_claims(statement)
    assert [claim.text for claim in found] == [f"{text}." for text in expected.split("|")]
    assert all(statement[c.start : c.end].strip(". ").lower() in c.text.lower() for c in found)


@pytest.mark.parametrize(
    "statement",
    [
        "There is no cervical or axillary lymphadenopathy.",
        "There is no swelling or pain in the knee.",
        "She takes ibuprofen or naproxen.",
        "If he has a fever and feels unwell, he should call.",
        "She uses a cream, and it has helped.",
        "Venous flow was heard, but arterial flow was not.",
        "CT showed a left renal calculus and cyst.",
        "CT showed liver and lung nodules.",
        "She received cephalexin and ceftriaxone for 3 days.",
        "She had a fever while she was on apixaban.",
        "Her mother had breast cancer, and she died at 61.",
        "Her daughter reports she fell and has been confused.",
        "No fever; cough; chest pain",
        "Eating and drinking are unaffected.",
        "She has pain between the second and third toes.",
    ],
)
def test_a_statement_stays_whole_where_a_part_would_mean_something_else(statement):
    assert split_claims(statement) == [(statement, 0, len(statement))]
