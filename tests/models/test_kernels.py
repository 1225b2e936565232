import os
import subprocess
import sys

import pytest
import torch
from scipy.stats import binomtest

from biomtdnn.models import kernels


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this PyTorch has no oneDNN")
@pytest.mark.parametrize(("inputs", "outputs", "has_bias"), [(24, 40, True), (40, 24, True), (24, 24, False)])
def test_the_onednn_layer_is_pytorchs_linear_layer(inputs, outputs, has_bias):
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(inputs, outputs, bias=has_bias), torch.randn(1, 77, inputs, requires_grad=True)
    actual, expected = kernels._OneDnnLinear.apply(x, layer.weight, layer.bias), layer(x)
    torch.testing.assert_close(actual, expected)
    leaves, direction = [x, *layer.parameters()], torch.randn(1, outputs, 77).mT
    torch.testing.assert_close(*(torch.autograd.grad(y, leaves, direction) for y in (actual, expected)))


@pytest.mark.parametrize("p", [0.05, 0.1, 0.5])
@pytest.mark.parametrize("form", [kernels.dropout, lambda x, p: kernels.Dropout(p)(x)])
def test_dropout_has_the_right_rate_scale_and_gradient(form, p):
    torch.manual_seed(0)
    x = torch.ones(1001, 333, requires_grad=True)
    y = form(x, p)
    dropped = (y == 0).flatten()
    assert binomtest(int(dropped.sum()), len(dropped), p).pvalue > 1e-3
    neighbours = dropped[:-1:2] & dropped[1::2]  # they share a draw
    assert binomtest(int(neighbours.sum()), len(neighbours), p * p).pvalue > 1e-3
    assert y.max().item() == pytest.approx(1 / (1 - p), rel=1e-4)
    y.sum().backward()
    assert torch.equal(x.grad, y)


def test_masks_follow_the_seed_and_differ_between_calls():
    def two_masks():
        torch.manual_seed(5)
        return torch.stack([kernels.dropout(torch.ones(200), 0.5) for _ in range(2)])

    assert torch.equal(two_masks(), two_masks())
    assert not torch.equal(*two_masks())


@pytest.mark.parametrize(
    ("flags", "level", "expected"),
    [
        ({"sse4a": True}, "AVX512", True),
        ({"sse4a": True}, "AVX2", False),
        ({"sse4a": False}, "AVX512", False),
        ({"neon": True}, "DEFAULT", False),
    ],
)
def test_onednn_is_chosen_on_amd_with_avx512_alone(monkeypatch, flags, level, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: level)
    assert kernels._onednn_is_faster() is expected


def test_pytorchs_own_product_is_used_if_the_private_operator_is_gone(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"sse4a": True})
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    assert not kernels._onednn_is_faster()


def test_the_kernel_caches_are_limited_by_building_a_model_and_not_by_an_import():
    program = """
import os
from biomtdnn.models.base import Model
names = "ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"
print(*map(os.environ.get, names))
Model()
print(*map(os.environ.get, names))
"""
    environment = {key: value for key, value in os.environ.items() if "CACHE_CAPACITY" not in key}
    environment["LRU_CACHE_CAPACITY"] = "7"
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["None", "7", "32", "7"], done.stderr
