"""The heads against their equations."""

import math

import numpy as np
import pytest
import torch
from scipy.special import expit, softmax

from biomtdnn.features.pieces.packing import pack
from biomtdnn.features.pieces.wordpieces import Pieces
from biomtdnn.features.protocols import Batch
from biomtdnn.features.ragged import Ragged
from biomtdnn.models.heads import RankingHead, SanHead, SimilarityHead
from biomtdnn.models.specs import HeadSpec

LENGTHS, PREMISES, WIDTH = [7, 4, 9], [3, 2, 7], 6


@pytest.fixture
def san():
    torch.manual_seed(0)
    head = SanHead(HeadSpec(name="nli", type="pair", labels=("a", "b", "c"), design="san"), WIDTH, 2).eval()
    for weight in head.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    ids = np.zeros(sum(LENGTHS), dtype=int)
    packed = pack(
        Pieces(Ragged.of(ids, LENGTHS), ids, np.array(PREMISES), ids), np.arange(3), torch.device("cpu")
    )
    return head, (torch.randn(sum(LENGTHS), WIDTH), packed, torch.randn(3, 2))


def san_steps(head, tokens, knowledge):
    """Each example's five probability vectors, one example at a time, in float64."""
    w = {name: value.double().numpy() for name, value in head.state_dict().items()}
    joined = np.hstack([w["output.weight"], w["knowledge_columns"]])
    for rows, cut, extra in zip(tokens.double().split(LENGTHS), PREMISES, knowledge.numpy(), strict=True):
        premise, hypothesis = rows[:cut].numpy(), rows[cut:].numpy()
        state, steps = softmax(hypothesis @ w["summary.weight"][0]) @ hypothesis, []
        for _ in range(5):
            read = softmax(premise @ w["bilinear.weight"] @ state) @ premise
            features = np.concatenate([state, read, abs(state - read), state * read, extra])
            steps.append(softmax(joined @ features + w["output.bias"]))
            from_read = np.split(w["update.weight_ih"] @ read + w["update.bias_ih"], 3)
            from_state = np.split(w["update.weight_hh"] @ state + w["update.bias_hh"], 3)
            reset, keep = expit(from_read[0] + from_state[0]), expit(from_read[1] + from_state[1])
            state = keep * state + (1 - keep) * np.tanh(from_read[2] + reset * from_state[2])
        yield np.array(steps)


def test_san_is_the_mean_of_five_reads(san):
    head, (tokens, packed, knowledge) = san
    expected = np.array([steps.mean(0) for steps in san_steps(head, tokens, knowledge)])
    scores = head(tokens, packed, knowledge)
    np.testing.assert_allclose(scores.exp().detach(), expected, atol=1e-6)
    loss = head.loss(scores, Batch(targets=torch.tensor([2, 0, 1])))
    assert loss.item() == pytest.approx(-np.log(expected[[0, 1, 2], [2, 0, 1]]).sum(), rel=1e-5)


def test_san_averages_the_steps_that_survive(san, monkeypatch):
    head, (tokens, packed, knowledge) = san
    kept = torch.tensor([[1, 0, 0, 0, 0], [1, 1, 0, 1, 1], [0, 0, 1, 0, 1]], dtype=torch.bool)
    monkeypatch.setattr(head, "_kept_steps", lambda *_: kept)
    expected = [
        steps[mask].mean(0) for steps, mask in zip(san_steps(head, tokens, knowledge), kept, strict=True)
    ]
    np.testing.assert_allclose(head(tokens, packed, knowledge).exp().detach(), expected, atol=1e-6)


def test_san_drops_a_tenth_of_the_steps_beside_the_one_it_always_keeps(san):
    kept = san[0].train()._kept_steps(50_000, torch.device("cpu"))
    assert kept.any(1).all()
    assert 1 - kept.float().mean().item() == pytest.approx(0.1 * 4 / 5, abs=0.003)


def test_the_ranking_loss_is_the_softmax_of_the_positive_within_its_question():
    head = RankingHead(HeadSpec(name="qnli", type="ranking"), 1)
    scores, positive = torch.tensor([[2.0], [0.5], [-1.0], [1.0], [3.0]]), torch.tensor([1, 0, 0, 1, 0])
    e = math.exp
    expected = -math.log(e(2) / (e(2) + e(0.5))) - math.log(e(1) / (e(-1) + e(1) + e(3)))
    assert head.loss(
        scores, Batch(targets=positive, unit_sizes=torch.tensor([2, 3]))
    ).item() == pytest.approx(expected)


def test_the_similarity_loss_is_squared_error():
    head = SimilarityHead(HeadSpec(name="stsb", type="similarity"), 1)
    assert head.loss(torch.tensor([[1.0], [4.0]]), Batch(targets=torch.tensor([1.5, 2.0]))) == 0.25 + 4
