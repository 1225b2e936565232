"""What tells rows apart, where their runs are, and that dev's tests stay beside test's."""

import numpy as np
import pytest

from biomtdnn.reports.leaderboard.leaderboard import collect
from biomtdnn.reports.leaderboard.notation import folders
from biomtdnn.reports.leaderboard.tables import write_leaderboard
from biomtdnn.training.identity import experiment
from tests.reports.invented import examples, guesses, scored, task, write_run

GOLD = np.arange(60) % 3
GOOD, POOR = (scored(task(), examples(GOLD), guesses(GOLD, share, 1)) for share in (0.9, 0.5))


def write_stages(folder, place, tasks, epochs):
    first = {"tasks": tasks, "epochs": epochs, "init_from": None}
    parent = experiment(first, None)
    about = {"settings": first, "experiment": parent, "stages": [tasks]}
    write_run(place, "Multi-task", task(name="first"), {"dev": POOR}, **about)
    last = {"tasks": ["nli"], "epochs": 3, "init_from": f"8f8794a9{parent}"}
    about = {"settings": last, "experiment": experiment(last, parent), "stages": [tasks, ["nli"]]}
    write_run(folder, "MT-DNN", task(), {"dev": GOOD}, **about)


@pytest.mark.parametrize(
    ("second", "has_parents", "notes"),
    [
        ((["a", "b"], 2), True, ["earlier epochs=1", "earlier epochs=2"]),
        ((["a", "c"], 1), True, ["earlier tasks=[a,b]", "earlier tasks=[a,c]"]),
        ((["a", "c"], 1), False, ["earlier tasks=[a,b]", "earlier tasks=[a,c]"]),
        ((["a", "b"], 2), False, ["in run-0", "in run-1"]),
    ],
)
def test_rows_are_named_by_what_differs_in_their_first_stages(tmp_path, second, has_parents, notes):
    for stage in ((["a", "b"], 1), second):
        write_stages(tmp_path / "runs", tmp_path / ("runs" if has_parents else "elsewhere"), *stage)
    names = [row.name for row in collect(tmp_path / "runs") if row.task == "nli"]
    assert names == [f"MT-DNN ({note})" for note in notes]


def test_each_row_names_the_folders_of_its_runs(tmp_path):
    for seed in (9, 10):
        write_run(tmp_path / "facts", "A", task(), {"dev": GOOD}, seed)
    for place in ("one", "two"):
        write_run(tmp_path / place, "B", task(), {"dev": POOR}, seed=len(list(tmp_path.iterdir())))
    rows = collect(tmp_path)
    assert list(map(folders, rows)) == ["facts/run-{0,1}", "{one,two}/run-0"]
    write_leaderboard(rows, tmp_path)
    assert all(
        "facts/run-{0,1}" in (tmp_path / f"leaderboard.{end}").read_text() for end in ("md", "csv", "html")
    )


def test_dev_comparisons_stay_once_the_choice_is_scored_on_test(tmp_path):
    write_run(tmp_path, "A", task(), {"dev": GOOD, "test": GOOD})
    write_run(tmp_path, "B", task(), {"dev": POOR})
    printed = write_leaderboard(collect(tmp_path), tmp_path)
    gap = f"{100 * (POOR['metrics']['accuracy'] - GOOD['metrics']['accuracy']):+.1f}"
    assert "nli, dev: A scores highest" in printed and f"| {gap} (" in printed
    assert f"${gap}$" in (tmp_path / "leaderboard.tex").read_text()


def test_runs_are_compared_by_their_target(tmp_path):
    write_run(tmp_path, "Single-task", task(), {"test": POOR}, target="nli")
    for name, own, other in (("A", GOOD, POOR), ("B", POOR, GOOD)):
        tasks = {
            key: {"metric": "accuracy", "splits": {"test": one}}
            for key, one in (("nli", own), ("wnli", other))
        }
        write_run(tmp_path, name, task(), {}, target="nli", tasks=tasks)
    findings, tables = write_leaderboard(collect(tmp_path), tmp_path).split("## Measured")
    assert "nli, test: A is best" in findings and "wnli" not in findings
    assert "B (for nli)" in tables


def test_a_parent_in_another_folder_is_known_by_the_config_that_its_child_stores(run, tmp_path):
    for name, warmup in (("a", 0.1), ("b", 0.2)):
        parent = run(f"first/{name}", epochs=0, warmup=warmup) / "model"
        run(f"last/{name}", epochs=0, init_from=parent, encoder=None, name="Mine")
    assert [row.name for row in collect(tmp_path / "last")] == [
        f"Mine (earlier warmup={w})" for w in (0.1, 0.2)
    ]
