"""Downloads of stock models, against the mock hub."""

import json
import shutil

import huggingface_hub
import numpy as np
import pytest
import transformers

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.models.baselines.logistic import load_embedder
from tests.mock_hub import NAME, NEW, OLD
from tests.models.test_stock import PAIRS, probabilities, stock_probabilities


def assert_answers_as(model, folder):
    found = probabilities(biomtdnn.load(model, terminology="none"), PAIRS[:2])
    np.testing.assert_allclose(found, stock_probabilities(folder, PAIRS[:2]), atol=1e-5)


@pytest.mark.parametrize("lost", ["model-00002-*", "tokenizer.json", "tokenizer_config.json", "config.json"])
def test_a_partial_download_is_completed_and_then_needs_no_network(hub, tmp_path, lost):
    sharded = hub.commits[NEW] = shutil.copytree(hub.commits[NEW], tmp_path / "sharded")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(sharded)
    model.save_pretrained(sharded, max_shard_size="60KB")
    (sharded / "model.safetensors").unlink(missing_ok=True)
    huggingface_hub.snapshot_download(NAME, ignore_patterns=lost)
    assert_answers_as(NAME, sharded)
    assert list(hub.snapshot.glob(lost))
    hub.requests.clear()
    assert_answers_as(NAME, sharded)
    assert not hub.requests


def test_without_the_hub_a_partial_download_is_named_and_a_usable_one_opens(hub):
    huggingface_hub.snapshot_download(NAME, ignore_patterns="tokenizer_config.json")
    hub.is_down = True
    assert biomtdnn.load(NAME, terminology="none").tasks
    (hub.snapshot / "tokenizer.json").unlink()
    with pytest.raises(BiomtdnnError, match="only partly downloaded"):
        biomtdnn.load(NAME)


@pytest.mark.parametrize("revision", ["v1", "refs/pr/1", OLD])
def test_a_pinned_revision_is_loaded_though_a_later_one_is_at_hand(hub, revision):
    assert_answers_as(NAME, hub.commits[NEW])
    assert_answers_as(f"{NAME}@{revision}", hub.commits[OLD])
    hub.requests.clear()
    assert_answers_as(f"{NAME}@{revision}", hub.commits[OLD])
    assert not hub.requests


def test_an_encoder_a_second_reader_and_an_embedder_take_a_revision(hub, run, tmp_path):
    model = run(encoder=f"{NAME}@v1", second_reader=f"{NAME}@v1", epochs=0) / "model"
    assert json.loads((model / "biomtdnn.json").read_text())["encoder"] == f"{NAME}@v1"
    assert json.loads((model / "encoder/config.json").read_text())["model_type"] == "roberta"
    assert_answers_as(model / "second-reader", hub.commits[OLD])
    assert main(["export", str(model), str(tmp_path / "hf"), "--format=hf"]) == 0
    assert f"base_model: {NAME}\n" in (tmp_path / "hf/README.md").read_text()
    assert load_embedder(f"{NAME}@v1")[0].auto_model.config.model_type == "roberta"


def test_each_refusal_of_the_hub_gets_its_own_message(hub):
    with pytest.raises(BiomtdnnError, match="has no revision 'v9'"):
        biomtdnn.load(f"{NAME}@v9")
    with pytest.raises(BiomtdnnError, match="is not a folder"):
        biomtdnn.load("owner/other")
    hub.is_gated = True
    with pytest.raises(BiomtdnnError, match=r"is gated.*hf auth login"):
        biomtdnn.load(NAME)


def test_an_adapter_is_called_one_in_a_folder_and_on_the_hub(hub, run, tmp_path):
    folder = hub.commits[NEW] = tmp_path / "adapter"
    folder.mkdir()
    (folder / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": "owner/base"}))
    for name in (str(folder), NAME):
        with pytest.raises(BiomtdnnError, match=r"peft adapter.*merge_and_unload"):
            biomtdnn.load(name)
    with pytest.raises(BiomtdnnError, match="peft adapter"):
        run(encoder=str(folder))
