import networkx as nx
import pytest

from biomtdnn.knowledge.linking.linker import DictionaryLinker
from biomtdnn.knowledge.terminology.sources import build_terminology

PLAIN = (
    "fever, chills, cough, nausea, vomiting, pain, chest pain, abdominal pain, headache, rash, pneumonia, "
    "sepsis, asthma, stroke, seizure, meningitis, anemia, edema, diarrhea, hypotension, hepatitis, aspirin, "
    "myocardial infarction, acute myocardial infarction, heart failure, diabetes mellitus, breast cancer, "
    "pulmonary embolism, urinary tract infection, kidney disease, coronary artery bypass, artery, "
    "metastasis, preeclampsia, labor, induced labor, migraine without aura, drug-induced hepatitis, pet, "
    "analgesic, exercise, patient, severe, history of, no chest pain, family history, shingles, shingle"
)
DETAILED = {
    "lumbar puncture": {"name": "Puncture, Lumbar"},
    "back pain": {"name": "Pain, Back"},
    "meniere": {"name": "Ménière's disease"},
    "hepatitis A": {},
    "type 2 diabetes": {"name": "Diabetes Mellitus, Type 2"},
    "hip fracture": {"name": "Fracture of hip"},
    "aids": {"name": "Acquired immunodeficiency syndrome", "synonyms": ["AIDS"]},
    "wiskott": {"name": "Wiskott-Aldrich syndrome", "synonyms": ["WAS"]},
    "lichen": {"name": "Lichen planus", "synonyms": ["LP"]},
    "parkinson": {"name": "Parkinson disease", "synonyms": ["PD"]},
    "panic": {"name": "Panic disorder", "synonyms": ["PD"]},
    "covid": {"name": "COVID-19"},
    "gout": {"name": "GOUTY ARTHRITIS", "synonyms": ["PGA - Podagra"]},
    "isoniazid": {"categories": ["substance"]},
    "ulcer as a shape": {"name": "Ulcer", "categories": ["morphologic abnormality"]},
    "ulcer as a disorder": {"name": "Ulcer", "categories": ["disorder"]},
    "tremor": {"related_terms": ["Chills"]},
    "annular": {"categories": ["qualifier value"]},
    "turkey": {"categories": ["Z01.252"]},
}
CUIS = {"fever": "C9900001", "chest pain": "C9900002", "pain": "C9900003", "pneumonia": "C9900004"}


@pytest.fixture(scope="session")
def terminology(tmp_path_factory):
    """Ids are readable, so that a test can say what it expects in words."""
    graph = nx.DiGraph()
    for id, fields in ({id: {} for id in PLAIN.split(", ")} | DETAILED).items():
        xrefs = [f"UMLS:{CUIS[id]}"] if id in CUIS else []
        graph.add_node(id, **{"name": id, "xrefs": xrefs} | fields)
    graph.add_node("C9900005", name="Syncope")
    graph.add_edge("chest pain", "pain")
    return build_terminology(graph, tmp_path_factory.mktemp("linking") / "terminology")


@pytest.fixture(scope="session")
def linker(terminology):
    return DictionaryLinker(terminology)
