"""The relations method flags what joins two texts, learns a rule from it, and leaves other pairs alone."""

import numpy as np
import pytest
from transformers import AutoTokenizer

import biomtdnn
from biomtdnn.data.examples import Example
from biomtdnn.features.knowledge.joins import FLAGS, JoinFeaturizer
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.text.rules.rule_set import TextRules

DOUBTED = "doubted or another's"
FLAGGED = {
    ("She has pneumonia.", "She has a lung disease."): {("broader", "affirmed", "affirmed")},
    ("No lung disease.", "She has asthma."): {("narrower", "denied", "affirmed")},
    ("Rule out sepsis.", "No infection."): {("broader", DOUBTED, "denied")},
    ("Her mother had a heart attack.", "She had a myocardial infarction."): {
        ("synonym", DOUBTED, "affirmed")
    },
    ("Asthma. She denies pyrexia.", "Pneumonia and fever."): {
        ("sibling", "affirmed", "affirmed"),
        ("synonym", "denied", "affirmed"),
    },
    ("Asthma and pneumonia.", "She has asthma."): set(),
    ("She has asthma.", "She has sepsis."): set(),
}
# A narrower term and a broader one. The last pair is held out of training.
IS_A = [("pneumonia", "lung disease"), ("sepsis", "infection"), ("chest pain", "pain")]
HELD_OUT = "heart failure", "heart disease"


def test_flags_give_the_kind_the_direction_and_what_each_text_asserts(snomed, encoder):
    terminology = biomtdnn.open_terminology(snomed)
    pieces = WordPieces(AutoTokenizer.from_pretrained(encoder()), 64)
    featurize = JoinFeaturizer(pieces, terminology, biomtdnn.open_linker(terminology), TextRules.built_in())
    features = featurize([Example("", *pair) for pair in FLAGGED])
    rows = features.knowledge.vectors(np.arange(len(FLAGGED)))
    assert [{flag for flag, place in FLAGS.items() if row[place]} for row in rows] == list(FLAGGED.values())
    assert features.stats.coverage.pairs_with_path == 5


def pairs_of(narrow, broad):
    return {
        (f"She has {narrow}.", f"She has {broad}."): "follows",
        (f"She has {broad}.", f"She has {narrow}."): "unknown",
        (f"No {narrow}.", f"No {broad}."): "unknown",
        (f"No {broad}.", f"No {narrow}."): "follows",
    }


@pytest.fixture(scope="module")
def trained(settings, snomed, tmp_path_factory):
    """Give a run's settings and its model, in which only the flags could learn."""
    folder = tmp_path_factory.mktemp("relations")
    rows = [",".join([*pair, label]) for terms in IS_A for pair, label in pairs_of(*terms).items()]
    (folder / "is-a.csv").write_text("\n".join(["premise,hypothesis,label", *rows]))
    own = settings | {"tasks": [folder / "is-a.csv"], "terminology": snomed, "learning_rate": 1e-9}
    own |= {"knowledge": {"method": "relations", "learning_rate": 0.01}, "epochs": 4}
    biomtdnn.train("finetune-open", **own, output=folder / "run")
    return own, folder / "run/model"


def test_the_rule_that_it_learns_holds_for_unseen_concepts_and_in_a_later_run(trained, tmp_path):
    own, model = trained
    later = own | {"init_from": model, "encoder": None, "epochs": 0}
    biomtdnn.train("finetune-open", **later, output=tmp_path)
    held_out = pairs_of(*HELD_OUT)
    for folder in (model, tmp_path / "model"):
        assert [one.label for one in biomtdnn.load(folder).predict(list(held_out))] == list(held_out.values())


def test_a_flag_that_training_never_saw_changes_no_answer(trained):
    explained = biomtdnn.load(trained[1]).explain("She has asthma.", "She has pneumonia.")
    assert [path.relation for path in explained.paths] == ["sibling"]
    assert explained.prediction.probabilities == explained.without_knowledge.probabilities
