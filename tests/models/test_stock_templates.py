"""FactCG and MiniCheck, against the one text that their makers' code gives to stock transformers."""

import json

import numpy as np
import pytest
import torch
import transformers

import biomtdnn
from biomtdnn.cli.main import main
from biomtdnn.data.examples import Example
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from tests.tiny import TEXT_PAIRS

PAIRS = [("No fever.", "She has pain."), ("He has asthma.", "He has a lung disease.")]
TWO_WAY = ["not_entailment", "entailment"]
MAKERS = {
    "FactCG-DeBERTa-v3-Large": "{}\n\nChoose your answer: based on the paragraph above can we conclude that "
    '"{}"?\n\nOPTIONS:\n- Yes\n- No\nI think the answer is ',
    "MiniCheck-RoBERTa-Large": "{}</s>{}",
}


@pytest.fixture(scope="module", params=MAKERS)
def checker(request, encoder, tmp_path_factory):
    """A tiny model under the real one's name, with its unnamed labels."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder("roberta"))
    config = transformers.AutoConfig.from_pretrained(encoder("roberta"), max_position_embeddings=160)
    folder = tmp_path_factory.mktemp("checker") / request.param
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@torch.no_grad()
def makers_support(folder, pairs):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    inputs = [tokenizer(MAKERS[folder.name].format(*pair), return_tensors="pt") for pair in pairs]
    return [model(**one).logits.softmax(-1)[0, 1].item() for one in inputs]


def support(model, **options):
    return [one.probabilities["entailment"] for one in biomtdnn.load(model, **options).predict(PAIRS)]


def test_predict_and_verify_give_the_makers_input(checker):
    expected = makers_support(checker, PAIRS)
    np.testing.assert_allclose(support(checker, terminology="none", labels=TWO_WAY), expected, atol=1e-5)
    [verdict] = biomtdnn.load(checker, terminology="none").verify(PAIRS[0][0], [PAIRS[0][1]])
    odds = (expected[0] / (1 - expected[0])) ** 0.5  # a stock model is softened by a temperature of 2
    assert verdict.probabilities["supported"] == pytest.approx(odds / (1 + odds), abs=1e-3)


def test_the_input_is_kept_by_exports_training_and_a_saved_second_reader(checker, run, tmp_path):
    rows = [{"premise": a, "hypothesis": b, "label": TWO_WAY[n % 2]} for n, (a, b) in enumerate(PAIRS * 2)]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    task = {"type": "pair", "labels": TWO_WAY, "splits": {"train": "rows.jsonl"}}
    (tmp_path / "two.yaml").write_text(json.dumps(task))
    settings = {"tasks": [str(tmp_path / "two.yaml")], "epochs": 0, "max_length": 158, "calibrate": False}
    first = run(encoder=str(checker), second_reader=str(checker), **settings) / "model"
    again = run("again", encoder=None, init_from=str(first), **settings) / "model"  # as adapt does
    forms = ["hf", "onnx"] if "FactCG" in checker.name else ["hf"]  # tracing is slow
    for form in forms:
        assert main(["export", str(checker), str(tmp_path / form), f"--format={form}"]) == 0
    for model in (first / "second-reader", again, *(tmp_path / form for form in forms)):
        np.testing.assert_allclose(support(model), makers_support(checker, PAIRS), atol=1e-4)
    shown = json.dumps(MAKERS[checker.name].format("PREMISE", "HYPOTHESIS"))
    assert f"classify({shown}" in (tmp_path / "hf/README.md").read_text()


def test_a_long_premise_is_cut_and_the_question_is_kept(checker):
    reader = load_engine(checker, Options(terminology="none", labels=TWO_WAY)).reader
    pieces = reader([Example("1", " ".join(first for first, _ in TEXT_PAIRS), "It is so.")]).pieces
    after = reader.plain.pieces.tokenizer.decode(pieces.ids.values[pieces.first_lengths[0] :].tolist())
    assert pieces.truncated.all()
    assert after == MAKERS[checker.name].format("", "It is so.").removeprefix("</s>") + "</s>"
