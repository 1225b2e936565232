"""Transcripts whose speakers have numbers or names in place of roles."""

import pytest

from biomtdnn.text.document import Document


@pytest.mark.parametrize(
    ("asker", "other"),
    [("SPEAKER_00", "SPEAKER_01"), ("Speaker A", "Speaker B"), ("Dr. Ann Roy", "Tom Lee"), ("Doctor", "Tom")],
)
def test_a_reply_answers_the_question_whatever_the_speakers_are_called(asker, other):
    talk = "{0}: Do you have any chest pain?\n{1}: No.\n{0}: Any cough?\n{1}: Yes. My knee hurts."
    document, with_roles = (
        Document.parse(talk.format(*pair)) for pair in ((asker, other), ("Doctor", "Patient"))
    )
    assert [one.text for one in document.passages()] == [one.text for one in with_roles.passages()]
    assert (document.sentences[-1].speaker, document.sentences[-1].role) == (other, None)


@pytest.mark.parametrize(
    "form",
    [
        "Fever: No\nCough: Yes\nFever: No\nCough: No",
        "Pain: worse at night?\nFever: No\nPain: better",
        "Tobacco: Do you smoke? No\nAlcohol: Do you drink? Yes",
        "Tobacco: Do you smoke?\nAlcohol: Do you drink?\nTobacco: Did you ever?",
        "Assessment: Is it your gout?\nPlan: I will test.\nAssessment: Gout.\nPlan: I will treat.",
    ],
)
def test_a_forms_labels_are_no_speakers(form):
    assert not any(one.speaker for one in Document.parse(form).sentences)
