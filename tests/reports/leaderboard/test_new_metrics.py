"""A task type that the leaderboard has never heard of still gets its score shown."""

import csv
import json

import pytest

from biomtdnn.cli.main import main
from biomtdnn.reports.leaderboard.leaderboard import collect
from tests.reports.invented import task, write_run

SIZE = 40
RIGHT = {"right": "1101" * 10}
LABELS = RIGHT | {"gold": "0 1 " * 20, "answers": "0 1 1 1 " * 10, "negation": "01" * 20, "numbers": "0" * 40}
RANKS = {"ranks": "1 2 1 3 " * 10}
NO_FORMULA, NO_OUTCOMES = "the metric has no bootstrap formula", "results.json does not hold"


def write_two_systems(folder, metric, **extras):
    for system, score in (("A", 0.75), ("B", 0.5)):
        for seed in (1, 2):
            split = {"source": "invented", "fingerprint": "abc", "examples": SIZE} | extras
            split["metrics"] = {metric: score} | extras.get("metrics", {})
            history = [{"loss": {"nli": 1.0}, "dev": {"nli": {metric: score}}}]
            splits = {"dev": split, "test": split}
            write_run(folder, system, task(metric), splits, seed, history=history, best_epoch=1)


@pytest.mark.parametrize(
    ("metric", "extras", "reason"),
    [
        ("entity_f1", {}, NO_FORMULA),
        ("entity_f1", {"outcomes": None, "confusion": None, "calibration_error": None}, NO_FORMULA),
        ("entity_f1", {"metrics": {"by_type": {"drug": 0.5}, "auc": None}}, NO_FORMULA),
        ("kappa", {"outcomes": LABELS}, NO_FORMULA),
        ("ndcg", {"outcomes": RANKS}, NO_FORMULA),
        ("hamming", {"outcomes": {"gold": [[0, 1]], "answers": "0,1 2"}}, NO_FORMULA),
        ("macro_f1", {"outcomes": dict.fromkeys(("hits", "wanted", "given"), "1 " * SIZE)}, NO_FORMULA),
        ("f1", {}, NO_OUTCOMES),
        ("f1", {"outcomes": {"overlaps": [1, 2]}}, NO_OUTCOMES),
        ("f1", {"outcomes": RANKS}, NO_OUTCOMES),
        ("mrr", {"outcomes": LABELS}, NO_OUTCOMES),
    ],
)
def test_every_format_shows_the_score_and_no_interval(tmp_path, metric, extras, reason):
    write_two_systems(tmp_path, metric, **extras)
    assert main(["leaderboard", str(tmp_path), "--against", "B"]) == 0
    for suffix in ("md", "html", "tex"):
        text = (tmp_path / f"leaderboard.{suffix}").read_text()
        assert "75.0" in text and f"no interval where {reason}" in text
    scores = [
        row["scores"]["test"] for row in json.loads((tmp_path / "leaderboard.json").read_text())["measured"]
    ]
    assert [(s["mean"], s["interval"], s["comparison"]) for s in scores] == [
        (0.75, None, None),
        (0.5, None, None),
    ]
    rows = list(csv.DictReader((tmp_path / "leaderboard.csv").read_text().splitlines()))
    assert {(row["mean"], row["low"], row["p"]) for row in rows} == {("0.75", "", ""), ("0.5", "", "")}


def test_accuracy_needs_only_right_and_wrong_for_its_interval(tmp_path):
    write_two_systems(tmp_path, "accuracy", outcomes=RIGHT)
    score = collect(tmp_path)[0].scores["test"]
    assert score.interval.low < 0.75 < score.interval.high
    assert score.slices == {}


def test_a_far_negative_r2_says_why_it_has_no_interval(tmp_path):
    split = {"source": "invented", "fingerprint": "abc", "examples": SIZE, "metrics": {"r2": -99.0}}
    split["outcomes"] = {"gold": "0 1 " * 20, "answers": "5 6 " * 20}
    write_run(tmp_path, "A", task("r2"), {"test": split})
    assert "below -100%" in collect(tmp_path)[0].scores["test"].why_no_interval


def test_the_page_shows_errors_in_their_unit_and_each_labels_mean_over_seeds(tmp_path):
    for seed, f1 in ((1, 0.2), (2, 0.268)):
        split = {
            "source": "invented",
            "fingerprint": "abc",
            "examples": SIZE,
            "metrics": {"r2": 0.5, "mae": 12.34},
        }
        split["by_label"] = {"Drug": {"examples": 7, "precision": 1, "recall": 1, "f1": f1}}
        write_run(tmp_path, "A", task("r2"), {"test": split}, seed)
    assert main(["leaderboard", str(tmp_path)]) == 0
    page = (tmp_path / "leaderboard.html").read_text()
    assert "mae 12.34" in page and "Drug" in page and "23.4" in page
