"""A packed model opens with no network and no cache, and the Dockerfile's command serves it."""

import importlib.metadata
import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.files import packs
from biomtdnn.models.encoders.bare import Bare
from biomtdnn.models.manifest import read_manifest
from biomtdnn.models.saved import load_model
from biomtdnn.models.sentence_encoder import open_sentence_encoder
from biomtdnn.server import listening
from tests.mock_hub import NAME, NEW, OLD, serve_hub
from tests.reviewing import NOTE, SUMMARY, write_table

ROOT = Path(__file__).parents[2]
READER, INNER = "c" * 40, "d" * 40


@pytest.fixture(scope="module")
def packed(settings, encoder, snomed, tmp_path_factory):
    """A packed model with its review before packing. All else that it was made from is then deleted."""
    made, folder = tmp_path_factory.mktemp("made"), tmp_path_factory.mktemp("site") / "a packed model"
    with pytest.MonkeyPatch.context() as patch:
        hub = serve_hub(encoder, made, patch)
        patch.setattr(packs, "_opened", [])
        hub.commits |= dict.fromkeys((READER, INNER), encoder(nli_head=True))
        hub.refs |= {READER: READER, INNER: INNER}
        frozen = settings | {"freeze": 2, "epochs": 0}
        terminology = biomtdnn.build_terminology(snomed, made / "terminology").folder
        own = {"terminology": str(terminology), "knowledge": {"method": "facts"}, "encoder": f"{NAME}@{NEW}"}
        own |= {"checker": {"doubtful": [0, 1], "sentence_encoder": f"{NAME}@{OLD}"}}
        biomtdnn.train("finetune-open", **frozen | own, second_reader=f"{NAME}@{READER}", output=made / "run")
        biomtdnn.train("finetune-open", **frozen | {"encoder": f"{NAME}@{INNER}"}, output=made / "inner")
        (made / "inner/model").rename(made / "run/model/inner")
        review = biomtdnn.load(made / "run/model").review(NOTE, SUMMARY)
        shutil.rmtree(made / "cache")  # packing downloads what it lacks
        assert main(["pack", str(made / "run/model"), str(made / "packed")]) == 0
    shutil.move(made / "packed", folder)
    shutil.rmtree(made)
    return folder, review


@pytest.fixture(autouse=True)
def site(hub, tmp_path, monkeypatch):
    """As a new process with empty caches, where any try at the network, or write to a cache, is a failure."""
    hub.is_down = True
    monkeypatch.setattr(packs, "_opened", [])
    monkeypatch.setenv("BIOMTDNN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("The network was tried."))
    open_sentence_encoder.cache_clear()
    yield
    open_sentence_encoder.cache_clear()
    assert not hub.requests and not (tmp_path / "cache").exists()


def test_it_gives_the_same_review(packed):
    folder, review = packed
    model = biomtdnn.load(folder)
    assert model.review(NOTE, SUMMARY) == review
    assert isinstance(model._engine.system.model.encoder.transformer, Bare)  # so it starts quickly
    assert review.model["second_reader"]["encoder"] == f"{NAME}@{READER}"
    assert not any(path.is_symlink() for path in folder.rglob("*"))


def test_a_model_in_a_subfolder_finds_its_base(packed):
    assert read_manifest(packed[0] / "inner").base.name == f"{NAME}@{INNER}"
    packs._opened.clear()
    assert load_model(packed[0] / "inner").model.encoder


@pytest.mark.parametrize("command", ["review", "explain", "export", "pack", "train"])
def test_commands_open_it(packed, tiny_tasks, tmp_path, command):
    model, out = str(packed[0]), str(tmp_path / "out")
    training = [
        f"init_from={model}",
        f"tasks={tiny_tasks['nli']}",
        "epochs=0",
        "terminology=null",
        "encoder=null",
    ]
    arguments = {
        "review": [model, str(write_table(tmp_path / "rows.csv", [("1", NOTE, SUMMARY)])), "--output", out],
        "explain": [model, NOTE, SUMMARY],
        "export": [f"{model}/inner", out, "--format=hf"],
        "pack": [model, out],
        "train": ["finetune-open", *training, f"output={out}"],
    }
    assert main([command, *arguments[command]]) == 0


def test_a_file_that_was_damaged_on_the_way_is_named(packed, tmp_path):
    folder = shutil.copytree(packed[0], tmp_path / "copy")
    [weights] = folder.glob(f"packed/*{READER}/model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4] + b"\1\2\3\4")
    with pytest.raises(BiomtdnnError, match=f"{READER}.model.safetensors is damaged"):
        biomtdnn.load(folder)


def test_refusals_write_nothing(packed, encoder, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("Mine.")
    for model, folder, said in [
        (packed[0], tmp_path, "already exists"),
        (packed[0], packed[0] / "again", "inside the model"),
        (encoder(), tmp_path / "out", "is a stock one"),
        (tmp_path, tmp_path / "out", "not a saved model"),
    ]:
        assert main(["pack", str(model), str(folder)]) == 1
        assert said in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_images_command_needs_a_key_and_serves_the_folder(packed, monkeypatch, capsys):
    [entry_point] = re.findall(r"^ENTRYPOINT (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    _, *words = (str(packed[0]) if word == "/model" else word for word in json.loads(entry_point))
    monkeypatch.delenv("BIOMTDNN_API_KEY", raising=False)
    assert main(words) == 1 and "BIOMTDNN_API_KEY" in capsys.readouterr().err

    apps = []
    monkeypatch.setenv("BIOMTDNN_API_KEY", "sesame")
    monkeypatch.setattr(listening, "run", lambda app, _: apps.append(app))
    assert main([*words, "--host=127.0.0.1", "--port=0"]) == 0
    client, body = TestClient(apps[0]), {"note": NOTE, "summary": SUMMARY}
    assert client.post("/review", json=body).status_code == 401
    reply = client.post("/review", json=body, headers={"Authorization": "Bearer sesame"})
    assert reply.json() == packed[1].to_dict()


def test_the_image_is_sent_what_the_wheel_needs_and_no_more():
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    values = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = values["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {*wheel["packages"], *wheel["force-include"], values["project"]["readme"]}
    sent = {line[1:] for line in lines if line.startswith("!")}
    assert "*" in lines and sent == needed | {"pyproject.toml", "constraints.txt", "LICENSE"}


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"biomtdnn {importlib.metadata.version('biomtdnn')}\n"
