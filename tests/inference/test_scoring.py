"""Scoring on a device with little memory. A fake stands in for it, since CI has no GPU."""

import numpy as np
import pytest
import torch

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.features.pieces.batches import PieceFeatures
from tests.tiny import TEXT_PAIRS

PAIRS = [(" ".join([first] * repeats), second) for repeats in (1, 3, 2) for first, second in TEXT_PAIRS]


@pytest.fixture
def device(monkeypatch):
    """It refuses a batch of more than `room` tokens, and lists the sizes that it was offered."""
    make_batch = PieceFeatures.batch

    class Device:
        room, offered = np.inf, []

    def batch(features, rows, place):
        Device.offered.append(features.lengths(rows).sum())
        if Device.offered[-1] > Device.room:
            raise torch.OutOfMemoryError
        return make_batch(features, rows, place)

    monkeypatch.setattr(PieceFeatures, "batch", batch)
    return Device


def probabilities(model):
    return [list(answer.probabilities.values()) for answer in model.predict(PAIRS)]


def test_batches_shrink_until_they_fit_and_stay_so(encoder, device):
    model = biomtdnn.load(encoder(nli_head=True), precision="fp32")
    expected = probabilities(model)
    device.room = max(device.offered) // 3
    np.testing.assert_allclose(probabilities(model), expected, atol=1e-6)
    device.offered.clear()
    probabilities(model)
    assert max(device.offered) <= device.room


def test_a_row_that_fits_in_no_batch_gets_a_message_and_slows_no_later_call(encoder, device):
    model = biomtdnn.load(encoder(nli_head=True), precision="fp32")
    probabilities(model)
    usual, device.room = device.offered.copy(), 1
    with pytest.raises(BiomtdnnError, match="out of memory"):
        probabilities(model)
    device.room, device.offered = np.inf, []
    probabilities(model)
    assert device.offered == usual
