"""A model whose pinned stock encoder never changed names it, and holds no copy."""

import json
import shutil

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from tests.mock_hub import NAME, NEW
from tests.models.test_stock import PAIRS, probabilities

PINNED = f"{NAME}@{NEW}"
FROZEN = {"freeze": 2, "epochs": 1}


def base_of(model):
    base = json.loads((model / "biomtdnn.json").read_text())["base"]
    assert (base is None) == (model / "encoder").exists()
    return base and base["name"]


def answers(model):
    return probabilities(biomtdnn.load(model), PAIRS[:2])


@pytest.mark.parametrize("family", ["deberta-v3", "gpt2"])  # a decoder's tokenizer is changed on loading
def test_it_answers_as_the_same_run_with_a_copy_does(hub, run, encoder, family):
    folder = hub.commits[NEW] = encoder(family, nli_head=family != "gpt2")
    named = run("named", encoder=PINNED, **FROZEN) / "model"
    copied = run("copied", encoder=folder, **FROZEN) / "model"
    assert (base_of(named), base_of(copied)) == (PINNED, None)
    shutil.rmtree(hub.snapshot.parents[1])  # as on another machine
    np.testing.assert_array_equal(answers(named), answers(copied))


@pytest.mark.parametrize(
    "changes",
    [
        {"encoder": f"{NAME}@main"},
        {"freeze": 1},
        {"freeze": None, "lora": {"rank": 2}},
        {"weights": "bf16", "precision": "bf16"},
    ],
    ids=["unpinned", "a trained layer", "lora", "rounded"],
)
def test_any_other_encoder_is_copied(hub, run, changes):
    assert base_of(run(**{"encoder": PINNED} | FROZEN | changes) / "model") is None


def test_it_trains_further_exports_and_joins_an_ensemble(hub, run, tiny_tasks, tmp_path):
    first = run("first", encoder=PINNED, **FROZEN) / "model"
    frozen = run("frozen", encoder=None, init_from=str(first), **FROZEN) / "model"
    thawed = run("thawed", encoder=None, init_from=str(first), epochs=1) / "model"
    assert (base_of(frozen), base_of(thawed)) == (PINNED, None)

    joining = [str(frozen), str(thawed), "--task", tiny_tasks["nli"], "--output", str(tmp_path / "both")]
    assert main(["ensemble", *joining]) == 0
    mean = np.mean([answers(frozen), answers(thawed)], axis=0)
    np.testing.assert_allclose(answers(tmp_path / "both/model"), mean, atol=1e-5)

    assert main(["export", str(first), str(tmp_path / "hf"), "--format=hf"]) == 0
    np.testing.assert_allclose(answers(tmp_path / "hf"), answers(first), atol=1e-5)


def test_the_cache_serves_with_no_network_and_a_damaged_or_missing_base_is_named(hub, run):
    model = run(encoder=PINNED, epochs=0) / "model"
    hub.is_down = True
    hub.requests.clear()
    assert biomtdnn.load(model).tasks and not hub.requests

    weights = load_file(file := hub.snapshot / "model.safetensors")
    weights = {name: value.clone() for name, value in weights.items()}
    weights["bert.embeddings.word_embeddings.weight"][-1, -1] += 1e-3
    file.unlink()
    save_file(weights, file)
    with pytest.raises(BiomtdnnError, match=r"has other weights.*--force-download"):
        biomtdnn.load(model)

    shutil.rmtree(hub.snapshot.parents[1])
    remedy = rf"`hf download {NAME} --revision {NEW}`.*no network.*biomtdnn pack"
    with pytest.raises(BiomtdnnError, match=remedy):
        biomtdnn.load(model)


def test_a_pinned_second_reader_is_named_and_is_fetched_as_the_model_loads(hub, run, encoder):
    folder = hub.commits[NEW] = encoder(nli_head=True)
    changes = {"epochs": 0, "checker": {"doubtful": [0, 1]}}
    named = run("named", second_reader=PINNED, **changes) / "model"
    copied = run("copied", second_reader=folder, **changes) / "model"
    assert [(one / "second-reader").exists() for one in (named, copied)] == [False, True]
    shutil.rmtree(hub.snapshot.parents[1])  # as on another machine
    model = biomtdnn.load(named)
    assert (hub.snapshot / "model.safetensors").exists()
    alone = biomtdnn.load(named, second_reader="none")
    verdicts = [
        one.verify("She has a fever.", "She is hot.") for one in (model, biomtdnn.load(copied), alone)
    ]
    assert verdicts[0] == verdicts[1] != verdicts[2]
