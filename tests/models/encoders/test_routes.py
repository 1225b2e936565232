"""The padding-free path against stock transformers on padded batches."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification

from biomtdnn import BiomtdnnError
from biomtdnn.features.pieces.packing import pack
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.models.encoders import attention
from biomtdnn.models.encoders import routes as forwards
from biomtdnn.models.encoders.hub import require_reachable
from biomtdnn.models.encoders.pretrained import load_pretrained
from tests.tiny import EXAMPLES, FAMILIES, PACKED_FAMILIES, TEXT_PAIRS

needs_gpu = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU"),
]
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


def both(folder, device="cpu"):
    ours = load_pretrained(folder)
    ours.encoder.to(device).eval()
    ours.head.to(device).eval()
    stock = AutoModelForSequenceClassification.from_pretrained(folder, attn_implementation="eager").to(device)
    padded = ours.tokenizer(*map(list, zip(*TEXT_PAIRS, strict=True)), padding=True, return_tensors="pt").to(
        device
    )
    pieces = WordPieces(ours.tokenizer, 96).encode(EXAMPLES)
    return (
        ours,
        stock,
        padded,
        pack(pieces, np.arange(len(EXAMPLES)), torch.device(device)).to(torch.device(device)),
    )


def assert_same_gradients(ours, stock):
    theirs = dict(stock.base_model.named_parameters())
    for name, weight in ours.encoder.transformer.named_parameters():
        torch.testing.assert_close(weight.grad, theirs[name].grad, atol=1e-5, rtol=0, msg=name)
    assert max(weight.grad.abs().max() for weight in ours.encoder.transformer.parameters()) > 1e-2


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("first_only", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_outputs_and_gradients_agree(encoder, family, first_only, device):
    ours, stock, padded, packed = both(encoder(family, nli_head=True), device)
    expected = stock.base_model(**padded)[0]
    expected = expected[:, 0] if first_only else expected[padded.attention_mask.bool()]
    actual = ours.encoder._run(ours.encoder.transformer, packed, first_only, False)
    torch.testing.assert_close(actual, expected, atol=1e-5, rtol=0)
    direction = torch.randn_like(expected) / len(expected)
    for output in (actual, expected):
        (output * direction).sum().backward()
    assert_same_gradients(ours, stock)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_stock_classifier_gives_its_own_probabilities(encoder, family):
    ours, stock, padded, packed = both(encoder(family, nli_head=True))
    actual = ours.head(ours.encoder.pooled(packed), packed, None)
    torch.testing.assert_close(actual, stock(**padded).logits.log_softmax(-1), atol=1e-5, rtol=0)


@pytest.mark.parametrize("family", PACKED_FAMILIES)
def test_the_training_time_attention_agrees_too(encoder, family, monkeypatch):
    """With dropout the CPU takes other code. A rate that rounds to zero takes it and drops nothing."""
    ours, stock, padded, packed = both(encoder(family, nli_head=True))
    ours.encoder.train().set_dropout(1e-9)
    monkeypatch.setattr(attention.F, "scaled_dot_product_attention", None)
    actual = ours.head(ours.encoder.pooled(packed), packed, None)
    monkeypatch.undo()
    expected = stock(**padded).logits.log_softmax(-1)
    torch.testing.assert_close(actual, expected, atol=1e-5, rtol=0)
    for output in (actual, expected):
        output[:, 0].mean().backward()
    assert_same_gradients(ours, stock)


@pytest.mark.parametrize("family", PACKED_FAMILIES)
def test_linear_layers_see_only_real_tokens(encoder, family, monkeypatch):
    ours, _, padded, packed = both(encoder(family, nli_head=True))
    rows, linear = set(), forwards.linear
    monkeypatch.setattr(forwards, "linear", lambda x, *rest: rows.add(len(x)) or linear(x, *rest))
    ours.encoder._run(ours.encoder.transformer, packed, True, False)
    rows.discard(2 * min(packed.longest, 24))  # DeBERTa's relative positions
    assert rows == {int(padded.attention_mask.sum()), len(EXAMPLES)}


def test_an_encoder_that_cannot_pack_says_so(encoder, caplog):
    caplog.set_level("INFO", "biomtdnn")
    assert not load_pretrained(encoder("deberta-v2")).encoder.packs
    assert "length-grouped" in caplog.text


@pytest.mark.parametrize("device", DEVICES)
def test_compiling_changes_nothing(encoder, device, monkeypatch):
    if device == "cpu":  # traced as on a GPU, without the minutes that generating C++ takes
        monkeypatch.setattr(forwards, "_compile", lambda f: torch.compile(f, dynamic=True, backend="eager"))
    ours, _, _, packed = both(encoder("bert", nli_head=True), device)
    expected = ours.encoder.pooled(packed)
    ours.encoder.compiled = True
    torch.testing.assert_close(ours.encoder.pooled(packed), expected, atol=1e-4, rtol=0)


@pytest.mark.hub
@pytest.mark.parametrize("name", ["cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-xsmall"])
def test_a_real_checkpoint_gives_its_own_probabilities(name):
    try:
        require_reachable(name)
    except BiomtdnnError as error:
        pytest.skip(str(error))
    ours, stock, padded, packed = both(name)
    with torch.no_grad():
        actual = ours.head(ours.encoder.pooled(packed), packed, None).exp()
        torch.testing.assert_close(actual, stock(**padded).logits.softmax(-1), atol=1e-5, rtol=0)
    assert ours.head.spec.labels == ("contradiction", "entailment", "neutral")
