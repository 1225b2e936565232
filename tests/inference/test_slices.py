"""Scores by slice, from evaluate, in a run's results and on the leaderboard."""

import csv
import json

import numpy as np
import pytest

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.reports.leaderboard.leaderboard import collect
from tests.data.invented import LABELS

KINDS = {
    "related concepts": ("She has bacterial pneumonia.", "She has a lung disease."),
    "same concept, same words": ("She has asthma.", "Asthma."),
    "no linked concept": ("She has asthma.", "She is here."),
}
ROWS = [
    {"premise": f"{first} Day {n}.", "hypothesis": second, "label": LABELS[n % 3], "Site": site, "kind": kind}
    for n, site in enumerate(["north", "north", "south", "", "south"])
    for kind, (first, second) in KINDS.items()
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sliced") / "mine"
    folder.mkdir()
    for split in ("train", "dev"):
        with (folder / f"{split}.csv").open("w", newline="") as stream:
            table = csv.DictWriter(stream, ROWS[0])
            table.writeheader(), table.writerows(ROWS)
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory, settings, data, snomed):
    folder, own = tmp_path_factory.mktemp("runs"), settings | {"tasks": [data], "epochs": 0}
    biomtdnn.train("finetune-open", **own, output=folder / "plain")
    sliced = {"slice_by": ["site"], "slice_terminology": snomed, "name": "sliced", "seed": 2}
    biomtdnn.train("finetune-open", **own | sliced, output=folder / "sliced")
    return folder


def expected_slices(model):
    given = biomtdnn.load(model).predict([(row["premise"], row["hypothesis"]) for row in ROWS])
    right = np.array([answer.label == row["label"] for answer, row in zip(given, ROWS, strict=True)])
    masks = {kind: [row["kind"] == kind for row in ROWS] for kind in KINDS}
    masks |= {f"site={s or '(empty)'}": [row["Site"] == s for row in ROWS] for s in ("", "north", "south")}
    return {name: (sum(mask), pytest.approx(right[mask].mean())) for name, mask in masks.items()}


def filled(slices):
    return {
        name: (one["examples"], one["metrics"]["accuracy"]) for name, one in slices.items() if one["examples"]
    }


def test_evaluate_and_a_runs_results_score_each_slice(runs, data, snomed, capsys):
    model, flags = runs / "sliced/model", ["--slice-by", "site", "--slice-terminology", snomed]
    assert main(["evaluate", str(model), str(data / "dev.csv"), *flags]) == 0
    record = json.loads((runs / "sliced/results.json").read_text())["tasks"]["mine"]["splits"]["dev"]
    assert (
        filled(json.loads(capsys.readouterr().out)["slices"])
        == filled(record["slices"])
        == expected_slices(model)
    )
    assert record["slices"]["unrelated concepts"] == {"examples": 0, "metrics": {}}


def test_the_leaderboard_slices_a_run_by_what_another_recorded(runs, snomed):
    [slices] = [row.scores["dev"].slices for row in collect(runs) if row.folders == ["plain"]]
    suffix = f" in {biomtdnn.open_terminology(snomed).name}"
    found = {name.removesuffix(suffix): (one.examples, one.mean) for name, one in slices.items()}
    assert all(found[name] == value for name, value in expected_slices(runs / "plain/model").items())


def test_a_tasks_file_may_name_the_column(runs, data, tmp_path):
    spec = {
        "type": "pair",
        "labels": LABELS,
        "columns": {"slices": "kind"},
        "splits": {"dev": str(data / "dev.csv")},
    }
    (tmp_path / "task.yaml").write_text(json.dumps(spec))
    slices = biomtdnn.load(runs / "plain/model").evaluate(tmp_path / "task.yaml")["slices"]
    assert {name: one["examples"] for name, one in slices.items()} == {f"kind={kind}": 5 for kind in KINDS}


def test_a_missing_column_or_one_of_notes_is_refused_before_training(run, tiny_tasks, tmp_path):
    with pytest.raises(BiomtdnnError, match=r"Cannot slice by 'site'.* no column"):
        run(slice_by="site")
    with pytest.raises(BiomtdnnError, match="Slice by a column of categories"):
        run(slice_by="premise")
    assert not (tmp_path / "run").exists()
