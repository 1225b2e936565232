import json
import shutil

import numpy as np
import pytest

import biomtdnn
from biomtdnn.cli.main import main
from biomtdnn.reports.leaderboard.leaderboard import collect
from tests.tiny import PAIRS, TEXT_PAIRS


@pytest.fixture(scope="module")
def members(settings, tiny_tasks, snomed, word_vectors, tmp_path_factory):
    """Unlike models, whose labels are in unlike orders."""
    root = tmp_path_factory.mktemp("members")
    with open(tiny_tasks["nli"]) as file:
        task = json.load(file)
    splits = {name: tiny_tasks["nli"].replace(".yaml", f"-{name}.jsonl") for name in task["splits"]}
    (root / "nli.yaml").write_text(json.dumps(task | {"labels": task["labels"][::-1], "splits": splits}))
    biomtdnn.train("finetune-open", **settings | {"terminology": snomed}, output=root / "bert")
    small = {"word_vectors": word_vectors, "hidden_size": 8, "epochs": 3, "learning_rate": 0.02}
    biomtdnn.train("esim", tasks=[root / "nli.yaml"], **small, output=root / "esim")
    biomtdnn.train("esim", tasks=[tiny_tasks["relevance"]], **small, output=root / "other")
    return root


def probabilities(folder):
    answers = biomtdnn.load(folder / "model").predict(TEXT_PAIRS)
    return np.array([[value for _, value in sorted(answer.probabilities.items())] for answer in answers])


def test_an_ensemble_averages_by_label_name_and_outlives_its_members(members, tiny_tasks, tmp_path, capsys):
    runs = [shutil.copytree(members / name, tmp_path / name) for name in ("bert", "esim")]
    expected = np.mean([probabilities(run) for run in runs], axis=0)
    command = ["ensemble", str(runs[0]), str(runs[1] / "model"), "--task", tiny_tasks["nli"]]
    command += ["--output", str(tmp_path / "both")]
    assert main(command) == 0 == main(command) and "finished already" in capsys.readouterr().err
    for run in runs:
        shutil.rmtree(run)
    np.testing.assert_allclose(probabilities(tmp_path / "both"), expected, atol=1e-6)
    labels = np.array(sorted({pair[2] for pair in PAIRS}))
    right = labels[expected.argmax(1)] == [pair[2] for pair in PAIRS]
    [row] = collect(tmp_path)
    assert row.system == "Ensemble (ESIM, Single-task + knowledge)"
    assert row.scores["test"].mean == pytest.approx(right[42:].mean())


def test_models_outside_their_runs_are_joined_whatever_lies_beside_them(
    members, tiny_tasks, tmp_path, capsys
):
    models = [str(shutil.copytree(members / name / "model", tmp_path / name)) for name in ("bert", "esim")]
    (tmp_path / "results.json").write_text("{}")
    command = ["ensemble", *models, "--task", tiny_tasks["nli"], "--output"]
    assert main([*command, str(tmp_path / "both")]) == 0
    assert '"system": "Ensemble of 2"' in capsys.readouterr().out
    assert main([*command, str(tmp_path / "esim/both")]) == 1
    assert "put the ensemble inside" in capsys.readouterr().err and not (tmp_path / "esim/both").exists()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["bert"], "two or more"),
        (["bert", "bert/model"], "each only once"),
        (["bert", "other"], "share no task"),
        (["bert", "esim"], "--task"),
        (["bert", "absent"], "There is no folder"),
    ],
)
def test_what_cannot_be_joined_is_refused(members, tmp_path, capsys, names, message):
    assert main(["ensemble", *(str(members / name) for name in names), "--output", str(tmp_path / "o")]) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "o").exists()
