"""A second reader is saved with a model, opened only by verify, and can be changed or left out."""

import shutil

import pytest

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main

NOTE, STATEMENTS = "She has a fever. She denies cough.", ["She has a fever."]


@pytest.fixture(scope="module")
def model(settings, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("second")
    copy = shutil.copytree(encoder("roberta", nli_head=True), folder / "stock")
    biomtdnn.train(
        "finetune-open", **settings | {"terminology": None}, second_reader=copy, output=folder / "run"
    )
    shutil.rmtree(copy)
    return folder / "run/model"


def support(model, **options):
    return biomtdnn.load(model, **options).verify(NOTE, STATEMENTS)[0].probabilities["supported"]


def test_the_saved_copy_answers_as_the_stock_model_does(model, encoder):
    assert support(model) == support(model, second_reader=encoder("roberta", nli_head=True))
    assert support(model) != pytest.approx(support(model, second_reader="none"), abs=1e-4)


def test_predicting_does_not_open_it_and_damage_to_it_is_named(model, tmp_path):
    predictor = biomtdnn.load(copy := shutil.copytree(model, tmp_path / "model"))
    (copy / "second-reader/model.safetensors").write_bytes(b"")
    assert predictor.predict([(NOTE, STATEMENTS[0])])
    with pytest.raises(BiomtdnnError, match=r"second-reader/model\.safetensors"):
        biomtdnn.load(copy)


def test_an_export_leaves_it_out_and_says_so(model, tmp_path, capsys):
    assert main(["export", str(model), str(tmp_path / "onnx"), "--format=onnx"]) == 0
    assert "--second-reader" in capsys.readouterr().err
    assert support(tmp_path / "onnx") == pytest.approx(support(model, second_reader="none"), abs=1e-4)


def test_a_model_without_a_classifier_is_refused_before_training(settings, encoder, tmp_path):
    with pytest.raises(BiomtdnnError, match="no trained classifier"):
        biomtdnn.train("finetune-open", **settings, second_reader=encoder("bert"), output=tmp_path)
    assert not (tmp_path / "model").exists()
