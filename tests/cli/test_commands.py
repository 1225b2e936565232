"""The commands and make targets, as a user types them."""

import io
import json
import os
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import biomtdnn
from biomtdnn.cli.main import main
from tests.cli.make import ROOT, make
from tests.data.invented import write_mediqa_zip, write_mednli_zip
from tests.tiny import TEXT_PAIRS
from tests.training.launching import free_port


@pytest.fixture(scope="module")
def model(settings, snomed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    biomtdnn.train("finetune-open", **settings | {"terminology": snomed}, output=folder)
    return str(folder / "model")


def test_help_and_early_errors_import_nothing_heavy(tmp_path):
    program = (
        "import sys; from biomtdnn.cli.main import main\n"
        "assert not {'numpy', 'pydantic'} & set(sys.modules)\n"
        "assert main(['train', 'finetune-mednli']) == 1\n"
        "assert not {'torch', 'transformers', 'datasets'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not list(tmp_path.iterdir())


def test_a_new_process_predicts_the_same_in_order(model, tmp_path):
    rows = [{"pairID": f"00{n}", "sentence1": a, "sentence2": b} for n, (a, b) in enumerate(TEXT_PAIRS)]
    done = subprocess.run(
        [sys.executable, "-m", "biomtdnn", "predict", model, "-"],
        input="".join(json.dumps(row) + "\n" for row in rows),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    expected = [
        {
            "id": row["pairID"],
            "label": answer.label,
            "probabilities": pytest.approx(answer.probabilities, abs=1e-6),
        }
        for row, answer in zip(rows, biomtdnn.load(model).predict(TEXT_PAIRS), strict=True)
    ]
    assert [json.loads(line) for line in done.stdout.splitlines()] == expected


def test_predict_takes_other_columns_and_never_leaves_half_a_file(model, tmp_path, capsys):
    source, out = tmp_path / "notes.csv", tmp_path / "out.jsonl"
    source.write_text("key;note;claim\n007;Febrile.;Has a fever.\n")
    arguments = [
        "predict",
        model,
        str(source),
        "--premise-column=note",
        "--hypothesis-column=claim",
        "--id-column=key",
    ]
    assert main([*arguments, "--output", str(out)]) == 0
    source.write_text("key;note;claim\n1;Febrile.;Has a fever.\n2;Febrile.;\n")
    assert main([*arguments, "--output", str(out)]) == 1
    assert "line 3" in capsys.readouterr().err
    assert json.loads(out.read_text())["id"] == "007"
    assert main([*arguments, "--output", str(source)]) == 1
    assert source.read_text().startswith("key")


def test_evaluate_on_the_mediqa_test_set(model, tmp_path, capsys):
    assert main(["evaluate", model, "mediqa-nli", "--location", str(write_mediqa_zip(tmp_path))]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["task"], result["split"], result["examples"]) == ("mediqa-nli", "test", 6)


def test_list_shows_tasks_and_configs(capsys):
    assert main(["list"]) == 0
    assert {"mednli", "check-covid", "finetune-mednli", "demo"} <= set(capsys.readouterr().out.split())


def test_the_demo_recipe_runs_from_an_empty_folder(encoder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    arguments = [
        "train",
        "demo",
        f"encoder={encoder('roberta', nli_head=True)}",
        "epochs=1",
        "batch_size=128",
        "freeze=1",
    ]
    assert main(arguments) == 0
    out, err = capsys.readouterr()
    assert "| MT-DNN + facts " in out and "| MT-DNN  " in out and "The patient was sweating. ->" in out
    assert "Link coverage of clinical-sample" in err
    assert list(biomtdnn.load("runs/demo/model").tasks) == ["clinical-sample"]
    assert main(arguments) == 0
    assert capsys.readouterr().err.count("finished already") == 3


def test_make_finetune_mednli_then_leaderboard(finetune_mednli, encoder, tiny_tasks, snomed, run, tmp_path):
    (tmp_path / "my $HOME's files").mkdir()
    mednli = write_mednli_zip(tmp_path / "my $HOME's files")
    settings = f"SET=output={tmp_path / 'runs'} encoder={encoder()} epochs=1"
    plain = make("finetune-mednli", f"MEDNLI={mednli}", f"SNOMED={snomed}", f"{settings} init_from=null")
    assert plain.returncode == 0, plain.stderr
    run("runs/pretrain", tasks=list(tiny_tasks.values()))
    words = [f"--snomed={snomed}", "output=runs", f"encoder={encoder()}"]
    assert finetune_mednli("--seeds=2", *words) == 0
    assert finetune_mednli(*words, "knowledge.method=facts") == 0
    table = make("leaderboard", f"RUNS={tmp_path / 'runs'}").stdout
    rows = [
        [cell.strip() for cell in line.split("|")]
        for line in table.splitlines()
        if line.startswith("| mednli")
    ]
    expected = {"MT-DNN + knowledge": "2", "MT-DNN": "2", "Single-task + knowledge": "1", "Single-task": "1"}
    assert {row[3]: row[6] for row in rows} == expected | {"MT-DNN + facts": "1"}
    assert all(row[4][0].isdigit() and row[5][0].isdigit() for row in rows)


@pytest.fixture
def finetune_mednli(tmp_path, monkeypatch):
    """Run the script of `make finetune-mednli` in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        quick = [f"--mednli={write_mednli_zip(tmp_path)}", "epochs=1"]
        quick.append("overlap=keep")  # the tiny tasks have the invented MedNLI's pairs
        monkeypatch.setattr(sys, "argv", ["finetune_mednli.py", *quick, *words])
        return runpy.run_path(str(ROOT / "scripts/finetune_mednli.py"))["main"]()

    return call


def test_a_new_output_still_starts_from_the_recipes_multi_task_model(
    finetune_mednli, run, tiny_tasks, capsys
):
    run("runs/paper/pretrain", tasks=list(tiny_tasks.values()), epochs=0)
    assert finetune_mednli("output=other", "terminology=null") == 0
    out, err = capsys.readouterr()
    assert json.loads(out.splitlines()[0])["system"] == "MT-DNN"
    assert f"The model is in {Path('other/mednli/mtdnn/no-knowledge/seed-1/model')}." in err
    suggested = [shlex.split(line)[1:] for line in err.splitlines() if line.startswith("  ")]
    assert [(words[0], main(words)) for words in suggested] == [("predict", 0), ("leaderboard", 0)]


@pytest.mark.parametrize("words", [[], ["--dry-run"], ["output=other"]])
def test_finetune_mednli_stops_without_the_multi_task_model(
    finetune_mednli, encoder, tmp_path, capsys, words
):
    assert finetune_mednli("--recipe=open", f"encoder={encoder()}", "terminology=null", *words) == 1
    out, err = capsys.readouterr()
    assert "runs/open/pretrain/model" in err
    assert "make pretrain RECIPE=open" in err and "init_from=null" in err
    assert not out and not list(tmp_path.rglob("results.json"))


@pytest.mark.parametrize(
    ("recipe", "command"),
    [("notes", "example 'my runs/model'"), ("demo", "predict 'my runs/model' ")],
)
def test_a_recipe_ends_with_its_own_scores_and_the_next_command(
    settings, tmp_path, monkeypatch, capsys, recipe, command
):
    monkeypatch.chdir(tmp_path)
    words = [f"encoder={settings['encoder']}", f"tasks={settings['tasks'][0]}", "epochs=0", "output=my runs"]
    unset = "init_from", "inherit_head", "terminology", "second_reader", "adapter", "freeze"
    words += [f"{key}=null" for key in unset]
    assert main(["train", recipe, *words]) == 0
    out = capsys.readouterr().out
    assert "| nli " in out and "MedNLI" not in out
    assert f"biomtdnn {command}" in out.splitlines()[-1]
    assert ("The patient was sweating. -> " in out) == (recipe == "demo")


def test_a_recipe_on_mednli_shows_the_published_figures_too(encoder, tmp_path, capsys):
    words = [
        f"encoder={encoder()}",
        f"locations.mednli={write_mednli_zip(tmp_path)}",
        f"output={tmp_path}/run",
    ]
    assert main(["train", "paper", *words, "init_from=null", "terminology=null", "epochs=0"]) == 0
    measured, published = capsys.readouterr().out.split("## Published")
    assert "| mednli " in measured and "81.3" in published


def test_make_finetune_mednli_without_mednli_says_where_to_get_it():
    done = make("finetune-mednli")
    assert done.returncode and "physionet.org" in done.stderr and "make demo" in done.stderr
    assert "Traceback" not in done.stderr and "single-task" not in done.stderr


def test_an_unreachable_hub_stops_the_run_before_it_makes_a_folder(tiny_tasks, tmp_path):
    environment = os.environ | {
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HUB_CACHE": str(tmp_path),
    }
    command = ["train", "pretrain-open", f"tasks={tiny_tasks['nli']}"]
    done = subprocess.run(
        [sys.executable, "-m", "biomtdnn", *command],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "set encoder=FOLDER" in done.stderr and len(done.stderr.splitlines()) == 1
    assert not (tmp_path / "runs").exists()


def test_output_is_utf8_whatever_the_code_page(model, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), encoding="cp1252"))
    assert main(["explain", model, "He has pneumonia.", "He has a lung disease."]) == 0
    assert "Pneumonia → is a → Lung disease" in written.getvalue().decode()


def test_evaluate_takes_a_threshold_for_abstaining(model, tiny_tasks, capsys):
    assert main(["evaluate", model, tiny_tasks["nli"], "--abstain-below", "1"]) == 0
    assert json.loads(capsys.readouterr().out)["abstention"] == {"below": 1, "answered": 0, "accuracy": None}


def test_make_pretrain_uses_the_whole_cpu(encoder, tiny_tasks, tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    threads = subprocess.check_output([sys.executable, "-c", "import torch; print(torch.get_num_threads())"])
    done = make("pretrain", f"SET=output={tmp_path} encoder={encoder()} tasks={tiny_tasks['nli']} epochs=0")
    assert f"threads: {int(threads)})" in done.stderr, done.stderr


@pytest.mark.parametrize(("macos", "pinned"), [("13.6.1", False), ("14.2", True)])
def test_a_mac_too_old_for_the_tested_versions_installs_by_the_ranges(macos, pinned, tmp_path, monkeypatch):
    (tmp_path / "sw_vers").write_text(f"#!/bin/sh\necho {macos}\n")
    (tmp_path / "sw_vers").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    commands = make("--dry-run", "bench").stdout
    assert "pip install" in commands and ("constraints.txt" in commands) == pinned
