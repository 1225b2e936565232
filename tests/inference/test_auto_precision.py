"""precision=auto against fp32, and a model that is pickled to a worker."""

import contextlib
import pickle
import re
import shutil

import numpy as np
import pytest

import biomtdnn
from biomtdnn.cli.main import main
from biomtdnn.inference import engines
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.models.kernels import cpu_has_bf16
from tests.tiny import FAMILIES, TEXT_PAIRS


def shares(model, pairs=TEXT_PAIRS[:12]):
    return np.array([list(one.probabilities.values()) for one in model.predict(pairs)])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("native", [False, True])
def test_auto_keeps_the_answers(encoder, monkeypatch, family, native):
    if native and not cpu_has_bf16():
        pytest.skip("this processor has no bf16 instructions")
    monkeypatch.setattr(engines, "cpu_has_bf16", lambda: native)
    exact, fast = (
        biomtdnn.load(encoder(family, nli_head=True), device="cpu", precision=one) for one in ("fp32", "auto")
    )
    # Short, long and short again, since what is kept from one batch must suit the next.
    for pairs in ([("a", "b")], TEXT_PAIRS[:12], [("a", "b")]):
        np.testing.assert_allclose(shares(fast, pairs), shares(exact, pairs), atol=0.05 if native else 1e-5)
    assert fast.explain(*TEXT_PAIRS[0]).prediction.probabilities


@pytest.mark.parametrize("command", ["predict", "evaluate", "explain", "verify", "review", "serve"])
def test_every_command_has_the_default_precision_of_load(command, encoder, capsys):
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
    assert re.search(r"--precision \S+\s+default: (\w+)", capsys.readouterr().out)[1] == "fp32"
    assert load_engine(encoder(nli_head=True), Options()).precision == "fp32"


def test_an_answer_in_fp32_does_not_depend_on_what_was_asked_before(encoder):
    model = biomtdnn.load(encoder("deberta-v3", nli_head=True), device="cpu", terminology="none")
    before = shares(model, [("a", "b")])
    shares(model)
    np.testing.assert_array_equal(shares(model, [("a", "b")]), before)


def test_a_pickled_model_opens_in_another_folder_unless_it_has_changed(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (1, 2):
        biomtdnn.train("finetune-open", **settings | {"terminology": None, "seed": seed}, output=f"run{seed}")
    model = biomtdnn.load("run1/model", precision="auto", abstain_below=1)
    monkeypatch.chdir(tmp_path / "run2")
    copy = pickle.loads(sent := pickle.dumps(model))
    assert copy.predict(TEXT_PAIRS[:4]) == model.predict(TEXT_PAIRS[:4])
    shutil.copytree("model", tmp_path / "run1/model", dirs_exist_ok=True)
    with pytest.raises(biomtdnn.BiomtdnnError, match="no longer the model"):
        pickle.loads(sent)
