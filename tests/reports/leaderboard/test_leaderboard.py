import csv
import json
import re
import shutil

import numpy as np
import pytest

from biomtdnn import BiomtdnnError
from biomtdnn.reports.leaderboard.leaderboard import collect
from biomtdnn.reports.leaderboard.rows import group_into_boards
from biomtdnn.reports.leaderboard.tables import write_leaderboard
from tests.tiny import TEXT_PAIRS


def test_seeds_are_averaged_and_nothing_else_is(run, tiny_tasks, snomed, tmp_path):
    seeds = [run(f"runs/seed-{seed}", seed=seed, tasks=[tiny_tasks["likeness"]]) for seed in (1, 2, 3)]
    shutil.copytree(seeds[0], tmp_path / "runs/copy")
    run("runs/knowledge", tasks=[tiny_tasks["likeness"]], terminology=snomed)
    run("runs/slower", tasks=[tiny_tasks["likeness"]], learning_rate=1e-4)
    edited = shutil.copytree(tiny_tasks["likeness"].removesuffix("likeness.yaml"), tmp_path / "edited")
    (edited / "likeness-dev.jsonl").write_text((edited / "likeness-test.jsonl").read_text())
    run("runs/other-data", seed=4, tasks=[edited / "likeness.yaml"])

    rows = collect(tmp_path / "runs")
    assert sorted(row.seeds for row in rows) == [[1], [1], [1, 2, 3], [4]]
    assert len({(row.data, row.name) for row in rows}) == 4
    dev = sorted([row.scores["dev"].mean for row in board.rows] for board in group_into_boards(rows))
    assert sorted(map(len, dev)) == [1, 3]
    assert all(means == sorted(means, reverse=True) for means in dev)
    [averaged] = [row for row in rows if len(row.seeds) == 3]
    for split in ("dev", "test"):
        records = [json.loads((seed / "results.json").read_text())["tasks"]["likeness"] for seed in seeds]
        values = [record["splits"][split]["metrics"]["pearson"] for record in records]
        assert averaged.scores[split].mean == pytest.approx(np.mean(values))
        assert averaged.scores[split].spread == pytest.approx(np.std(values, ddof=1))


def test_the_files_keep_published_apart_and_names_as_text(run, tmp_path):
    run(name="=SUM(A1) | <b>bold</b>", epochs=0)
    measured, published = write_leaderboard(collect(tmp_path), tmp_path).split("## Published")
    assert r"=SUM(A1) \| \<b\>bold\</b\>" in measured
    assert "81.3" in published and "MT-DNN" not in measured
    rows = list(csv.DictReader((tmp_path / "leaderboard.csv").read_text().splitlines()))
    assert [(row["split"], row["system"][:2]) for row in rows] == [("dev", "'="), ("test", "'=")]
    record = json.loads((tmp_path / "leaderboard.json").read_text())
    assert record["measured"][0]["scores"]["test"]["mean"] == float(rows[1]["mean"])


def test_no_runs_is_an_error_and_another_programs_file_a_warning(run, tmp_path, caplog):
    with pytest.raises(BiomtdnnError, match="no finished run"):
        collect(tmp_path)
    (tmp_path / "results.json").write_text("[1]")
    run(epochs=0)
    assert len(collect(tmp_path)) == 1
    assert "not written by biomtdnn" in caplog.text


def test_training_records_outcomes_of_every_task_type_and_no_text(run, tiny_tasks, snomed, tmp_path):
    text = (run(tasks=list(tiny_tasks.values()), terminology=snomed) / "results.json").read_text()
    assert not any(part in text for pair in TEXT_PAIRS for part in pair)
    records = {name: record["splits"]["test"] for name, record in json.loads(text)["tasks"].items()}
    assert all(re.fullmatch(r"[-+.e\d ]+", part) for r in records.values() for part in r["outcomes"].values())
    rows = {row.task: row for row in collect(tmp_path)}
    for name, row in rows.items():
        assert "fewer than" in row.scores["test"].why_no_interval
        assert len(row.curves[0].loss) == len(row.curves[0].dev) == 2
        assert bool(row.scores["test"].slices) == (name in ("nli", "topic"))
    linked = [part.examples for part in rows["nli"].scores["test"].slices.values() if part.marked_by]
    assert linked[0] == records["nli"]["coverage"]["pairs_with_concept"]
