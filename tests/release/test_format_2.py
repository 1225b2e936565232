"""The second release's files still open, resume and answer as they did. Never edit them to pass a test."""

import csv
import dataclasses
import json
import shutil
from pathlib import Path

import pytest

import biomtdnn
from biomtdnn.cli.main import main
from tests.release.test_stored_files import assert_answers, assert_holds

STORED = Path(__file__).parent / "format-2"
EXPECTED = json.loads((STORED / "expected.json").read_bytes())


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def but_empty_evidence(verdict):
    """That release gave `not stated` no evidence, where it now has the nearest passages."""
    kept = {key: value for key, value in verdict.items() if key != "evidence" or value}
    return kept | (
        {"claims": list(map(but_empty_evidence, verdict["claims"]))} if "claims" in verdict else {}
    )


def shape(value):
    """The keys of nested objects, without their values."""
    if isinstance(value, dict):
        return {key: shape(inner) for key, inner in value.items()}
    return {}


@pytest.mark.parametrize("folder", EXPECTED["answers"])
def test_a_model_export_or_ensemble_gives_the_same_answers(folder):
    assert_answers(folder, EXPECTED["answers"][folder], 1e-4)


@pytest.mark.parametrize(
    ("readers", "options"), [("both readers", {}), ("first reader", {"second_reader": "none"})]
)
def test_a_model_verifies_with_its_own_rules_facts_and_second_reader(readers, options):
    shutil.rmtree("inputs")  # the model holds its own copies
    model = biomtdnn.load("runs/checker/model", **options)
    for note, expected in EXPECTED["verdicts"][readers].items():
        verdicts = model.verify(note, [verdict["statement"] for verdict in expected])
        assert_holds(
            list(map(dataclasses.asdict, verdicts)), [*map(but_empty_evidence, expected)], 1e-4, note
        )


@pytest.mark.parametrize("name", EXPECTED["resumed"])
def test_a_checkpoint_resumes_to_the_same_model(name, caplog):
    caplog.set_level("INFO", "biomtdnn")
    run = EXPECTED["resumed"][name]
    results = biomtdnn.train("finetune-open", **run["settings"], output=f"unfinished/{name}")
    assert "Resuming after update" in caplog.text
    assert_holds(results["history"], run["history"], 5e-4)
    assert_answers(f"unfinished/{name}/model", run["answers"], 5e-4)


@pytest.mark.parametrize("name", EXPECTED["runs"])
def test_a_finished_run_is_recognised(name):
    stored = json.loads((STORED / "runs" / name / "results.json").read_bytes())
    assert biomtdnn.train("finetune-open", **EXPECTED["runs"][name], output=f"runs/{name}") == stored


def test_an_unfinished_review_is_finished_with_its_rows_checked_again(capsys):
    # That release could call a statement supported wrongly, so none of its verdicts may join today's.
    journal, expected = Path("unfinished/review/unfinished.jsonl"), read_lines("review/verdicts.jsonl")
    journal.write_text(journal.read_text().replace(repr(expected[0]["probabilities"]["not stated"]), "0.99"))

    assert main([*EXPECTED["commands"]["review"], "--output=unfinished/review"]) == 0
    assert "starts again" in capsys.readouterr().err
    assert not journal.exists() and Path("unfinished/review/review.html").exists()
    expected = [
        {"label": "not stated", "flagged": True} if verdict.get("truncated") else but_empty_evidence(verdict)
        for verdict in expected
    ]
    assert_holds(read_lines("unfinished/review/verdicts.jsonl"), expected, 1e-4)

    folders = Path("unfinished/review"), Path("review")
    report, stored = (json.loads((folder / "review.json").read_bytes()) for folder in folders)
    assert_holds(shape(report), shape(stored), 0)
    assert report["model"]["fingerprint"] == stored["model"]["fingerprint"]
    del stored["format"], stored["model"]
    assert_holds(report, stored, 0)
    sheet, stored_sheet = (
        csv.DictReader((folder / "verdicts.csv").read_text("utf-8-sig").splitlines()) for folder in folders
    )
    assert set(stored_sheet.fieldnames) <= set(sheet.fieldnames)
    assert [row["statement"] for row in sheet] == [row["statement"] for row in stored_sheet]


def test_stored_corrections_adapt_a_stored_model_and_the_report_keeps_its_keys():
    assert main([*EXPECTED["commands"]["adapt"], "--output=again"]) == 0
    report, stored = (
        json.loads(Path(f"{run}/report.json").read_bytes()) for run in ("again", "runs/adapted")
    )
    assert_holds(shape(report), shape(stored), 0)
    assert_holds(shape(report["thresholds"][0]), shape(stored["thresholds"][0]), 0)
    assert_holds(report, {key: stored[key] for key in ("head", "rows", "grouped_by", "folds")}, 0)
    assert_holds(report["own"], {key: stored["own"][key] for key in ("examples", "groups")}, 0)
    assert Path("again/model/second-reader/model.safetensors").exists()
    assert "nothing by way of" in Path("again/model/rules/triggers.txt").read_text()
