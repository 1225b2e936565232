"""What RxNorm adds to facts and evidence, and how a user adds it to a model's own terminology."""

import networkx as nx
import pytest

from biomtdnn import BiomtdnnError, open_linker, open_terminology
from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.checker import Checker
from biomtdnn.checking.evidence.windows import NoteEvidence
from biomtdnn.inference import terminology_check
from biomtdnn.inference.terminology_check import find_terminology, record_of
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.knowledge.facts.writer import FactWriter, written
from biomtdnn.models.methods.linking import Linking
from biomtdnn.models.settings import KnowledgeSettings
from tests.checking.fakes import FILLER, Believer
from tests.knowledge.invented_drugs import write_folder, write_full_zip


def findings(name):
    graph = nx.DiGraph([("X:1", "X:2")], name=name)
    nx.set_node_attributes(graph, {"X:1": "blorpitis", "X:2": f"{name} ailment"}, "name")
    return open_terminology(graph)


def record(terminology):
    return record_of(str(terminology.folder), terminology, KnowledgeSettings(method="facts"))


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return write_full_zip(tmp_path_factory.mktemp("rxnorm"))


@pytest.fixture(scope="module")
def linking(release):
    extended = find_terminology(record(findings("HPO")), release, False, None)
    return Linking(extended, open_linker(extended))


def test_rxnorm_is_added_to_a_models_own_terminology(linking):
    extended = linking.terminology
    assert (extended.name, extended.parents("X:1")) == ("HPO+RxNorm", ["X:2"])
    # A worker is given the folder that was built, which serves this model and no other.
    assert find_terminology(record(findings("HPO")), extended.folder, False, None).name == "HPO+RxNorm"
    with pytest.raises(BiomtdnnError, match="accept-terminology"):
        find_terminology(record(findings("Other")), extended.folder, False, None)


def test_a_model_trained_with_rxnorm_wants_the_same_release(linking, release, tmp_path, monkeypatch):
    def opener(source, data=None):
        return findings("HPO") if source == "embedded" else open_terminology(source)

    monkeypatch.setattr(terminology_check, "open_terminology", opener)
    adapted = record(linking.terminology).model_copy(update={"places": (str(tmp_path / "gone"),)})
    assert find_terminology(adapted, release, False, None).fingerprint == adapted.fingerprint
    names = write_folder(tmp_path) / "rrf" / "RXNCONSO.RRF"
    names.write_text(names.read_text().replace("Quillex", "Quillax"))
    with pytest.raises(BiomtdnnError, match="accept-terminology"):
        find_terminology(adapted, tmp_path, False, None)


@pytest.mark.parametrize(
    ("premise", "hypothesis", "meaning"),
    [
        ("Takes Quillex", "She takes zorbatinol.", "zorbatinol"),
        ("She stopped quillex", "Zorbatinol was stopped.", "zorbatinol"),
        ("Takes zorbatinol", "She takes Quillex.", "Quillex"),
        ("Takes zorbatinol tartrate", "She takes Vendrix.", "Vendrix"),
        ("Takes zorbatinol tartrate", "She takes Quillex.", None),  # a brand of another salt
        ("Takes Vendrix", "She takes Quillex.", None),
        ("Takes Quillex", "She takes apixaban.", None),
        ("Takes Quillex", "She takes a zorba blocker.", "zorba blockers"),
        ("Takes Clotnix", "She takes a blood thinner.", "blood thinner"),  # the glossary's, for apixaban
        ("She stopped Clotnix", "She stopped her blood thinners.", None),
        ("Takes Duozor", "She takes zorbatinol.", "zorbatinol"),
        ("She stopped Duozor", "She stopped zorbatinol.", "apixaban / zorbatinol"),
        ("Takes zorbatinol", "She takes Duozor.", None),
        ("Takes metoprolol succinate", "She is well.", "beta blocker"),  # as without RxNorm
    ],
)
def test_facts_join_a_brand_to_its_ingredient_and_no_further(linking, premise, hypothesis, meaning):
    writer = FactWriter(linking.terminology, linking.linker, FactLists.read())
    [facts], _ = writer.facts([(premise, hypothesis)])
    assert written(premise, facts) == (f"{premise} ({meaning})" if meaning else premise)


@pytest.mark.parametrize(("said", "claimed"), [("Quillex", "zorbatinol"), ("zorbatinol", "Quillex")])
def test_the_other_name_is_found_as_evidence_and_counts_as_the_claims_word(linking, said, claimed):
    note = f"{FILLER[:1500]}. We began {said}. {FILLER[:1500]}."
    for own, is_known in ((linking, True), (Linking(findings("HPO"), open_linker(findings("HPO"))), False)):
        [window] = NoteEvidence(note, open_analyser(linking=own)).windows(f"She is on {claimed}.")
        assert (said in window.example.first) == is_known
        assert (window.note.index.share_held(window.read, window.passages) > 0.5) == is_known


@pytest.mark.parametrize(
    ("note", "statement", "is_flagged"),
    [
        ("Stop Quillex.", "She takes zorbatinol.", True),
        ("Allergic to zorbatinol.", "She takes Quillex.", True),
        ("Start Quillex. Stop Vendrix.", "She takes Quillex.", False),
        ("Start zorbatinol. Stop Duozor.", "She takes zorbatinol.", False),
        ("Takes Quillex 5 mg daily and Clotnix 10 mg daily.", "She takes zorbatinol 10 mg daily.", True),
        ("Takes Quillex 5 mg daily and Clotnix 10 mg daily.", "She takes zorbatinol 5 mg daily.", False),
    ],
)
def test_the_checks_in_code_know_a_drug_by_either_name(linking, note, statement, is_flagged):
    [verdict] = Checker(Believer(linking=linking)).verify(note, [statement])
    assert verdict.flagged == is_flagged
