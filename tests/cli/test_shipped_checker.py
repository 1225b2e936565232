"""The name `checker`, the script that puts a model behind it, and the bundled example."""

import json
import shutil
from pathlib import Path

import pytest
import ship_checker

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.files import locations
from biomtdnn.models.manifest import read_manifest
from tests.mock_hub import NAME, NEW, serve_hub
from tests.reviewing import NOTE, SUMMARY, write_table
from tests.tiny import PAIRS, TEXT_PAIRS

FROZEN = {"freeze": 2, "epochs": 1, "terminology": "embedded", "knowledge": {"method": "facts"}}


@pytest.fixture(scope="module")
def trained(settings, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    with pytest.MonkeyPatch.context() as patch:
        serve_hub(encoder, folder, patch)
        biomtdnn.train("finetune-open", **settings | FROZEN | {"encoder": f"{NAME}@{NEW}"}, output=folder)
        yield folder / "model"


@pytest.fixture
def shipped(trained, tmp_path, monkeypatch):
    """The package's folder for the checker, with a model card and the tiny model in it."""
    monkeypatch.setattr(locations, "SHIPPED_CHECKER", folder := tmp_path / "package/checker")
    monkeypatch.chdir(tmp_path)
    folder.mkdir(parents=True)
    (folder / "README.md").write_text("A card.")
    (folder / "stale.txt").write_text("Of an earlier model.")
    ship_checker.ship(trained)
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.parent.rglob("*")}


def test_the_name_gives_the_model_that_was_shipped_whatever_its_card_says(shipped, trained):
    assert (shipped / "README.md").read_text() == "A card." and not (shipped / "stale.txt").exists()
    assert json.loads((shipped / "biomtdnn.json").read_text())["knowledge"]["places"] == ["embedded"]
    (shipped / "README.md").write_text("A better card.")
    assert biomtdnn.load("checker").predict(TEXT_PAIRS[:3]) == biomtdnn.load(trained).predict(TEXT_PAIRS[:3])


def test_it_trains_adapts_exports_and_joins_with_no_change_to_the_package(shipped, run, tiny_tasks):
    before = contents(shipped)
    child = run(encoder=None, init_from="checker", **FROZEN) / "model"
    assert read_manifest(child).stages == (("nli",), ("nli",))
    write_table(Path("rows.csv"), PAIRS, ("premise", "hypothesis", "label"))
    for command in (
        ["adapt", "checker", "rows.csv", "--output", "adapted", "epochs=1"],
        ["ensemble", "checker", str(child), "--task", tiny_tasks["nli"], "--output", "both"],
        ["export", "checker", "exported", "--format=onnx"],
    ):
        assert main(command) == 0
    for made in ("adapted/model", "both/model", "exported"):
        assert len(biomtdnn.load(made).verify(NOTE, SUMMARY)) == 2
    assert contents(shipped) == before
    with pytest.raises(BiomtdnnError, match="use init_from"):
        run("mistaken", encoder="checker")


def test_a_folder_of_that_name_wins_and_a_missing_checker_is_named(shipped, encoder):
    Path("checker").mkdir()
    with pytest.raises(BiomtdnnError, match="hides the checker that ships"):
        biomtdnn.load("checker")
    shutil.copytree(encoder(nli_head=True), "checker", dirs_exist_ok=True)
    own = biomtdnn.load("checker").predict(TEXT_PAIRS[:1])
    assert own == biomtdnn.load(encoder(nli_head=True)).predict(TEXT_PAIRS[:1])
    shutil.rmtree("checker")
    (shipped / "heads.safetensors").unlink()
    with pytest.raises(BiomtdnnError, match="trained checker is missing"):
        biomtdnn.load("checker")


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("encoder/config.json", lambda: "{}", "an encoder of its own"),
        ("large.txt", lambda: "x" * 10_000_000, "at most 10,000,000"),
        ("log.txt", lambda: f"read {Path.cwd().as_posix()}/rows.csv", "log.txt holds a path"),
        ("rules/words.txt", lambda: "", "is damaged"),
    ],
)
def test_an_unfit_model_is_refused_and_the_old_one_stays(shipped, trained, file, text, message):
    model, before = Path(shutil.copytree(trained, "model")), contents(shipped)
    (model / file).parent.mkdir(exist_ok=True)
    (model / file).write_text(text())
    with pytest.raises(BiomtdnnError, match=message):
        ship_checker.ship(model)
    assert contents(shipped) == before


def test_a_terminology_that_only_this_machine_has_is_refused(shipped, trained):
    manifest = Path(shutil.copytree(trained, "model")) / "biomtdnn.json"
    values = json.loads(manifest.read_text())
    values["knowledge"]["places"] = ["/srv/snomed.zip"]
    manifest.write_text(json.dumps(values))
    with pytest.raises(BiomtdnnError, match="path of this machine, /srv/snomed"):
        ship_checker.ship(manifest.parent)


def test_the_example_prints_the_flags_of_verify_and_writes_nothing(shipped, capsys):
    files = [locations.builtin_folder("example") / name for name in ("transcript.txt", "note.txt")]
    capsys.readouterr()
    assert main(["verify", "checker", *map(str, files)]) == 0
    verdicts = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    flagged, note, before = (
        [one for one in verdicts if one["flagged"]],
        files[1].read_text(),
        contents(shipped.parent),
    )
    assert main(["example"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert flagged and f"Flagged {len(flagged)} of 11 sentences." in printed
    for number, one in enumerate(flagged, 1):
        assert f"{number}. {note[one['start'] : one['end']]} Reason: {one['reason']}" in printed
    assert printed.endswith("biomtdnn verify checker TRANSCRIPT.txt NOTE.txt")
    assert contents(shipped.parent) == before
