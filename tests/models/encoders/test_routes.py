"""The padding-free path against stock transformers on padded batches."""

import functools

import numpy as np
import peft
import pytest
import torch
from transformers import AutoModelForSequenceClassification

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.features.pieces.packing import pack
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.models import kernels
from biomtdnn.models.encoders import attention, routes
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
    actual = ours.encoder._run(ours.encoder.route, packed, first_only)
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
def test_linear_layers_see_only_real_tokens(encoder, family):
    ours, _, padded, packed = both(encoder(family, nli_head=True))
    rows = set()
    for layer in ours.encoder.transformer.modules():
        if isinstance(layer, torch.nn.Linear):
            assert isinstance(layer, kernels.Linear)
            layer.register_forward_pre_hook(lambda _, inputs: rows.add(inputs[0][..., 0].numel()))
    ours.encoder.pooled(packed)
    rows.discard(2 * min(packed.longest, 24))  # DeBERTa's relative positions
    firsts = set() if family == "modernbert" else {len(EXAMPLES)}  # the last layer's
    assert rows == {int(padded.attention_mask.sum()), *firsts}


@pytest.mark.parametrize("family", PACKED_FAMILIES)
def test_lora_gets_the_gradients_that_it_gets_in_the_stock_model(encoder, family):
    ours, stock, padded, packed = both(encoder(family, nli_head=True))
    assert isinstance(ours.encoder.route, routes.PackedRoute)
    for model in (ours.encoder.transformer, stock.base_model):
        names = [n for n, m in model.named_modules() if isinstance(m, torch.nn.Linear) and "layer" in n]
        torch.manual_seed(0)
        peft.inject_adapter_in_model(
            peft.LoraConfig(r=2, target_modules=names, init_lora_weights=False), model
        )
    ours.head(ours.encoder.pooled(packed), packed, None)[:, 0].mean().backward()
    stock(**padded).logits.log_softmax(-1)[:, 0].mean().backward()
    theirs = dict(stock.base_model.named_parameters())
    adapters = {n: w for n, w in ours.encoder.transformer.named_parameters() if "lora_" in n}
    assert len(adapters) == 2 * len(names)
    for name, weight in adapters.items():
        torch.testing.assert_close(weight.grad, theirs[name].grad, atol=1e-4, rtol=0, msg=name)


@pytest.mark.parametrize("family", PACKED_FAMILIES)
def test_gradient_checkpointing_runs_each_layer_again_and_changes_no_gradient(encoder, family):
    ours, _, _, packed = both(encoder(family, nli_head=True))
    transformer, calls = ours.encoder.train().transformer, []
    first = next(m for n, m in transformer.named_modules() if isinstance(m, torch.nn.Linear) and "layer" in n)
    first.register_forward_pre_hook(lambda *_: calls.append(1))

    def gradients():
        torch.manual_seed(0)  # dropout is on
        calls.clear()
        return torch.autograd.grad(ours.encoder.pooled(packed).sum(), list(transformer.parameters())), len(
            calls
        )

    plain, once = gradients()
    transformer.gradient_checkpointing_enable()
    again, twice = gradients()
    assert twice == 2 * once
    torch.testing.assert_close(again, plain)


def test_an_encoder_that_cannot_pack_says_so(encoder, caplog):
    caplog.set_level("INFO", "biomtdnn")
    assert type(load_pretrained(encoder("deberta-v2")).encoder.route) is routes.PaddedRoute
    assert "length-grouped" in caplog.text


@pytest.mark.parametrize(
    ("family", "name", "broken"),
    [
        ("roberta", "first_position", lambda model: 0),
        ("bert", "attend_first", lambda query, *_: query.flatten(1)),
        ("modernbert", "attend_all", lambda query, *_: torch.nan * query),
        ("electra", "attend_all", None),
    ],
)
def test_a_packed_route_that_is_wrong_or_fails_gives_way_to_the_padded_one(
    encoder, family, name, broken, monkeypatch, caplog
):
    monkeypatch.setattr(routes, name, broken)
    ours, stock, padded, packed = both(encoder(family, nli_head=True))
    assert "so it runs padded" in caplog.text
    actual = ours.head(ours.encoder.pooled(packed), packed, None)
    torch.testing.assert_close(actual, stock(**padded).logits.log_softmax(-1), atol=1e-5, rtol=0)


def test_packing_can_be_turned_off_in_training_and_in_load(run, monkeypatch):
    packed = run("packed", dropout=0)
    expected = biomtdnn.load(packed / "model").predict(TEXT_PAIRS)
    monkeypatch.setattr(routes.BertRoute, "__init__", lambda *_: pytest.fail("the packed route was taken"))
    padded = run("padded", dropout=0, packing="false")
    for folder, packing in ((packed, False), (padded, "false")):
        actual = biomtdnn.load(folder / "model", packing=packing).predict(TEXT_PAIRS)
        for one, other in zip(actual, expected, strict=True):
            assert one.probabilities == pytest.approx(other.probabilities, abs=1e-4)
    with pytest.raises(BiomtdnnError, match=r"packing.*auto.*false"):
        biomtdnn.load(packed / "model", packing="sometimes")


@pytest.mark.parametrize("device", DEVICES)
def test_compiling_changes_nothing(encoder, device, monkeypatch):
    graphs = []
    if device == "cpu":  # traced as on a GPU, without the minutes that generating C++ takes
        backend = functools.partial(torch.compile, backend=lambda graph, _: graphs.append(graph) or graph)
        monkeypatch.setattr(torch, "compile", backend)
    ours, _, _, packed = both(encoder("bert", nli_head=True), device)
    expected = ours.encoder.pooled(packed)
    for compiled in (True, False):
        ours.encoder.set_compiled(compiled)
        torch.testing.assert_close(ours.encoder.pooled(packed), expected, atol=1e-4, rtol=0)
    assert graphs or device != "cpu"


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
