"""Entities and answers, against seqeval and against the stock models' own outputs."""

import json
import math
import random

import numpy as np
import pytest
import torch
import transformers
from fastapi.testclient import TestClient
from seqeval import metrics as seqeval

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.data.examples import Example
from biomtdnn.data.loading import load_split
from biomtdnn.data.task_types.span import SpanAnswering
from biomtdnn.data.task_types.tagging import Tagging, TaggingScorer
from biomtdnn.data.task_types.tokens import IGNORED, TextScores, as_objects
from biomtdnn.data.tasks import load_task
from biomtdnn.features.pieces.windows import in_windows
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.models.encoders.hub import require_reachable
from biomtdnn.models.encoders.pretrained import load_pretrained
from biomtdnn.server.app import make_app
from tests.tiny import weights
from tests.training.launching import launch

TAGGING = Tagging(("Drug", "Disease"))


def scores_that_say(task_type, examples, pieces):
    """Give the scores of a head that has learnt each example's targets by heart."""
    found = []
    for example, windows in zip(examples, in_windows(pieces, examples).windows, strict=True):
        targets = task_type.reader.token_targets(example, windows)
        width = len(task_type.outputs)
        logits = [
            20.0 * (own == 1 if own.ndim == 2 else np.eye(width)[own * (own != IGNORED)]) for own in targets
        ]
        found.append(TextScores(example.first, windows, logits))
    return as_objects(found)


def conll_examples(path, sentences):
    path.write_text("\n\n".join("\n".join(f"w{n} {tag}" for n, tag in enumerate(tags)) for tags in sentences))
    (path.parent / "task.yaml").write_text(
        f"{{type: tagging, labels: [Drug, Disease], splits: {{test: {path.name}}}}}"
    )
    return load_split(load_task(path.parent / "task.yaml"), "test").examples


def test_the_threshold_from_dev_drops_doubtful_entities_and_abstaining_only_raises_it(encoder, tmp_path):
    gold = conll_examples(tmp_path / "gold.conll", [["B-Drug", "O"]] * 100)
    said = conll_examples(tmp_path / "said.conll", [["B-Drug", "B-Disease"]] * 100)
    scores = scores_that_say(TAGGING, said, WordPieces(load_pretrained(encoder()).tokenizer, 24))
    for own in scores:
        own.logits[0][:, 3] *= (
            math.log(4 * 0.62 / 0.38) / 20
        )  # B-Disease then has 0.62 of five tags' probability
    fitted = Tagging(TAGGING.labels, thresholds=TAGGING.scorer.fit_thresholds(gold, scores))
    assert fitted.thresholds == {"Drug": 0.65, "Disease": 0.65}
    assert TAGGING.scorer.metrics(["micro_f1"], gold, scores) == {"micro_f1": pytest.approx(2 / 3)}
    assert fitted.scorer.evaluate(["micro_f1"], gold, scores, 0.1)["metrics"] == {"micro_f1": 1}
    assert [span.label for span in fitted.writer.decode(scores[0], False, 0).spans] == ["Drug"]
    assert TAGGING.scorer.fit_thresholds(gold[:99], scores[:99]) == {}


def test_a_sure_mention_keeps_the_doubtful_ones_of_the_same_words(encoder):
    said = [
        Example(
            "1", "Fever or pain or fever", None, ((0, 5, "Disease"), (9, 13, "Disease"), (17, 22, "Disease"))
        )
    ]
    [scores] = scores_that_say(TAGGING, said, WordPieces(load_pretrained(encoder()).tokenizer, 24))
    scores.logits[0][scores.windows[0].offsets[:, 0] > 5] /= 20
    assert [span.text for span in TAGGING.writer.decode(scores, False, 0.9).spans] == ["Fever", "fever"]


@pytest.mark.parametrize("seed", range(3))
def test_entity_scores_are_seqevals(encoder, tmp_path, seed):
    draw, lengths = random.Random(seed), [1, 2, 9, 30, 60] * 4
    gold, said = ([draw.choices(TAGGING.outputs, [4, 1, 1, 1, 1], k=n) for n in lengths] for _ in range(2))
    said = [
        [a if draw.random() < 0.7 else b for a, b in zip(*pair, strict=True)]
        for pair in zip(gold, said, strict=True)
    ]
    pieces = WordPieces(load_pretrained(encoder()).tokenizer, 24)
    scores = scores_that_say(TAGGING, conll_examples(tmp_path / "said.conll", said), pieces)
    measured = TAGGING.scorer.metrics(
        list(TAGGING.scorer.formulas), conll_examples(tmp_path / "gold.conll", gold), scores
    )
    assert measured == pytest.approx(
        {
            "micro_f1": seqeval.f1_score(gold, said),
            "micro_precision": seqeval.precision_score(gold, said),
            "micro_recall": seqeval.recall_score(gold, said),
            "macro_f1": seqeval.f1_score(gold, said, average="macro"),
        }
    )


@pytest.mark.parametrize("max_length", [40, 57, 512])
@pytest.mark.parametrize("family", ["bert", "roberta", "llama"])
def test_spans_come_back_at_their_own_offsets_through_any_windows(encoder, family, max_length):
    pieces = WordPieces(load_pretrained(encoder(family)).tokenizer, max_length)
    line = "\n  Naïve 😷 [SEP] pt:aspirin,  (lung disease). "
    text, places = line * 9, [(line.index("asp"), 7, "Drug"), (line.index("lung"), 12, "Disease")]
    entities = tuple(
        (n * len(line) + at, n * len(line) + at + size, kind) for n in range(9) for at, size, kind in places
    )
    [scores] = scores_that_say(TAGGING, [Example("1", text, None, entities)], pieces)
    assert len(scores.windows) > 1 or max_length == 512
    assert [(s.start, s.end, s.label) for s in TAGGING.writer.decode(scores, False, 0).spans] == list(
        entities
    )

    questions = [
        Example("q", text, "Which?", label) for label in [(), *((entity[:2],) for entity in entities)]
    ]
    for question, own in zip(questions, scores_that_say(SpanAnswering(), questions, pieces), strict=True):
        assert (
            tuple((s.start, s.end) for s in SpanAnswering().writer.decode(own, False, 0).spans)
            == question.label
        )


def test_a_window_of_white_space_alone_is_passed_over(encoder):
    text, pieces = (
        "fever" + "\r\n" * 100 + "pain",
        WordPieces(load_pretrained(encoder("roberta")).tokenizer, 32),
    )
    [scores] = scores_that_say(TAGGING, [Example("1", text, None, ((205, 209, "Disease"),))], pieces)
    assert [span.text for span in TAGGING.writer.decode(scores, False, 0).spans] == ["pain"]


def test_evaluate_counts_the_spans_that_predict_gives_and_the_server_refuses_them(run, more_tasks):
    name = "terms"
    folder = run(tasks=[more_tasks[name]], epochs=0) / "model"
    eager, shy = (biomtdnn.load(folder, abstain_below=b).evaluate(more_tasks[name], "train") for b in (0, 1))
    assert eager["metrics"] != shy["metrics"]
    reply = TestClient(make_app(load_engine(folder, Options()))).post(
        "http://localhost/predict", json={"inputs": ["a", "b"]}
    )
    assert reply.status_code == 422 and "spans" in reply.text


def test_answers_are_scored_as_squad_scores_them(encoder):
    text = "He has the lung disease, and gout."
    said = [((7, 24),), ((11, 15),), (), ((29, 33),), ()]
    gold = [((11, 23),), ((29, 33), (11, 23)), (), (), ((29, 33),)]
    said, gold = ([Example("q", text, "What?", label) for label in labels] for labels in (said, gold))
    scores = scores_that_say(SpanAnswering(), said, WordPieces(load_pretrained(encoder()).tokenizer, 64))
    expected = {"word_f1": (1 + 2 / 3 + 1) / 5, "exact_match": 2 / 5}
    assert SpanAnswering().scorer.metrics(list(expected), gold, scores) == pytest.approx(expected)
    assert SpanAnswering().scorer.evaluate(["exact_match"], gold, scores, 1.1)["metrics"] == {
        "exact_match": 2 / 5
    }
    assert SpanAnswering().scorer.evaluate(["word_f1"], gold, scores, 1.1)["metrics"] == {"word_f1": 2 / 5}


@pytest.mark.parametrize(
    ("name", "family"), [("terms", "deberta-v3"), ("terms", "modernbert"), ("questions", "deberta-v3")]
)
def test_a_token_head_learns_and_its_export_starts_another_run(
    run, encoder, more_tasks, tmp_path, name, family
):
    settings = {"tasks": [more_tasks[name]], "max_length": 48, "dropout": 0}
    folder = run(encoder=encoder(family), epochs=30, eval_steps=999, learning_rate=2e-3, **settings)
    learnt = biomtdnn.load(folder / "model").evaluate(more_tasks[name], "train")["metrics"]
    assert next(iter(learnt.values())) > 0.9
    assert main(["export", str(folder / "model"), str(tmp_path / "hf"), "--format=hf"]) == 0
    again = run("again", encoder=str(tmp_path / "hf"), epochs=0, **settings)
    assert biomtdnn.load(again / "model").evaluate(more_tasks[name], "train")["metrics"] == pytest.approx(
        learnt
    )


def test_an_exported_tagger_keeps_its_threshold(run, more_tasks, tmp_path, monkeypatch):
    monkeypatch.setattr(
        TaggingScorer, "fit_thresholds", lambda self, *_: dict.fromkeys(self.reader.labels, 0.95)
    )
    folder = run(tasks=[more_tasks["terms"]], epochs=0)
    assert main(["export", str(folder / "model"), str(tmp_path / "hf"), "--format=hf"]) == 0
    for model in (
        folder / "model",
        tmp_path / "hf",
    ):  # an untrained head tags most words, and is sure of none
        assert biomtdnn.load(model).predict(["She has a fever and pain in the lung."])[0].spans == ()


def test_two_processes_learn_the_new_types_as_one_does(settings, more_tasks, tmp_path):
    job = settings | {"tasks": list(more_tasks.values()), "dropout": 0, "optimizer": "adamax", "epochs": 1}
    for ranks in (1, 2):
        assert [status for status, _ in launch(job, tmp_path / str(ranks), ranks)] == [0] * ranks
    one, two = (weights(tmp_path / ranks) for ranks in "12")
    for name in [name for name in one if name.endswith("weight")]:
        torch.testing.assert_close(two[name], one[name], atol=1e-4, rtol=0, msg=name)
    one, two = (json.loads((tmp_path / ranks / "results.json").read_text())["history"][0] for ranks in "12")
    assert two["dev_loss"] == pytest.approx(one["dev_loss"], abs=1e-4)


def stock(name, auto_class):
    try:
        require_reachable(name)
    except BiomtdnnError as error:
        pytest.skip(str(error))
    return auto_class.from_pretrained(name), transformers.AutoTokenizer.from_pretrained(name)


@pytest.mark.hub
def test_a_stock_tagger_gives_its_pipelines_entities():
    model, tokenizer = stock(name := "dslim/bert-base-NER", transformers.AutoModelForTokenClassification)
    pipeline = transformers.pipeline("ner", model, tokenizer=tokenizer, aggregation_strategy="first")
    texts = [
        "Dr. Wojciechowski of the Mayo Clinic in Rochester, Minnesota, reviewed the Framingham study.",
        "  Pfizer and the World Health Organization met in São Paulo (Brazil).",
        "no names here",
    ]
    for text, ours in zip(texts, biomtdnn.load(name).predict(texts), strict=True):
        expected = [(one["start"], one["end"], one["entity_group"]) for one in pipeline(text)]
        assert [(span.start, span.end, span.label) for span in ours.spans] == expected
        assert [span.probability for span in ours.spans] == pytest.approx(
            [o["score"] for o in pipeline(text)], abs=1e-4
        )


@pytest.mark.hub
@pytest.mark.real_data
@torch.no_grad()
def test_a_stock_reader_gives_the_best_span_of_its_own_logits(real_data):
    name = "distilbert/distilbert-base-cased-distilled-squad"
    model, tokenizer = stock(name, transformers.AutoModelForQuestionAnswering)
    examples = load_split(load_task(real_data / "xquad/xquad.en.json", "test"), "test").examples
    assert len(examples) == 1190
    examples = [example for example in examples[::100] if len(example.first) < 1500]  # within one window
    for example, ours in zip(
        examples, biomtdnn.load(name).predict([(e.first, e.second) for e in examples]), strict=True
    ):
        inputs = tokenizer(example.second, example.first, return_tensors="pt")
        found, own = model(**inputs), [n for n, side in enumerate(inputs.sequence_ids()) if side == 1]
        starts, ends = found.start_logits[0].tolist(), found.end_logits[0].tolist()
        _, first, last = max((starts[i] + ends[j], i, j) for i in own for j in own if 0 <= j - i < 30)
        assert (ours.spans[0].start, ours.spans[0].end) == (
            inputs.token_to_chars(first).start,
            inputs.token_to_chars(last).end,
        )
