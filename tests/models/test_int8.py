"""Prediction in int8, against fp32."""

import numpy as np
import pytest
import torch

import biomtdnn
from biomtdnn.data.examples import Example
from biomtdnn.models import int8
from biomtdnn.models.int8 import Int8Linear, rounded
from tests.inference.test_auto_precision import shares
from tests.tiny import TEXT_PAIRS

needs_int8 = pytest.mark.skipif(not int8.cpu_has_int8(), reason="this processor cannot multiply in int8")


@pytest.mark.parametrize("columns", [2, 7, 64])
def test_rounded_weights_cannot_overflow_sixteen_bits(columns):
    weights = torch.randn(500, columns, generator=torch.Generator().manual_seed(0))
    weights[0], weights[1] = 0, 1
    integers, scales = rounded(weights)
    assert ((integers * scales[:, None] - weights).abs() <= 0.501 * scales[:, None]).all()
    for sign in (1, -1):  # the worst input is 255 wherever a weight has this sign
        pushes = (sign * integers.int()).clamp(min=0)
        assert (255 * (pushes[:, :-1:2] + pushes[:, 1::2])).max() < 2**15


@needs_int8
@torch.no_grad()
@pytest.mark.parametrize("after", [torch.nn.Identity(), torch.nn.GELU()])
def test_a_layer_stays_close_although_a_few_channels_are_huge(after):
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(256, 48), after(torch.randn(200, 256))
    x[:, 3], x[:, 9] = x[:, 3] + 300, x[:, 9] * 40
    layer.weight[:, [3, 9]] /= 40
    expected = layer(x[100:])
    gap = Int8Linear(layer, x[:100])(x[100:].view(4, 25, -1)).flatten(0, 1) - expected
    assert gap.square().mean().sqrt() < 0.03 * expected.std(0).mean()


@needs_int8
@torch.no_grad()
def test_the_largest_inputs_and_weights_do_not_overflow():
    torch.manual_seed(0)
    layer = torch.nn.Linear(64, 2)
    layer.weight[0], layer.weight[1] = 1, -1
    typical = torch.randn(4000, 64)
    x = torch.stack([typical.mean(0) + 5, typical.mean(0) - 5, typical.mean(0)])
    torch.testing.assert_close(Int8Linear(layer, typical)(x), layer(x), rtol=0.02, atol=1e-3)


@needs_int8
@pytest.mark.parametrize("family", ["bert", "modernbert", "deberta-v3"])
def test_int8_keeps_the_answers_and_none_depends_on_its_batch(encoder, family):
    name = encoder(family, nli_head=True)
    exact, fast = (
        biomtdnn.load(name, device="cpu", precision=one, terminology="none") for one in ("fp32", "int8")
    )
    together = shares(fast)
    assert 1e-5 < np.abs(together - shares(exact)).max() < 0.1
    alone = np.concatenate([shares(fast, [pair]) for pair in TEXT_PAIRS[:12]])
    np.testing.assert_allclose(alone, together, atol=1e-6)
    own, expected = (one._engine.attention_maps(Example("1", *TEXT_PAIRS[0]))[0] for one in (fast, exact))
    np.testing.assert_allclose(own.values, expected.values, atol=0.05)
    np.testing.assert_array_equal(shares(fast), together)  # the maps took another route through the layers


@pytest.mark.parametrize(
    ("family", "packing", "able"), [("bert", False, True), ("gpt2", "auto", True), ("bert", "auto", False)]
)
def test_int8_is_refused_where_it_cannot_run(encoder, monkeypatch, family, packing, able):
    monkeypatch.setattr(int8, "cpu_has_int8", lambda: able)
    with pytest.raises(biomtdnn.BiomtdnnError, match="int8 needs"):
        biomtdnn.load(encoder(family, nli_head=True), precision="int8", packing=packing, terminology="none")


@needs_int8
def test_an_adapter_that_was_trained_for_int8_gets_it_wherever_it_runs(run, monkeypatch):
    model = run(adapter={"width": 16, "depth": 1, "int8": True}, epochs=1) / "model"

    def used(precision=None):
        return (
            biomtdnn.load(model, device="cpu", precision=precision)
            .review("No fever.", "Fever.")
            .model["precision"]
        )

    assert [used(one) for one in (None, "auto", "fp32")] == ["int8", "int8", "fp32"]
    monkeypatch.setattr(int8, "cpu_has_int8", lambda: False)
    assert used() == "fp32"
