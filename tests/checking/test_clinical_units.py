"""Clinical units, as the checks, the premise, lab rows and facts each read them.

The equal pairs are written out here, and not computed with the package's own tables.
"""

import pytest

from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.evidence.windows import NoteEvidence
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.text.document import Document
from biomtdnn.text.rules.rule_set import TextRules


def window(note, claim):
    return NoteEvidence(note, open_analyser()).windows(claim)[0]


@pytest.mark.parametrize(
    ("sentence", "stated", "equal", "unequal"),
    [
        ("Given {} of potassium chloride.", "40 mEq", "40 mmol", "20 mmol"),
        ("Given KCl {}.", "forty milliequivalents", "40 mmol", "40 mg"),
        ("Given magnesium sulfate {}.", "16 mEq", "8 mmol", "16 mmol"),
        ("Given calcium chloride {}.", "7 mmol", "14 mEq", "7 mEq"),
        ("Sodium was {}.", "131 mEq/L", "131 mmol/L", "141 mmol/L"),
        ("Lithium level was {}.", "0.8 mmol/L", "0.8 mEq/L", "1.6 mEq/L"),
        ("Calcium was {}.", "4.8 mEq/L", "2.4 mmol/L", "4.8 mmol/L"),
        ("Calcium was {}.", "10 mg/dL", "5 mEq/L", "10 mEq/L"),
        ("Mg was {}.", "1.2 mEq/L", "0.6 mmol/L", "1.0 mmol/L"),
        ("Glucose was {}.", "180 mg/dL", "10 mmol/L", "180 mmol/L"),
        ("Glucose was {}.", "ninety milligrams per deciliter", "5 mmol/L", "9 mmol/L"),
        ("Creatinine was {}.", "177 µmol/L", "2.0 mg/dL", "177 mmol/L"),
        ("Troponin was {}.", "0.04 ng/mL", "40 ng/L", "0.04 ng/L"),
        ("Lipase was {}.", "1.2 kU/L", "1,200 IU/L", "1.2 U/L"),
        ("TSH was {}.", "2.5 mIU/L", "2.5 uIU/mL", "2.5 IU/L"),
        ("The pCO2 was {}.", "6 kPa", "45 mm Hg", "6 mmHg"),
        ("Platelets were {}.", "150 x 10^9/L", "150,000/mm3", "150/uL"),
        ("Platelets were {}.", "64 K/uL", "64 x10^9/L", "46 x10^9/L"),
    ],
)
def test_an_equal_amount_is_written_out_and_another_is_contradicted(sentence, stated, equal, unequal):
    note = sentence.format(stated)
    same, other = (window(note, sentence.format(amount)) for amount in (equal, unequal))
    assert (same.example.first, same.mismatch) == (sentence.format(f"{stated} ({equal})"), None)
    assert (other.example.first, other.mismatch and other.mismatch.verdict) == (note, "contradicted")


@pytest.mark.parametrize(
    ("note", "claim", "verdict"),
    [
        ("Given 20 mEq of the supplement.", "Given 20 mmol of the supplement.", "not stated"),
        ("Given 20 mEq of one salt and 10 mmol of another.", "Given 20 mmol of one salt.", "not stated"),
        ("Given potassium phosphate 15 mmol.", "Given potassium phosphate 15 mEq.", "not stated"),
        ("Sodium was normal and zinc was 20 mEq/L.", "Zinc was 20 mmol/L.", "not stated"),
        ("Na 140 Cr 1.0 Iron 60 ug/dL", "Iron was 5.3 umol/L.", None),
        ("Given calcium gluconate 100 mg/mL.", "Given calcium gluconate 0.465 mEq/mL.", None),
        ("Potassium 4.0 mEq/L. Calcium 4.0 mEq/L.", "Calcium was 4.0 mmol/L.", "contradicted"),
        ("Calcium fell from 6 to 4 mEq/L.", "Calcium was above 3.5 mmol/L.", "contradicted"),
        # A note often leaves out a result's unit.
        ("Sodium 131.", "Sodium was 141 mmol/L.", "contradicted"),
        ("Sodium 131.", "Sodium was 131 mmol/L.", None),
        ("Glucose 180.", "Glucose was 10 mmol/L.", None),
        ("WBC 12.5.", "WBC was 12,500/mm3.", None),
        ("Blood pressure 150/90.", "Blood pressure was 150/70 mmHg.", "contradicted"),
        ("On oxygen at 2 L.", "On oxygen at 2 L/min.", None),
    ],
)
def test_no_equality_is_claimed_in_doubt(note, claim, verdict):
    found = window(note, claim)
    assert "(" not in found.example.first
    assert (found.mismatch and found.mismatch.verdict) == verdict


def test_a_spoken_result_is_given_in_figures_without_the_claims_unit():
    found = window("Your sodium is one thirty one.", "Sodium is 131 mmol/L.")
    assert found.example.first == "Your sodium is one thirty one (131)."


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("Her magnesium was 1.8 mEq/L (normal 0.7-1.0 mmol/L).", "normal"),
        ("Her magnesium was 1.6 mmol/L (normal 1.4-2.0 mEq/L).", "high"),
        ("Magnesium\t1.8\tmEq/L\t0.7-1.0 mmol/L", "normal"),
        ("Magnesium 0.7-1.0 mmol/L 1.0 mEq/L", "low"),
        ("Her potassium was 5.4 mEq/L (normal 3.5-5.5 mmol/L).", "normal"),
        ("Phosphate 2.0 mmol/L 1.4-2.6 mEq/L", None),
        ("Her calcium was 4.8 mEq/L.", "normal"),
        ("Her calcium was 3.4 mEq/L.", "low"),
        ("Her lactate was 4.5 mEq/L.", "high"),
        ("Her potassium was 6.1 milliequivalents per liter.", "high"),
    ],
)
def test_a_fact_and_a_lab_row_compare_a_value_with_a_range_in_its_own_unit(text, level):
    rules = TextRules.built_in()
    document = Document.parse(text, rules)
    assert [one.level for one in FactLists.read().ranges.read(document, rules)] == [level] * bool(level)
    assert all(one.lab_row.level == level for one in document.sentences if one.lab_row)
