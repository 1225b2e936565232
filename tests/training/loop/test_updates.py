"""Training against a plain PyTorch loop over the stock model."""

import json

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import biomtdnn
from biomtdnn.models import kernels
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.loop.optimizers import PaperAdamax, clip_within_step
from biomtdnn.training.loop.schedule import Schedule
from biomtdnn.training.loop.updates import Updater
from tests.tiny import FAMILIES, PAIRS, STOCK_LABELS, weights


def test_a_run_gives_the_weights_of_a_plain_padded_loop(run, encoder):
    """This covers packing, accumulation, clipping, the schedule, and the embedding rows that no text uses."""
    folder, changes = encoder("bert", nli_head=True), {"epochs": 1, "batch_size": 8, "warmup": 0.4}
    ours = weights(run(encoder=folder, dropout=0, accumulation=3, weight_decay=5, **changes))

    stock, tokenizer = (
        AutoModelForSequenceClassification.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )
    matrices, others = ([w for w in stock.parameters() if (w.ndim > 1) == side] for side in (True, False))
    optimizer = torch.optim.AdamW(
        [{"params": matrices, "weight_decay": 5}, {"params": others, "weight_decay": 0}]
    )
    batches = Schedule({"nli": 33}, TrainConfig(output="", tasks="nli", **changes)).epoch(0)
    for (_, rows), factor in zip(batches, [0.5, 1, 1, 2 / 3, 1 / 3], strict=True):
        first, second, labels = map(list, zip(*(PAIRS[row] for row in rows), strict=True))
        targets = torch.tensor([STOCK_LABELS.index(label.upper()) for label in labels])
        stock(**tokenizer(first, second, padding=True, return_tensors="pt"), labels=targets).loss.backward()
        torch.nn.utils.clip_grad_norm_(stock.parameters(), 1.0)
        for group in optimizer.param_groups:
            group["lr"] = 1e-3 * factor
        optimizer.step()
        optimizer.zero_grad()

    for name, expected in stock.bert.state_dict().items():
        # A key's bias has no true gradient, and Adam magnifies the rounding noise that it gets instead.
        if not name.endswith("key.bias"):
            actual = ours[f"encoder.{name}" if name.startswith("pooler") else name]
            torch.testing.assert_close(actual, expected, atol=2e-5, rtol=0, msg=name)


@pytest.mark.parametrize("adam", [torch.optim.Adam, torch.optim.AdamW])
def test_clipping_within_the_step_is_pytorchs_clipping(adam):
    torch.manual_seed(0)
    ours, stock = ([torch.nn.Parameter(torch.ones(shape)) for shape in ((9, 5), 7, 3)] for _ in range(2))
    fused, plain = (adam(own, 0.1, weight_decay=0.1, fused=own is ours) for own in (ours, stock))
    for size, limit in ((30, 1.0), (0.01, 1.0), (3, 0.5), (3, torch.inf), (0, 1.0)):
        for one, other in zip(ours[:2], stock, strict=False):  # the third is an idle head's
            other.grad = size * torch.randn_like(one)
            one.grad = other.grad.clone()
        norms = clip_within_step(fused, limit), torch.nn.utils.clip_grad_norm_(stock, limit)
        fused.step()
        plain.step()
        torch.testing.assert_close(*norms)
        torch.testing.assert_close(ours, stock)


def test_adamax_follows_the_2019_equations():
    weight = torch.nn.Parameter(torch.tensor([1.0], dtype=torch.float64))
    optimizer = PaperAdamax([{"params": [weight], "lr": 0.1, "weight_decay": 0.01}])
    value, mean, peak = 1.0, 0.0, 0.0
    for gradient in (0.5, -2.0, 0.1):
        weight.grad = torch.tensor([gradient], dtype=torch.float64)
        optimizer.step()
        mean, peak = 0.9 * mean + 0.1 * gradient, max(0.999 * peak, abs(gradient) + 1e-6)
        value -= 0.1 * (mean / peak + 0.01 * value)
        assert weight.item() == pytest.approx(value, abs=1e-12)


@pytest.mark.parametrize("optimizer", ["adamw", "adamax"])
def test_an_update_moves_its_own_head_and_no_other(run, tiny_tasks, optimizer, monkeypatch):
    update, moves = Updater.update, []

    def watch(self, step, task, units):
        before = {name: self.model.head(name).output.weight.clone() for name in self.model.specs}
        loss = update(self, step, task, units)
        moved = [
            name for name, old in before.items() if not torch.equal(old, self.model.head(name).output.weight)
        ]
        moves.append((moved, [task.spec.name]))
        return loss

    monkeypatch.setattr(Updater, "update", watch)
    run(tasks=list(tiny_tasks.values()), optimizer=optimizer)
    assert len(moves) == 2 * (5 + 5 + 5 + 2) and all(moved == own for moved, own in moves)


def test_the_encoder_drops_out_in_every_update_and_never_in_evaluation(run, monkeypatch):
    draw, calls = kernels._dropout_mask, []
    monkeypatch.setattr(kernels, "_dropout_mask", lambda x, p: calls.append(x.ndim) or draw(x, p))
    run()
    assert calls.count(3) == 10 * (1 + 2 * 2)  # updates x (embeddings + two a layer)


def test_patience_stops_the_run_and_the_best_epoch_is_the_one_saved(run, tiny_tasks, monkeypatch, tmp_path):
    scores, kept = iter([0.2, 0.6, 0.6, 0.5, 0.9]), {}

    def scripted(*_):
        for path in (tmp_path / "run/checkpoint").glob("best-*"):
            kept[path.name] = {name: value.clone() for name, value in load_file(path).items()}
        return {"accuracy": next(scores)}, 0.0

    monkeypatch.setattr("biomtdnn.training.loop.loop.Loop._dev_figures", scripted)
    folder = run(epochs=9, patience=2, evaluate_test=False)
    results = json.loads((folder / "results.json").read_text())
    assert (len(results["history"]), results["best_epoch"]) == (4, 2)
    measured = biomtdnn.load(folder / "model").evaluate(tiny_tasks["nli"], "dev")
    assert results["tasks"]["nli"]["splits"]["dev"]["metrics"] == measured["metrics"]
    assert "test" not in results["tasks"]["nli"]["splits"]
    name = "heads.task-nli.output.weight"
    assert torch.equal(weights(folder)[name], kept["best-2.safetensors"]["model/" + name])


needs_gpu = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU"),
]


@pytest.mark.parametrize("precision", ["bf16", pytest.param("fp16", marks=needs_gpu)])
def test_mixed_precision_follows_full_precision(run, tiny_tasks, snomed, precision):
    def losses(name):
        folder = run(
            name,
            tasks=list(tiny_tasks.values()),
            terminology=snomed,
            pair_head="san",
            precision=name,
            epochs=1,
            dropout=0,
        )
        return json.loads((folder / "results.json").read_text())["history"][0]["loss"]

    mixed, full = losses(precision), losses("fp32")
    assert mixed != full
    assert mixed == pytest.approx(full, rel=0.1)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_trains_in_bf16(run, encoder, family):
    folder = run(encoder=encoder(family), precision="bf16", epochs=1)
    assert 0 < json.loads((folder / "results.json").read_text())["history"][0]["loss"]["nli"] < 5
