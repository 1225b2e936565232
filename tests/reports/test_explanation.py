import json
import re
from html.parser import HTMLParser

import networkx as nx
import numpy as np
import pytest
import torch
import transformers

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.data.examples import Example
from biomtdnn.inference.explain import explanation
from biomtdnn.inference.explain.word_effects import WORDS_TO_READ, word_effects
from biomtdnn.reports.explanation import as_text
from biomtdnn.reports.explanation_page import MAX_SIDE, as_page
from tests.knowledge.invented import SCTID

PREMISE, HYPOTHESIS = "CXR showed pneumonia. No fever.", "The patient has a lung disease."
EXAMPLE = Example("1", PREMISE, HYPOTHESIS)


@pytest.fixture(scope="module")
def models(settings, tiny_tasks, snomed, word_vectors, tmp_path_factory):
    folder, changes = tmp_path_factory.mktemp("runs"), {"terminology": snomed}
    biomtdnn.train("finetune-open", **settings | changes, output=folder / "knowledge")
    biomtdnn.train(
        "finetune-open", **settings | {"tasks": list(tiny_tasks.values())}, output=folder / "plain"
    )
    small = {"tasks": [tiny_tasks["nli"]], "word_vectors": word_vectors, "hidden_size": 8, "epochs": 1}
    biomtdnn.train("esim-knowledge", **small | changes, output=folder / "esim")
    members = [str(folder / name) for name in ("knowledge", "esim")]
    assert main(["ensemble", *members, "--task", tiny_tasks["nli"], "--output", str(folder / "both")]) == 0
    return {name: str(folder / name / "model") for name in ("knowledge", "plain", "esim", "both")}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_concepts_and_paths(models, snomed):
    model = biomtdnn.load(models["knowledge"])
    found = model.explain(PREMISE, HYPOTHESIS)
    assert found.prediction == model.predict([(PREMISE, HYPOTHESIS)])[0]
    assert [(m.name, m.negated) for m in found.premise_concepts] == [("Pneumonia", False), ("Fever", True)]
    assert (found.paths[0].words, found.paths[0].relation) == (
        "Pneumonia → is a → Lung disease",
        "descendant",
    )
    graph = biomtdnn.open_terminology(snomed).graph.to_undirected()
    lengths = nx.shortest_path_length(graph, SCTID["Lung disease"])
    assert [path.distance for path in found.paths] == [
        lengths[SCTID[name]] for name in ("Pneumonia", "Fever")
    ]


def test_the_answer_without_knowledge_is_the_encoders_alone(models):
    model = biomtdnn.load(models["knowledge"])
    found = model.explain(PREMISE, HYPOTHESIS)
    assert found.without_knowledge.probabilities != pytest.approx(found.prediction.probabilities, abs=1e-6)
    assert model.explain(PREMISE, HYPOTHESIS) == found  # the model itself keeps its knowledge
    torch.nn.init.zeros_(model._engine.system.model.branch.feed_forward.weight)
    [blind] = model.predict([(PREMISE, HYPOTHESIS)])
    assert found.without_knowledge.probabilities == pytest.approx(blind.probabilities, abs=1e-6)


def test_the_shortest_paths_are_kept_and_the_rest_counted(models, monkeypatch):
    monkeypatch.setattr(explanation, "MAX_PATHS", 1)
    found = biomtdnn.load(models["knowledge"]).explain("Fever and pneumonia.", HYPOTHESIS)
    assert ([path.distance for path in found.paths], found.paths_left_out) == ([1], 1)


def test_a_words_effect_is_the_change_when_it_is_left_out(models):
    model = biomtdnn.load(models["knowledge"])
    effects = word_effects(model._engine, model._manifest.heads[0], EXAMPLE)
    pairs = [
        (PREMISE, HYPOTHESIS),
        ("CXR showed. No fever.", HYPOTHESIS),
        (PREMISE, "patient has a lung disease."),
    ]
    whole, *others = model.predict(pairs)
    expected = [whole.probabilities[whole.label] - other.probabilities[whole.label] for other in others]
    assert [effects[0][2].effect, effects[1][0].effect] == pytest.approx(expected, abs=1e-5)


def test_knowledge_maps_follow_the_equations(models):
    paths, by_row, by_column, *_ = biomtdnn.load(models["knowledge"])._engine.attention_maps(EXAMPLE)
    assert (paths.premise, paths.hypothesis) == (["pneumonia", "fever"], ["lung", "disease"])
    assert paths.values.tolist() == [[1, 1], [3, 3]]
    np.testing.assert_allclose(by_row.values, 0.5)
    np.testing.assert_allclose(by_column.values[:, 0], np.exp([-1, -3]) / np.exp([-1, -3]).sum())


def test_encoder_attention_is_stock_transformers(models):
    *_, by_row, by_column = biomtdnn.load(models["plain"])._engine.attention_maps(EXAMPLE)
    folder = f"{models['plain']}/encoder"
    stock = transformers.AutoModel.from_pretrained(folder, attn_implementation="eager")
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(PREMISE, HYPOTHESIS, return_tensors="pt")
    weights = torch.stack(stock(**inputs, output_attentions=True).attentions).mean((0, 1, 2)).detach().numpy()
    first, second = (np.array([side == wanted for side in inputs.sequence_ids()]) for wanted in (0, 1))
    np.testing.assert_allclose(by_row.values, weights[first][:, second], atol=1e-6)
    np.testing.assert_allclose(by_column.values, weights[second][:, first].T, atol=1e-6)
    assert by_row.hypothesis == ["the", "patient", "has", "a", "lung", "disease", "."]


@pytest.mark.parametrize("family", ["roberta", "modernbert", "deberta-v2", "distilbert"])
def test_every_family_has_a_map(run, encoder, family):
    model = biomtdnn.load(run(encoder=encoder(family), epochs=0) / "model")
    before = model.predict([(PREMISE, HYPOTHESIS)])
    by_row, _ = model._engine.attention_maps(EXAMPLE)
    assert "".join(by_row.hypothesis).lower() == HYPOTHESIS.replace(" ", "").lower()
    assert 0 < by_row.values.sum(1).max() < 1
    assert model.predict([(PREMISE, HYPOTHESIS)]) == before


def test_esims_coattention_is_normalised_each_way(models):
    found = {
        (m.source, m.attending): m for m in biomtdnn.load(models["esim"])._engine.attention_maps(EXAMPLE)
    }
    by_row, by_column = (found["co-attention", side] for side in ("premise", "hypothesis"))
    assert by_row.premise == ["CXR", "showed", "pneumonia", ".", "No", "fever", "."]
    np.testing.assert_allclose([by_row.values.sum(1), by_column.values.sum(0)], 1, atol=1e-5)
    assert found["paths", None].values[2].tolist() == [-1, -1, -1, -1, 1, 1, -1]


@pytest.mark.parametrize(
    ("name", "flags", "sections"),
    [
        ("knowledge", [], ["Interaction matrix", "Knowledge attention", "Encoder attention"]),
        ("plain", ["--task", "nli"], ["Encoder attention"]),
        ("plain", ["--task", "likeness"], ["Answer: score"]),
        ("esim", [], ["ESIM's co-attention", "Interaction matrix"]),
        ("both", [], ["Encoder attention of member 1", "ESIM's co-attention of member 2"]),
    ],
)
def test_the_page_stands_alone_and_shows_markup_as_text(models, tmp_path, name, flags, sections):
    premise = '<script>alert(1)</script> pneumonia <img src="x.png"> &amp; {{ 7 * 7 }} </td>'
    assert (
        main(["explain", models[name], premise, HYPOTHESIS, "--html", str(tmp_path / "p.html"), *flags]) == 0
    )
    html = (tmp_path / "p.html").read_text()
    page = Page(html)
    assert all(text in page.text for text in [premise, *sections])
    assert not {"script", "img"} & {tag for tag, _ in page.tags}
    assert [a.get("src") or a["href"] for _, a in page.tags if {"src", "href"} & set(a)] == ["data:,"]
    assert not re.search(r"url\(|@import|https?:", html)


def test_a_long_pair_gives_a_bounded_page_and_a_longer_one_is_refused(models):
    model = biomtdnn.load(models["knowledge"])
    page = Page(as_page(model.explain("pneumonia, " * 900, "fever, " * 1400), model._engine))
    assert sum(tag == "td" for tag, _ in page.tags) < 5 * MAX_SIDE**2
    assert "was cut" in page.text
    with pytest.raises(BiomtdnnError, match="use verify"):
        model.explain("pneumonia, " * 1000, HYPOTHESIS)


@pytest.mark.parametrize("name", ["knowledge", "plain", "esim"])
@pytest.mark.parametrize("side", [0, 1])
def test_a_cut_is_marked_where_the_text_stops_counting(models, name, side):
    model, pair = biomtdnn.load(models[name]), [PREMISE, HYPOTHESIS]
    pair[side] = "The patient has a cough. " * 150 + "No fever."
    found = model.explain(*pair, "nli")
    cuts = [found.premise_cut, found.hypothesis_cut]
    assert cuts[1 - side] is None

    def answer(length):
        texts = [text[:length] if number == side else text for number, text in enumerate(pair)]
        return model.predict([texts], "nli")[0]

    assert not answer(cuts[side]).truncated and answer(cuts[side] + 2).truncated
    assert f"cut after {cuts[side]:,} of its {len(pair[side]):,} characters" in as_text(found)
    if found.terminology:
        assert ("negated, after the cut",) in [(p.in_premise, p.in_hypothesis)[side] for p in found.paths]
    else:
        assert answer(cuts[side]).probabilities == pytest.approx(found.prediction.probabilities)
        shown, _, folded = as_page(found, model._engine).partition('<details class="cut">')
        assert Page(shown).text.endswith(pair[side][: cuts[side]])
        assert f"</summary>{pair[side][cuts[side] :]}</details>" in folded


def test_a_long_text_is_shaded_whole_in_few_tries(models):
    model, text = biomtdnn.load(models["plain"]), "The patient has a cough. " * 70
    first, second = word_effects(model._engine, model._manifest.head("nli"), Example("1", text, HYPOTHESIS))
    assert len(first + second) * len(f"{text} {HYPOTHESIS}".split()) <= WORDS_TO_READ
    assert ". ".join(text[run.start : run.end] for run in first) + ". " == text
    assert [HYPOTHESIS[word.start : word.end] for word in second] == HYPOTHESIS[:-1].split()


def test_a_path_says_how_each_text_mentions_its_end(models):
    model = biomtdnn.load(models["knowledge"])
    found = model.explain("Has pneumonia. No fever today. Has a fever at night.", "She has no lung disease.")
    ways = [(path.in_premise, path.in_hypothesis) for path in found.paths]
    assert ways == [(("affirmed",), ("negated",)), (("negated", "affirmed"), ("negated",))]
    assert "1  Pneumonia → is a → Lung disease [hypothesis: negated]" in as_text(found)
    assert "premise: negated / affirmed Fever →" in Page(as_page(found, model._engine)).text


def test_text_and_json(models, capsys):
    assert main(["explain", models["knowledge"], PREMISE, HYPOTHESIS]) == 0
    text = capsys.readouterr().out
    assert "Pneumonia → is a → Lung disease" in text
    assert f"fever: Fever [{SCTID['Fever']}], negated" in text
    assert main(["explain", models["knowledge"], PREMISE, HYPOTHESIS, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert f"Answer: {record['prediction']['label']}" in text
    assert f"Without knowledge: {record['without_knowledge']['label']}" in text


def test_a_single_sentence_head_is_refused(models):
    with pytest.raises(BiomtdnnError, match="reads one text"):
        biomtdnn.load(models["plain"]).explain(PREMISE, HYPOTHESIS, "topic")
