"""`biomtdnn ablate`, as a researcher types it."""

import contextlib
import io
import json
import re
import shutil
import statistics
from pathlib import Path

import pytest
import yaml

from biomtdnn.cli.main import main
from biomtdnn.experiments.ablation.record import read_predictions, read_study
from biomtdnn.experiments.ablation.runner import StudyRunner
from biomtdnn.training import trial
from biomtdnn.training.loop.checkpoints import SparingCheckpoints
from biomtdnn.training.loop.loop import Loop
from tests.tiny import PAIRS


def typed(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        status = main(list(map(str, words)))
    return status, out.getvalue(), err.getvalue()


def results(folder):
    return json.loads((folder / "results.json").read_text())


def write(path, values):
    path.write_text(yaml.safe_dump(values))
    return path


@pytest.fixture(scope="module")
def recipe(encoder, tiny_tasks):
    stage = {"epochs": 1, "batch_size": 17, "learning_rate": 3e-3}
    return {
        "pretrain": stage | {"encoder": encoder(), "tasks": [tiny_tasks["topic"]]},
        "finetune": stage | {"tasks": [tiny_tasks["nli"]], "epochs": 3, "batch_size": 6},
    }


@pytest.fixture(scope="module")
def study(recipe, snomed, tmp_path_factory):
    """Four arms over two seeds, on dev only. Gives the command, its folder and its log."""
    home = tmp_path_factory.mktemp("study")
    own = {"terminology": snomed, "seeds": 2, "ablate": {"knowledge": ["facts"], "train_rows": [12]}}
    command = ("ablate", write(home / "study.yaml", recipe | own), "evaluate_test=false")
    status, _, log = typed(*command, "--output", home / "out")
    assert status == 0, log
    return command, home / "out", log


@pytest.fixture
def copied(study, tmp_path):
    folder = shutil.copytree(study[1], tmp_path / "copy")
    return lambda *words: typed(*study[0], *words, "--output", folder), folder


def test_arms_share_their_first_stage_and_leave_answers_but_no_weights_or_text(study):
    _, folder, log = study
    record = read_study(folder)
    names = ["alone", "with topic", "with topic + facts", "with topic + facts (shuffled)"]
    assert [arm.name for arm in record.arms] == names and not record.one_first_stage
    assert [one.kind for one in record.contrasts] == ["task", "knowledge", "control"]
    assert log.count("Training ") == 4 * 2 + 2 and len(list(folder.glob("stages/*"))) == 2
    assert not list(folder.rglob("*.safetensors"))
    for run in (run for arm in record.arms for run in arm.runs):
        lines, splits = (
            read_predictions(folder, run, "dev"),
            results(folder / run.folder)["tasks"]["nli"]["splits"],
        )
        assert [(line["id"], line["gold"]) for line in lines] == [
            (str(n + 1), PAIRS[33 + n][2]) for n in range(9)
        ]
        assert statistics.fmean(line["gold"] == line["answer"] for line in lines) == pytest.approx(run.dev)
        assert splits.keys() == {"train", "dev"} and splits["train"]["examples"] == 12
    written = "".join(path.read_text() for path in folder.rglob("*.json*"))
    assert not any(premise in written for premise, *_ in PAIRS)


def test_dev_chooses_and_train_repeats_the_winner_from_its_config(study, tmp_path):
    folder, record = study[1], read_study(study[1])
    [choice] = record.choices
    means = {arm.id: statistics.fmean(run.dev for run in arm.runs) for arm in record.arms if not arm.shuffled}
    assert means[choice.arm] == pytest.approx(max(means.values()))
    assert typed("train", folder / choice.config, f"output={tmp_path}", "evaluate_test=true")[0] == 0
    [winner] = (arm for arm in record.arms if arm.id == choice.arm)
    ours = results(folder / winner.runs[0].folder)
    assert ours["history"] == results(tmp_path)["history"]
    held = json.loads((folder / winner.runs[0].folder / "held-test.json").read_text())["results"]
    assert held["tasks"] == results(tmp_path)["tasks"]


def test_opening_test_trains_nothing_and_keeps_the_choice(copied, study):
    again, folder = copied
    assert not list(folder.rglob("test.jsonl")) and read_study(folder).targets[0].splits == ("dev",)
    configs = [*folder.glob("best-*.yaml"), *folder.glob("runs/**/rerun.yaml")]

    def scoring_test():
        return [yaml.safe_load(path.read_text())["evaluate_test"] for path in configs]

    assert scoring_test() == [False] * 9
    status, _, log = again("evaluate_test=true")
    record = read_study(folder)
    assert scoring_test() == [True] * 9
    assert status == 0 and "Training " not in log and record.choices == read_study(study[1]).choices
    for run in (run for arm in record.arms for run in arm.runs):
        right = [line["gold"] == line["answer"] for line in read_predictions(folder, run, "test")]
        score = results(folder / run.folder)["tasks"]["nli"]["splits"]["test"]["metrics"]["accuracy"]
        assert len(right) == len(PAIRS) - 42 and statistics.fmean(right) == pytest.approx(score)


def test_only_a_new_arm_trains_and_a_stopped_one_resumes_to_the_same_end(copied, monkeypatch, tmp_path):
    again, folder = copied
    arms = {"rate 0.1": {"like": "alone", "set": {"learning_rate": 0.1}}, "same": {"like": "alone"}}
    words = ("seeds=1", f"ablate.arms={json.dumps(arms)}")
    status, _, log = again(*words)
    record = read_study(folder)
    assert status == 0 and log.count("Training ") == 1
    assert "'same' has the same settings as 'alone'" in record.notes[0] and len(record.contrasts) == 4
    [place] = (folder / arm.runs[0].folder for arm in record.arms if arm.name == "rate 0.1")
    whole = results(place)
    shutil.rmtree(place)

    def stop_in_the_last_epoch(loop, evaluate=Loop._evaluate):
        if len(loop.progress.history) == 2:
            raise KeyboardInterrupt
        evaluate(loop)

    with monkeypatch.context() as patch:
        patch.setattr(SparingCheckpoints, "SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(Loop, "_evaluate", stop_in_the_last_epoch)
        assert again(*words)[0] == 130
    assert "Training " not in again(*words, "--report")[2]
    assert [arm.name for arm in read_study(folder).arms if arm.runs[0].status == "pending"] == ["rate 0.1"]
    assert "Resuming after update 4 of 6" in again(*words)[2]
    assert (results(place)["history"], results(place)["tasks"]) == (whole["history"], whole["tasks"])


def test_a_report_leaves_the_test_closed_unless_it_is_asked_for(study, copied):
    command, folder = (*study[0][:2], "--report", "--output", copied[1]), copied[1]
    assert typed(*command)[0] == 0 and not list(folder.rglob("test.jsonl"))
    assert typed(*command[:2], "evaluate_test=true", *command[2:])[0] == 0 and list(
        folder.rglob("test.jsonl")
    )


def test_test_scores_that_were_not_held_train_again_and_leave_the_choice(recipe, tmp_path, monkeypatch):
    own = {"ablate": {"hold_test": False, "keep": "stages"}, "output": str(tmp_path), "seeds": 1}
    command = ("ablate", write(tmp_path / "study.yaml", recipe | own), "finetune.epochs=1")
    assert typed(*command, "evaluate_test=false")[0] == 0 and not list(tmp_path.rglob("held-test.json"))
    [choice] = read_study(tmp_path).choices
    # Another device may not repeat a run exactly. Here the loser comes out on top.
    real, winner = StudyRunner._stored_score, choice.arm.rpartition("/")[2]
    monkeypatch.setattr(
        StudyRunner,
        "_stored_score",
        lambda self, job: (dev := real(self, job)) and dev - (job.title == winner),
    )
    assert typed(*command, "ablate.keep=none")[2].count("Training ") == 2
    assert read_study(tmp_path).choices == (choice,) and len(list(tmp_path.rglob("test.jsonl"))) == 2
    assert len(list(tmp_path.glob("stages/*/model"))) == 1  # it was made to be kept


@pytest.mark.parametrize("name", ["days", "cues", "terms", "questions"])
def test_answers_of_every_type_are_kept_without_text(encoder, more_tasks, tmp_path, name):
    values = {"encoder": encoder(), "tasks": more_tasks[name], "train_rows": 8, "epochs": 1, "seeds": 1}
    assert typed("ablate", write(tmp_path / "mine.yaml", values), "--output", tmp_path)[0] == 0
    lines = read_predictions(tmp_path, read_study(tmp_path).arms[0].runs[0], "dev")
    words = set(re.findall("[a-z]+", json.dumps(lines).lower()))
    labels = {"has", "no", "is", "disease", "finding"}
    assert len(lines) == 9 and words <= {"id", "gold", "answer", "probabilities", *labels}


def test_an_arm_that_diverges_is_left_out_and_not_tried_again(copied):
    again, folder = copied
    words = ("seeds=1", "ablate.arms.wild.like=alone", "ablate.arms.wild.set.learning_rate=1e30")
    assert again(*words)[0] == 0 and "Training " not in again(*words)[2]
    record = read_study(folder)
    assert record.arms[-1].runs[0].status == "diverged" and "wild" not in record.choices[0].arm


def test_a_stage_from_train_serves_every_seed_and_target_and_is_kept(recipe, tiny_tasks, tmp_path):
    mine = tmp_path / "out/stages/mine"
    assert typed("train", write(tmp_path / "stage.yaml", recipe["pretrain"]), f"output={mine}")[0] == 0
    asked = {
        "targets": [tiny_tasks["relevance"], tiny_tasks["likeness"]],
        "tasks": "all",
        "one_first_stage": True,
    }
    config = write(tmp_path / "study.yaml", recipe | {"ablate": asked, "output": str(tmp_path / "out")})
    status, _, log = typed("ablate", config, "seeds=2", "finetune.epochs=1")
    record = read_study(tmp_path / "out")
    assert (
        status == 0 and log.count("Training ") == 4 and (mine / "model").exists() and record.one_first_stage
    )
    assert {run.first_stage for arm in record.arms for run in arm.runs} == {str(Path("stages/mine"))}
    assert [choice.config for choice in record.choices] == ["best-relevance.yaml", "best-likeness.yaml"]


def test_a_dry_run_adds_up_what_is_left_and_saves_nothing(copied, monkeypatch):
    again, folder = copied
    before = sorted(folder.rglob("*"))
    monkeypatch.setattr(trial, "_seconds", lambda update, index: 600)
    assert again("--dry-run")[1].count("finished already") == 5
    status, out, _ = again("--dry-run", "seeds=4", "ablate.knowledge=[]")
    first, alone, joint, total = out.splitlines()
    assert status == 0 and "2 runs of 2 updates" in first and "2 runs of 6 updates" in alone
    minutes = sum(2 * int(line.split("about ")[1].split()[0]) for line in (first, alone, joint))
    assert "4 runs and 2 runs of first stages" in total and sorted(folder.rglob("*")) == before
    assert float(total.split("about ")[1].split()[0]) == pytest.approx(minutes / 60, abs=0.1)
