"""A pair's slice follows from the closest relation of each term of its second text."""

from biomtdnn import open_terminology
from biomtdnn.knowledge.slices import RELATED, SAME, SYNONYMS, UNLINKED, UNRELATED, concept_slices
from tests.knowledge.invented_drugs import write_full_zip

FINDINGS = {
    ("She has bacterial pneumonia.", "She has a lung disease."): RELATED,
    ("She has an infection.", "She has sepsis."): RELATED,
    ("She has asthma and fever.", "She has pneumonia and fever."): RELATED,
    ("A heart attack and fever.", "Myocardial infarction and fever."): SYNONYMS,
    ("Asthma and pneumonia.", "ASTHMA"): SAME,  # its sibling does not count, as the term itself is there
    ("Two heart attacks.", "A heart attack."): SAME,
    ("She has pneumonia.", "Her lung hurts."): UNRELATED,  # a site is no parent
    ("She has asthma.", "She has sepsis."): UNRELATED,
    ("She has asthma.", "She is here."): UNLINKED,
    ("", "She has asthma."): UNLINKED,
}
DRUGS = {
    ("She takes Clotnix.", "She takes apixaban."): RELATED,
    ("She takes apixaban.", "She takes Clotnix."): RELATED,
    ("She takes Clotnix.", "She takes metoprolol."): UNRELATED,
}


def test_findings_are_related_by_is_a(snomed):
    assert concept_slices(list(FINDINGS), open_terminology(snomed)) == list(FINDINGS.values())


def test_a_brand_is_related_to_its_generic(tmp_path):
    assert concept_slices(list(DRUGS), open_terminology(write_full_zip(tmp_path))) == list(DRUGS.values())
