"""What every kind of model must do."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import biomtdnn
from biomtdnn.models import kinds
from biomtdnn.models.manifest import read_manifest
from biomtdnn.models.specs import KIND_SPECS
from biomtdnn.training.loop import updates
from tests.sources import comparisons_with
from tests.tiny import FAMILIES, PAIRS, TEXT_PAIRS

# Each kind's config and changes. "encoder" names a tiny family; "terminology" and "word_vectors" are flags.
WORDS = {"word_vectors": True, "hidden_size": 24, "learning_rate": 0.01, "patience": None}
# A narrow ESIM at a high rate stalls short of a fit, at a point that varies with the processor.
ESIM = WORDS | {"hidden_size": 64, "learning_rate": 0.003, "epochs": 5}
DEFINED = ESIM | {"terminology": True}
KINDS = {family: ("finetune-open", {"encoder": family}) for family in FAMILIES} | {
    "san": ("finetune-open", {"encoder": "bert", "pair_head": "san"}),
    "knowledge": ("finetune-open", {"encoder": "roberta", "terminology": True}),
    "san-knowledge": ("finetune-open", {"encoder": "bert", "pair_head": "san", "terminology": True}),
    "facts": (
        "finetune-open",
        {"encoder": "deberta-v3", "terminology": True, "knowledge": {"method": "facts"}},
    ),
    "hypothesis-only": ("hypothesis-only", {"encoder": "bert"}),
    "features": ("features", {"encoder": "bert"}),
    "bicnn-mi": ("bicnn-mi", WORDS | {"optimizer": "adam", "epochs": 3}),
    "infersent": ("infersent", WORDS),
    "infersent-knowledge": ("infersent-knowledge", WORDS | {"terminology": True}),
    "esim": ("esim", ESIM),
    "esim-on-word-pieces": ("esim", ESIM | {"word_vectors": None, "encoder": "bert"}),
    "esim-hypothesis-only": ("esim", WORDS | {"hypothesis_only": True}),
    "esim-knowledge": ("esim-knowledge", DEFINED),
    "esim-definitions": ("esim-definitions", DEFINED),
    "esim-definitions-ablated": (
        "esim-definitions",
        DEFINED | {"definitions": {"bidirectional": False, "attention": False, "per_concept": 2}},
    ),
}
RARE_WORD = "Quenneville"  # in no vocabulary
TRAIN = [(premise.replace("Hospital", RARE_WORD), *rest) for premise, *rest in PAIRS[:15]]
NEW_PAIRS = [*TEXT_PAIRS, ("Zzyzx qwfp, 13.9 µg!", "?")]
IN_A_NEW_PROCESS = """
import json, sys, biomtdnn
folders, pairs = json.load(sys.stdin)
answers = [biomtdnn.load(folder).predict(pairs) for folder in folders]
print(json.dumps([[list(answer.probabilities.values()) for answer in one] for one in answers]))
"""


def probabilities(model, pairs):
    return np.array([list(answer.probabilities.values()) for answer in model.predict(pairs)])


@pytest.fixture(scope="module")
def runs(encoder, word_vectors, defining_terminology, tmp_path_factory):
    """For each kind, a run that is scored on its own training rows, and which weights got a gradient."""
    root, build, runs = tmp_path_factory.mktemp("contract"), updates.build_optimizer, {}
    lines = "".join(
        json.dumps(dict(zip(("premise", "hypothesis", "label"), row, strict=True))) + "\n" for row in TRAIN
    )
    # Repeated rows give many updates for few epochs, each of which ends in a checkpoint.
    (root / "train.jsonl").write_text(lines * 35)
    (root / "test.jsonl").write_text(lines)
    task = {"type": "pair", "labels": ["entailment", "neutral", "contradiction"]}
    (root / "own.yaml").write_text(
        json.dumps(task | {"splits": {"train": "train.jsonl", "test": "test.jsonl"}})
    )
    common = {"tasks": [root / "own.yaml"], "init_from": None, "epochs": 2, "batch_size": len(TRAIN)}
    common |= {"learning_rate": 5e-3, "warmup": 0.1, "decay": True, "dropout": 0, "precision": "fp32"}

    for kind, (config, changes) in KINDS.items():
        moved = {}

        def watch(model, config, moved=moved):
            for name, weight in model.named_parameters():
                moved[name] = False
                weight.register_hook(
                    lambda grad, name=name: moved.update({name: moved[name] or bool(grad.any())})
                )
            return build(model, config)

        files = {
            "encoder": changes.get("encoder") and encoder(changes["encoder"]),
            "terminology": changes.get("terminology") and defining_terminology,
            "word_vectors": changes.get("word_vectors") and word_vectors,
        }
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(updates, "build_optimizer", watch)
            results = biomtdnn.train(config, **common | changes | files, output=root / kind)
        runs[kind] = root / kind, results["tasks"]["own"]["splits"]["test"]["metrics"]["accuracy"], moved
    return runs


each_kind = pytest.mark.parametrize("kind", KINDS)


def test_every_kind_has_a_row_a_class_and_a_case_here(runs):
    trained = {read_manifest(folder / "model").model for folder, *_ in runs.values()}
    assert trained == KIND_SPECS.keys() == kinds.KINDS.keys()


def test_no_other_code_compares_anything_with_a_kinds_name():
    assert not comparisons_with(KIND_SPECS)


@each_kind
def test_a_change_to_any_file_is_refused_by_its_name(runs, kind, tmp_path):
    folder = shutil.copytree(runs[kind][0] / "model", tmp_path / "model")
    files = [path for path in folder.rglob("*") if path.is_file() and path != folder / "biomtdnn.json"]
    assert len(files) > 2
    for path in files:
        whole = path.read_bytes()
        path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
        with pytest.raises(biomtdnn.BiomtdnnError, match=re.escape(f"{path} is damaged")):
            biomtdnn.load(folder)
        path.unlink()
        with pytest.raises(biomtdnn.BiomtdnnError, match=re.escape(str(path))):
            biomtdnn.load(folder)
        path.write_bytes(whole)


@each_kind
def test_it_can_learn_a_small_set(runs, kind):
    # Without the premise, the best possible is each hypothesis's commonest label.
    labels = {text: [label for _, other, label in TRAIN if other == text] for _, text, _ in TRAIN}
    ceiling = sum(max(map(found.count, found)) for found in labels.values()) / len(TRAIN)
    if "hypothesis-only" in kind:
        assert 0.9 * ceiling < runs[kind][1] <= ceiling
    else:
        assert runs[kind][1] > 0.9 > ceiling


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "features"])
def test_every_weight_gets_a_gradient(runs, kind):
    # SAN reads the tokens, so it has no use for the pooler that other heads share.
    idle = {"encoder.pooler.dense.weight", "encoder.pooler.dense.bias"} if kind.startswith("san") else set()
    assert runs[kind][2] and {name for name, moved in runs[kind][2].items() if not moved} == idle


@each_kind
def test_the_saved_model_gives_the_runs_score(runs, kind):
    answers = biomtdnn.load(runs[kind][0] / "model").predict(pair[:2] for pair in TRAIN)
    right = [answer.label == pair[2] for answer, pair in zip(answers, TRAIN, strict=True)]
    assert np.mean(right) == pytest.approx(runs[kind][1])


def test_a_new_process_gives_the_same_predictions(runs):
    folders = [str(folder / "model") for folder, *_ in runs.values()]
    job = json.dumps([folders, NEW_PAIRS])
    done = subprocess.run([sys.executable, "-c", IN_A_NEW_PROCESS], input=job, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    for folder, found in zip(folders, json.loads(done.stdout), strict=True):
        np.testing.assert_allclose(found, probabilities(biomtdnn.load(folder), NEW_PAIRS), atol=1e-5)


@each_kind
def test_a_prediction_does_not_depend_on_its_batch_or_the_random_state(runs, kind):
    torch.manual_seed(1)
    together = probabilities(biomtdnn.load(runs[kind][0] / "model"), NEW_PAIRS)
    torch.manual_seed(2)
    model = biomtdnn.load(runs[kind][0] / "model")
    alone = np.vstack([probabilities(model, [pair]) for pair in NEW_PAIRS])
    np.testing.assert_allclose(alone, together, atol=2e-5)
    np.testing.assert_allclose(together.sum(1), 1, atol=1e-5)


@each_kind
def test_only_a_hypothesis_only_model_ignores_the_premise(runs, kind):
    pairs = [(premise, TEXT_PAIRS[0][1]) for premise, _ in TEXT_PAIRS]
    logs = np.log(probabilities(biomtdnn.load(runs[kind][0] / "model"), pairs) + 1e-30)
    assert (np.ptp(logs, axis=0).max() < 1e-4) == ("hypothesis-only" in kind)


@each_kind
def test_the_run_holds_no_pickle_no_training_text_and_no_rare_word(runs, kind):
    assert RARE_WORD in TRAIN[0][0]
    private = [RARE_WORD, *(text for row in TRAIN for text in row[:2])]
    for path in filter(Path.is_file, runs[kind][0].rglob("*")):
        is_list = path.parent.name in ("facts", "rules")
        assert path.suffix in (".json", ".safetensors", ".yaml") or is_list or not path.stat().st_size
        content = path.read_bytes().lower()
        assert not any(text.lower().encode() in content for text in private)
