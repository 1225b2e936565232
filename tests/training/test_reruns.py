"""A run's `rerun.yaml` really repeats it, and the commands that a run suggests really work."""

import json
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import torch
import yaml

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli import next_steps
from biomtdnn.cli.main import main
from biomtdnn.experiments.recipes import is_recipe
from biomtdnn.experiments.reruns import with_parents
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import builtin_configs, read_config
from biomtdnn.training.rerun_file import write_rerun
from tests.cli.make import ROOT
from tests.mock_hub import NAME, NEW, OLD
from tests.tiny import PAIRS, weights


def assert_same_weights(first, second):
    ours, theirs = weights(Path(first)), weights(Path(second))
    assert ours.keys() == theirs.keys() and all(torch.equal(ours[name], theirs[name]) for name in ours)


def results(folder):
    return json.loads(Path(folder, "results.json").read_text())


@pytest.fixture
def home(tiny_tasks, encoder, snomed, tmp_path, monkeypatch):
    """A user's home, with their data and encoder, and the working folder below it."""
    home = tmp_path / "dr-private"
    shutil.copytree(Path(tiny_tasks["nli"]).parent, home / "work/data")
    shutil.copytree(encoder(), home / "bert")
    shutil.copyfile(snomed, home / "snomed.zip")
    monkeypatch.chdir(home / "work")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    return home


def test_a_colleague_repeats_both_stages_from_one_file(home, tmp_path, monkeypatch, caplog):
    data = home / "work/data"
    biomtdnn.train(
        "demo",
        **{"encoder": home / "bert", "terminology": home / "snomed.zip", "tasks": data / "nli.yaml"},
        **{"pretrain.tasks": [data / "topic.yaml", data / "likeness.yaml"], "pretrain.seed": 5},
        **{
            "epochs": 1,
            "seed": 3,
            "freeze": 1,
            "control": False,
            "output": home / "work/runs",
            "checker.evidence": 99,
        },
    )
    text = Path("runs/rerun.yaml").read_text()
    assert TrainConfig.model_fields.keys() - yaml.safe_load(text).keys() == {
        "init_from",
        "keep_states",
        "trackers",
    }
    for shared in (text, Path("runs/results.json").read_text()):
        assert "dr-private" not in shared and not any(one in shared for pair in PAIRS for one in pair[:2])
    assert results("runs")["versions"]["torch"] == torch.__version__

    biomtdnn.train("runs/rerun.yaml")  # here the first stage's model is at hand
    [again] = Path("reruns").iterdir()
    assert_same_weights("runs", again)

    theirs = shutil.copytree(home, tmp_path / "colleague", ignore=shutil.ignore_patterns("runs", "reruns"))
    original = shutil.move(home, tmp_path / "elsewhere") / "work/runs"
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(theirs))
    monkeypatch.chdir(theirs / "work")
    shutil.copytree(original / "model", "runs/pretrain/model")  # in the parent's place, with other weights
    Path("given.yaml").write_text(text.replace(f"torch: {torch.__version__}", "torch: 1.0.0", 1))
    repeated = biomtdnn.train("given.yaml", output="mine")
    assert_same_weights(original, "mine")
    assert_same_weights(original / "pretrain", *Path("reruns").iterdir())
    assert (repeated["experiment"], repeated["tasks"]) == tuple(
        map(results(original).get, ("experiment", "tasks"))
    )
    assert caplog.text.count("torch 1.0.0 (now ") == 1


def test_the_rerun_keeps_the_encoders_commit_after_the_hub_has_moved_on(hub, run, tmp_path):
    first = run("first", encoder=NAME, epochs=1, evaluate_test=False)
    second = run("second", encoder=NAME, init_from=first / "model", epochs=0)
    assert results(first)["encoder_revision"] == results(second)["encoder_revision"] == NEW
    run("first", encoder=NAME, epochs=1)  # which adds the test scores
    hub.refs["main"] = OLD
    shutil.rmtree(tmp_path / "cache")
    again = biomtdnn.train(first / "rerun.yaml", output=tmp_path / "again")
    assert_same_weights(first, tmp_path / "again")
    assert "metrics" in again["tasks"]["nli"]["splits"]["test"]


def test_a_linker_from_python_is_not_replaced_silently(settings, snomed, tmp_path):
    linker = biomtdnn.open_linker(biomtdnn.open_terminology(snomed))
    changes = {"terminology": snomed, "epochs": 0, "output": tmp_path / "run", "linker": linker}
    first = biomtdnn.train("finetune-facts", **settings | changes)
    with pytest.raises(BiomtdnnError, match=f"given the linker {type(linker).__name__} in Python"):
        biomtdnn.train(tmp_path / "run/rerun.yaml", output=tmp_path / "again")
    again = biomtdnn.train(tmp_path / "run/rerun.yaml", output=tmp_path / "again", linker=linker)
    assert again["settings"] == first["settings"]


def is_one_run(values):
    return not (is_recipe(values) or "ablate" in values)


@pytest.mark.parametrize("name", [one for one in builtin_configs() if is_one_run(read_config(one))])
def test_every_built_in_config_is_read_back_as_it_was(name, tmp_path):
    config = TrainConfig.parse(read_config(name), name)
    write_rerun(tmp_path, config, {"settings": {}, "versions": {}, "encoder_revision": None}, None)
    [again] = with_parents(read_config(tmp_path / "rerun.yaml"), name)
    assert again.model_copy(update=config.model_dump(include={"output", "keep_states"})) == config


def paste(printed):
    """Run the suggested calls of biomtdnn. Give the model's place, and the words of every command."""
    ending = printed[printed.rindex("The model is in ") :].splitlines()
    commands = [shlex.split(line) for line in ending if line.startswith("  ")]
    for program, *words in commands:
        assert shutil.which(program) and (program == "make" or main(words) == 0)
    return Path(ending[0].removeprefix("The model is in ")[:-1]), commands


def test_a_sweep_with_an_ensemble_suggests_the_ensemble(home, capsys):
    words = ["encoder=~/bert", "tasks=data/nli.yaml", "terminology=null", "init_from=null", "epochs=1"]
    grid = ["sweep.learning_rate=1e-3,1e-2", "seeds=2", "ensemble=true", "freeze=1", "output=my runs"]
    assert main(["train", "demo", *words, *grid]) == 0
    model, _ = paste(capsys.readouterr().out)
    assert model.parent.name == "ensemble-of-2"
    assert len((model.parent / "answers.jsonl").read_text().splitlines()) == 9
    members = [yaml.safe_load(file.read_text()) for file in sorted(model.parent.glob("rerun-*.yaml"))]
    assert [(one["seed"], one["evaluate_test"]) for one in members] == [(1, True), (2, True)]


def test_pretraining_and_adapting_end_with_commands_that_work(home, monkeypatch, capsys):
    words = ["encoder=~/bert", "tasks=data/nli-train.jsonl,data/topic.yaml", "epochs=0", "output=it's here"]
    monkeypatch.setattr(sys, "argv", ["pretrain_mtl.py", "open", *words])
    assert runpy.run_path(str(ROOT / "scripts/pretrain_mtl.py"))["main"]() == 0
    model, (_, make) = paste(capsys.readouterr().err)
    assert make[:3] == ["make", "finetune-mednli", "RECIPE=open"]
    assert (
        shlex.split(make[3].removeprefix("SET=")) == [f"init_from={model}"] == ["init_from=it's here/model"]
    )

    rows = [{"a": first, "b": second, "label": label} for first, second, label in PAIRS]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    words = ["--premise-column=a", "--hypothesis-column=b", "--task=nli-train", "--earlier=none", "epochs=0"]
    assert main(["adapt", str(model), "rows.jsonl", "--output=adapted", *words]) == 0
    assert paste(capsys.readouterr().err)[0] == Path("adapted/model")
    assert len(Path("adapted/answers.csv").read_text().splitlines()) == 1 + len(rows)


def test_the_program_is_named_as_the_users_shell_can_find_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sys, "executable", str(tmp_path / ".venv/bin/python"))
    assert next_steps.command("list") == ".venv/bin/python -m biomtdnn list"
    Path(".venv/bin").mkdir(parents=True)
    Path(".venv/bin/biomtdnn").touch(0o755)
    assert next_steps.command("list") == ".venv/bin/biomtdnn list"
    monkeypatch.setenv("PATH", str(tmp_path / ".venv/bin"))
    assert next_steps.command("list") == "biomtdnn list"


def test_an_ensemble_is_shown_at_work_on_its_target():
    config = TrainConfig(output="", tasks=("mnli-small", "rqe"), target="rqe")
    results = {"settings": {}, "tasks": {"rqe": {"splits": {"dev": {}}}}}
    [line] = next_steps._predicting(Path("both"), config, results).values()
    assert "rqe --split dev" in line and "mnli-small" not in line
