import json

import networkx as nx
import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import biomtdnn
from biomtdnn import BiomtdnnError
from tests.knowledge.invented import SCTID
from tests.tiny import STOCK_LABELS, TEXT_PAIRS, weights


def probabilities(folder, task=None, **options):
    answers = biomtdnn.load(folder / "model", **options).predict(TEXT_PAIRS, task)
    return np.array([[answer.probabilities[label.lower()] for label in STOCK_LABELS] for answer in answers])


@pytest.fixture
def reordered(tiny_tasks, tmp_path):
    """The tiny inference task under another name, with its labels in another order."""
    rows = tiny_tasks["nli"].replace(".yaml", "-train.jsonl")
    spec = {"type": "pair", "labels": ["neutral", "contradiction", "entailment"], "splits": {"train": rows}}
    (tmp_path / "clinical.v2.yaml").write_text(json.dumps(spec))
    return [tmp_path / "clinical.v2.yaml"]


@pytest.mark.parametrize("knowledge", [False, True])
@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert"])
def test_a_stock_head_is_inherited_by_label_name_and_the_branch_leaves_it_alone(
    run, encoder, snomed, family, knowledge
):
    folder = encoder(family, nli_head=True)
    inputs = AutoTokenizer.from_pretrained(folder)(
        *map(list, zip(*TEXT_PAIRS, strict=True)), padding=True, return_tensors="pt"
    )
    expected = (
        AutoModelForSequenceClassification.from_pretrained(folder)(**inputs).logits.softmax(-1).detach()
    )
    terminology = snomed if knowledge else None
    actual = probabilities(run(encoder=folder, epochs=0, terminology=terminology, calibrate=False))
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("design", ["linear", "san"])
def test_the_multi_task_head_is_inherited_and_the_others_are_left_behind(
    run, tiny_tasks, reordered, snomed, design
):
    first = run("first", tasks=list(tiny_tasks.values()), pair_head=design, calibrate=False)
    second = run("second", tasks=reordered, init_from=first / "model", terminology=snomed, epochs=0)
    np.testing.assert_allclose(probabilities(second), probabilities(first, "nli"), atol=1e-6)
    assert list(biomtdnn.load(second / "model").tasks) == ["clinical.v2"]
    assert json.loads((second / "results.json").read_text())["system"].startswith("MT-DNN + knowledge")


def test_a_trained_branch_is_carried_on(run, reordered, snomed):
    first = run("first", terminology=snomed, calibrate=False)
    assert weights(first)["heads.task-nli.knowledge_columns"].any()
    second = run("second", tasks=reordered, init_from=first / "model", terminology=snomed, epochs=0)
    np.testing.assert_allclose(probabilities(second), probabilities(first), atol=1e-6)
    with pytest.raises(BiomtdnnError, match="was trained with the terminology"):
        run("third", init_from=first / "model", terminology=graph("fever", "cough"))


def test_inheriting_can_be_refused_and_a_wrong_name_is_an_error(run, encoder):
    folder = encoder("bert", nli_head=True)
    fresh, inherited = (
        run(str(head), encoder=folder, epochs=0, inherit_head=head) for head in (None, "auto")
    )
    assert not np.allclose(probabilities(fresh), probabilities(inherited), atol=1e-2)
    with pytest.raises(BiomtdnnError, match="no head 'mnli' fits"):
        run(encoder=folder, inherit_head="mnli")


def test_an_encoder_other_than_the_saved_models_is_refused(run, encoder):
    first = run("first", epochs=0)
    with pytest.raises(BiomtdnnError, match="Set one of the two to null"):
        run(init_from=first / "model", encoder=encoder("roberta"))


def graph(*names):
    made = nx.path_graph(names)
    nx.set_node_attributes(made, {name: name for name in names}, "name")
    return made


@pytest.mark.parametrize(
    ("task", "changes", "message"),
    [
        ("terms", {"terminology": graph("fever", "pain")}, "only a task that gives a pair.*terminology=null"),
        ("questions", {"hypothesis_only": True}, "would hide the text"),
    ],
)
def test_a_setting_that_cannot_apply_to_a_token_task_stops_the_run(run, more_tasks, task, changes, message):
    with pytest.raises(BiomtdnnError, match=message):
        run(tasks=[more_tasks[task]], **changes)


def test_a_terminology_that_links_nothing_stops_the_run(run):
    with pytest.raises(BiomtdnnError, match="links nothing"):
        run(terminology=graph("kuru", "yaws"))


def test_a_model_refuses_another_terminology_unless_told(run):
    folder = run(terminology=graph("fever", "cough", "pneumonia"), knowledge={"learning_rate": 0.05})
    other = graph("asthma", "diarrhea")
    with pytest.raises(BiomtdnnError, match="accept-terminology"):
        biomtdnn.load(folder / "model", terminology=other)
    assert not np.allclose(
        probabilities(folder), probabilities(folder, terminology=other, accept_terminology=True)
    )


def test_word_vectors_and_shorthand_travel_with_the_model(run, snomed, tmp_path):
    vectors, shorthand = tmp_path / "vectors.txt", tmp_path / "ward.txt"
    vectors.write_text("fever 1 0\ncough 0 1\npneumonia 1 1\ndiarrhea 2 1\nzq 3 1\n")
    shorthand.write_text("zq = pneumonia\n")
    folder = run(terminology=snomed, word_vectors=vectors, knowledge={"shorthand": shorthand})
    vectors.unlink(), shorthand.unlink()
    features = biomtdnn.load(folder / "model")._engine.reader(
        [biomtdnn.data.examples.Example("1", "zq", "cough")]
    )
    assert torch.equal(features.knowledge.vectors(np.array([0])), torch.tensor([[[0.0, 1], [3, 1]]]))

    vectors.write_text("kuru 1 0\n")
    with pytest.raises(BiomtdnnError, match="shares no word"):
        run("other", terminology=snomed, word_vectors=vectors)


def test_a_model_trained_with_another_linker_asks_for_it(run, snomed):
    class FirstWord:
        def link(self, texts):
            return [[biomtdnn.Mention(0, 2, text[:2], SCTID["Fever"], "Fever")] for text in texts]

    folder = run(terminology=snomed, linker=FirstWord(), knowledge={"learning_rate": 0.05})
    with pytest.raises(BiomtdnnError, match="another linker"):
        biomtdnn.load(folder / "model")
    assert not np.allclose(
        probabilities(folder, linker=FirstWord()), probabilities(folder, linker="dictionary")
    )
