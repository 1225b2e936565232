"""These tests run the comparison with tiny models, in a folder that has the committed records."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import biomtdnn
from benchmarks.accuracy import compare_systems
from benchmarks.results_page import write as results_page
from tests.cli.make import ROOT

RECORDS, RUNS = Path("results/comparison"), Path("runs/comparison")
SEED_1 = "--tasks mqp --seeds 1"


def contents(folder="results"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def keep_only(*patterns):
    """Shrink the records to a comparison that a test has time to train."""
    for path in RECORDS.rglob("results.json"):
        if not any(path.parent.match(pattern) for pattern in ("pretrain", *patterns)):
            path.unlink()


@pytest.fixture
def trained():
    """The runs that were really trained, in order."""
    return []


@pytest.fixture
def compare(trained, settings, tiny_tasks, snomed, tmp_path, monkeypatch):
    shutil.copytree(ROOT / RECORDS, tmp_path / RECORDS)
    monkeypatch.chdir(tmp_path)
    train = biomtdnn.train

    def tiny(config, **given):
        given |= {"tasks": [tiny_tasks["nli"]], "terminology": given.get("terminology", snomed), "epochs": 1}
        given["encoder"] = None if given.get("init_from") else settings["encoder"]
        if config == compare_systems.OPEN_MIX:
            given |= {"tasks": list(tiny_tasks.values()), "terminology": None, "seed": run.multi_task_seed}
        if not (given["output"] / "results.json").exists():
            if len(trained) == run.stop_after:
                raise KeyboardInterrupt
            trained.append(given["output"].relative_to(RUNS).as_posix())
        return train(config, **given)

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["compare", *arguments.split()])
        return compare_systems.main()

    run.stop_after, run.multi_task_seed = None, 1
    monkeypatch.setattr(biomtdnn, "train", tiny)
    return run


def test_a_partial_rerun_trains_and_leaves_the_records_alone(compare, trained, capsys):
    before = contents()
    assert compare(f"{SEED_1} --systems facts") == 0
    assert trained == ["pretrain", "mqp/facts/seed-1"]
    assert contents() == before
    assert "unchanged: 101 of its 103 runs" in capsys.readouterr().out


def test_a_stopped_rerun_resumes_and_then_renews_every_record(compare, trained, monkeypatch):
    keep_only("mqp/*/seed-1")
    (RECORDS / "notes.txt").write_text("mine")
    before, compare.stop_after = contents(), 3
    assert compare(SEED_1) == 130
    assert contents() == before
    compare.stop_after = None
    assert compare(SEED_1) == compare(SEED_1) == 0
    assert trained == ["pretrain", *(f"mqp/{system}/seed-1" for system in compare_systems.SYSTEMS)]
    renewed = {RECORDS / run / "results.json": (RUNS / run / "results.json").read_bytes() for run in trained}
    assert contents() == renewed | {RECORDS / "notes.txt": b"mine"}
    monkeypatch.setattr(results_page, "RESULTS", RECORDS.parent)
    results_page.check_comparison()
    assert list(results_page.system_rows("comparison/mqp")) == list(compare_systems.SYSTEMS)


def test_parts_add_up_to_a_renewal(compare):
    keep_only("mqp/mt-dnn/seed-[12]")
    for seed in (1, 2):
        assert compare(f"--tasks mqp --systems mt-dnn --seeds {seed}") == 0
        tasks = [json.loads(path.read_text())["tasks"] for path in RECORDS.glob("mqp/*/*/results.json")]
        assert [list(names) for names in tasks] == [["mqp" if seed == 1 else "nli"]] * 2


def test_a_run_from_an_earlier_multi_task_model_is_refused(compare, capsys):
    keep_only("mqp/mt-dnn/seed-[12]")
    before = contents()
    assert compare(f"{SEED_1} --systems mt-dnn") == 0
    shutil.rmtree(RUNS / "pretrain")
    compare.multi_task_seed = 2
    assert compare("--tasks mqp --systems mt-dnn --seeds 2") == 1
    assert f"delete {RUNS / 'mqp/mt-dnn/seed-1'}" in capsys.readouterr().err
    assert contents() == before


@pytest.mark.parametrize(
    ("owner", "function", "failure", "status"),
    [(shutil, "copyfile", OSError("disk full"), 1), (Path, "rename", KeyboardInterrupt(), 130)],
)
def test_a_failure_while_the_records_change_keeps_the_old_ones(compare, owner, function, failure, status):
    keep_only("mqp/mt-dnn/seed-1")
    before, real = contents(), getattr(owner, function)

    def failing(source, target, **options):
        # The last copy and the second rename are the moments at which most has changed.
        if Path(source) in (RUNS / "mqp/mt-dnn/seed-1/results.json", RECORDS.with_name(".comparison.new")):
            raise failure
        return real(source, target, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, function, failing)
        assert compare(f"{SEED_1} --systems mt-dnn") == status
    assert contents() == before


def test_records_that_a_kill_left_aside_still_count(compare):
    before = contents()
    RECORDS.rename(RECORDS.with_name(".comparison.old"))
    assert compare(f"{SEED_1} --systems single-task") == 0
    assert contents() == before


def test_a_folder_without_records_gets_those_of_any_part(compare):
    shutil.rmtree("results")
    assert compare(f"{SEED_1} --systems single-task") == 0
    assert list(contents()) == [RECORDS / "mqp/single-task/seed-1/results.json"]


def test_a_choice_of_no_runs_is_an_error(compare, capsys):
    assert compare("--tasks rqe --seeds 2") == 1
    assert "nothing to train" in capsys.readouterr().err
