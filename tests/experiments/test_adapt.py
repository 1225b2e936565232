"""`biomtdnn adapt`, from a spreadsheet to a model and its report."""

import csv
import json
import shutil
from unittest.mock import Mock

import numpy as np
import pytest
from scipy import stats

import biomtdnn
from biomtdnn.cli.main import main
from biomtdnn.data.examples import Example
from biomtdnn.data.task_types import TASK_TYPES
from biomtdnn.experiments.adaptation import run as adaptation
from biomtdnn.experiments.adaptation.trainer import HeadTrainer
from biomtdnn.experiments.adaptation.workspace import workspace
from biomtdnn.reports.adaptation import compare
from tests.tiny import PAIRS, TEXT_PAIRS

MARK = "<b>Zyxt</b>"
# A word of its own gives each label away, so that a tiny model can learn it.
ROWS = [
    {
        "Patient": f"P{number // 6}",
        "Premise": f"{first} {MARK}",
        "Hypothesis": f"{cue} {cue} {cue}",
        "Label": label,
    }
    for number, (first, _, label) in enumerate(PAIRS)
    for cue in [{"entailment": "fever", "neutral": "lung", "contradiction": "pain"}[label]]
]


@pytest.fixture(scope="module")
def model(settings, tiny_tasks, snomed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parent")
    changes = {"tasks": [tiny_tasks["nli"], tiny_tasks["topic"]], "epochs": 1, "terminology": snomed}
    biomtdnn.train("finetune-open", **settings | changes, knowledge={"method": "facts"}, output=folder)
    return folder / "model"


@pytest.fixture
def adapt(model, tmp_path):
    def command(*words, rows=ROWS, source=model, task="nli"):
        with (tmp_path / "rows.csv").open("w", newline="") as out:
            table = csv.DictWriter(out, list(rows[0]), delimiter=";")
            table.writeheader()
            table.writerows(rows)
        options = ["--output", tmp_path / "out", *(["--task", task] if task else []), *words]
        return main(list(map(str, ["adapt", source, tmp_path / "rows.csv", *options])))

    return command


def test_it_learns_proves_the_gain_on_unseen_patients_and_reports(
    adapt, tiny_tasks, tmp_path, capsys, monkeypatch
):
    def own(rows):
        return [one for one in rows if MARK in one.first]

    train, learnt = HeadTrainer.train, []
    scores, asked = HeadTrainer.scores, []
    monkeypatch.setattr(
        HeadTrainer, "train", lambda s, rows, f: learnt.append(own(rows)) or train(s, rows, f)
    )
    monkeypatch.setattr(HeadTrainer, "scores", lambda s, m, rows: asked.append(rows) or scores(s, m, rows))
    rows = [*ROWS[:-1], ROWS[-1] | {"Label": "Supported"}]  # a wrong label, in the review page's words
    assert (
        adapt("--earlier", tiny_tasks["nli"], "epochs=12", "learning_rate=3e-3", "dropout=0", rows=rows) == 0
    )

    for seen, held in zip(learnt[:3], asked[:3], strict=True):
        patients = [{ROWS[int(one.id) - 1]["Patient"] for one in part} for part in (seen, held)]
        assert not patients[0] & patients[1] and len(seen) + len(held) == len(ROWS)
    assert len(learnt[3]) == sum(map(len, asked[:3])) == len(ROWS)

    out = tmp_path / "out"
    assert {path.name for path in out.iterdir()} == {"model", "report.html", "report.json"}
    report, page = json.loads((out / "report.json").read_text()), (out / "report.html").read_text()
    assert (
        capsys.readouterr().out.startswith("A gain is established on rows.csv") and report["replayed"] == 33
    )
    assert str(len(ROWS)) in report["errors"] and "&lt;b&gt;Zyxt" in page and MARK not in page
    assert [path.name for path in out.rglob("*") if path.is_file() and b"Zyxt" in path.read_bytes()] == [
        "report.html"
    ]
    adapted = biomtdnn.load(out / "model")
    assert set(adapted.tasks) == {"nli", "topic"}
    dev = adapted.evaluate(tiny_tasks["nli"], "dev")["metrics"]["accuracy"]
    assert report["earlier"]["after"]["metrics"]["accuracy"] == dev
    assert report["thresholds"][0]["accuracy"] == report["own"]["after"]["metrics"]["accuracy"]
    assert adapt() == 1 and "exists already" in capsys.readouterr().err


def test_earlier_rows_that_are_in_the_file_too_are_neither_mixed_in_nor_scored(adapt, tiny_tasks, tmp_path):
    rows = [
        {"premise": first.upper(), "hypothesis": second, "label": label}
        for first, second, label in PAIRS[6:39]
    ]
    assert adapt("--earlier", tiny_tasks["nli"], "epochs=0", rows=rows) == 0
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (report["replayed"], report["earlier"]["examples"]) == (6, 3)


def test_its_warnings_speak_of_held_out_rows(adapt, tmp_path):
    assert adapt("epochs=0") == 0
    warnings = " ".join(json.loads((tmp_path / "out/report.json").read_text())["warnings"])
    assert "held-out row" in warnings and "dev" not in warnings


def test_two_summaries_of_one_note_are_one_group(adapt, tmp_path):
    rows = [
        row | {"Patient": "", "note_id": n // 3, "note": f"Note {n // 6}"} for n, row in enumerate(ROWS[:48])
    ]
    assert adapt("epochs=0", rows=rows) == 0
    assert json.loads((tmp_path / "out/report.json").read_text())["own"]["groups"] == 8


def test_without_training_nothing_changes_and_the_models_own_glossary_stays(adapt, model, tmp_path):
    edited = shutil.copytree(model, tmp_path / "edited")
    glossary = edited / "facts/glossary.txt"
    glossary.write_text(glossary.read_text() + "# Our ward's copy\n")
    manifest = json.loads((edited / "biomtdnn.json").read_text())
    del manifest["checksums"]["facts/glossary.txt"]
    (edited / "biomtdnn.json").write_text(json.dumps(manifest))
    assert adapt("epochs=0", source=edited) == 0
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert report["own"]["finding"] == "No change is established" and report["earlier"] is None
    assert (tmp_path / "out/model/facts/glossary.txt").read_text() == glossary.read_text()


def test_a_stock_model_adapts_and_many_rows_get_one_held_out_part(adapt, encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(adaptation, "MOST_ROWS_TO_CROSS_VALIDATE", 40)
    assert adapt("--terminology", "none", source=encoder(nli_head=True), task=None) == 0
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert report["folds"] == 1 and report["own"]["examples"] <= len(ROWS) / 4
    assert biomtdnn.load(tmp_path / "out/model").predict(TEXT_PAIRS)


@pytest.mark.parametrize(
    ("rows", "words", "message"),
    [
        (ROWS[:20], [], "needs 30 rows"),
        ([row | {"Patient": "P"} for row in ROWS], [], "in 1, by the column 'patient'"),
        ([row | {"Label": "neutral"} for row in ROWS], [], "the same label"),
        ([*ROWS, ROWS[0] | {"Patient": ""}], [], "group patient is empty"),
        (ROWS, ["--group-column", "ward"], "no column called 'ward'"),
        (ROWS, ["encoder=other"], "sets encoder itself"),
        (ROWS, ["epohcs=3"], "Did you mean 'epochs'"),
        (ROWS, ["--earlier", "terms-status"], "does not have the labels"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(adapt, tmp_path, capsys, rows, words, message):
    assert adapt(*words, rows=rows) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize("killed_at", ["checkpoint", "report"])
def test_after_a_kill_the_command_goes_on_and_trains_anew_for_a_changed_table(
    adapt, tmp_path, monkeypatch, capsys, killed_at
):
    monkeypatch.setattr(adaptation, "MOST_ROWS_TO_CROSS_VALIDATE", 0)  # two runs, and not four
    stop = Mock(side_effect=KeyboardInterrupt)
    with monkeypatch.context() as patch:
        if killed_at == "checkpoint":
            patch.setattr("biomtdnn.training.loop.loop.Loop.finish", stop)
        else:
            patch.setattr("biomtdnn.reports.adaptation.render", stop)
        assert adapt("epochs=1", rows=ROWS[:36]) == 130
    changed = [row | {"Premise": f"{row['Premise']} Seen today."} for row in ROWS[:36]]
    assert adapt("epochs=1", rows=changed if killed_at == "checkpoint" else ROWS[:36]) == 0
    messages = capsys.readouterr().err
    assert ("starts again" in messages) == (killed_at == "checkpoint") and "output=" not in messages
    assert messages.count("is finished already") == 2 * (killed_at == "report")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"model", "report.html", "report.json"}


def test_a_second_adapt_leaves_the_folder_of_a_running_one_alone(adapt, tmp_path, capsys):
    with workspace(tmp_path / "out") as work:
        (work / "final/model").mkdir(parents=True)
        assert adapt() == 1 and "Another adapt" in capsys.readouterr().err and (work / "final").exists()


def test_the_interval_is_a_paired_t_tests_and_repeating_a_patients_rows_does_not_narrow_it():
    draw, task_type = np.random.default_rng(0), TASK_TYPES["single"](("no", "yes"))
    before, after = (draw.random(200) < share for share in (0.6, 0.75))
    rows = [Example(str(n), "text", None, "yes", str(n)) for n in range(200)]
    scores = [np.log(np.where(right[:, None], [0.2, 0.8], [0.8, 0.2])) for right in (before, after)]
    expected = stats.ttest_rel(after.astype(float), before.astype(float)).confidence_interval()
    for copies in (1, 5):
        change = adaptation.Change("rows", rows * copies, *(np.tile(one, (copies, 1)) for one in scores))
        assert compare(change, task_type)["interval"] == pytest.approx(list(expected), abs=0.005)
