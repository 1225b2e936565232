import pytest

# Each mention's id, after - if negated, ? if uncertain and @ if about a relative.
CASES = {
    "Denies fever, chills, or cough.": "-fever, -chills, -cough",
    "No fever or chills but has a cough.": "-fever, -chills, cough",
    "No fever. Cough since Monday.": "-fever, cough",
    "No fever; cough since Monday.": "-fever, cough",
    "Denies travel, sick contacts, pets at work or at home, headache or rash.": "-pet, -headache, -rash",
    "No fever, cough is worse.": "-fever, cough",
    "No fever and a bad cough.": "-fever, cough",
    "No distress, afebrile.": "-fever",
    "No stroke, asthma is well controlled.": "-stroke, asthma",
    "Stroke was considered unlikely.": "?stroke",
    "Aspirin does not prevent stroke.": "aspirin, ?stroke",
    "No fever, mild cough.": "-fever, cough",
    "No fever and she was given aspirin.": "-fever, aspirin",
    "Denies nausea and reports headache.": "-nausea, headache",
    "No rash on aspirin.": "-rash, aspirin",
    "No pain in the legs, fever or rash.": "-pain, -fever, -rash",
    "Cough (no fever) and rash.": "cough, -fever, rash",
    "No sign, per Dr. Lee, of note. Fever.": "fever",
    "No E. coli sepsis.": "-sepsis",
    "He doesn\u2019t have asthma.": "-asthma",
    "Non-diabetic, pain-free and afebrile with a rash.": "-diabetes mellitus, -pain, -fever, rash",
    "Pt w/o f/c, c/o CP.": "-fever, -chills, chest pain",
    "No change in her headache.": "headache",
    "Headache not relieved by aspirin.": "headache, aspirin",
    "Gram negative sepsis.": "sepsis",
    "Migraine without aura and nausea.": "migraine without aura, nausea",
    "No significant past medical history of asthma or stroke.": "-asthma, -stroke",
    "No PMH, chest pain since Monday.": "chest pain",
    "She denies that she has chest pain.": "-chest pain",
    "He has not been diagnosed with asthma.": "-asthma",
    "Not treated with aspirin for the stroke.": "-aspirin, stroke",
    "No fever, diagnosed with asthma.": "-fever, asthma",
    "Hepatitis positive and meningitis negative.": "hepatitis, -meningitis",
    "Sepsis with negative cultures.": "sepsis",
    "Abdominal pain with free air.": "abdominal pain",
    "Not on medication for asthma.": "asthma",
    "Stroke not on aspirin, asthma, anemia.": "stroke, -aspirin, asthma, anemia",
    "Not taking insulin, aspirin or isoniazid.": "-aspirin, -isoniazid",
    "May 2019: pneumonia. She may have asthma.": "pneumonia, ?asthma",
    "Pneumonia was ruled out.": "-pneumonia",
    "Pneumonia, sepsis and stroke were ruled out.": "-pneumonia, -sepsis, -stroke",
    "He has pneumonia and MI was ruled out.": "pneumonia, -myocardial infarction",
    "Admitted with chest pain, MI ruled out.": "chest pain, -myocardial infarction",
    "LP ruled out meningitis.": "lumbar puncture, -meningitis",
    "Meningitis ruled out by LP.": "-meningitis, lumbar puncture",
    "LP negative for meningitis.": "lumbar puncture, -meningitis",
    "Fever: no. Cough: yes. Rash: denied.": "-fever, cough, -rash",
    "No fever\nCough\nno rash\nheadache": "-fever, cough, -rash, headache",
    "On review of all of her systems she denies fever\nchills or rash.": "-fever, -chills, -rash",
    "No evidence of\nPE.": "-pulmonary embolism",
    "Pneumonia cannot be ruled out.": "?pneumonia",
    "Pneumonia was not ruled out.": "?pneumonia",
    "LP to r/o meningitis.": "lumbar puncture, ?meningitis",
    "Fever, likely due to pneumonia or UTI.": "fever, ?pneumonia, ?urinary tract infection",
    "Stroke vs. seizure.": "?stroke, ?seizure",
    "Cough, ?pneumonia": "cough, ?pneumonia",
    "Return if she has a fever.": "?fever",
    "Possible pneumonia but no sepsis.": "?pneumonia, -sepsis",
    "Her mother had breast cancer and she has asthma.": "@breast cancer, asthma",
    "His sister has asthma but no rash.": "@asthma, -@rash",
    "No family history of stroke or diabetes.": "-@stroke, -@diabetes mellitus",
    "Stroke in her father. Asthma.": "@stroke, asthma",
    "Per his wife, a seizure. His son reports fever.": "seizure, fever",
    "Family history:\nAsthma\nMother: stroke\nAnemia\n\nFever": "@asthma, @stroke, @anemia, fever",
    "Family History:\r\nAsthma\r\nMedicines:\r\nAspirin": "@asthma, aspirin",
}


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_marks(linker, text, expected):
    marked = [
        "-" * mention.negated + "?" * mention.uncertain + "@" * mention.relative + mention.id
        for mention in linker.link([text])[0]
    ]
    assert ", ".join(marked) == expected


def test_a_list_may_be_of_any_length(linker):
    [mentions] = linker.link(["No " + "fever, " * 5000 + "or rash."])
    assert len(mentions) == 5001
    assert all(mention.negated for mention in mentions)
