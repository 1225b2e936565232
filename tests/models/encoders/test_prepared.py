"""A model that only predicts opens without transformers, and reads and answers just as it does with it."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import biomtdnn
from biomtdnn.data.examples import Example
from biomtdnn.features.pieces.packing import pack
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.inference import loading
from biomtdnn.models.encoders.bare import Bare
from biomtdnn.models.encoders.base_model import weights_fingerprint
from biomtdnn.models.encoders.prepared import load_to_predict
from biomtdnn.models.encoders.pretrained import load_pretrained
from tests.mock_hub import NAME, NEW
from tests.models.test_int8 import needs_int8

EXAMPLES = [Example("1", "She has a fever, na\u00efve [SEP] " * 5, "She is well."), Example("2", "No pain.")]
NOT_FOR_CHECKING = [
    "accelerate",
    "datasets",
    "networkx",
    "numba",
    "pandas",
    "peft",
    "scipy.optimize",
    "scipy.stats",
    "sklearn",
    "sympy",
    "torch._dynamo",
    "transformers",
]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BIOMTDNN_CACHE", str(tmp_path / "kept"))
    return tmp_path / "kept"


@torch.no_grad()
def outputs(parts):
    pieces = WordPieces(parts.tokenizer, 96).encode(EXAMPLES)
    packed, encoder = pack(pieces, np.arange(2), torch.device("cpu")), parts.encoder.eval()
    encoder.pooler.dense = torch.nn.Identity()  # a saved model has its own
    return pieces.ids.values, encoder.tokens(packed), encoder.pooled(packed)


def is_bare(parts):
    return isinstance(parts.encoder.transformer, Bare)


@pytest.mark.parametrize(("family", "is_half"), [("bert", False), ("deberta-v3", True)])
def test_bare_modules_give_what_the_stock_ones_do_with_padding(encoder, cache, tmp_path, family, is_half):
    folder = shutil.copytree(encoder(family, nli_head=is_half), tmp_path / "model")
    if is_half:
        weights = {name: one.half() for name, one in load_file(folder / "model.safetensors").items()}
        save_file(weights, folder / "model.safetensors")
    bare, stock = load_to_predict(str(folder)), load_pretrained(str(folder), packing=False)
    assert is_bare(bare) and weights_fingerprint(bare.encoder) == weights_fingerprint(stock.encoder)
    for own, expected in zip(outputs(bare), outputs(stock), strict=True):
        np.testing.assert_allclose(own, expected, atol=1e-4)


@needs_int8
@pytest.mark.parametrize("family", ["bert", "deberta-v3"])
def test_in_int8_they_give_the_very_states_on_which_an_adapter_was_trained(encoder, cache, family):
    bare, stock = load_to_predict(encoder(family)), load_pretrained(encoder(family))
    for parts in (bare, stock):
        parts.encoder.use_int8(parts.tokenizer)
    assert is_bare(bare) and torch.equal(outputs(bare)[1], outputs(stock)[1])


@pytest.mark.parametrize("change", [{"hidden_act": "relu"}, {"norm_rel_ebd": "none"}])
def test_another_layout_keeps_the_stock_modules_even_in_a_folder_that_was_bare(
    encoder, cache, tmp_path, change
):
    folder = shutil.copytree(encoder("deberta-v3"), tmp_path / "model")
    assert is_bare(load_to_predict(str(folder)))
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    assert not is_bare(load_to_predict(str(folder)))


def test_a_damaged_entry_is_made_again_and_a_cache_that_cannot_be_written_is_done_without(encoder, cache):
    load_to_predict(encoder())
    [file] = cache.glob("encoders/*/tokenizer.json")
    whole = file.read_text()
    file.write_text(whole.replace('"fever"', '"fiver"'))
    assert is_bare(load_to_predict(encoder())) and file.read_text() == whole
    shutil.rmtree(cache)
    cache.write_text("a file, not a folder")
    assert not is_bare(load_to_predict(encoder()))


@pytest.fixture
def checker(hub, run, encoder):
    """A model that is built as the shipped checker is."""
    hub.commits[NEW] = encoder("deberta-v3", nli_head=True)
    settings = {"adapter": {"layers": [1]}, "checker": {"sentence_encoder": encoder()}}
    return run(encoder=f"{NAME}@{NEW}", epochs=0, **settings) / "model"


def test_checking_imports_nothing_that_it_does_not_need_and_explaining_still_works(checker, hub, tmp_path):
    model, note = biomtdnn.load(checker), tmp_path / "note.txt"
    note.write_text("She has a fever.")
    [verdict] = model.verify(note.read_text(), note.read_text())
    program = "import sys; from biomtdnn.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    environment = os.environ | {"HF_HUB_CACHE": str(hub.snapshot.parents[2]), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-c", program, "verify", checker, note, note]
    printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    answer, modules = printed.splitlines()
    assert json.loads(answer)["support"] == pytest.approx(verdict.to_dict()["support"], abs=1e-5)
    assert set(modules.split()).isdisjoint(NOT_FOR_CHECKING)
    assert model._engine.attention_maps(EXAMPLES[0])[0].values.size


def test_the_model_for_omissions_opens_when_it_is_first_used(checker, tmp_path, monkeypatch):
    shutil.copytree(shutil.copytree(checker, tmp_path / "inner"), checker / "omissions")
    opened, load = [], loading.load_model
    monkeypatch.setattr(
        loading,
        "load_model",
        lambda folder, *rest, **more: opened.append(folder.name) or load(folder, *rest, **more),
    )
    model = biomtdnn.load(checker)
    model.verify("She has a fever.", "She is hot.")
    assert opened == ["model"]
    assert model._engine.omissions.method is model._engine.omissions.method
    assert opened == ["model", "omissions"]
